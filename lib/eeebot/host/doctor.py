"""`doctor`: whether this host can run this instance, and what to do where it cannot."""

import difflib
import os
import re
import shlex
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.home import PACKAGE
from eeebot.base.text import count, one_line
from eeebot.forge import setup as forge
from eeebot.git import commits, location, readiness, signing
from eeebot.githooks.hook_files import HookFiles
from eeebot.host import channels, exits, gauges, model_probe, surroundings, systemd, users
from eeebot.host.installation import ROOT, Installation
from eeebot.host.notes import Level, Note
from eeebot.runners import table
from eeebot.runners.sandbox import Sandbox
from eeebot.sandbox import confinement
from eeebot.settings import host
from eeebot.settings.instance import SCHEMA_OF, model_for
from eeebot.state.instance import open_instance

_NO_ROOM_MIB = 50
_SECONDS = 300

Check = Callable[[], Iterator[Note]]


def examine(
    root: Path, installation: Installation | None, offline: bool, send: bool
) -> Iterator[tuple[str, Note]]:
    """This process takes on the jobs' environment and user, to see what they would see."""
    yield from _run("environment", partial(_environment, installation))
    users.require_readable(root)
    users.leave_root(root)
    checks: dict[str, Check] = {
        "repository": partial(_repository, root),
        "settings": partial(_settings, root),
        "commits": partial(_commits, root),
        "remote": partial(_remote, root, offline),
        "hooks": partial(_hooks, root),
        "sandbox": _sandbox,
        "interpreter": partial(_interpreter, root),
        "gateway": partial(_gateway, root),
        "forge": partial(_forge, root, offline),
        "messages": partial(_messages, root, send),
        "disk": partial(_disk, root),
        "timers": partial(_timers, root, installation),
    }
    seen = set()
    for name, check in checks.items():
        if offline and name == "gateway":
            yield name, Note("skipped", "not asked, with --offline")
            continue
        for _, note in _run(name, check):
            is_repeated = note.level == "failure" and note in seen
            yield name, Note("skipped", "for the failure above") if is_repeated else note
            seen.add(note)


def _run(name: str, check: Check) -> Iterator[tuple[str, Note]]:
    try:
        yield from ((name, note) for note in check())
    except EeebotError as error:
        yield name, Note("failure", error.cause, error.remedy)
    except (OSError, sqlite3.Error) as error:
        yield name, Note("failure", str(error), "Check the free space and the permissions.")


def _environment(installation: Installation | None) -> Iterator[Note]:
    if not installation:
        yield Note("ok", "this shell's")
    elif not (file := installation.env_file).exists():
        yield Note("failure", f"{file} is missing", "Run `eeebot install` or `crontab` again.")
    elif not os.access(file, os.R_OK):
        yield Note("warning", f"this shell's, as {file} cannot be read", "Run this with sudo.")
    else:
        gaps = list(surroundings.gaps(installation))
        surroundings.take_on(installation)
        if file.stat().st_mode & 0o077:
            remedy = f"Run `chmod 600 {shlex.quote(str(file))}`."
            yield Note("warning", f"others can read {file}", remedy)
        else:
            yield Note("ok", str(file))
        yield from gaps
    source = "".join(each.read_text(encoding="utf-8") for each in PACKAGE.rglob("*.py"))
    known = set(re.findall(r"EEEBOT_\w+", source))
    for name in sorted(name for name in os.environ.keys() - known if re.match("E+BOT", name)):
        close = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
        remedy = f"Did you mean {close[0]}?" if close else "Remove it."
        yield Note("warning", f"{name} is no setting of eeebot's", remedy)


def _repository(root: Path) -> Iterator[Note]:
    git_dir = location.git_dir(root)
    for path in (
        *git_dir.glob("objects/*"),
        *git_dir.glob("eeebot/*"),
        *git_dir.glob("eeebot/*/*"),
    ):
        if path.exists() and not os.access(path, os.W_OK):
            remedy = f"Run `chown -R {users.owner_of(root).pw_name}: {shlex.quote(str(root))}`."
            raise EeebotError(f"{path} cannot be written", remedy)
    with open_instance(root) as instance:
        yield Note("ok", f"{root}, improving {instance.main}")


def _settings(root: Path) -> Iterator[Note]:
    with open_instance(root) as instance:
        surface, priorities = instance.settings()["surface"], instance.priorities()
        yield Note("ok", f"{count(len(surface), 'path')} to work in; priorities: {len(priorities)}")
        for name in SCHEMA_OF:
            on_disk = (root / name).read_bytes() if (root / name).is_file() else b""
            committed = instance.repository.read_path(instance.tip(), name) or b""
            if on_disk.splitlines() != committed.splitlines():
                yield Note("warning", f"{name} differs from {instance.main}'s", "Commit it there.")


def _commits(root: Path) -> Iterator[Note]:
    with open_instance(root) as instance:
        repository = instance.repository
        readiness.require(repository)
        for lock in readiness.stale_locks(repository, instance.main):
            raise lock
        settings = repository.configuration()
    how = {"signed": signing.is_wanted(settings), "signed off": commits.signs_off(settings)}
    yield Note("ok", " and ".join(filter(how.get, how)) or "not signed, as Git does not ask for it")


def _remote(root: Path, offline: bool) -> Iterator[Note]:
    with open_instance(root) as instance:
        if not (remote := instance.remote):
            return
        if offline:
            yield Note("skipped", "not asked, with --offline")
            return
        remote.default_branch()
        if not remote.down:
            remote.try_pushing()
    if remote.down:
        raise EeebotError(remote.down, "Check its address, and the proxy that the timers have.")
    yield Note("ok", f"{remote.name} answers, and lets this login push")


def _hooks(root: Path) -> Iterator[Note]:
    files = HookFiles(root)
    if missing := files.missing():
        text = f"Git would not run {', '.join(missing)}, so your own merges are not gated"
        yield Note("warning", text, "Run `eeebot init`.")
    else:
        yield Note("ok", f"in {files.folder}")


def _sandbox() -> Iterator[Note]:
    if host.is_confined():
        confinement.require_working_bubblewrap()
        yield Note("ok", "bubblewrap works")
    else:
        remedy = "Unset EEEBOT_SANDBOX, unless this host is a throwaway container."
        yield Note("warning", "a model's code runs with no sandbox", remedy)


def _interpreter(root: Path) -> Iterator[Note]:
    if not shutil.which("make"):
        raise EeebotError("`make` is not on the PATH", "Install it: `apt install make`.")
    with closing(sqlite3.connect(":memory:")) as database:
        if ("ENABLE_FTS5",) not in database.execute("PRAGMA compile_options").fetchall():
            raise EeebotError("this Python's SQLite has no FTS5", "Use your distribution's Python.")
    with open_instance(root) as instance:
        sandbox = Sandbox(instance.repository, waits_its_turn=False)
        sandbox.require()
        tip, gate = instance.tip(), instance.settings()["gate"]
        sandbox.require_tools(tip, gate)
        runners = table.of_tree(instance.repository.files(tip), gate)
        for runner in (each for each in runners if each.suffixes):
            tree = tip if runner.manifest else instance.repository.edit_tree(None, {})
            with sandbox.scratch(tree) as scratch:
                done = scratch.shell(runner.probe, _SECONDS)
            toolchain = scratch.toolchains.get(runner.name)
            program = toolchain.program if toolchain else "the sandbox"
            if done.status != 0:
                said = one_line(done.output[-200:])
                raise EeebotError(
                    f"{program} cannot run {runner.tool} ({said})", runner.how_to_install
                )
            yield Note("ok", f"{program}: {', '.join(done.output.splitlines())}")


def _gateway(root: Path) -> Iterator[Note]:
    with open_instance(root) as instance:
        settings = instance.settings()
    host.gateway_url()
    roles = ("executor", "proposer", *filter(settings["models"].get, settings["models"]))
    first_role = {model_for(settings, role): role for role in reversed(roles)}
    for name, role in reversed(first_role.items()):
        yield from model_probe.try_model(name, role, settings)


def _forge(root: Path, offline: bool) -> Iterator[Note]:
    with open_instance(root) as instance:
        if "forge" in instance.settings() and offline:
            yield Note("skipped", "not asked, with --offline")
        elif "forge" in instance.settings():
            found, doubts = forge.examine(instance)
            yield Note("ok", found)
            yield from (Note("warning", *doubt) for doubt in doubts)


def _messages(root: Path, send: bool) -> Iterator[Note]:
    channels.require_valid()
    outlets = channels.configured()
    for outlet in outlets.values() if send else ():
        outlet(f"eeebot {one_line(root.name)}", "A test message from `eeebot doctor`.")
    tried = "sent a test by" if send else "go to the journal, and by"
    yield Note("ok", f"{tried} {' and '.join(outlets)}" if outlets else "go to the journal only")


def _disk(root: Path) -> Iterator[Note]:
    disk = gauges.disk(location.git_dir(root))
    if shortage := disk.shortage():
        level: Level = "failure" if disk.shortage(_NO_ROOM_MIB) else "warning"
        yield Note(level, shortage, "Free some space.")
    else:
        yield Note("ok", str(disk))


def _timers(root: Path, installation: Installation | None) -> Iterator[Note]:
    summary, problems = exits.overview(location.private_folder(root))
    log = "See `journalctl -t eeebot-JOB@NAME`. If you stopped a job, delete .git/eeebot/exits/JOB."
    notes = [Note("warning", problem, log) for problem in (problems or {}).values()]
    if (ended := exits.last(location.private_folder(root), "cycle")) and ended.failures:
        notes.append(Note("failure", ended.trouble("cycle"), "Run `eeebot cycle` to see it all."))
    if installation and installation.kind != "cron":
        notes += _units(installation)
    elif problems is None:
        remedy = "Run `eeebot install`, or give `eeebot crontab` to cron."
        notes.append(Note("warning", summary, remedy))
    yield from notes or [Note("ok", "installed" if problems is None else summary)]


def _units(installation: Installation) -> Iterator[Note]:
    again = f"Run `eeebot install{' --system' * (installation.kind == 'system')}` again."
    if outdated := systemd.outdated(installation):
        yield Note("warning", f"not this release's: {one_line(', '.join(outdated))}", again)
    if inactive := systemd.inactive(installation):
        why = f"{again} If that does not help, `systemctl status` of the unit says why."
        yield Note("warning", f"not running: {one_line(', '.join(inactive))}", why)
    user = users.owner_of(installation.instance).pw_name
    is_live = installation.kind == "user" and installation.root == ROOT
    if is_live and not Path("/var/lib/systemd/linger", user).exists():
        yield Note("warning", "they stop when you log out", "Run `loginctl enable-linger`.")
