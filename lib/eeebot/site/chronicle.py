"""The cycles of all history, a day at a time, so that no page has to read all of it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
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
    landed: str  # When, or empty.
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

    def ids_on(self, day: str) -> list[str]:
        return [name for name in self._index.ids_on(day) if self.day_of(name) == day]

    def get(self, name: str) -> Cycle:
        cycle = self.history.get(name)
        if cycle and _is_a_date(cycle["started"]) and _is_a_date(cycle["finished"]):
            return cycle
        raise EeebotError(f"the record of {name} is damaged", "Commit a sound one.")

    def rows_on(self, day: str) -> list[Row]:
        """Newest first. A day that is over is worked out only once."""
        if day == self.days[-1]:
            return self._latest_rows
        names = self.ids_on(day)
        key = digest([self._index.versions(name)[0] for name in names])
        with suppress(EeebotError):
            return self._instance.cache.remember(
                f"rows/{day}", key, lambda: _sorted([self._row(n, day) for n in names])
            )
        return self._read_rows(day)

    def newest_first(self, first_day: str = "") -> Iterator[Row]:
        days = (day for day in reversed(self.days) if day >= first_day)
        return (row for day in days for row in self.rows_on(day))

    def trend(self, card: Scorecard | None) -> Trend:
        days = [day for day in self.days if card and day < card["at"][:10]][1 - TREND_DAYS :]
        return Trend(card, [self._card_at_end_of(day) for day in days])

    def trend_after(self, day: str) -> Trend:
        return self.trend(self._card_at_end_of(day))

    @cached_property
    def _latest_rows(self) -> list[Row]:
        return self._read_rows(self.days[-1])

    def _read_rows(self, day: str) -> list[Row]:
        return _sorted([self._row_or_damage(name, day) for name in self.ids_on(day)])

    def _card_at_end_of(self, day: str) -> Scorecard | None:
        return next(map(self.card_after, self._index.ids_on(day)[-1:]), None)

    def _card_after(self, cycle: str) -> Scorecard | None:
        """The scorecard in the commit that first recorded a cycle, which never changes."""
        return card_in(self._instance.store.snapshot(self._index.versions(cycle)[-1].commit))

    def _row(self, name: str, day: str) -> Row:
        cycle = self.get(name)
        demand = cycle["demand"]
        decided = cycle["review"].get("decided") if "review" in cycle else None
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
            landed=(decided or cycle["finished"]) if "merge" in cycle else "",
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
                landed="",
                proof=None,
                undoes=None,
                links=[],
                direction=None,
                tokens=0,
                usage=[],
            )


def _sorted(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row["finished"])[::-1]


def _is_a_date(day: str) -> bool:
    with suppress(ValueError):
        return bool(clock.parse(day))
    return False
