"""What a run starts from: main, or main with work that was cut off or is to be revised."""

from typing import NamedTuple

from eeebot.base import clock
from eeebot.base.text import clip, fenced
from eeebot.git import diff
from eeebot.git.repository import Repository
from eeebot.landing import undoing
from eeebot.state import briefs, cycles, diffs, standings
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Demand

DIFF_CHARACTERS = 6000
_CUT_OFF = ("no_change", "unavailable", "error")  # With changed files, these were never gated.


class Start(NamedTuple):
    tree: str
    sections: list[str]  # What the model is told of it.
    continues: str | None = None


def start(instance: Instance, repository: Repository, base: str, demand: Demand) -> Start:
    """`repository` has the code, which may be the harness's."""
    afresh = Start(repository.commit_info(base).tree, [])
    if revises := demand.get("revises"):
        why = "## Revise the work that is in review"
        return _on(repository, base, revises["cycle"], revises["base"], revises["commit"], why)
    rejected = _rejected(instance, demand)
    if (kept := _kept(instance, demand)) and _is_here(repository, kept):
        work, why = kept["executor"], "## An earlier attempt was cut off, so its work is unfinished"
        afresh = _on(repository, base, kept["id"], work["base"], work["commit"], why)
    return afresh._replace(sections=[*rejected, *afresh.sections])


def _on(repository: Repository, tip: str, cycle: str, base: str, commit: str, why: str) -> Start:
    try:  # Applying a change is undoing its reverse.
        tree = undoing.undo(repository, repository.changes(commit, base), tip)
    except undoing.EntangledError as error:
        note = f"{why}\nThe files do not have it, since {error}. Make it again:"
        shown = _diff(repository, base, commit)
        return Start(repository.commit_info(tip).tree, [f"{note}\n{shown}"])
    note = f"{why}\nThe files already have these changes. Go on from them:"
    return Start(tree, [f"{note}\n{_diff(repository, tip, tree)}"], cycle)


def _kept(instance: Instance, demand: Demand) -> Cycle | None:
    for brief in reversed(briefs.since(instance.store.snapshot(), clock.now() - cycles.KEPT)):
        if brief["demand"]["id"] != demand["id"] or "executor" not in brief:
            continue
        if brief["outcome"] in _CUT_OFF and "files" in brief["executor"]:
            kept = instance.store.snapshot().read_known(cycles.path_of(brief))
            return None if "revises" in kept["demand"] else kept
        if brief["outcome"] not in standings.NEUTRAL:
            break
    return None


def _rejected(instance: Instance, demand: Demand) -> list[str]:
    standing = standings.read(instance.store.snapshot()).get(demand["id"])
    attempts = standing["attempts"] if standing else []
    decided = [each for each in attempts if each["outcome"] in ("rejected", "integrated")]
    if not decided or decided[-1]["outcome"] != "rejected":
        return []
    cycle = History(instance).get(decided[-1]["cycle"])
    patch = diffs.of(instance, cycle) if cycle else None
    if not patch:
        return []
    shown = fenced(clip(patch, DIFF_CHARACTERS))
    heading = "## A person rejected this change, and the files do not have it"
    return [f"{heading}\nThe reason: {decided[-1]['reason']}\n{shown}"]


def _is_here(repository: Repository, cycle: Cycle) -> bool:
    """Another host's work is not, nor is work that `git gc` has taken."""
    commit = cycle["executor"].get("commit") if "executor" in cycle else None
    return bool(commit and repository.has(commit))


def _diff(repository: Repository, old: str, new: str) -> str:
    return fenced(clip(diff.patch(repository, old, new), DIFF_CHARACTERS))
