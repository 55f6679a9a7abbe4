"""A landed one-line fix beside one plain run of a slow suite, whose eight files all fail."""

import sys
import time
from pathlib import Path
from statistics import median

from bench import _measuring as measuring
from bench._measuring import ROUNDS, Table
from support.project import Project, run
from support.scripted_model import edit, finish

FILES, SECONDS = 8, 4
MODULE = "def add(a, b):\n    return a - b\n"
TEST = """import time
from scripts.part{0} import add
def test_add():
    time.sleep({1})
    assert add(1, 2) == 3
"""


def seconds_of(work):
    started = time.monotonic()
    work()
    return time.monotonic() - started


def mend(request):
    """In one reply, and only if the first request has the faulty line."""
    told = request["messages"][1]["content"]
    number = told.partition("tests/test_part")[2][0]
    assert f"scripts/part{number}.py" in told and "return a - b" in told, told
    mending = edit(f"scripts/part{number}.py", "a - b", "a + b")
    return mending | {"tool_calls": [*mending["tool_calls"], *finish()["tool_calls"]]}


def main():
    python = Path(sys.executable)
    files = {f"scripts/part{n}.py": MODULE for n in range(FILES)}
    files |= {f"tests/test_part{n}.py": TEST.format(n, SECONDS) for n in range(FILES)}
    with measuring.workshop(python) as (folder, model), Table() as table:
        project = measuring.adopted(python, Project.create(folder / "slow", files))
        assert "proof: required" in project.read("eeebot.yaml")

        def fix():
            model.will(mend)
            assert " integrated: " in (said := project.make("cycle")), said

        def plain():
            run(python, "-B", "-m", "pytest", "-p", "no:cacheprovider", cwd=project.root, status=1)

        fixes = [seconds_of(fix) for _ in range(1 + min(ROUNDS, FILES - 2))]
        whole = seconds_of(plain)
        table.ratio("a landed fix beside the suite, wall time", median(fixes[1:]), whole, "s", 0.5)
        table.figure("model calls for a fix", len(model.requests) / len(fixes), "calls", 1)


if __name__ == "__main__":
    main()
