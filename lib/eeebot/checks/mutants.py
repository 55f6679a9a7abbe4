"""Seeded faults as a check: which of them the tests miss, and whether new tests catch them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from eeebot.base.text import count
from eeebot.checks.repair import RULE, Judgement, Repair, refused
from eeebot.checks.results import whole
from eeebot.checks.running import Checks
from eeebot.checks.suite import Run
from eeebot.git.repository import Repository
from eeebot.runners import table
from eeebot.runners.faults import Fate, Fault, Function, Seed, Trial
from eeebot.runners.report import OUTSIDE, Report, file_of, function_of
from eeebot.settings.instance import Settings
from eeebot.state.records import Finding, Proof, Target

TASK = (
    "Add tests that pass on the code as it is, and fail on each fault shown. Change nothing but "
    "tests. Assert on behaviour that a caller sees, in the style of the tests nearby, and never on "
    "source text. Leave out a fault that changes no behaviour, or only speed; if all are such, "
    "call `give_up`. If today's behaviour looks like a bug, do not pin it: call `give_up` "
    "with a question."
)
BATCH_SECONDS = 20  # The sandbox is free for a cycle between batches.


class Coverage:
    """Which passing tests run a line."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._cases = Counter(map(function_of, report.tests))
        self._index = cache(self._by_line)
        self._readers: defaultdict[str, list[str]] = defaultdict(list)
        for test in sorted(report.passes() & report.reads.keys()):
            for path in report.reads[test]:
                self._readers[path].append(test)

    def tests_of(self, path: str, lines: Collection[int]) -> list[str]:
        """The quick ones first, and of those the ones that run least else."""
        groups = {id(group): group for line in lines for group in self._index(path).get(line, ())}
        ranked = sorted(each for group in groups.values() for each in group)
        return [test for _, _, test in ranked if test != OUTSIDE]

    def tests_meeting(self, seed: Seed) -> list[str]:
        """After a hot loop no lines are recorded, and the test is known to need the whole file."""
        path = seed.fault.path
        return list(dict.fromkeys([*self.tests_of(path, seed.statement), *self._readers[path]]))

    def runs_at_import(self, path: str, lines: Collection[int]) -> bool:
        outside = (self._report.lines or {}).get(OUTSIDE, {})
        return not set(outside.get(path, ())).isdisjoint(lines)

    def is_run(self, path: str, lines: Collection[int]) -> bool:
        return not self._index(path).keys().isdisjoint(lines)

    def seconds_of(self, test: str) -> float:
        """Of all its cases, since any one of them may take nearly all."""
        return self._report.seconds_by_test.get(function_of(test), 0)

    def _by_line(self, path: str) -> dict[int, list[list[tuple[bool, int, str]]]]:
        """Tests that ran the same lines share one group, which keeps this small."""
        groups: defaultdict[tuple[int, ...], list[tuple[bool, int, str]]] = defaultdict(list)
        for test, files in (self._report.lines or {}).items():
            if path in files and (test == OUTSIDE or self._report.of(test).status == "passed"):
                is_slow = self.seconds_of(test) > 0.05 * self._cases[function_of(test)]
                groups[tuple(files[path])].append((is_slow, len(files[path]), test))
        index = defaultdict(list)
        for lines, group in groups.items():
            for line in lines:
                index[line].append(group)
        return dict(index)


def functions_in(repository: Repository, tree: str, path: str) -> list[Function]:
    entry = repository.entry(tree, path)
    if not (entry and entry.is_file):
        return []
    return table.surveyor(path).functions(path, repository.read(entry.id))


def try_quickly(
    checks: Checks, tree: str, coverage: Coverage, trials: Sequence[Trial], seconds: float
) -> list[Fate]:
    """The first so many, all of one language. Code that has run at import keeps its effect."""
    limits = {test: 1 + 4 * coverage.seconds_of(test) for each in trials for test in each.tests}
    with checks.prepared(tree) as (scratch, failure):
        if failure:
            return [Fate("unknown")] * len(trials)
        return table.surveyor(trials[0].fault.path).try_faults(scratch, trials, limits, seconds)


def missed(checks: Checks, tree: str, report: Report, seeds: Sequence[Seed]) -> Iterator[Seed]:
    """Those that real runs of the tests miss. They are seeded together, and then by halves."""
    coverage = Coverage(report)
    failing = list(report.failures())

    def among(group: Sequence[Seed]) -> Iterator[Seed]:
        tests = {test for seed in group for test in coverage.tests_meeting(seed)}
        # Lines may have run unseen, so any test that uses the file may catch them.
        unseen = {s.fault.path for s in group if _is_unseen(coverage, s)}
        tests.update(_users_of(report, unseen))
        is_apart = len({(each.fault.path, each.fault.line) for each in group}) == len(group)
        if is_apart:
            faulty = with_faults(checks.repository, tree, [each.fault for each in group])
            if not (tests and Run(checks, faulty, skip=failing).first_failures(tests)):
                yield from group
                return
        if len(group) > 1:
            yield from among(group[::2] if not is_apart else group[: len(group) // 2])
            yield from among(group[1::2] if not is_apart else group[len(group) // 2 :])

    return among(seeds) if seeds else iter(())


def _is_unseen(coverage: Coverage, seed: Seed) -> bool:
    path, lines = seed.fault.path, seed.statement
    return coverage.runs_at_import(path, lines) or not coverage.is_run(path, lines)


def _users_of(report: Report, paths: Collection[str]) -> set[str]:
    lines = report.lines or {}
    users = {file_of(t) for t, files in lines.items() if t and not files.keys().isdisjoint(paths)}
    return (users or set(map(file_of, report.passes()))) if paths else set()


def with_faults(repository: Repository, tree: str, faults: Collection[Fault]) -> str:
    sources = {each.path: repository.read_path(tree, each.path) or b"" for each in faults}
    for fault in faults:
        sources[fault.path] = fault.applied_to(sources[fault.path])
    return _with_files(repository, tree, sources)


def _with_files(repository: Repository, tree: str, sources: dict[str, bytes]) -> str:
    modes = {path: repository.files(tree)[path].mode for path in sources}
    return repository.edit_tree(
        tree, {path: repository.add_file(sources[path], modes[path]) for path in sources}
    )


def seeds_of(repository: Repository, tree: str, target: Target) -> list[Seed]:
    """Those that are still there."""
    functions = functions_in(repository, tree, target["path"])
    own = (each for each in functions if each.name == target["subject"])
    return [seed for function in own for seed in function.seeds if seed.id in target["items"]]


def holds(checks: Checks, settings: Settings, tree: str, target: Target) -> bool:
    seeds = seeds_of(checks.repository, tree, target)
    if len(seeds) < len(target["items"]):
        return False  # The model would be shown code that is gone.
    return any(missed(checks, tree, whole(checks, tree), seeds))


def judge(repair: Repair, target: Target) -> Judgement:
    checks, name = repair.checks, target["subject"]
    if code := [path for path in repair.changes if not repair.belongs_to_tests(path)]:
        remedy = "Change only tests. If the code is wrong, call `give_up` with a question."
        return refused(f"{code[0]} was changed, and is not a test", remedy)
    new = sorted(repair.after.passes() - repair.before.tests.keys())
    if unfit := list(_unfit(checks.repository, repair.tree, new)):
        return Judgement(unfit)
    seeds = seeds_of(checks.repository, repair.base, target)
    open_seeds = list(missed(checks, repair.base, whole(checks, repair.base), seeds))
    if not open_seeds:
        return refused(f"main no longer misses these faults in {name}", "Call `give_up`.")
    edited = [test for test in repair.after.passes() if file_of(test) in repair.changes]
    tests = sorted({*new, *edited})
    killers = {seed: _killer(checks, repair.tree, seed.fault, tests) for seed in open_seeds}
    caught = {seed: test for seed, test in killers.items() if test}
    if not caught:
        remedy = "Assert on the result that each fault would change."
        return refused(f"no test fails on any of the seeded faults in {name}", remedy)
    if unfit := list(_unfit(checks.repository, repair.tree, set(caught.values()))):
        return Judgement(unfit)  # An old test, with a new last line.
    if readers := _readers(checks, repair.tree, next(iter(caught)).fault, set(caught.values())):
        problem = f"{readers[0]} fails on its own, or on code that reads otherwise but acts alike"
        return refused(problem, "Test what the code does, and not its text or its bytecode.")
    share = f"{len(caught)} of " if len(caught) < len(open_seeds) else ""
    summary = (
        f"the tests now catch {share}{count(len(open_seeds), 'seeded fault')} in {name} "
        "that main's tests miss"
    )
    shown = sorted(set(map(function_of, caught.values())))
    return Judgement([], Proof(kind="check", summary=summary, tests=shown, faults=len(caught)))


def _unfit(repository: Repository, tree: str, tests: Collection[str]) -> Iterator[Finding]:
    for path in sorted(set(map(file_of, tests))):
        names = sorted({function_of(test) for test in tests if file_of(test) == path})
        source = repository.read_path(tree, path) or b""
        for name, why in table.surveyor(path).unfit_tests(source, names):
            remedy = "Run the code, and assert on what it returns, raises or changes."
            yield Finding(rule=RULE, problem=f"{name} {why}", remedy=remedy)


def _killer(checks: Checks, tree: str, fault: Fault, tests: Collection[str]) -> str | None:
    faulty = with_faults(checks.repository, tree, [fault])
    failed = Run(checks, faulty).first_failures(tests) if tests else []
    return next((name for name in failed if name in tests), None)


def _readers(checks: Checks, tree: str, fault: Fault, tests: Collection[str]) -> list[str]:
    source = checks.repository.read_path(tree, fault.path) or b""
    decoy = {fault.path: table.surveyor(fault.path).decoy(source, fault)}
    return Run(checks, _with_files(checks.repository, tree, decoy)).first_failures(tests)
