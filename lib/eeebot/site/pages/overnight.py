"""The first screen: is the loop well, does it need me, what landed, and what did it cost?"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, partial

from eeebot.audit import waiting
from eeebot.audit.health import health_of, line_of
from eeebot.base import clock
from eeebot.base.errors import DAMAGE
from eeebot.base.text import one_line
from eeebot.llm import calls, prices
from eeebot.site import words
from eeebot.site.chronicle import Row
from eeebot.site.markup import Html, Node, h
from eeebot.site.pages import cycles
from eeebot.site.panels import Reading, damaged, panel, why
from eeebot.site.view import View
from eeebot.site.widgets import (
    badge,
    columns,
    command,
    fold,
    item,
    items,
    joined,
    message,
    note,
    tone,
)

_MAX_LANDED = 8


def screen(view: View) -> Node:
    waits, landed = cache(partial(_waiting, view)), cache(partial(_landed, view))
    panels = panel("Waits for you", waits), panel("Landed since yesterday", landed)
    spent = panel("Spent today", partial(_spent, view))
    return _health(view), _glance(waits, landed), spent, columns(*panels)


def _health(view: View) -> Html:
    try:
        health = health_of(view.instance)
    except DAMAGE as error:
        return h.section(h.p(message(why(error))), cls="health bad", id="health")
    state, (first, *others) = (
        health["state"],
        [*map(line_of, health["problems"])] or [health["line"]],
    )
    # The badge is the line's first word, where the line begins with the state.
    first = (
        first.removeprefix(state).lstrip(": ") if first.startswith(state) else words.sentence(first)
    )
    more = h.ul(h.li(message(each)) for each in others)
    return h.section(
        h.p(badge(state), " ", message(first)),
        others and fold(f"{len(others)} more", more),
        cls=f"health {tone(state)}",
        id="health",
        aria_label="Health",
    )


def _glance(waits: Callable[[], Reading], landed: Callable[[], Reading]) -> Html:
    """For a phone, where a long list pushes the next one off the first screen."""

    def number(read: Callable[[], Reading]) -> Html:
        with suppress(*DAMAGE):
            if not read().problems:
                return h.b(str(read().entries))
        return h.b("?")

    return h.nav(
        h.a(number(waits), " for you", href="#waits-for-you"),
        h.a(number(landed), " landed", href="#landed-since-yesterday"),
        cls="glance",
        aria_label="Overnight",
    )


def _waiting(view: View) -> Reading:
    found = list(_decisions(view))
    return Reading(items(found) or note("No review or question waits."), entries=len(found))


def _decisions(view: View) -> Iterator[Html]:
    if pause := view.instance.record().get("paused"):
        meta = pause.get("reason"), ("since ", words.time(pause["since"])), h.code("eeebot resume")
        yield item(badge("paused"), "The loop is paused", meta)
    for source in (*waiting.SOURCES, waiting.stuck):
        try:
            for each in source(view.instance):
                title = view.link(each.cycle, one_line(each.title))
                how = words.address(each.url), command(each.command)
                yield item(
                    badge(each.kind),
                    title,
                    (),
                    note(message(one_line(each.why, 500))),
                    note(joined(how)),
                )
        except DAMAGE as error:
            yield damaged(error)


def _landed(view: View) -> Reading:
    yesterday = str(date.fromisoformat(clock.stamp()[:10]) - timedelta(days=1))
    recent = list(view.chronicle.newest_first(yesterday))
    rows = [row for row in recent if row["merge"]]
    damage = [row["reason"] for row in recent if row["outcome"] == "unreadable"]

    def entry(row: Row) -> Html:
        title = view.link(row["id"], row["reason"]), cycles.revert_marks(view, row)
        meta = words.time(row["finished"]), *map(words.address, row["links"])
        return item(None, title, meta, row["proof"] and note(message(row["proof"])))

    nothing = not damage and note("Nothing has landed.")
    listed = items(map(entry, rows), _MAX_LANDED)
    return Reading(listed or nothing, problems=damage, entries=len(rows))


def _spent(view: View) -> Reading:
    settings = view.instance.settings()
    allowed, limit = settings["budget"]["tokens_per_day"], settings["budget"].get("cost_per_day")
    spent, paid = calls.spent_today(view.private), prices.spent_today(view.private)
    tokens = h.span(h.b(f"{spent:,}"), f" of {allowed:,} tokens")
    of_limit = limit is not None and f" of {prices.in_words(limit)}"
    money = bool(settings["prices"]) and h.span("cost ", h.b(prices.in_words(paid)), of_limit)
    # Whichever runs out first stops the loop.
    shares = (
        used / most if most else 1
        for used, most in ((spent, allowed), (paid, limit))
        if most is not None
    )
    bar = h.meter(value=f"{max(shares):.3f}", high=0.9, aria_label="Share of today's budget")
    return Reading(h.div(tokens, money, bar, cls="spent"))
