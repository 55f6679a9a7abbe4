"""Demand from the survey's findings, and the restraint that goes with work nobody asked for."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TypedDict

from eeebot.base import clock
from eeebot.base.files import read_note, write_json
from eeebot.base.progress import Progress
from eeebot.base.text import count, digest
from eeebot.runners import table
from eeebot.settings.initiative import sources_of
from eeebot.settings.instance import Settings
from eeebot.state import briefs, cycles, findings, standings
from eeebot.state.briefs import Brief
from eeebot.state.findings import Found
from eeebot.state.instance import Instance
from eeebot.state.records import Demand, Standing, Target

MAX_TRIES = 2  # At a function's seeded faults. Some change no behaviour, and no test can tell.
LONG_REST_AFTER = 3  # Failures at any other finding, whatever changes meanwhile.
REJECTIONS_BORNE = 1
_REJECTED = ("rejected", "reverted")


class _Checked(TypedDict):
    """What this host has learnt of the findings since its last survey."""

    surveyed: str  # The commit.
    holds_at: dict[str, str | None]  # By id, the commit, or None if it has ended.


def gather(instance: Instance) -> list[Demand]:
    sources = sources_of(instance.settings().get("initiative"))
    record = findings.read(instance.store.snapshot()) if sources else None
    if not record:
        return []
    checked = _checked(instance)
    return [
        as_demand(found) | {"evidence": _renumbered(instance, checked["surveyed"], found)}
        for found in record["findings"]
        if found["target"]["source"] in sources
        and checked["holds_at"].get(found["id"], "") is not None
    ]


def _renumbered(instance: Instance, surveyed: str, found: Found) -> str:
    """The evidence, with each `path:line` where that line is now."""
    path, repository = found["target"].get("path"), instance.repository
    if not (path and surveyed) or surveyed == instance.tip() or not repository.has(surveyed):
        return found["evidence"]
    old, new = (repository.read_path(each, path) or b"" for each in (surveyed, instance.tip()))
    moved = _moved_lines(old, new) if old != new else {}
    cited = rf"(?<=^{re.escape(path)}:)\d+"
    return re.sub(cited, lambda line: moved.get(line[0], line[0]), found["evidence"], flags=re.M)


@lru_cache(maxsize=8)
def _moved_lines(old: bytes, new: bytes) -> dict[str, str]:
    from difflib import SequenceMatcher  # Slow to import.

    blocks = SequenceMatcher(None, old.splitlines(), new.splitlines()).get_matching_blocks()
    return {str(a + n): str(b + n) for a, b, size in blocks for n in range(1, size + 1)}


def as_demand(found: Found) -> Demand:
    target = found["target"]
    demand = Demand(
        id=found["id"],
        kind="goal-gap",
        title=found["title"],
        source=f"{findings.FILE}, {target['source']}",
        evidence=found["evidence"],
        fingerprint=digest(sorted(target["items"])),
        check={"finding": target},
        lever=findings.lever_of(target),
    )
    if target["source"] == "checks":  # The next batch may have the very same messages.
        demand["fingerprint"] = digest(found["evidence"])
    if target["source"] == "flaky" and table.surveyor(target["path"]).reads_tests:
        demand["may_change_tests"] = [target["path"]]  # Its own check guards that file.
    return demand


def target_of(demand: Demand) -> Target | None:
    return demand.get("check", {}).get("finding")


def has_ended(instance: Instance, demand: Demand) -> bool:
    """Look again if main has moved since the survey, so that no model works on what is gone."""
    target, tip = target_of(demand), instance.tip()
    checked = _checked(instance) if target else None
    if not (target and checked) or tip == checked["holds_at"].get(
        demand["id"], checked["surveyed"]
    ):
        return False
    from eeebot.checks.findings import KINDS  # Slow to import.
    from eeebot.checks.running import Checks

    with Progress("demand", f"checking a finding again: {demand['title']}"):
        holds = KINDS[target["source"]].holds(Checks(instance), instance.settings(), tip, target)
    checked["holds_at"][demand["id"]] = tip if holds else None
    write_json(_file(instance), checked)
    return not holds


def note_survey(instance: Instance, commit: str) -> None:
    write_json(_file(instance), _Checked(surveyed=commit, holds_at={}))


def _checked(instance: Instance) -> _Checked:
    note: _Checked | None = read_note(_file(instance), "surveyed", "holds_at")
    return note or _Checked(surveyed="", holds_at={})


def _file(instance: Instance) -> Path:
    return instance.private / "feeds/findings-checked.json"


def has_had_its_tries(demand: Demand, standing: Standing | None) -> bool:
    target = target_of(demand)
    if not (target and standing) or target["source"] != "mutants":
        return False
    if standing["fingerprint"] != demand["fingerprint"] or standing["status"] != "resting":
        return False
    has_given_up = any(each["outcome"] == "declined" for each in standing["attempts"][-1:])
    return has_given_up or standing["failures"] >= MAX_TRIES


class Restraint:
    """How often the loop has worked on findings lately, and how that went."""

    def __init__(self, instance: Instance) -> None:
        self._now, state = clock.now(), instance.store.snapshot()
        self._per_day = instance.settings()["initiative"]["per_day"]
        self._recorded = standings.read(state)
        recent = briefs.since(state, self._now - cycles.KEPT)
        self._cycles = [
            c for c in recent if c["found_by"] and c["outcome"] not in standings.NEUTRAL
        ]

    def applied(self, demand: Demand, standing: Standing) -> Standing:
        target = target_of(demand)
        if not target or standing["status"] in ("done", "waiting"):
            return standing
        if has_had_its_tries(demand, self._recorded.get(demand["id"])):
            return standing | {"status": "done", "held": "its faults are set aside"}
        rests = self._rests(target["source"], self._recorded.get(demand["id"], standing))
        until, why = max(rests, default=(self._now, ""))
        if until <= self._now or clock.stamp(until) <= standing.get("rest_until", ""):
            return standing
        return standing | {"status": "resting", "rest_until": clock.stamp(until), "held": why}

    def turn_of(self, demand: Demand, standing: Standing) -> tuple[int, str]:
        """What has failed goes last, and the sources take turns."""
        target = target_of(demand)
        if not target:
            return 0, ""
        served = (_done_at(c) for c in self._cycles if c["found_by"] == target["source"])
        return min(standing["failures"], 1), max(served, default="")

    def _rests(self, source: str, standing: Standing) -> list[tuple[datetime, str]]:
        rests = []
        today = self._now.replace(hour=0, minute=0, second=0, microsecond=0)
        worked = [_done_at(c) for c in self._cycles if "reverts" not in c["demand"]]
        if sum(time >= clock.stamp(today) for time in worked) >= self._per_day:
            why = f"today's initiative.per_day of {self._per_day} is spent"
            rests.append((today + timedelta(days=1), why))
        times = _rejections([c for c in self._cycles if c["found_by"] == source])
        # `retry` and `answer` are a person's word that this one is wanted.
        if len(times) > REJECTIONS_BORNE and standing.get("cleared", "") <= times[0]:
            rest = min(timedelta(days=2 ** min(len(times) - 1, 4)), standings.LONGEST_REST)
            why = f"the last {len(times)} changes from `{source}` were rejected"
            rests.append((clock.parse(times[0]) + rest, why))
        if standing["failures"] >= LONG_REST_AFTER and source != "mutants":
            last = clock.parse(standing["attempts"][-1]["finished"])
            rests.append((last + standings.LONGEST_REST, f"failed {standing['failures']} times"))
        return rests


def _done_at(cycle: Brief) -> str:
    """A review that is decided has finished a second time."""
    return cycle.get("review", {}).get("offered", cycle["finished"])


def _rejections(own: Sequence[Brief]) -> list[str]:
    """When each was turned down, since the last that stayed. The latest comes first."""
    undone = cycles.reverted_by(own)
    decided = [
        (cycle["finished"], cycle["outcome"])
        for cycle in own
        if cycle["outcome"] in (*_REJECTED, "integrated") and cycle["id"] not in undone
    ]
    streak = takewhile(lambda each: each[1] in _REJECTED, sorted(decided, reverse=True))
    return [time for time, _ in streak]


def how_to_find_work(instance: Instance) -> str:
    """A sentence for an instance that has nothing to do, or nothing if it has looked already."""
    if "initiative" not in instance.settings():
        return " With `initiative: {per_day: 3}` in eeebot.yaml, it finds work by itself."
    return (
        "" if findings.read(instance.store.snapshot()) else " `eeebot survey` looks for work now."
    )


def what_it_may_cost(settings: Settings) -> str:
    if "initiative" not in settings:
        return ""
    budget, per_day = settings["budget"], settings["initiative"]["per_day"]
    tokens = min(per_day * budget["tokens_per_cycle"], budget["tokens_per_day"])
    return (
        f"finds work daily, with no model. That work takes at most {count(per_day, 'cycle')} "
        f"and {count(tokens, 'token')} a day; see `initiative` in eeebot.yaml"
    )
