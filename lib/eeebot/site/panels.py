"""A panel shows one source in one of the four probe states, with the time of its data."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from eeebot.base.errors import DAMAGE, EeebotError
from eeebot.base.text import one_line
from eeebot.site import words
from eeebot.site.markup import Html, Node, h
from eeebot.site.widgets import badge, item, message, notice
from eeebot.state.records import Probe

PROBES: dict[Probe, tuple[str, str]] = {
    "present": ("Present", "The source was read."),
    "absent": ("Absent", "There is no such source, as when its job has never run."),
    "present_uninitialized": ("Nothing yet", "The source is there, and holds nothing so far."),
    "probe_unavailable": ("Unreadable", "The source could not be read. This never means healthy."),
}


class Reading(NamedTuple):
    body: Node
    at: str | None = None  # The time of the data.
    probe: Probe = "present"
    problems: Sequence[str] = ()  # What could not be read, beside the rest.
    is_stale: bool = False
    commit: str | None = None  # The commit that the data is from, or about.
    entries: int = 0  # How many it lists, where another part of the page says so.


def absent(*why: Node) -> Reading:
    return Reading(h.p(why, cls="void"), probe="absent")


def never_ran(job: str) -> Reading:
    return absent(h.code(f"eeebot {job}"), " has never run here.")


def nothing_yet(*why: Node) -> Reading:
    return Reading(h.p(why, cls="void"), probe="present_uninitialized")


def why(error: Exception) -> str:
    return one_line(str(error) if isinstance(error, EeebotError) else f"damaged data: {error}", 400)


def damaged(error: Exception) -> Html:
    """In place of one entry of a list."""
    return item(badge("unreadable"), message(why(error)))


def probe_mark(probe: Probe) -> Html:
    label, meaning = PROBES[probe]
    return h.span(label, cls=f"probe {probe}", title=f"{probe}: {meaning}")


def panel(title: str, read: Callable[[], Reading]) -> Html:
    """Whatever `read` cannot read marks this panel, and nothing else."""
    try:
        reading = read()
        body, at = h.div(reading.body), reading.at and words.time(reading.at)
    except DAMAGE as error:
        reading, body, at = Reading(None, problems=[why(error)]), h.div(), None
    probe = "probe_unavailable" if reading.problems else reading.probe
    if reading.problems and reading.probe != "present":
        body = h.div()  # It would say that there is nothing, which is not known.
    commit = reading.commit and h.code(reading.commit[:7])
    mark = (at or probe != "present") and probe_mark(probe)
    state = h.div(reading.is_stale and badge("stale"), at, commit, mark, cls="state")
    return h.section(
        h.header(h.h2(title), state),
        (notice("bad", message(problem)) for problem in reading.problems[:5]),
        body,
        cls=f"panel {probe}",
        id=_anchor(title),
    )


def card(title: str, *body: Node, aside: Node = None) -> Html:
    """Like a panel, for what has no source of its own."""
    top = h.header(h.h2(title), aside and h.div(aside, cls="state"))
    return h.section(top, h.div(body), cls="panel", id=_anchor(title))


def _anchor(title: str) -> str:
    return "-".join(re.findall(r"[a-z]+", title.lower()))
