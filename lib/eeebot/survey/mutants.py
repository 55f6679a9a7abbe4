"""The source `mutants`: seeded faults that no test catches, function by function."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from eeebot.base.text import clip, count, one_line
from eeebot.checks import mutants
from eeebot.checks.mutants import Coverage
from eeebot.runners import table
from eeebot.runners.faults import Function, Seed
from eeebot.runners.report import file_of, function_of
from eeebot.state.findings import FaultCounts, Found, LineCounts
from eeebot.state.records import Target
from eeebot.survey import ranking
from eeebot.survey.seeding import Seeding
from eeebot.survey.sweep import MAX_LISTED, Sweep

MAX_SHOWN = 5  # Faults in one finding.


def find(sweep: Sweep) -> list[Found] | None:
    if not sweep.report.lines:
        return None
    coverage, interest = Coverage(sweep.report), ranking.Interest(sweep.repository, sweep.tip)
    # After the cache was lost, the findings on record are tried first, so that they stay.
    listed = {
        (f["target"]["path"], f["target"]["subject"]) for f in sweep.known("mutants").values()
    }
    functions = sorted(
        _functions(sweep), key=lambda f: ((f.path, f.name) not in listed, -interest.of(f))
    )
    if not functions:
        return None
    seeding = Seeding(sweep, coverage, functions)
    seeding.run()
    _count(sweep, coverage, functions, seeding)
    by_place = {(each.path, each.name): each for each in functions}
    ranked = []
    for key, target in sweep.identify("mutants", list(map(_target, functions))).items():
        function = by_place[target["path"], target["subject"]]
        tried = _still_set_aside(sweep, key, seeding.fates_in(function))
        alive = [seed for seed in seeding.missed_in(function) if seed.id not in tried]
        shown = ranking.worth_showing(alive, coverage)[:MAX_SHOWN]
        if worth := ranking.worth(function, shown, coverage) * interest.of(function):
            ranked.append((worth, key, function, shown))
    ranked.sort(key=lambda each: (-each[0], each[2].path, each[2].name))
    return [
        Found(
            id=key,
            title=_title(function, shown, coverage),
            target=_target(function._replace(seeds=shown)),
            evidence=_evidence(sweep, coverage, function, shown) if place < MAX_LISTED else "",
        )
        for place, (_, key, function, shown) in enumerate(ranked)
    ]


def _still_set_aside(sweep: Sweep, key: str, fates: Mapping[Seed, bool]) -> list[str]:
    """A fault that is caught leaves the list. So the list stays short, and a lost test is seen."""
    if not (entry := sweep.set_aside.pop(key, None)):
        return []
    caught = {seed.id for seed, is_caught in fates.items() if is_caught}
    if items := [each for each in entry["target"]["items"] if each not in caught]:
        sweep.set_aside[key] = entry | {"target": entry["target"] | {"items": items}}
    return items


def _functions(sweep: Sweep) -> Iterator[Function]:
    """In the files that the tests load, and in those beside them."""
    loaded = {path for files in (sweep.report.lines or {}).values() for path in files}
    tests = set(sweep.report.survey.get("modules", []))
    loaded = {path for path in loaded - tests if not table.belongs_to_tests(path)}
    folders = {PurePosixPath(path).parent for path in loaded} - {PurePosixPath()}
    for path in sorted(sweep.repository.files(sweep.tip)):
        is_near = path in loaded or PurePosixPath(path).parent in folders
        is_test = path in tests or table.belongs_to_tests(path)
        if is_near and not is_test and table.of_file(path) and sweep.may_change(path):
            yield from mutants.functions_in(sweep.repository, sweep.tip, path)


def _target(function: Function) -> Target:
    items = sorted(seed.id for seed in function.seeds)
    return Target(source="mutants", subject=function.name, path=function.path, items=items)


def _count(
    sweep: Sweep, coverage: Coverage, functions: Sequence[Function], seeding: Seeding
) -> None:
    run = [coverage.is_run(each.path, lines) for each in functions for lines in each.statements]
    sweep.record["lines"] = LineCounts(total=len(run), run=sum(run))
    fates = [fate for each in functions for fate in seeding.fates_in(each).values()]
    total = sum(len(each.seeds) for each in functions)
    sweep.record["faults"] = FaultCounts(total=total, tried=len(fates), caught=sum(fates))


def _names(function: Function) -> list[str]:
    """Of its module, its classes and itself."""
    file = PurePosixPath(function.path)
    module = file.parent.name if file.stem.startswith("__") else file.stem
    return list(filter(None, [module, *function.name.partition(" ")[0].split(".")]))


def _title(function: Function, shown: Sequence[Seed], coverage: Coverage) -> str:
    name = ".".join(_names(function))
    if not ranking.is_entered(function, coverage):
        return f"Test {name}, which no test enters"
    return f"Test {name}, where the tests miss {count(len(shown), 'fault')}"


def _evidence(sweep: Sweep, coverage: Coverage, function: Function, shown: Sequence[Seed]) -> str:
    path = function.path
    lines = (sweep.repository.read_path(sweep.tip, path) or b"").splitlines()
    parts = [f"The tests still pass with any one of these faults in {function.name}:"]
    for seed in sorted(shown, key=lambda each: each.fault.line):
        right = lines[seed.fault.line - 1]
        wrong = seed.fault._replace(line=1).applied_to(right)
        note = "" if coverage.is_run(path, seed.statement) else " (no test runs this line)"
        old, new = (one_line(each.decode()) for each in (right, wrong))
        parts.append(f"{path}:{seed.fault.line}{note}\n- {old}\n+ {new}")
    nearest = _nearest_tests(sweep, coverage, function)
    if nearest:
        parts.append("The nearest tests:\n" + "\n".join(nearest))
        sources = (_source_of(sweep, test) for test in nearest)
        parts.append(clip(next(filter(None, sources), ""), 1200))  # An inherited test has none.
    return "\n\n".join(filter(None, parts))


def _source_of(sweep: Sweep, test: str) -> str:
    source = sweep.repository.read_path(sweep.tip, file_of(test)) or b""
    return table.surveyor(file_of(test)).source_of_test(source, test)


def _nearest_tests(sweep: Sweep, coverage: Coverage, function: Function) -> list[str]:
    """Those that run it, or else its neighbours. Of these, the ones that are named after it."""
    body = [line for lines in function.statements for line in lines]
    around = range(max(function.lines.start - 40, 1), function.lines.stop + 40)
    tests = coverage.tests_of(function.path, body) or coverage.tests_of(function.path, around)
    words = [name.casefold().replace("_", "") for name in _names(function)]

    def likeness(test: str) -> int:
        return sum(word in test.casefold().replace("_", "") for word in words)

    return sorted(dict.fromkeys(map(function_of, tests)), key=likeness, reverse=True)[:3]
