"""The cycles of all history, a day at a time, so that no page has to read all of it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import Literal, NamedTuple, TypedDict

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import digest, one_line
from eeebot.fitness import scorecard
from eeebot.gate.verdicts import proof_line
from eeebot.llm.calls import tokens
from eeebot.site.usage import Usage, usage_of
from eeebot.state.cycles import undoes
from eeebot.state.history import History
from eeebot.state.history_index import HistoryIndex
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Investment, Scorecard
from eeebot.state.store import Snapshot

Verdict = Literal["PASS", "WAIT", "BLOCK", "ungated", "unknown"]
VERDICTS: dict[Verdict, str] = {
    "PASS": "The gate was green.",
    "WAIT": "The gate found nothing broken, but left the decision to a person.",
    "BLOCK": "The gate was red, and main did not move.",
    "ungated": "The cycle ended before the gate.",
    "unknown": "Its record cannot be read.",
}
TREND_DAYS = 14


class Row(TypedDict):
    """What lists show of a cycle."""

    id: str
    day: str
    finished: str
    verdict: Verdict
    outcome: str  # Or `unreadable`.
    reason: str
    kind: str
    target: str
    merge: str | None
    proof: str | None
    undoes: str | None
    links: list[str]  # To its issue and its pull request.
    direction: Investment | None
    tokens: int
    usage: list[Usage]


class Trend(NamedTuple):
    card: Scorecard | None
    earlier: list[Scorecard | None]  # As earlier days with cycles ended, oldest first.


def verdict_of(cycle: Cycle) -> Verdict:
    if cycle.get("outcome") == "blocked" or ("gate" in cycle and cycle["gate"]["result"] == "red"):
        return "BLOCK"
    if "gate" not in cycle:
        return "ungated"
    return "PASS" if cycle["gate"]["result"] == "green" else "WAIT"


def title_of(cycle: Cycle) -> str:
    """A revert carries the demand of the work that it undoes."""
    title = one_line(cycle["demand"]["title"])
    return f"Revert: {title}" if undoes(cycle) else title


def links_of(cycle: Cycle) -> list[str]:
    pull = cycle["review"].get("url") if "review" in cycle else None
    return [url for url in (cycle["demand"].get("url"), pull) if url]


def neighbours(ordered: Sequence[str], this: str) -> tuple[str | None, str | None]:
    earlier, later = (x for x in reversed(ordered) if x < this), (x for x in ordered if x > this)
    return next(earlier, None), next(later, None)


def card_in(state: Snapshot) -> Scorecard | None:
    """None if it has none that can be read."""
    with suppress(EeebotError):
        card: Scorecard | None = state.read(scorecard.FILE)
        return card if card and _is_a_date(card["at"]) else None
    return None


class Chronicle:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._index = HistoryIndex(instance.repository, instance.cache)
        self.history = History(instance)
        self.card_after = cache(self._card_after)
        self.rows_on = lru_cache(2)(self._rows_on)

    @cached_property
    def days(self) -> list[str]:
        """Those on which a cycle finished, oldest first."""
        return [day for day in self._index.days() if _is_a_date(day)][::-1]

    @cached_property
    def months(self) -> list[str]:
        return sorted({day[:7] for day in self.days})

    def day_of(self, cycle: str) -> str | None:
        """None if no such cycle is on record."""
        latest = self._index.versions(cycle)[:1]
        return next((version.day for version in latest if _is_a_date(version.day)), None)

    def days_of(self, cycle: str) -> set[str]:
        """A review's record moves to the day on which it is decided."""
        return {version.day for version in self._index.versions(cycle) if _is_a_date(version.day)}

    def ids_on(self, day: str) -> list[str]:
        return list(self._index.latest_on(day))

    def get(self, name: str) -> Cycle:
        cycle = self.history.get(name)
        if cycle and _is_a_date(cycle["started"]) and _is_a_date(cycle["finished"]):
            return cycle
        raise EeebotError(f"the record of {name} is damaged", "Commit a sound one.")

    def _rows_on(self, day: str) -> list[Row]:
        """Newest first. They are worked out again only when a record of that day changes."""
        versions, cache = self._index.latest_on(day), self._instance.cache
        kept: tuple[str, list[Row]] | None = cache.get("rows", day)
        if kept and kept[0] == digest(versions):
            return kept[1]
        rows = [self._row_or_damage(name, day) for name in versions]
        rows = sorted(rows, key=lambda row: row["finished"])[::-1]
        if all(row["outcome"] != "unreadable" for row in rows):  # A person may remove the damage.
            cache.put("rows", day, (digest(versions), rows))
        return rows

    def newest_first(self, first_day: str = "") -> Iterator[Row]:
        days = (day for day in reversed(self.days) if day >= first_day)
        return (row for day in days for row in self.rows_on(day))

    def trend(self, card: Scorecard | None) -> Trend:
        days = [day for day in self.days if card and day < card["at"][:10]][1 - TREND_DAYS :]
        return Trend(card, [self._card_at_end_of(day) for day in days])

    def trend_after(self, day: str) -> Trend:
        return self.trend(self._card_at_end_of(day))

    def _card_at_end_of(self, day: str) -> Scorecard | None:
        return next(map(self.card_after, self._index.ids_on(day)[-1:]), None)

    def _card_after(self, cycle: str) -> Scorecard | None:
        """The scorecard in the commit that first recorded a cycle, which never changes."""
        return card_in(self._instance.store.snapshot(self._index.versions(cycle)[-1].commit))

    def _row(self, name: str, day: str) -> Row:
        cycle = self.get(name)
        demand = cycle["demand"]
        return Row(
            id=name,
            day=day,
            finished=cycle["finished"],
            verdict=verdict_of(cycle),
            outcome=cycle["outcome"],
            reason=one_line(cycle["reason"]),
            kind=demand["kind"],
            target=title_of(cycle),
            merge=cycle.get("merge"),
            proof=proof_line(cycle["gate"]) if "gate" in cycle else None,
            undoes=undoes(cycle),
            links=links_of(cycle),
            direction=cycle.get("direction"),
            tokens=tokens(cycle["model_calls"]),
            usage=usage_of(cycle["model_calls"]),
        )

    def _row_or_damage(self, name: str, day: str) -> Row:
        try:
            return self._row(name, day)
        except EeebotError as error:
            return Row(
                id=name,
                day=day,
                finished=f"{day}T00:00:00Z",
                verdict="unknown",
                outcome="unreadable",
                reason=one_line(error.cause, 300),
                kind="",
                target="",
                merge=None,
                proof=None,
                undoes=None,
                links=[],
                direction=None,
                tokens=0,
                usage=[],
            )


def _is_a_date(day: str) -> bool:
    with suppress(ValueError):
        return bool(clock.parse(day))
    return False
