"""What waits for a person, each with the command that settles it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from eeebot.audit.report import STUCK_AFTER_FAILURES
from eeebot.base.text import count, one_line
from eeebot.demand import questions
from eeebot.gate import verdicts
from eeebot.landing import reviews
from eeebot.state import flight, promotions, standings
from eeebot.state.instance import Instance


class Decision(NamedTuple):
    kind: str
    cycle: str
    title: str
    why: str
    command: str
    url: str | None = None  # Where it can be settled on the forge.


def asked(instance: Instance) -> Iterator[Decision]:
    for each in questions.waiting(instance):
        command = f'eeebot answer {each["demand"]} "…"'
        yield Decision("question", each["cycle"], each["title"], each["question"], command)


def in_review(instance: Instance) -> Iterator[Decision]:
    for cycle in reviews.waiting(instance):
        verdict, name = cycle["gate"], cycle["id"]
        reasons = [finding["problem"] for finding in verdict.get("findings", [])]
        why = "; ".join(reasons[:2]) or verdicts.proof_line(verdict) or ""
        url = cycle["review"].get("url")
        yield Decision(
            "review",
            name,
            cycle["reason"],
            why,
            f"eeebot approve {name}",
            str(url) if url else None,
        )


def candidates(instance: Instance) -> Iterator[Decision]:
    for each in promotions.waiting(instance.store.snapshot()):
        name, why = each["cycle"], "It changes eeebot itself"
        yield Decision("candidate", name, each["title"], why, f"eeebot promote {name}")


def parked(instance: Instance) -> Iterator[Decision]:
    for folder in sorted(instance.private.glob("parked/*")):
        name, waits = folder.name, flight.Flight(folder)
        if damaged := waits.damaged():
            yield Decision(
                "unreadable", name, name, f"Its {damaged[0]}.json is damaged", "eeebot cycle"
            )
        else:
            title = one_line(waits.cycle()["demand"]["title"])
            yield Decision(
                "parked", name, title, "It passed the gate, and cannot land", "eeebot status"
            )


def stuck(instance: Instance) -> Iterator[Decision]:
    for name, standing in standings.read(instance.store.snapshot()).items():
        is_stuck = standing["status"] == "resting" and standing["failures"] >= STUCK_AFTER_FAILURES
        for last in standing["attempts"][-1:] if is_stuck else ():
            why = f"{count(standing['failures'], 'failure')} in a row"
            yield Decision("failed", last["cycle"], standing["title"], why, f"eeebot retry {name}")


SOURCES: list[Callable[[Instance], Iterator[Decision]]] = [asked, in_review, candidates, parked]
