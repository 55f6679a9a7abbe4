"""What recording lines adds to a run of each real project's tests. It has no target."""

import sys
import tempfile
from contextlib import closing
from pathlib import Path

from bench._measuring import cost_of, in_turns
from eeebot.checks.running import Checks
from eeebot.git.repository import Repository
from eeebot.runners.python import pytest_run
from eeebot.state.instance import Instance
from projects.selection import PROJECTS, prepared


def run_tests(root, lines):
    with closing(Instance(Repository(root))) as instance:
        tip = instance.repository.tip("main")
        checks = Checks(instance, instance.settings(tip)["gate"])
        with checks.prepared(tip) as (scratch, _):
            order = {"files": None, "canary": "canary", "lines": lines}
            assert pytest_run._record(scratch, checks.gate, 600, **order)[1].done


def cost(root, lines):
    return cost_of(sys.executable, "-m", "bench.recording", root, int(lines))


def main():
    for name in PROJECTS:
        with tempfile.TemporaryDirectory() as folder:
            root = prepared(name, Path(folder) / name).root
            costs = in_turns(lambda r=root: cost(r, True), lambda r=root: cost(r, False))
        on, off = (each.seconds - each.own_seconds for each in costs)
        print(f"{name}: {on / off:.2f} times the CPU ({on:.3g} beside {off:.3g} s)", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        run_tests(Path(sys.argv[1]), sys.argv[2] == "1")
    else:
        main()
