"""`make faults`: do the selected tests catch every fault that the whole suite catches?

The selection is the gate's own, with no core tests and no shortcut for quick suites. For each
seeded fault it runs until a test fails. If none does, the whole suite runs.
"""

import argparse
import sys
import tempfile
from contextlib import closing
from functools import cache, partial
from itertools import islice
from pathlib import Path
from statistics import mean

from eeebot.checks.suite import Run
from eeebot.gate.candidate import Candidate
from eeebot.gate.verdicts import Request
from eeebot.git.repository import Repository
from eeebot.runners.python import mutations
from eeebot.runners.python.pytest_run import first_failures
from eeebot.runners.report import file_of
from eeebot.state.instance import Instance
from projects.sources import SOURCES, fresh

SETTINGS = "gate: {{test_timeout_seconds: 60, carry: [{carry}]}}\n"
CARRY = {"humanize": "src/humanize/_version.py, 'src/humanize/locale/**/*.mo'"}
# Its benchmarks take most of its time, and check nothing.
LEFT_OUT = {"humanize": ["tests/test_benchmarks.py"]}


def case_for(instance, base, files):
    repository = instance.repository
    tree = repository.edit_tree(base, {p: repository.add_file(text) for p, text in files.items()})
    return Candidate(
        instance, Request(base=base, tree=tree, by_loop=True, check={}, may_change_tests=[])
    )


def measure(name, folder, wanted, seed):
    """For each fault that the whole suite catches: whether the selection does, and its share."""
    project = fresh(name, folder)
    project.commit({"eeebot.yaml": SETTINGS.format(carry=CARRY.get(name, ""))})
    with closing(Instance(Repository(project.root))) as instance:
        start = case_for(instance, project.tip(), {})
        whole = Run(start.checks, project.tip(), None, LEFT_OUT.get(name, ()))
        healthy = whole.report()
        assert not healthy.problem and healthy.passes(), healthy.output
        tested = start.graph_before.needed_by(set(map(file_of, healthy.passes())))
        code = (
            p
            for p in start.graph_before.files
            if p.endswith(".py") and not start.belongs_to_tests(p)
        )
        # By folder, so that a module which the graph wrongly holds unreached gets faults too.
        code = [
            p for p in code if Path(p).parent in {Path(each).parent for each in tested} - {Path()}
        ]
        sources = {path: instance.repository.read_path(whole.tree, path) for path in code}
        everything = frozenset(map(file_of, healthy.tests))

        def failures(tree, files):
            skip = [*whole.skip, *healthy.failures()]
            with whole.checks.prepared(tree) as (scratch, _):
                return first_failures(scratch, whole.checks.gate, files, skip)

        fails_anyway = cache(partial(failures, whole.tree))
        for fault in islice(mutations.faults(sources, seed), wanted * 4):
            case = case_for(
                instance, whole.tree, {fault.path: fault.applied_to(sources[fault.path])}
            )
            files = frozenset(case.suites[0].inspection.affected() & everything)
            if files != everything and fails_anyway(files):
                files = everything  # As the gate does.
            is_caught = bool(failures(case.request["tree"], files))
            if not is_caught:
                if files == everything or not (
                    caught := failures(case.request["tree"], everything)
                ):
                    continue
                print(f"MISSED in {name}: {fault}, which {caught[0]} catches")
            yield is_caught, mean(file_of(test) in files for test in healthy.tests)
            if not (wanted := wanted - 1):
                return


def row(label, results):
    caught, share = sum(each[0] for each in results), mean(each[1] for each in results)
    print(f"{label:10} {len(results):11} {caught:13} {share:14.0%}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=list(SOURCES))
    parser.add_argument("--each", type=int, default=21, help="faults that each suite must catch")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print(f"{'project':10} {'whole suite':>11} {'the selection':>13} {'tests selected':>14}")
    everything = []
    for name in arguments.projects:
        with tempfile.TemporaryDirectory() as folder:
            results = list(measure(name, Path(folder) / name, arguments.each, arguments.seed))
        row(name, results)
        everything += results
    row("all", everything)
    is_enough = len(everything) == arguments.each * len(arguments.projects)
    sys.exit(0 if is_enough and all(caught for caught, _ in everything) else 1)


if __name__ == "__main__":
    main()
