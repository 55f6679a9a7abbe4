"""The rule that changed Python compiles, under the interpreter that will run it."""

from collections.abc import Collection, Iterator, Mapping

from eeebot.base.errors import EeebotError
from eeebot.base.files import read_json, write_json
from eeebot.base.text import one_line
from eeebot.git.repository import FILE, Change, Entry
from eeebot.sandbox.scratch import Sandbox
from eeebot.state.records import Finding

_MAX_SPARE = 20_000
_COMPILE = """
import os, sys
with open(sys.argv[1], "w", errors="replace") as report:
    for blob in os.listdir("."):
        try:
            with open(blob, "rb") as source:
                compile(source.read(), blob, "exec", dont_inherit=True)
        except Exception as error:
            what = " ".join(str(getattr(error, "msg", error)).split())
            print(blob, "line %s: %s" % (getattr(error, "lineno", 1), what), file=report)
"""


class CannotCompileError(EeebotError):
    """The interpreter itself failed, so nothing is known of the files."""


def check(sandbox: Sandbox, changes: Mapping[str, Change], seconds: float) -> Iterator[Finding]:
    sources = {
        p: new.id for p, (_, new) in changes.items() if p.endswith(".py") and new and new.is_file
    }
    try:
        errors = errors_in(sandbox, sources.values(), seconds)
    except CannotCompileError as error:
        yield Finding(rule="py_compile", problem=error.cause, remedy="Correct the syntax.")
        return
    for path, blob in sources.items():
        if errors[blob]:
            yield Finding(
                rule="py_compile",
                problem=f"{path} does not compile",
                remedy="Correct the syntax.",
                output=f"{path}, {errors[blob]}",
            )


def errors_in(sandbox: Sandbox, blobs: Collection[str], seconds: float) -> dict[str, str]:
    """By blob, and empty for one that compiles. Only new blobs meet the interpreter."""
    repository, program = sandbox.repository, sandbox.interpreter.program.resolve()
    python = f"{program} {program.stat().st_ctime_ns}"  # An upgrade may keep the path.
    file = repository.private / "compiled.json"
    known: dict[str, str] = (read_json(file) or {}).get(python, {})
    if new := {blob: Entry(FILE, blob) for blob in blobs if blob not in known}:
        with sandbox.scratch(repository.edit_tree(None, new)) as scratch:
            command = [scratch.python, "-I", "-S", "-W", "ignore", "-c", _COMPILE, "{tmp}/report"]
            result, report = scratch.run(command, seconds, take="report")
        if result.status != 0:
            raise CannotCompileError(
                f"compiling the sources {result.ending}", "Check the interpreter."
            )
        failed = dict(line.split(" ", 1) for line in report.decode().split("\n") if line)
        if len(known) > _MAX_SPARE + len(blobs):
            known = {blob: known[blob] for blob in blobs if blob in known}
        known |= {blob: one_line(failed.get(blob, "")) for blob in new}
        write_json(file, {python: known})
    return known
