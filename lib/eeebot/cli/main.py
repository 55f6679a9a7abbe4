"""The operator's command."""

import argparse
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NoReturn, get_args

from eeebot.base.errors import EeebotError
from eeebot.cli import make
from eeebot.cli.reporting import reported
from eeebot.state.records import Outcome

# Takes a name, the handler as "module.function" in this package, and a line of help.
AddCommand = Callable[[str, str, str], argparse.ArgumentParser]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise EeebotError(message.partition(" (choose from")[0], f"See `{self.prog} --help`.")


def main() -> None:
    with reported():
        arguments = _parser().parse_args()
        if arguments.handler is None:
            sys.exit(make.run(arguments.folder, [arguments.command]))
        # Imported only now, so that each command loads just what it needs.
        module, function = arguments.handler.split(".")
        sys.exit(getattr(import_module(f"eeebot.cli.{module}"), function)(arguments))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="eeebot", description="Improves a Git repository unattended, behind a fail-safe gate."
    )
    parser.add_argument(
        "-C",
        dest="folder",
        metavar="DIR",
        type=Path,
        default=Path(),
        help="the instance (default: .)",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def add(name: str, handler: str | None, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(handler=handler)
        return command

    for group in (_add_setup, _add_host, _add_controls, _add_queries, _add_audit):
        group(add)
    for name, summary in make.targets().items():
        target = add(name, None, summary)
        if name == "scorecard":
            target.set_defaults(handler="fitness.show_scorecard")
            target.add_argument("--at", metavar="TIME", help="only print it, as it was then")
        if name == "serve":
            target.set_defaults(handler="site.serve")
            target.add_argument("--port", metavar="N", help="default: 8080")
            target.add_argument("--bind", metavar="ADDRESS", help="default: 127.0.0.1")
    return parser


def _add_setup(add: AddCommand) -> None:
    init = add("init", "setup.init", "Make a starter instance, or adopt a repository.")
    init.add_argument("target", metavar="DIR", type=Path, nargs="?", default=Path())
    init.add_argument("--prepare", metavar="COMMAND", help="a build step that the tests need first")
    clone = add("clone", "setup.clone", "Clone an instance, unless it is there already.")
    clone.add_argument("url", metavar="URL", help="EEEBOT_GIT_TOKEN is its login")
    clone.add_argument("target", metavar="DIR", type=Path)
    evaluate = add("evaluate", "evaluate.run", "Measure the model on faults seeded in a copy.")
    evaluate.add_argument("target", metavar="DIR", type=Path, nargs="?", default=Path())
    evaluate.add_argument("--faults", metavar="N", type=int, default=10, help="default: 10")
    evaluate.add_argument("--seed", type=int, default=0, help="the same one gives the same faults")
    evaluate.add_argument("--json", action="store_true", help="print JSON")
    add("uninstall", "setup.uninstall", "Remove the hooks, and put back those that were there.")
    add("validate", "setup.validate", "Check the settings and the state against their schemas.")


def _add_host(add: AddCommand) -> None:
    doctor = add("doctor", "host.doctor", "Check that this host can run the instance.")
    doctor.add_argument("--offline", action="store_true", help="do not use the network")
    doctor.add_argument("--send", action="store_true", help="send a test message")
    doctor.add_argument("--json", action="store_true", help="print JSON")
    install = add("install", "host.install", "Put the instance's jobs on systemd timers.")
    install.add_argument("--system", action="store_true", help="for the system, not for this user")
    install.add_argument("--remove", action="store_true", help="take them off again")
    crontab = add("crontab", "host.crontab", "Print the schedule as a crontab.")
    for command in (install, crontab):
        command.add_argument("--name", help="what the host calls it (default: its folder's name)")
    cluster = add("kubernetes", "host.kubernetes", "Print the schedule as Kubernetes manifests.")
    cluster.add_argument("repositories", metavar="[NAME=]URL", nargs="+")
    cluster.add_argument("--image", required=True, help="built from the Containerfile")
    cluster.add_argument("--memory", metavar="MIB", type=int, default=2048, help="default: 2048")
    cluster.add_argument("--storage", metavar="GIB", type=int, default=2, help="default: 2")
    run = add("run", "host.run", "Run a job as a timer does, with its time-out and exit record.")
    run.add_argument("job", metavar="JOB")
    for command in (install, crontab, cluster):
        command.add_argument(
            "--without", metavar="JOB", action="append", default=[], help="can be repeated"
        )
    deploy = add("deploy", "host.deploy", "Make a commit of eeebot the host's live release.")
    deploy.add_argument("source", metavar="CHECKOUT", type=Path, nargs="?", help="default: this")
    deploy.add_argument("--python", default="/usr/bin/python3", help="default: %(default)s")
    rollback = add("rollback", "host.rollback", "Go back to the release before.")
    for command in (doctor, install, deploy, rollback):
        command.add_argument(
            "--root", metavar="DIR", type=Path, default=Path("/"), help="a stand-in for /"
        )


def _add_controls(add: AddCommand) -> None:
    ask = add("ask", "controls.ask", "Commit a priority.")
    ask.add_argument("text", metavar="TEXT", nargs="?", help="what to do")
    ask.add_argument(
        "--file", metavar="PATH", help="its text, such as a bug report; - for standard input"
    )
    ask.add_argument("--check", metavar="COMMAND", help="must succeed before the work may land")
    ask.add_argument(
        "--may-change-tests",
        metavar="PATH",
        action="append",
        help="a file or folder whose existing tests may change; can be repeated",
    )
    ask.add_argument(
        "--harness-file",
        metavar="PATH",
        action="append",
        help="a file of eeebot itself to change instead, as a patch; can be repeated",
    )
    ask.add_argument("--first", action="store_true", help="put it before the other priorities")
    asks = add("asks", "backlog.asks", "List the priorities, each with its standing.")
    asks.add_argument("--json", action="store_true", help="print JSON")
    drop = add("drop", "backlog.drop", "Withdraw a priority, or dismiss a finding for good.")
    drop.add_argument("demand", metavar="DEMAND", help="its id, or enough of the start of it")
    idea = add(
        "hypothesize", "fitness.hypothesize", "Raise a hypothesis, to be tried and measured."
    )
    idea.add_argument("title", metavar="TEXT", help="the change to try")
    idea.add_argument("--lever", metavar="METRIC", required=True, help="what it should improve")
    idea.add_argument("--evidence", metavar="TEXT", help="why it should work")
    idea.add_argument("--source", action="append", help="a file, cycle or commit; can be repeated")
    retry = add("retry", "controls.retry", "Wake a demand that rests or is done.")
    retry.add_argument("demand", metavar="DEMAND", help="its id, or enough of the start of it")
    answer = add("answer", "controls.answer", "Answer the model's question, and wake its demand.")
    answer.add_argument("demand", metavar="DEMAND", help="its id, or enough of the start of it")
    answer.add_argument("text", metavar="TEXT", help="the next attempt is told this")
    pause = add("pause", "controls.pause", "Stop cycles until `resume`.")
    pause.add_argument("--reason", help="shown by `status`")
    add("resume", "controls.resume", "Let cycles run again.")
    revert = add("revert", "controls.revert", "Undo an integrated cycle, through the gate.")
    revert.add_argument("cycle", metavar="CYCLE", help="its id, or enough of the start of it")
    revert.add_argument("--reason", help="the next attempt is told this")
    promote = add("promote", "controls.promote", "Put a verified harness patch on a branch.")
    promote.add_argument("cycle", metavar="CYCLE", help="its id, or enough of the start of it")
    approve = add("approve", "controls.approve", "Land a cycle in review, through the gate.")
    approve.add_argument("cycle", metavar="CYCLE", help="its id, or enough of the start of it")
    reject = add("reject", "controls.reject", "Turn down a cycle that is parked or in review.")
    reject.add_argument("cycle", metavar="CYCLE", help="its id, or enough of the start of it")
    reject.add_argument("--reason", required=True, help="the next attempt is told this")


def _add_queries(add: AddCommand) -> None:
    review = add("review", "review.show", "Print the title and body for a cycle's pull request.")
    review.add_argument("cycle", metavar="CYCLE", nargs="?", help="default: the latest that waits")
    only = review.add_mutually_exclusive_group()
    for part, summary in {
        "title": "print the title alone",
        "body": "print the body alone",
        "gh": "print a `gh pr create` command",
        "json": "print JSON",
    }.items():
        only.add_argument(f"--{part}", dest="part", action="store_const", const=part, help=summary)
    only.add_argument("--revise", metavar="TEXT", help="have the next cycle change it as this says")
    site = add("site", "site.write", "Write the dashboard as files.")
    site.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder for them")
    site.add_argument("--no-transcripts", action="store_true", help="leave out prompts and steps")
    status = add("status", "status.show", "Show what is going on, and what is next.")
    status.add_argument("--json", action="store_true", help="print JSON")


def _add_audit(add: AddCommand) -> None:
    period = "such as 12h, 30d or 2026-12-01"
    log = add("log", "audit.log", "List the cycles, newest first.")
    log.add_argument("--since", metavar="WHEN", help=period)
    log.add_argument("--outcome", choices=get_args(Outcome), help="only those that ended so")
    show = add("show", "audit.show", "Show a cycle's demand, proposal, verdict, cost and diff.")
    show.add_argument("cycle", metavar="CYCLE", help="its id, or enough of the start of it")
    show.add_argument("--diff", action="store_true", help="print the change alone, as a patch")
    why = add("why", "audit.why", "Trace a file back to the demands behind it.")
    why.add_argument("path", metavar="PATH", help="a file or folder, which may be gone by now")
    report = add("report", "audit.report", "Sum up what a period brought and what it cost.")
    report.add_argument("--since", metavar="WHEN", default="30d", help=f"{period} (default: 30d)")
    for command in (log, why):
        command.add_argument("-n", dest="most", metavar="N", type=int, help="list at most N")
    for command in (log, show, why, report):
        command.add_argument("--json", action="store_true", help="print JSON")
