"""Runs one suite on the candidate's code: first the base's, and then its own."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from eeebot.checks import comparing
from eeebot.checks.suite import Run, Unsteady, unsteady
from eeebot.gate.selection import Suite
from eeebot.git.repository import Entry
from eeebot.runners.inspection import way_out, weakened
from eeebot.runners.report import Report, TestResult, file_of, function_of
from eeebot.state.records import Finding

MAX_DOUBTED = 20


class TestComparison:
    def __init__(self, suite: Suite) -> None:
        candidate = suite.candidate
        self._candidate, self._suite, self._inspection = candidate, suite, suite.inspection
        self._by_loop = candidate.request["by_loop"]
        self._moves = suite.inspection.moves if self._by_loop else {}
        self.base = comparing.renamed(suite.base, self._moves)
        self.report = Report()
        self.flaky: set[str] = set()
        self._oddly_named: set[str] = set()  # Tests whose cases get new names in every run.

    def check(self) -> Iterator[Finding]:
        candidate = self._candidate
        hung = [name for name, result in self.base.tests.items() if result.status == "hung"]
        skip = [n for n in hung if not self._suite.is_required(n)]
        own = self._suite.on_base[0]._replace(tree=candidate.request["tree"], skip=skip)
        earlier, first = self.base, self._with_base_tests(own)
        if first != own and (self._suite.base.tests or self._suite.base.problem):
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
            findings = [
                *self._helped(earlier),
                *self._inspection.after_passing(self.base, self.report),
            ]
        yield from findings or self._flaky_passes(own)

    def _with_base_tests(self, own: Run) -> Run:
        """A run in which nothing that the candidate did to the tests can help it."""
        candidate = self._candidate
        if not self._inspection.guarded:
            return own
        added = self._inspection.new_after_a_rename()
        if added is not None:  # The old tests are proven alike but for the renamed names.
            homes = {file_of(name) for name in self._moves.values() if name}
            new = [
                p
                for p in self._inspection.guarded
                if not candidate.changes[p].old and p not in homes
            ]
            return own._replace(skip=[*own.skip, *added, *new])
        allowed = [path for path in candidate.changes if candidate.may_change(path)]
        needed = candidate.graph_after.needed_by(allowed)
        gone = {file_of(name) for name, new in self._moves.items() if not new}
        restored: dict[str, Entry | None] = {
            path: candidate.changes[path].old
            for path in self._inspection.guarded
            if path not in gone and (candidate.changes[path].old or path not in needed)
        }
        return own._replace(tree=candidate.repository.edit_tree(own.tree, restored))

    def _forgive_old_marks(self, report: Report) -> None:
        """The base's tests keep an `xfail` that the candidate may have taken off, as it should."""
        for name, result in report.failures().items():
            is_wanted = self._suite.is_required(name)
            if result.is_unexpected_pass and (
                is_wanted or not self._suite.base.of(name).is_failure
            ):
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
        return comparing.renamed(self._suite.on_base[0].report(), self._moves)

    def _compare(
        self, before: Report, after: Report, run: Run, may_be_empty: bool
    ) -> list[Finding]:
        candidate = self._candidate
        required = [
            comparing.new_name_of(name, self._moves) or name for name in self._suite.required
        ]
        if findings := [
            *(self._inspection.tampering(after) if self._by_loop and candidate.written else ()),
            *comparing.completeness(after, self._suite.runner.tool, may_be_empty),
            *comparing.unmet(required, before, after),
        ]:
            return findings
        edited = candidate.changes if run.tree == candidate.request["tree"] else ()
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
        if name in self._suite.base.tests and self._by_loop:
            remedy += f" If it is out of date, {way_out(file_of(name))}"
        return comparing.finding("tests", name, after.of(name), remedy)

    def _may_go(self, name: str, before: Report, after: Report) -> bool:
        candidate, path = self._candidate, file_of(name)
        if candidate.may_change(path) or self._inspection.may_go(name, before, after):
            return True
        # A test with a case for each script loses the case of one that is removed or renamed.
        function = function_of(name)
        had, has = (sum(function_of(n) == function for n in r.passes()) for r in (before, after))
        stems = {
            PurePosixPath(p).stem for p in candidate.deleted if p in candidate.removed or has >= had
        }
        return not stems.isdisjoint(re.findall(r"\w+", name.removeprefix(function)))

    def _goes_back(self, name: str, after: Report) -> bool:
        """In a revert, whether the test only does again what it did before the reverted commit."""
        if not self._candidate.before_reverted:
            return False
        then = comparing.status_in(self._before_reverted, name)
        return then != "passed" and (then != "missing" or not after.of(name).is_failure)

    @cached_property
    def _before_reverted(self) -> Report:
        assert self._candidate.before_reverted
        return self._suite.on_base[0]._replace(tree=self._candidate.before_reverted).report()

    def _may_end_empty(self) -> bool:
        return bool(self._candidate.restored or self._candidate.removed)

    def _flaky_on_base(self, names: Collection[str]) -> Unsteady:
        """Only the base's own behaviour excuses a test. No second try of the candidate can."""
        run, report = self._suite.on_base
        if len(names) > MAX_DOUBTED:
            return Unsteady(set(), set())
        return unsteady(run, report, [name for name in names if name in report.passes()])

    def _helped(self, earlier: Report) -> Iterator[Finding]:
        if earlier is self.base:
            return
        mended = [name for name in earlier.failures() if name in self.report.passes()]
        self.flaky |= unsteady(*self._suite.on_base, mended).all
        for name in mended:
            if name not in self.flaky:
                problem = f"{name} passes only thanks to what was changed among the tests"
                yield weakened(problem, file_of(name), "Mend the code instead")

    def _flaky_passes(self, own: Run) -> Iterator[Finding]:
        """What is new, was mended, or failed in an earlier attempt must pass every time."""
        if not self._by_loop or self._candidate.before_reverted:
            return
        suspects = {*self._failed_before(), *self.base.failures()}
        unknown = self.report.tests.keys() - self.base.tests.keys()
        new = (name for name in unknown if function_of(name) not in self._oddly_named)
        suspects.update(name for name in new if file_of(name) in self._candidate.changes)
        doubted = sorted(self.report.passes() & suspects)
        wanted = [n for n in doubted if self._suite.is_required(n)]
        varying = unsteady(own, self.report, list(dict.fromkeys([*wanted, *doubted]))).all
        old = [name for name in varying if name in self._suite.base.tests and name not in wanted]
        self.flaky |= unsteady(*self._suite.on_base, old).all
        self._remember(varying - self.flaky)
        for name in sorted(varying - self.flaky):
            yield Finding(
                rule="flaky",
                problem=f"{name} passes only some of the time",
                remedy="Make its result independent of chance, of the time and of other tests.",
            )

    def _failed_before(self) -> list[str]:
        return self._candidate.cache.get("failed attempts", self._candidate.request["base"]) or []

    def _remember(self, names: Collection[str]) -> None:
        if names and self._by_loop:
            failed = sorted({*self._failed_before(), *list(names)[:MAX_DOUBTED]})
            self._candidate.cache.put(
                "failed attempts", self._candidate.request["base"], failed, keep=1
            )
