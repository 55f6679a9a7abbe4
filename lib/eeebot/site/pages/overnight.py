"""The first screen: is the loop well, does it need me, what landed, and what did it cost?"""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial

from eeebot.audit import waiting
from eeebot.audit.health import DAMAGE, health_of, line_of
from eeebot.base import clock
from eeebot.base.text import one_line
from eeebot.llm import calls, prices
from eeebot.site import words
from eeebot.site.chronicle import Row
from eeebot.site.markup import Html, Node, h
from eeebot.site.pages import cycles
from eeebot.site.panels import Reading, damaged, panel, why
from eeebot.site.view import View
from eeebot.site.widgets import badge, columns, fold, item, items, joined, message, note, tone
from eeebot.state.cycles import KEPT

_MAX_LANDED = 8


def screen(view: View) -> Node:
    needs_you = panel("Waits for you", partial(_waiting, view))
    landed = panel("Landed since yesterday", partial(_landed, view))
    return _health(view), panel("Spent today", partial(_spent, view)), columns(needs_you, landed)


def _health(view: View) -> Html:
    try:
        health = health_of(view.instance)
    except DAMAGE as error:
        return h.section(h.p(message(why(error))), cls="health bad", id="health")
    lines = [words.sentence(line_of(each)) for each in health["problems"]]
    first, *others = lines or [words.sentence(health["line"])]
    more = others and fold(f"{len(others)} more", h.ul(h.li(message(each)) for each in others))
    return h.section(
        h.p(badge(health["state"]), " ", message(first)),
        more,
        cls=f"health {tone(health['state'])}",
        id="health",
        aria_label="Health",
    )


def _waiting(view: View) -> Reading:
    return Reading(items(_decisions(view)) or note("No review or question waits."))


def _decisions(view: View) -> Iterator[Html]:
    if pause := view.instance.record().get("paused"):
        meta = pause.get("reason"), ("since ", words.time(pause["since"])), h.code("eeebot resume")
        yield item(badge("paused"), "The loop is paused", meta)
    for source in (*waiting.SOURCES, waiting.stuck):
        try:
            for each in source(view.instance):
                title = view.link(each.cycle, one_line(each.title))
                how = words.address(each.url), h.code(each.command)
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
    # A review that was merged overnight may have been opened long before.
    first_day = str(date.fromisoformat(yesterday) - KEPT)
    recent = list(view.chronicle.newest_first(first_day))
    rows = [row for row in recent if row["landed"] >= yesterday]
    rows.sort(key=lambda row: row["landed"], reverse=True)
    damage = [r["reason"] for r in recent if r["outcome"] == "unreadable" and r["day"] >= yesterday]

    def entry(row: Row) -> Html:
        title = view.link(row["id"], row["reason"]), cycles.revert_marks(view, row)
        meta = words.time(row["landed"]), *map(words.address, row["links"])
        return item(None, title, meta, row["proof"] and note(message(row["proof"])))

    nothing = not damage and note("Nothing has landed.")
    return Reading(items(map(entry, rows), _MAX_LANDED) or nothing, problems=damage)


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
