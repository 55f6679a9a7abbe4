"""A held-out checker: its file, and one run of it on one commit.

The command runs inside the sandbox and the comparison outside. What comes back from here may
reach a prompt, so it holds neither the command nor the expected value.
"""

import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple, NotRequired, TypedDict

from eeebot.base import schemas
from eeebot.base.errors import EeebotError
from eeebot.base.text import digest, one_line
from eeebot.checks.running import Checks
from eeebot.runners.report import Report, TestResult
from eeebot.sandbox.process import Result
from eeebot.sandbox.scratch import Scratch
from eeebot.settings import host
from eeebot.settings.instance import GateSettings
from eeebot.state.instance import Instance

FINDING = "checker"
MAX_CHECKERS = 200
MAX_EVIDENCE = 240
_MAX_BYTES = 1_000_001  # One more than the YAML reader accepts.
# Standard error goes its own way, so that a warning cannot spoil a right answer.
_LAUNCHER = (
    'sh -c "$1" <"$TMPDIR/stdin" 2>"$TMPDIR/errors"; status=$?; '
    'tail -c 20000 "$TMPDIR/errors" >"$TMPDIR/stderr"; exit $status'
)


class Expectation(TypedDict):
    exit: int
    stdout: NotRequired[str]
    stdout_matches: NotRequired[str]


class Checker(TypedDict):
    artifact: str
    run: str
    stdin: str
    files: dict[str, str]
    expect: Expectation
    hint: NotRequired[str]
    timeout_seconds: int


class Observation(NamedTuple):
    passed: bool
    evidence: str = ""


def files(instance: Instance) -> dict[str, bytes] | None:
    """The content of each checker by name, or None if the host has no folder of them."""
    if not (setting := host.variable("EEEBOT_HELDOUT")):
        return None
    folder = Path(setting).expanduser().resolve()
    if not folder.is_dir():
        raise EeebotError("EEEBOT_HELDOUT names no folder", "Correct it, or unset it.")
    if folder.is_relative_to(instance.root.resolve()) or folder.is_relative_to("/usr"):
        raise EeebotError(
            "EEEBOT_HELDOUT lies where the loop can read it",
            "Move the folder out of the instance and out of /usr.",
        )
    try:
        found = sorted(filter(_is_checker, folder.iterdir()))
    except OSError as error:
        raise EeebotError(f"EEEBOT_HELDOUT: {error.strerror}", "Let eeebot read it.") from None
    if len(found) > MAX_CHECKERS:
        raise EeebotError(f"there are more than {MAX_CHECKERS} checkers", "Keep fewer.")
    return {one_line(file.name, 255): _content(file) for file in found}


def version(content: bytes) -> str:
    return digest(content.hex())


def parse(name: str, content: bytes) -> Checker:
    """An error may quote the file, so it is for the operator's eyes alone."""
    from eeebot.base import yaml_nodes, yaml_read  # Slow to import, and an idle cycle parses none.

    if not content.strip():
        raise EeebotError(f"{name} is empty or cannot be read", "Check it and its permissions.")
    schema = schemas.load("checker")
    value = yaml_read.read(yaml_nodes.parse(content, name), schema, name)
    checker: Checker = schemas.with_defaults(value, schema)
    checker["artifact"] = str(PurePosixPath(checker["artifact"].strip().replace("\\", "/")))
    for path in map(PurePosixPath, (checker["artifact"], *checker["files"])):
        if path.is_absolute() or ".." in path.parts or not path.parts:
            raise EeebotError(f"{name}: {path} is not in the instance", "Use a relative path.")
    if None in (*checker["expect"].values(), *checker["files"].values()):
        raise EeebotError(f"{name}: a key has no value", 'For empty text, write "".')
    try:
        re.compile(checker["expect"].get("stdout_matches", ""))
    except (re.error, OverflowError, RecursionError) as error:
        raise EeebotError(f"{name}: expect.stdout_matches: {error}", "Correct it.") from None
    return checker


def load(instance: Instance, name: str) -> Checker:
    return parse(name, (files(instance) or {}).get(name, b""))


class HeldOut(NamedTuple):
    """A checker as a check. A hang, a crash and a missing artifact are failures."""

    checker: Checker

    def identity(self) -> object:
        return self.checker

    def run(self, scratch: Scratch, gate: GateSettings) -> Report:
        seen = self._observe(scratch)
        scratch.caches.discard()  # Its inputs may be in there, where a model could read them.
        return Report({FINDING: TestResult("passed" if seen.passed else "failed", seen.evidence)})

    def _observe(self, scratch: Scratch) -> Observation:
        checker = self.checker
        if not os.path.lexists(scratch.tree / checker["artifact"]):
            return _failure(checker, "it does not exist")
        if not all(_place(scratch.tree, *file) for file in checker["files"].items()):
            return _failure(checker, "a link or a folder is in the way of its input")
        result, errors = scratch.run(
            ["/bin/sh", "-c", _LAUNCHER, "sh", checker["run"]],
            checker["timeout_seconds"],
            give={"stdin": checker["stdin"].encode()},
            take="stderr",
        )
        return compare(checker, result, errors.decode(errors="replace"))


def run(instance: Instance, checker: Checker, commit: str) -> Observation:
    report = Checks(instance).run(HeldOut(checker), commit)
    if report.could_not_run:
        return _failure(checker, "gate.prepare fails")
    return Observation(FINDING in report.passes(), report.of(FINDING).detail)


def compare(checker: Checker, result: Result, errors: str) -> Observation:
    expect, printed = checker["expect"], _lines(result.output)
    crashed = result.status != 0 and "Traceback (most recent call last):" in errors
    if result.stopped:
        return _failure(checker, "it hangs, or prints without end")
    if crashed or result.status != expect["exit"]:
        last_line = _withhold(checker, errors).strip().rpartition("\n")[2]
        return _failure(checker, f"it {result.ending}" + (f": {last_line}" if last_line else ""))
    is_equal = printed == _lines(expect.get("stdout", printed))
    if is_equal and re.search(expect.get("stdout_matches", ""), printed, re.MULTILINE):
        return Observation(True)
    return _failure(checker, f"it printed: {_withhold(checker, printed).strip() or 'nothing'}")


def _failure(checker: Checker, observed: str) -> Observation:
    hint = one_line(checker.get("hint", ""), MAX_EVIDENCE // 2).rstrip(".")
    evidence = f"{hint}. Observed: {observed}" if hint else f"Observed: {observed}"
    return Observation(False, one_line(evidence, MAX_EVIDENCE))


def _withhold(checker: Checker, output: str) -> str:
    """A script may echo its own command line, or print the right answer in the wrong place."""
    expect = checker["expect"]
    hidden = (checker["run"], expect.get("stdout", ""), expect.get("stdout_matches", ""))
    for words in filter(None, map(str.split, hidden)):
        pattern = r"[\s\x00]+".join(map(re.escape, words))
        # Only whole words: hiding the 4 of 142 would give the 4 away.
        output = re.sub(rf"(?<![^\W_]){pattern}(?![^\W_])", "[…]", output)
    return output


def _lines(text: str) -> str:
    """Without the differences that nobody can see in a checker's file."""
    return "\n".join(line.rstrip() for line in text.split("\n")).rstrip("\n")


def _place(tree: Path, path: str, text: str) -> bool:
    file = tree / path
    try:
        if not file.resolve().is_relative_to(tree.resolve()):
            return False
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    except (FileExistsError, IsADirectoryError, NotADirectoryError, RuntimeError):
        return False
    return True


def _is_checker(file: Path) -> bool:
    return file.suffix.lower() in (".yaml", ".yml") and not file.name.startswith(".")


def _content(file: Path) -> bytes:
    try:
        if file.is_file():
            with file.open("rb") as opened:
                return opened.read(_MAX_BYTES)
    except OSError:
        pass
    return b""
