"""What waits for a person, each with the command that settles it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from eeebot.audit.report import STUCK_AFTER_FAILURES
from eeebot.base.text import count, one_line
from eeebot.demand import questions, queue
from eeebot.gate import verdicts
from eeebot.landing import reviews, summary
from eeebot.state import flight, promotions, standings
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Standing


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
        cycle = History(instance).get(each["cycle"])
        issue = cycle["demand"].get("url") if cycle else None
        yield Decision("question", each["cycle"], each["title"], each["question"], command, issue)


def in_review(instance: Instance) -> Iterator[Decision]:
    for cycle in reviews.waiting(instance):
        verdict, name, url = cycle["gate"], cycle["id"], cycle["review"].get("url")
        why = "; ".join(summary.reasons(verdict)[:2]) or verdicts.proof_line(verdict)
        yield Decision("review", name, cycle["reason"], why, f"eeebot approve {name}", url)


def candidates(instance: Instance) -> Iterator[Decision]:
    for each in promotions.waiting(instance.store.snapshot()):
        name, why = each["cycle"], "It changes eeebot itself"
        command = f"eeebot promote {name}"
        if each["status"] != "verified":
            why, command = f"{why}, and is yet to be verified", "eeebot verify-promotions"
        yield Decision("candidate", name, each["title"], why, command)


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
    known = standings.read(instance.store.snapshot()).values()
    # A standing outlives its demand, so only the queue can tell what is still wanted.
    for demand, standing in queue.everything(instance) if any(map(_is_stuck, known)) else ():
        for last in standing["attempts"][-1:] if _is_stuck(standing) else ():
            why = f"{count(standing['failures'], 'failure')} in a row. The last: {last['reason']}"
            command = f"eeebot retry {demand['id']}"
            yield Decision(
                "failed", last["cycle"], demand["title"], why, command, demand.get("url")
            )


def _is_stuck(standing: Standing) -> bool:
    return standing["status"] == "resting" and standing["failures"] >= STUCK_AFTER_FAILURES


SOURCES: list[Callable[[Instance], Iterator[Decision]]] = [asked, in_review, candidates, parked]
