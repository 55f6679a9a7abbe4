"""The source `objectives`: measures each on main, and keeps its results and what was tried."""

from collections.abc import Iterator

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line
from eeebot.checks import objectives
from eeebot.checks.command import Command
from eeebot.runners import table
from eeebot.settings.initiative import Objective
from eeebot.state import findings, standings
from eeebot.state.findings import Found, Result, Series, Tried
from eeebot.state.records import Cycle, Target
from eeebot.survey.sweep import Sweep

KEPT_TRIES = 20


def find(sweep: Sweep) -> list[Found] | None:
    by_name = {each["name"]: each for each in sweep.settings["objectives"]}
    sweep.series = {name: each for name, each in sweep.series.items() if name in by_name}
    versions = {n: objectives.version(sweep.checks, each, sweep.tip) for n, each in by_name.items()}
    targets = [Target(source="objectives", subject=n, items=[v]) for n, v in versions.items()]
    known, found = sweep.known("objectives"), []
    for key, target in sweep.identify("objectives", targets).items():
        objective = by_name[target["subject"]]
        if key in known and (known[key]["target"] == target or sweep.seconds_left <= 0):
            found.append(known[key])  # The same code would only give other noise.
        elif evidence := _measured(sweep, objective):
            title = f"Make {objective['name']} {objective['better']}"
            found.append(Found(id=key, title=title, target=target, evidence=evidence))
    return found if by_name else None


def _measured(sweep: Sweep, objective: Objective) -> str | None:
    name, command, better = objective["name"], objective["run"], objective["better"]
    sweep.progress.doing = f"measuring {name}"
    try:
        (reading,) = objectives.measure(sweep.checks, objective, [sweep.tip])
    except objectives.UnmeasuredError as error:
        remedy = (
            f"Mend `{one_line(command, 80)}`: it must succeed in the sandbox, and print a number."
        )
        sweep.errors.append(EeebotError(f"the objective {name} {error}", remedy))
        return None
    series = sweep.series.get(name)
    if not series or (series["run"], series["better"]) != (command, better):
        series = sweep.series[name] = Series(run=command, better=better, results=[])
    now = Result(at=clock.stamp(), commit=sweep.tip, value=reading.value, noise=reading.noise)
    findings.add_result(series, now)
    if reading.value == 0 and better == "lower":
        return None
    lines = [
        f"`{command}` prints {reading.value:.6g}, with noise of {reading.noise:.1%}.",
        f"It must become {better} by more than {max(objective['min_gain'], reading.noise):.1%}.",
    ]
    if objective["paths"]:
        lines.append(f"It depends on: {', '.join(objective['paths'])}")
    if locked := sorted(objectives.own_files(sweep.checks, objective, sweep.tip)):
        lines.append(f"Locked: {one_line(', '.join(locked), 400)}")
    return "\n".join([*lines, *_profile(sweep, command)])


def _profile(sweep: Sweep, command: str) -> Iterator[str]:
    for surveyor in (runner.surveyor() for runner in table.RUNNERS):
        if profiling := surveyor.profiling(command):
            report = sweep.checks.run(Command(profiling), sweep.tip)
            if spots := surveyor.hot_spots(report.output):
                yield f"Where the time goes:\n{spots}"


def note_what_was_tried(sweep: Sweep, worked: list[Cycle]) -> None:
    for cycle in worked:
        target = cycle["demand"]["check"]["finding"]
        series = sweep.series.get(target["subject"]) if target["source"] == "objectives" else None
        if series and "executor" in cycle and cycle["outcome"] not in standings.NEUTRAL:
            said = cycle["executor"].get("summary") or cycle["reason"]
            tried = Tried(cycle=cycle["id"], outcome=cycle["outcome"], summary=one_line(said, 300))
            for result in cycle["gate"].get("objectives", []) if "gate" in cycle else ():
                tried |= {"gain": result["gain"]} if result["name"] == target["subject"] else {}
            known = {each["cycle"]: each for each in series.get("tried", [])}
            series["tried"] = list((known | {cycle["id"]: tried}).values())[-KEPT_TRIES:]
