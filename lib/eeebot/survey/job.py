"""The job `survey`: asks each source for findings, and commits them if there is news."""

import difflib
from collections.abc import Callable, Iterator
from functools import partial

from eeebot.base import clock, locks
from eeebot.base.errors import EeebotError
from eeebot.base.progress import Progress
from eeebot.base.text import count, one_line
from eeebot.demand import findings as demand
from eeebot.fitness import stocktake, tech_tree
from eeebot.git import messages
from eeebot.settings.initiative import sources_of
from eeebot.state import briefs, cycles, findings, standings
from eeebot.state.findings import Findings, Found, SetAside, SourceHealth
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle
from eeebot.state.store import Edit
from eeebot.survey import deprecations, flaky, lint, mutants, objectives
from eeebot.survey.sweep import MAX_LISTED, Sweep

NAME = "survey"
MAX_SHOWN = 5

# Each gives its findings, the best first, or None if it has nothing to look at in this project.
# `mutants` comes last, since it takes whatever time is left.
SOURCES: dict[str, Callable[[Sweep], list[Found] | None]] = {
    "warnings": deprecations.find,
    "checks": lint.find,
    "objectives": objectives.find,
    "flaky": flaky.find,
    "mutants": mutants.find,
}


def run(instance: Instance) -> tuple[str, list[EeebotError]]:
    """What to print, and what went wrong."""
    if "initiative" not in instance.settings():
        return f"off.{demand.how_to_find_work(instance)}", []
    with locks.hold_job(instance.private, NAME), Progress(NAME, "starting") as progress:
        sweep = Sweep(instance, progress)
        sweep.checks.sandbox.require()
        worked = _cycles_on_findings(instance)
        _set_aside_what_was_tried(sweep, worked)
        wanted = sources_of(sweep.settings["initiative"])
        sweep.errors += (_unknown(name) for name in wanted if name not in SOURCES)
        for name in filter(wanted.__contains__, SOURCES):
            _ask(sweep, name)
        objectives.note_what_was_tried(sweep, worked)
        has_news = instance.store.update(partial(_commit, sweep))
        demand.note_survey(instance, sweep.tip)
    errors = list({str(error): error for error in sweep.errors}.values())
    return "\n".join(_lines(sweep.record, has_news)), errors


def _unknown(name: str) -> EeebotError:
    close = difflib.get_close_matches(name, SOURCES, n=1)
    remedy = f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(SOURCES)}."
    return EeebotError(
        f"eeebot.yaml: initiative.sources: `{one_line(name, 40)}` is no source", remedy
    )


def _ask(sweep: Sweep, name: str) -> None:
    sweep.progress.doing, earlier_errors = f"looking at {name}", len(sweep.errors)
    try:
        found = SOURCES[name](sweep)
        health = SourceHealth(
            probe="absent" if found is None else "present", found=len(found or ())
        )
    except EeebotError as error:
        sweep.errors.append(error)
        found = list(sweep.known(name).values())  # Each is checked again before any work on it.
        health = SourceHealth(probe="probe_unavailable", found=len(found))
    if problems := [one_line(error.cause, 300) for error in sweep.errors[earlier_errors:]]:
        health["problems"] = problems
        health["probe"] = health["probe"] if found else "probe_unavailable"
    sweep.record["sources"][name] = health
    sweep.record["findings"] += (found or [])[:MAX_LISTED]


def _cycles_on_findings(instance: Instance) -> list[Cycle]:
    state = instance.store.snapshot()
    recent = briefs.since(state, clock.now() - cycles.KEPT)
    own = (each for each in recent if each["found_by"] and "reverts" not in each["demand"])
    return [state.read_known(cycles.path_of(each)) for each in own]


def _set_aside_what_was_tried(sweep: Sweep, worked: list[Cycle]) -> None:
    """The faults that a landed test left alive were seen, and judged to change nothing."""
    recorded = standings.read(sweep.instance.store.snapshot())
    for cycle in worked:
        key, target = cycle["demand"]["id"], cycle["demand"]["check"]["finding"]
        has_landed = target["source"] == "mutants" and cycle["outcome"] == "integrated"
        if has_landed or demand.has_had_its_tries(cycle["demand"], recorded.get(key)):
            entry = SetAside(title=cycle["demand"]["title"], why="tried", target=target)
            entry = sweep.set_aside.get(key, entry)
            items = sorted({*entry["target"]["items"], *target["items"]})
            sweep.set_aside[key] = entry | {"target": entry["target"] | {"items": items}}


def _commit(sweep: Sweep, edit: Edit) -> str:
    record, before = sweep.record, findings.read(edit) or sweep.earlier
    # A person may have dropped one while the survey ran.
    since = before.get("set_aside", {}).items()
    late = {key: each for key, each in since if each != sweep.earlier.get("set_aside", {}).get(key)}
    for key in late:
        findings.strike(record, key)
    if set_aside := sweep.set_aside | late:
        record["set_aside"] = set_aside
    edit.put(findings.FILE, record)
    if sweep.series or findings.objectives(edit):
        edit.put(findings.OBJECTIVES_FILE, {"objectives": sweep.series})
    if not edit.files:
        return ""
    edit.put(tech_tree.FILE, tech_tree.with_levers_of_the_survey(edit.result(), edit))
    news = stocktake.settle(sweep.instance, edit)
    old, new = ({f["id"]: f["title"] for f in each["findings"]} for each in (before, record))
    facts = {
        "New:": "; ".join([title for key, title in new.items() if key not in old][:MAX_SHOWN]),
        "Gone:": "; ".join([title for key, title in old.items() if key not in new][:MAX_SHOWN]),
        "Also:": "; ".join(news),
    }
    return messages.compose(f"{NAME}: {findings.headline(record)}", facts, job=NAME)


def _lines(record: Findings, has_news: bool) -> Iterator[str]:
    yield findings.headline(record) + ("" if has_news else " (unchanged)")
    faults = record.get("faults")
    if faults and (left := faults["total"] - faults["tried"]):
        yield f"{'':10}The time is up. The next run goes on with {count(left, 'fault')}."
    for name, health in record["sources"].items():
        own = [each for each in record["findings"] if each["target"]["source"] == name]
        for place, each in enumerate(own[:MAX_SHOWN]):
            yield f"  {'' if place else name:<12}{each['id']}  {each['title']}"
        if (more := health["found"] - MAX_SHOWN) > 0:
            yield f"{'':14}and {more:,} more"
    if record["findings"]:
        yield (
            f"The evidence is in eeebot-state/{findings.FILE}. Cycles take these on when nothing "
            "else waits; `eeebot drop ID` dismisses one."
        )
