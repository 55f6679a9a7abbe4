"""The feed `validators`: what the instance's own scripts find wrong with it.

A validator exits 0, or prints its findings and exits 1. Anything else is a crash.
"""

import hashlib
import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from eeebot.base.progress import Progress
from eeebot.base.text import clip, digest
from eeebot.checks.authorship import loop_wrote_file
from eeebot.checks.running import Check, Checks, Failure
from eeebot.runners import table
from eeebot.runners.report import Report, TestResult
from eeebot.sandbox.process import Result
from eeebot.sandbox.scratch import Scratch
from eeebot.settings.instance import GateSettings
from eeebot.state import feeds
from eeebot.state.feed_records import VALIDATORS, Status, Validator, ValidatorsFeed
from eeebot.state.instance import Instance
from eeebot.state.records import Demand

NAME = VALIDATORS
SECONDS = 60
MAX_STRIKES = 3
_SCRIPT = re.compile(r"validate_[\w-]+\.\w+")


class Run(NamedTuple):
    status: Status
    evidence: str = ""


class Script(NamedTuple):
    """A validator as a check. Its one finding is named by its path."""

    path: str

    def identity(self) -> object:
        return self.path

    def run(self, scratch: Scratch, gate: GateSettings) -> Report:
        run = classify(scratch.shell(_command(self.path), SECONDS))
        status = {"clean": "passed", "findings": "failed"}.get(run.status, run.status)
        return Report({self.path: TestResult(status, run.evidence)})


def scripts(instance: Instance) -> dict[str, str]:
    """The blob of each validator on main, by path."""
    folder = instance.repository.entry(instance.tip(), "scripts")
    files = instance.repository.children(folder.id) if folder and folder.is_folder else {}
    return {f"scripts/{n}": e.id for n, e in files.items() if _is_a_script(n) and e.is_file}


def _is_a_script(name: str) -> bool:
    runner = table.of_file(name)
    return bool(_SCRIPT.fullmatch(name) and runner and runner.runs_scripts)


def _command(path: str) -> str:
    runner = table.of_file(path)
    assert runner
    return f"{runner.runs_scripts} {shlex.quote(path)}"


def latest(instance: Instance) -> dict[str, Validator]:
    feed = feeds.latest(instance, NAME)
    return feed.get("validators", {}) if feed else {}


def has_findings(validator: Validator) -> bool:
    return validator["status"] == "findings" and "set_aside" not in validator


def failures(instance: Instance) -> Iterator[Failure]:
    """The findings of each validator are one defect."""

    def check(path: str, tree: str) -> Check:
        return Script(path)

    found = {path: each for path, each in latest(instance).items() if has_findings(each)}
    blobs = scripts(instance) if found else {}
    for path, each in found.items():
        if blobs.get(path) == each["blob"]:
            demand = _as_demand(path, each, instance.repository.read(each["blob"]))
            yield Failure(demand, path, path, partial(check, path), each["since"])


def _as_demand(path: str, validator: Validator, script: bytes) -> Demand:
    return Demand(
        id=demand_id(path),
        kind="defect",
        title=f"Mend what {path} finds, and leave that script as it is",
        source=f"{feeds.path_of(NAME)}, on {validator['since']}",
        evidence=validator["evidence"],
        fingerprint=validator["fingerprint"],
        check={"command": check_command(path, script)},
    )


def demand_id(path: str) -> str:
    return f"defect-{digest(NAME, path)}"


def check_command(path: str, content: bytes) -> str:
    """It succeeds only under this very script, so silencing the validator gains nothing."""
    pin = shlex.quote(f"{hashlib.sha256(content).hexdigest()}  {path}")
    return f"echo {pin} | sha256sum --check --quiet && {_command(path)}"


def after_running(instance: Instance, paths: Collection[str]) -> dict[str, Validator]:
    """How all validators stand once these have run on main's tip."""
    tip, blobs, earlier = instance.tip(), scripts(instance), latest(instance)
    known = {path: each for path, each in earlier.items() if blobs.get(path) == each["blob"]}
    with Progress(NAME, "starting") as progress:
        for path in paths:
            progress.doing, old = path, known.get(path)
            run = _run(instance, tip, path)
            is_new_finding = run.status == "findings" and not (old and has_findings(old))
            if is_new_finding and _run(instance, tip, path).status != "findings":
                run = Run("crashed", "its findings were gone on a second run")
            known[path] = next_standing(old, run, blobs[path], tip)
            if old and has_findings(old) and run.status == "clean" and _was_real(instance, old):
                known[path]["caught"] = True
    return known


def as_feed(validators: Mapping[str, Validator]) -> ValidatorsFeed:
    return ValidatorsFeed(probe="present" if validators else "absent", validators=dict(validators))


def recheck(instance: Instance) -> None:
    """If main has moved, run again those that had findings."""
    run, tip = feeds.last_run(instance.private, NAME), instance.tip()
    doubted = {path for path, each in latest(instance).items() if has_findings(each)}
    if doubted and not (run and run["inputs"] == [tip]):
        Checks(instance).sandbox.require()
        validators = after_running(instance, sorted(doubted & scripts(instance).keys()))
        feeds.amend(instance.private, NAME, as_feed(validators), tip)


def classify(result: Result) -> Run:
    output = clip(result.output, 1500).strip()
    if result.status == 0:
        return Run("clean")
    died = any(each.crash and re.search(each.crash, output, re.M) for each in table.RUNNERS)
    if result.status == 1 and output and not died:
        return Run("findings", "\n".join(line.rstrip() for line in output.splitlines()))
    last_line = output.rpartition("\n")[2][:200]
    return Run("crashed", f"it {result.ending}" + (f": {last_line}" if last_line else ""))


def next_standing(old: Validator | None, run: Run, blob: str, commit: str) -> Validator:
    """`old` is how this very script stood before."""
    new = Validator(status=run.status, blob=blob)
    if run.status == "clean" or (old and "was_clean" in old):
        new["was_clean"] = True
    if old and "caught" in old:
        new["caught"] = True
    if run.status != "clean":
        fingerprint = digest(re.sub(r"/tmp/\S+|\d+", "", run.evidence))
        new |= {"since": commit, "fingerprint": fingerprint, "evidence": run.evidence}
        if old and old.get("fingerprint") == fingerprint:  # Then the feed does not churn.
            new |= {"since": old["since"], "evidence": old["evidence"]}
    if run.status == "crashed":
        new["crashes"] = min((old.get("crashes", 0) if old else 0) + 1, MAX_STRIKES)
        if new["crashes"] == MAX_STRIKES and "was_clean" not in new:
            new["set_aside"] = f"it has never passed, and crashed {MAX_STRIKES} times running"
    return new


def doubting(validator: Validator, failed_cycles: int) -> Validator:
    """One that has never passed, and whose findings nothing mends, is crying wolf."""
    if has_findings(validator) and "was_clean" not in validator and failed_cycles >= MAX_STRIKES:
        why = f"it has never passed, and {MAX_STRIKES} cycles could not mend its findings"
        return validator | {"set_aside": why}
    return validator


def _run(instance: Instance, commit: str, path: str) -> Run:
    report = Checks(instance).run(Script(path), commit)
    result = report.of(path)
    statuses: dict[str, Status] = {"passed": "clean", "failed": "findings"}
    return Run(statuses.get(result.status, "crashed"), report.problem or result.detail)


def _was_real(instance: Instance, finding: Validator) -> bool:
    """The loop can plant a fault, so it must have passed and then objected to a person's work."""
    named = {p.removeprefix("./") for p in re.findall(r"[\w./-]+\.\w+", finding["evidence"])}
    return "was_clean" in finding and not all(
        loop_wrote_file(instance, finding["since"], path) for path in named
    )
