"""Whether Python files compile, under the interpreter that will run it."""

from collections.abc import Collection

from eeebot.git.repository import FILE, Entry
from eeebot.runners.runner import CannotCompileError
from eeebot.sandbox.scratch import BareSandbox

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


def errors_in(sandbox: BareSandbox, blobs: Collection[str], seconds: float) -> dict[str, str]:
    tree = sandbox.repository.edit_tree(None, {blob: Entry(FILE, blob) for blob in blobs})
    with sandbox.scratch(tree) as scratch:
        command = ["python", "-I", "-S", "-W", "ignore", "-c", _COMPILE, "{tmp}/report"]
        result, report = scratch.run(command, seconds, take="report")
    if result.status != 0:
        raise CannotCompileError(f"compiling the sources {result.ending}", "Check the interpreter.")
    return dict(line.split(" ", 1) for line in report.decode().split("\n") if line)
