"""Runs one suite on the candidate's code: first the base's, and then its own."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from eeebot.checks import comparing
from eeebot.checks.suite import Run, Unsteady, open_to_chance, unsteady
from eeebot.gate import expectations
from eeebot.gate.selection import Suite
from eeebot.git.repository import Entry
from eeebot.runners import table
from eeebot.runners.inspection import way_out, weakened
from eeebot.runners.report import Report, TestResult, file_of, function_of
from eeebot.state.records import Finding

MAX_DOUBTED = 20


class TestComparison:
    def __init__(self, suite: Suite) -> None:
        candidate = suite.candidate
        self._candidate, self.suite, self._inspection = candidate, suite, suite.inspection
        self._by_loop = candidate.request["by_loop"]
        self._moves = suite.inspection.moves if self._by_loop else {}
        self.base = comparing.renamed(suite.base, self._moves)
        self.report = Report()
        self.with_base_tests: Report | None = None  # The base's tests on the code, if they pass.
        self.flaky: set[str] = set()
        self._fail_as_they_were: list[str] = []
        self._dropped: list[str] = []  # Tests that went with a priority's changes to the tests.
        self._fewer_cases: list[str] = []  # Cases that went with its changes to the code.
        self._oddly_named: set[str] = set()  # Tests whose cases get new names in every run.

    @cached_property
    def run(self) -> Run:
        """Of the candidate's own tests."""
        hung = [name for name, result in self.base.tests.items() if result.status == "hung"]
        skip = [n for n in hung if not self.suite.is_required(n)]
        return self.suite.on_base[0]._replace(tree=self._candidate.tested_tree, skip=skip)

    def check(self) -> Iterator[Finding]:
        own = self.run
        earlier, first = self.base, self._with_base_tests(own)
        outdated: list[Finding] = []
        if first != own and (self.suite.base.tests or self.suite.base.problem):
            earlier = first.report()
            self._forgive_old_marks(earlier)
            if first.tree != own.tree:
                earlier = comparing.renamed(earlier, self._moves)
            outdated = self._compare(self.base, earlier, first, may_be_empty=True)
            if not self._may_be_outdated(outdated, earlier):
                yield from outdated
                return
        self.report = own.report()
        if outdated:
            self._fail_as_they_were = comparing.newly_failing(self.base, earlier)
            earlier = self.base
        else:
            self.with_base_tests = self.report if earlier is self.base else earlier
        if findings := self._compare(earlier, self.report, own, self._may_end_empty()):
            yield from findings
        elif self._by_loop:
            yield from self._after_passing(earlier, outdated)
            yield from self._flaky_passes(own)

    @cached_property
    def _rewritten(self) -> list[str]:
        """The existing files of tests that a priority changed without leave."""
        candidate = self._candidate
        old = [path for path in self._inspection.guarded if candidate.changes[path].old]
        return sorted({*old, *candidate.contested}) if candidate.is_priority else []

    def _may_be_outdated(self, findings: list[Finding], report: Report) -> bool:
        """Whether the base's tests may fail so, because a person will see their new forms."""
        if not findings:
            return True
        is_trick = any(self._inspection.tampering(report))
        return bool(self._rewritten) and not is_trick

    def _after_passing(self, earlier: Report, outdated: list[Finding]) -> Iterator[Finding]:
        candidate = self._candidate
        weakenings = [*self._helped(earlier)]
        for finding in self._inspection.after_passing(self.base, self.report):
            if finding.get("needs_person"):
                yield finding
            elif not self._asks_for_more(finding.get("where", "")):
                weakenings.append(finding)
        for name in self._fewer_cases:
            remedy = "If the demand calls for this, a person will decide. If not, bring it back."
            problem = f"{name} no longer runs"
            yield Finding(rule="changed tests", problem=problem, remedy=remedy, needs_person=True)
        if not self._rewritten:
            yield from weakenings
            return
        weakenings += (weakened(f"{name} no longer runs", file_of(name)) for name in self._dropped)
        users = self._inspection.users_of(candidate.contested)
        for name in self._fail_as_they_were if candidate.contested else ():
            if users is not None and file_of(name) not in users:
                weakenings.append(_passes_with_help(name))
        if outdated and not candidate.contested:
            problem = f"with the tests as they were, {outdated[0]['problem']}"
            weakenings += (weakened(problem, path) for path in self._rewritten)
        news = [each for each in weakenings if each.get("where") not in candidate.contested]
        yield from expectations.for_a_person(candidate, news)

    def _asks_for_more(self, path: str) -> bool:
        """Whether data that has only grown now fails a test on the base's code."""
        users = self._inspection.users_of([path]) if path in self._changed_data else None
        return any(file_of(name) in users for name in self._fail_on_new_data) if users else False

    @cached_property
    def _changed_data(self) -> dict[str, Entry | None]:
        changes = self._candidate.changes
        data = (path for path in self._inspection.guarded if not table.of_file(path))
        return {path: changes[path].new for path in data if all(changes[path])}

    @cached_property
    def _fail_on_new_data(self) -> list[str]:
        run, before = self.suite.on_base
        tree = self._candidate.repository.edit_tree(run.tree, self._changed_data)
        with self._candidate.checks_may_fail():
            after = run._replace(tree=tree).recall()
        return [name for name in before.passes() if after.of(name).is_failure]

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
            path: self._inspection.with_old_tests(path)
            for path in self._inspection.guarded
            if path not in gone and (candidate.changes[path].old or path not in needed)
        }
        return own._replace(tree=candidate.repository.edit_tree(own.tree, restored))

    def _forgive_old_marks(self, report: Report) -> None:
        """The base's tests keep an `xfail` that the candidate may have taken off, as it should."""
        for name, result in report.failures().items():
            is_wanted = self.suite.is_required(name)
            if result.is_unexpected_pass and (is_wanted or not self.suite.base.of(name).is_failure):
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
        return comparing.renamed(self.suite.on_base[0].report(), self._moves)

    def _compare(
        self, before: Report, after: Report, run: Run, may_be_empty: bool
    ) -> list[Finding]:
        candidate = self._candidate
        required = [
            comparing.new_name_of(name, self._moves) or name for name in self.suite.required
        ]
        if findings := [
            *(self._inspection.tampering(after) if self._by_loop and candidate.written else ()),
            *comparing.completeness(after, self.suite.runner.tool, may_be_empty),
            *comparing.unmet(required, before, after),
        ]:
            return findings
        edited = candidate.changes if run.tree == candidate.tested_tree else ()
        worse = comparing.newly_failing(before, after, edited)
        # The cases of a test may be named after a helper's table, or after files of data.
        renumbered = self._inspection.users_of(self._inspection.guarded) if edited else None
        lost = self._lost(before, after, {*edited, *(renumbered or ())})
        if candidate.contested and run == self.run:
            users = self._inspection.users_of(candidate.contested)
            self._dropped = [n for n in lost if users is None or file_of(n) in users]
        lost = [name for name in lost if name not in self._dropped]
        if candidate.is_priority:  # A test may have a case for each name that the code offers.
            running = set(map(function_of, after.passes()))
            gone = (name for name in lost if name not in after.tests)
            self._fewer_cases += (name for name in gone if function_of(name) in running)
        worse += [name for name in lost if name not in self._fewer_cases]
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
        if name in self.suite.base.tests and self._by_loop:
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
        case = name.removeprefix(function)
        return any(re.search(rf"(?<!\w){re.escape(stem)}(?!\w)", case) for stem in stems)

    def _goes_back(self, name: str, after: Report) -> bool:
        """In a revert, whether the test only does again what it did before the reverted commit."""
        if not self._candidate.before_reverted:
            return False
        then = comparing.status_in(self._before_reverted, name)
        return then != "passed" and (then != "missing" or not after.of(name).is_failure)

    @cached_property
    def _before_reverted(self) -> Report:
        assert self._candidate.before_reverted
        return self.suite.on_base[0]._replace(tree=self._candidate.before_reverted).report()

    def _may_end_empty(self) -> bool:
        return bool(self._candidate.restored or self._candidate.removed)

    def _flaky_on_base(self, names: Collection[str]) -> Unsteady:
        """Only the base's own behaviour excuses a test. No second try of the candidate can."""
        run, report = self.suite.on_base
        if len(names) > MAX_DOUBTED:
            return Unsteady(set(), set())
        return unsteady(run, report, [name for name in names if name in report.passes()])

    def _helped(self, earlier: Report) -> Iterator[Finding]:
        if earlier is self.base:
            return
        mended = [name for name in earlier.failures() if name in self.report.passes()]
        self.flaky |= unsteady(*self.suite.on_base, mended).all
        for name in mended:
            if name not in self.flaky:
                yield _passes_with_help(name)

    def _flaky_passes(self, own: Run) -> Iterator[Finding]:
        """What is new, was mended, or failed in an earlier attempt must pass every time.

        It is repeated only if there is a reason to doubt that.
        """
        if not self._by_loop or self._candidate.before_reverted:
            return
        suspects = {*self._failed_before(), *self.base.failures()}
        unknown = self.report.tests.keys() - self.base.tests.keys()
        new = (name for name in unknown if function_of(name) not in self._oddly_named)
        suspects.update(name for name in new if file_of(name) in self._candidate.changes)
        doubted = self._in_doubt(own, sorted(self.report.passes() & suspects))
        wanted = [n for n in doubted if self.suite.is_required(n)]
        varying = unsteady(own, self.report, list(dict.fromkeys([*wanted, *doubted]))).all
        old = [name for name in varying if name in self.suite.base.tests and name not in wanted]
        self.flaky |= unsteady(*self.suite.on_base, old).all
        self._remember(varying - self.flaky)
        for name in sorted(varying - self.flaky):
            yield Finding(
                rule="flaky",
                problem=f"{name} passes only some of the time",
                remedy="Make its result independent of chance, of the time and of other tests.",
            )

    def _in_doubt(self, own: Run, names: list[str]) -> list[str]:
        """Those that could vary, that failed before, or that the change does not explain."""
        doubted = {*open_to_chance(own, self.report, names), *self._failed_before()}
        lines, changed = self.report.lines or {}, self._candidate.changes.keys()
        return [n for n in names if n in doubted or (n in lines and changed.isdisjoint(lines[n]))]

    def _failed_before(self) -> list[str]:
        return self._candidate.cache.get("failed attempts", self._candidate.request["base"]) or []

    def _remember(self, names: Collection[str]) -> None:
        if names and self._by_loop:
            failed = sorted({*self._failed_before(), *list(names)[:MAX_DOUBTED]})
            self._candidate.cache.put(
                "failed attempts", self._candidate.request["base"], failed, keep=1
            )


def _passes_with_help(name: str) -> Finding:
    problem = f"{name} passes only thanks to what was changed among the tests"
    return weakened(problem, file_of(name), "Mend the code instead")
