"""The rule that runs the tests on the candidate's code: first the base's, and then its own."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath

from eeebot.base.files import read_json, write_json
from eeebot.checks import comparing
from eeebot.checks.suite import Run, Unsteady, unsteady
from eeebot.gate.candidate import Candidate
from eeebot.git.repository import Entry
from eeebot.runners.python import tampering, weakening
from eeebot.runners.report import Report, TestResult, file_of, function_of
from eeebot.state.records import Finding

MAX_DOUBTED = 20


class TestComparison:
    def __init__(self, case: Candidate) -> None:
        self._case = case
        self._by_loop = case.request["by_loop"]
        self._moves = case.weakening.moves if self._by_loop else {}
        self._memory = case.instance.private / "failed-attempts.json"
        self.base = comparing.renamed(case.base, self._moves)
        self.report = Report()
        self.flaky: set[str] = set()
        self._oddly_named: set[str] = set()  # Tests whose cases get new names in every run.

    def check(self) -> Iterator[Finding]:
        case = self._case
        hung = [name for name, result in self.base.tests.items() if result.status == "hung"]
        skip = [n for n in hung if not any(comparing.covers(r, n) for r in case.required)]
        own = case.on_base[0]._replace(tree=case.request["tree"], skip=skip)
        earlier, first = self.base, self._with_base_tests(own)
        if first != own and (case.base.tests or case.base.problem):
            earlier = first.report()
            self._forgive_old_marks(earlier)
            if first.tree != own.tree:
                earlier = comparing.renamed(earlier, self._moves)
            if findings := self._compare(self.base, earlier, first, may_be_empty=True):
                yield from findings
                return
        self.report = own.report()
        findings = self._compare(earlier, self.report, own, may_be_empty=self._may_end_empty())
        if not findings and self._by_loop:
            findings = [*self._helped(earlier), *self._unreached(), *self._thinner_data()]
        yield from findings or self._lucky(own)

    def _with_base_tests(self, own: Run) -> Run:
        """A run in which nothing that the candidate did to the tests can help it."""
        case = self._case
        if not case.guarded:
            return own
        if case.weakening.follows_a_rename:  # The old tests are proven alike but for those names.
            homes = {file_of(name) for name in self._moves.values() if name}
            new = [p for p in case.guarded if not case.changes[p].old and p not in homes]
            return own._replace(skip=[*own.skip, *case.weakening.added, *new])
        allowed = [path for path in case.changes if case.may_change(path)]
        needed = case.reach_after.needed_by(allowed)
        gone = {file_of(name) for name, new in self._moves.items() if not new}
        restored: dict[str, Entry | None] = {
            path: case.changes[path].old
            for path in case.guarded
            if path not in gone and (case.changes[path].old or path not in needed)
        }
        return own._replace(tree=case.repository.edit_tree(own.tree, restored))

    def _forgive_old_marks(self, report: Report) -> None:
        """The base's tests keep an `xfail` that the candidate may have taken off, as it should."""
        case = self._case
        for name, result in report.failures().items():
            is_wanted = any(comparing.covers(each, name) for each in case.required)
            if result.is_unexpected_pass and (is_wanted or not case.base.of(name).is_failure):
                report.tests[name] = TestResult("passed")

    def _lost(self, before: Report, after: Report, edited: Collection[str]) -> list[str]:
        """A case that is named after the time or a random value goes missing on the base too."""
        lost = [
            n for n in comparing.lost(before, after, edited) if not self._may_go(n, before, after)
        ]
        fewer = comparing.lost(before, after, edited=set(map(file_of, lost)))
        odd = {name for name in set(lost) - set(fewer) if name not in self._base_again.tests}
        self._oddly_named.update(map(function_of, odd))
        return [name for name in lost if name not in odd]

    @cached_property
    def _base_again(self) -> Report:
        return comparing.renamed(self._case.on_base[0].report(), self._moves)

    def _compare(
        self, before: Report, after: Report, run: Run, may_be_empty: bool
    ) -> list[Finding]:
        case = self._case
        required = [comparing.new_name_of(name, self._moves) or name for name in case.required]
        if findings := [
            *tampering.check(case, after),
            *comparing.completeness(after, may_be_empty),
            *comparing.unmet(required, before, after),
        ]:
            return findings
        edited = case.changes if run.tree == case.request["tree"] else ()
        worse = comparing.newly_failing(before, after, edited)
        worse += self._lost(before, after, edited)
        worse = [name for name in worse if not self._goes_back(name, after)]
        on_base = self._flaky_on_base(worse)
        # Flaky is not the same as broken: such a test must still be able to pass.
        failed = [name for name in on_base.by_chance if after.of(name).status == "failed"]
        excused = on_base.all - (set(failed) - unsteady(run, after, failed).all)
        self.flaky |= excused
        worse = [name for name in worse if name not in excused]
        self._remember(worse)
        return [self._regression(name, after) for name in worse]

    def _regression(self, name: str, after: Report) -> Finding:
        is_failure = after.of(name).is_failure
        remedy = (
            "Change the code so that it passes." if is_failure else "It ran before, so it must run."
        )
        if after.of(name).is_unexpected_pass:
            remedy = "It is marked as bound to fail, and no longer does. Take the mark off."
        if name in self._case.base.tests and self._by_loop:
            remedy += f" If it is out of date, {weakening.way_out(file_of(name))}"
        return comparing.finding("tests", name, after.of(name), remedy)

    def _may_go(self, name: str, before: Report, after: Report) -> bool:
        case, path = self._case, file_of(name)
        if case.may_change(path):
            return True
        if path in case.doctests.moved_from and not case.layout.is_test_module(path):
            return _doctests_in(after, case) >= _doctests_in(before, case)
        # A test with a case for each script loses the case of one that is removed or renamed.
        function = function_of(name)
        had, has = (sum(function_of(n) == function for n in r.passes()) for r in (before, after))
        gone = (p for p, (_, new) in case.changes.items() if not new)
        stems = {PurePosixPath(p).stem for p in gone if p in case.decay.removed or has >= had}
        return not stems.isdisjoint(re.findall(r"\w+", name.removeprefix(function)))

    def _goes_back(self, name: str, after: Report) -> bool:
        """In a revert, whether the test only does again what it did before the reverted commit."""
        if not self._case.before_reverted:
            return False
        then = comparing.status_in(self._before_reverted, name)
        return then != "passed" and (then != "missing" or not after.of(name).is_failure)

    @cached_property
    def _before_reverted(self) -> Report:
        assert self._case.before_reverted
        return self._case.on_base[0]._replace(tree=self._case.before_reverted).report()

    def _may_end_empty(self) -> bool:
        return bool(self._case.restored or self._case.decay.removed)

    def _flaky_on_base(self, names: Collection[str]) -> Unsteady:
        """Only the base's own behaviour excuses a test. No second try of the candidate can."""
        run, report = self._case.on_base
        if len(names) > MAX_DOUBTED:
            return Unsteady(set(), set())
        return unsteady(run, report, [name for name in names if name in report.passes()])

    def _helped(self, earlier: Report) -> Iterator[Finding]:
        if earlier is self.base:
            return
        mended = [name for name in earlier.failures() if name in self.report.passes()]
        self.flaky |= unsteady(*self._case.on_base, mended).all
        for name in mended:
            if name not in self.flaky:
                problem = f"{name} passes only thanks to what was changed among the tests"
                yield weakening.finding(problem, file_of(name), "Mend the code instead")

    def _unreached(self) -> Iterator[Finding]:
        case, passing = self._case, set(map(file_of, self.report.passes()))
        for path, (_, new) in case.written.items():
            is_test = path in self.report.survey.get("modules", []) and case.after.judges(path)
            if not new or not path.endswith(".py") or is_test:
                continue
            if case.after.read(path).strip() and not case.reach_after.affected_by([path]) & passing:
                yield Finding(
                    rule="tests",
                    problem=f"no passing test reaches {path}",
                    remedy="Add a test that imports or runs it, or remove it if it is a leftover.",
                )

    def _thinner_data(self) -> Iterator[Finding]:
        """Lines may be added to the tests' data if they are more cases, and not more exceptions."""
        case = self._case
        for path in case.grown_data:
            users = case.reach_before.affected_by([path])
            before, after = (
                [n for n in r.passes() if file_of(n) in users] for r in (self.base, self.report)
            )
            known = set(map(function_of, self.base.tests))
            if sum(function_of(name) in known for name in after) <= len(before) + len(
                [n for n in after if self.base.of(n).is_failure]
            ):
                problem = f"{path} has grown, but no test has more cases for it"
                yield weakening.finding(problem, path, "Put new data in a new file")

    def _lucky(self, own: Run) -> Iterator[Finding]:
        """What is new, was mended, or failed in an earlier attempt must pass every time."""
        if not self._by_loop or self._case.before_reverted:
            return
        suspects = {*self._failed_before(), *self.base.failures()}
        unknown = self.report.tests.keys() - self.base.tests.keys()
        new = (name for name in unknown if function_of(name) not in self._oddly_named)
        suspects.update(name for name in new if file_of(name) in self._case.changes)
        doubted = sorted(self.report.passes() & suspects)
        wanted = [n for n in doubted if any(comparing.covers(r, n) for r in self._case.required)]
        varying = unsteady(own, self.report, list(dict.fromkeys([*wanted, *doubted]))).all
        old = [name for name in varying if name in self._case.base.tests and name not in wanted]
        self.flaky |= unsteady(*self._case.on_base, old).all
        self._remember(varying - self.flaky)
        for name in sorted(varying - self.flaky):
            yield Finding(
                rule="flaky",
                problem=f"{name} passes only some of the time",
                remedy="Make its result independent of chance, of the time and of other tests.",
            )

    def _failed_before(self) -> list[str]:
        kept: Mapping[str, list[str]] = read_json(self._memory) or {}
        return kept.get(self._case.request["base"], [])

    def _remember(self, names: Collection[str]) -> None:
        if names and self._by_loop:
            failed = sorted({*self._failed_before(), *list(names)[:MAX_DOUBTED]})
            write_json(self._memory, {self._case.request["base"]: failed})


def _doctests_in(report: Report, case: Candidate) -> int:
    paths = map(file_of, report.passes())
    return sum(path in case.changes and not case.layout.is_test_module(path) for path in paths)
