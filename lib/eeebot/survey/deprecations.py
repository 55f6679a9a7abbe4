"""The source `warnings`: one finding for each deprecation warning in each file."""

from eeebot.base.text import one_line
from eeebot.checks import deprecations
from eeebot.state.findings import Found
from eeebot.state.records import Target
from eeebot.survey.sweep import MAX_BATCH, Sweep


def find(sweep: Sweep) -> list[Found] | None:
    if sweep.report.lines is None and not sweep.report.warnings:
        return None
    places = deprecations.found_in(sweep.repository, sweep.tip, sweep.report)
    targets = [
        Target(source="warnings", subject=text, path=path, items=[text])
        for path, text in sorted(places, key=lambda key: -len(places[key]))
        if sweep.may_change(path)
    ]
    return [
        _finding(key, target, places[target["path"], target["subject"]])
        for key, target in sweep.identify("warnings", targets).items()
    ]


def _finding(key: str, target: Target, places: list[str]) -> Found:
    gist = one_line(target["subject"].partition(": ")[2], 60)
    more = [f"and {len(places) - MAX_BATCH} more in this file"] if places[MAX_BATCH:] else []
    return Found(
        id=key,
        title=f"End a deprecation warning in {target['path']}: {gist}",
        target=target,
        evidence="\n".join([target["subject"], *places[:MAX_BATCH], *more]),
    )
