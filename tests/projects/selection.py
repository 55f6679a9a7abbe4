"""`make faults`: seeded faults in real projects, to try the choice of tests and of suspects.

The selection is the gate's own, with no core tests and no shortcut for quick suites. If it does
not catch a fault, the whole suite runs. No history hints at where a fault is.
"""

import argparse
import ast
import random
import re
import tempfile
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from bench._measuring import Table
from eeebot.agent import suspects
from eeebot.base.errors import EeebotError
from eeebot.checks import defects, results
from eeebot.checks.running import Checks
from eeebot.git.repository import Repository
from eeebot.runners import table
from eeebot.runners.faults import Fault
from eeebot.runners.python import mutations
from eeebot.runners.report import OUTSIDE, function_of, is_among
from eeebot.state.instance import Instance
from projects.sources import fresh

PROJECTS = ("humanize", "schedule", "semver", "tabulate", "toolz")
SETTINGS = "gate: {{test_timeout_seconds: 20, carry: [{carry}]}}\n"
CARRY = {"humanize": "src/humanize/_version.py, 'src/humanize/locale/**/*.mo'"}
# Its benchmarks take most of its time, and check nothing.
LEFT_OUT = {"humanize": {"tests/test_benchmarks.py": None}}
TRIES_PER_FAULT = 4


class Outcome(NamedTuple):
    kind: str
    is_caught: bool  # By the selection. The whole suite catches every fault that is counted.
    share: float  # Of the tests that were selected.
    is_shown: bool  # Whether the faulty line is among the suspects of the first defect.


def unusual_faults(path, source):
    """By kind, faults in what runs only at import."""

    def spoiled(node):
        for each in ast.walk(node):
            if isinstance(each, ast.Constant) and each.lineno == each.end_lineno:
                wrong = {bool: str(not each.value), int: "7", str: "'x'"}.get(type(each.value))
                if wrong:
                    yield Fault(path, each.lineno, each.col_offset, each.end_col_offset, wrong)

    module = ast.parse(source)
    for node in module.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and not ast.unparse(node).startswith("__"):
            yield from (("constant", fault) for fault in islice(spoiled(node), 2))
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef):
            yield from (("default", f) for each in node.args.defaults for f in spoiled(each))
            for each in (d for d in node.decorator_list if d.lineno == d.end_lineno):
                span = (each.col_offset, each.end_col_offset)
                yield "decorator", Fault(path, each.lineno, *span, "(lambda f: f)")


def data_faults(path, content):
    for number, line in enumerate(content.splitlines(), 1):
        if found := re.match(rb"\W*(\d)", line):
            yield "data", Fault(path, number, *found.span(1), str((int(found[1]) + 1) % 10))


class Course:
    def __init__(self, instance, base):
        self.instance, self.repository = instance, instance.repository
        self.checks = Checks(instance, instance.settings(base)["gate"])
        (self.run,) = results.runs_of(self.checks, base)
        self.healthy = self.run.report()
        assert not self.healthy.problem and not self.healthy.failures(), self.healthy.output

    def faults(self, seed):
        """By kind, in a seeded order."""
        files = self.repository.files(self.run.tree)
        imported = {Path(p).parent for p in self.healthy.lines[OUTSIDE]} - {Path()}
        # By folder, so that a module which is wrongly held to be unreached gets faults too.
        code = [p for p in files if p.endswith(".py") and Path(p).parent in imported]
        sources = {p: self.read(p) for p in code if not table.belongs_to_tests(p)}
        opened = {path for paths in self.healthy.reads.values() for path in paths}
        data = sorted(path for path in opened & files.keys() if not path.endswith(".py"))
        others = [each for path in sources for each in unusual_faults(path, sources[path])]
        others += (each for path in data for each in data_faults(path, self.read(path)))
        random.Random(seed).shuffle(others)
        kinds = {"line": mutations.faults(sources, seed)}
        for kind, fault in others:
            kinds.setdefault(kind, []).append(fault)
        return kinds

    def read(self, path):
        return self.repository.read_path(self.run.tree, path)

    def outcome(self, kind, fault):
        """None if the whole suite lets it pass."""
        spoiled = self.repository.add_file(fault.applied_to(self.read(fault.path)))
        tree = self.repository.edit_tree(self.run.tree, {fault.path: spoiled})
        commit, tests = self.repository.add_commit(tree, [], "Start\n"), self.healthy.tests
        names = results.selected(self.run, self.healthy, tree)
        selected = [name for name in tests if names is None or is_among(name, names)]
        faulty = self.run._replace(tree=commit)
        results.remember(self.run, self.healthy)
        report = results.derived(faulty) or faulty.report()
        is_narrow = len(selected) < len(tests)
        if report.problem:  # Such as an exit at import, which is red in the gate.
            return Outcome(kind, True, len(selected) / len(tests), False)
        if not report.failures():
            missed = is_narrow and faulty.first_failures(list(set(map(function_of, tests))))
            if not missed:
                return None
            print(f"MISSED: {fault}, which {missed[0]} catches", flush=True)
            return Outcome(kind, False, len(selected) / len(tests), False)
        return Outcome(kind, True, len(selected) / len(tests), self.shows(commit, report, fault))

    def shows(self, commit, report, fault):
        try:
            found = defects.as_feed(self.instance, commit, report, [])["defects"]
        except EeebotError:
            found = []
        if not found:  # It is taken for a fault of the environment.
            return False
        lead = found[0]["test"]
        group = {lead, *defects.with_the_same_cause(report, found, [lead])}
        failing = [name for name in report.failures() if function_of(name) in group]
        section = suspects.describe(self.repository, commit, report, failing) or ""
        spans = re.findall(rf"^{re.escape(fault.path)}, lines (\d+)-(\d+)", section, re.MULTILINE)
        return any(int(first) <= fault.line <= int(last) for first, last in spans)


def prepared(name, folder):
    project = fresh(name, folder)
    settings = SETTINGS.format(carry=CARRY.get(name, ""))
    project.commit({"eeebot.yaml": settings, **LEFT_OUT.get(name, {})})
    return project


def measure(name, folder, arguments):
    project = prepared(name, folder)
    with closing(Instance(Repository(project.root))) as instance:
        course = Course(instance, project.tip())
        for kind, faults in course.faults(arguments.seed).items():
            wanted = arguments.each if kind == "line" else arguments.others
            tried = (course.outcome(kind, f) for f in islice(faults, wanted * TRIES_PER_FAULT))
            yield from islice(filter(None, tried), wanted)


def row(label, outcomes):
    caught, shown = sum(o.is_caught for o in outcomes), sum(o.is_shown for o in outcomes)
    shares = [each.share for each in outcomes] or [0]
    figures = f"{len(outcomes):6} {caught:6} {median(shares):15.0%} {mean(shares):5.0%} {shown:10}"
    print(f"{label:10} {figures}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=PROJECTS)
    parser.add_argument("--each", type=int, default=21, help="faults that each suite must catch")
    parser.add_argument("--others", type=int, default=2, help="and of each unusual kind, at most")
    parser.add_argument("--seed", type=int, default=3, help="suspects were tuned on 1, 2, 7")
    arguments = parser.parse_args()
    print(f"{'':10} faults caught median selected  mean line shown")
    everything, medians = [], []
    for name in arguments.projects:
        with tempfile.TemporaryDirectory() as folder:
            outcomes = list(measure(name, Path(folder) / name, arguments))
        row(name, usual := [each for each in outcomes if each.kind == "line"])
        medians.append(median(each.share for each in usual))
        everything += outcomes
    for kind in dict.fromkeys(each.kind for each in everything):
        row(kind, [each for each in everything if each.kind == kind])
    usual = [each for each in everything if each.kind == "line"]
    with Table() as targets:
        targets.figure(
            "missed by the selection", sum(not o.is_caught for o in everything), "faults", 0
        )
        targets.figure("tests selected, the median project", 100 * median(medians), "%", 35)
        targets.figure(
            "the faulty line is not shown", 100 * mean(not o.is_shown for o in usual), "%", 10
        )


if __name__ == "__main__":
    main()
