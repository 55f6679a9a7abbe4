"""The source `flaky`: tests that both pass and fail on one commit."""

from eeebot.base import clock
from eeebot.base.text import clip, digest
from eeebot.checks import failing_tests, flaky
from eeebot.checks.suite import Run
from eeebot.runners.report import Report, file_of, function_of
from eeebot.state.findings import Found
from eeebot.state.records import Target
from eeebot.survey.sweep import MAX_BATCH, Sweep

SHARE_SECONDS = 3  # So much of the suite is repeated each day, and the rest on other days.


def find(sweep: Sweep) -> list[Found] | None:
    report = sweep.report
    if not report.tests:
        return None
    known = {flaky.name_of(each["target"]): each for each in sweep.known("flaky").values()}
    feed = failing_tests.latest(sweep.instance)
    suspects = {*known, *(feed.get("flaky", []) if feed else [])}
    if sweep.seconds_left > 0:
        suspects |= _varying(sweep, _share_for_today(report))
    names = [name for name in sorted(suspects) if "::" in name and sweep.may_change(file_of(name))]
    failures = {name: text for name in names[:MAX_BATCH] if (text := _failure(sweep, name))}
    targets = [
        Target(source="flaky", subject=test, path=path, items=[test])
        for path, _, test in (name.partition("::") for name in failures)
    ]
    found = []
    for key, target in sweep.identify("flaky", targets).items():
        name = flaky.name_of(target)
        evidence = f"{name} passes in some runs and fails in others. One failure:\n{failures[name]}"
        # Each failure reads differently, and that is no news.
        evidence = known[name]["evidence"] if name in known else evidence
        found.append(Found(id=key, title=f"Make {name} steady", target=target, evidence=evidence))
    return found


def _share_for_today(report: Report) -> list[str]:
    shares: list[set[str]] = [set()]
    seconds = 0.0
    ran = [name for name, result in report.tests.items() if result.status in ("passed", "failed")]
    for function in dict.fromkeys(map(function_of, ran)):
        if seconds > SHARE_SECONDS:
            shares.append(set())
            seconds = 0
        shares[-1].add(function)
        seconds += report.seconds_by_test.get(function, 0.1)
    today = shares[clock.now().toordinal() % len(shares)]
    return [name for name in ran if function_of(name) in today and "::" in name]


def _varying(sweep: Sweep, names: list[str]) -> set[str]:
    def look() -> list[str]:
        rounds = Run(sweep.checks, sweep.tip).repeat(names) if names else []
        seen = {name: {each[name].status for each in rounds if name in each} for name in names}
        return [function_of(name) for name in names if {"passed", "failed"} <= seen[name]]

    key = digest(sweep.tip, names, clock.stamp()[:10])
    varying: list[str] | None = sweep.instance.cache.get("varying tests", key)
    if varying is None:
        sweep.instance.cache.put("varying tests", key, varying := look(), keep=1)
    return set(varying)


def _failure(sweep: Sweep, name: str) -> str:
    """How it fails, if it varies on its own. Otherwise no check could prove it mended."""

    def look() -> str:
        cases = [each for each in sweep.report.tests if function_of(each) == name]
        results = flaky.rounds(sweep.checks, sweep.tip, cases, until_varied=True)
        return clip(next(filter(None, results), ""), 1500).strip() if None in results else ""

    return sweep.instance.cache.remember("flaky failure", digest(sweep.tip, name), look)
