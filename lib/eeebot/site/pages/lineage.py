"""What reached main and what was taken off again, and the directions that it counted for."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial

from eeebot.base import clock
from eeebot.base.text import count
from eeebot.fitness import tech_tree
from eeebot.fitness.metrics import METRICS
from eeebot.site import charts, words
from eeebot.site.chronicle import Row, neighbours
from eeebot.site.frame import Page, figure_in, movement, series
from eeebot.site.markup import Html, Node, h
from eeebot.site.pages import cycles
from eeebot.site.panels import Reading, card, nothing_yet, panel
from eeebot.site.paths import month_path
from eeebot.site.view import View
from eeebot.site.widgets import badge, columns, item, items, joined, note, pager, tag

_LANDED = {"integrated": "good", "reverted": "warn"}
_MAX_LATEST = 40


def latest(view: View) -> Page:
    days = view.chronicle.days
    first = str(date.fromisoformat(days[-1]) - timedelta(days=cycles.CHART_DAYS)) if days else ""
    rows = list(view.chronicle.newest_first(first))
    months = [h.a(words.month(m), href=month_path(m)) for m in reversed(view.chronicle.months)]
    body = (
        panel("Integrations and reverts", partial(_chart, view, None)),
        columns(
            panel("Tech tree", partial(_tree, view)),
            (
                panel("Latest on main", partial(_timeline, view, rows, _MAX_LATEST)),
                months and card("Every month", h.p(joined(months))),
            ),
        ),
    )
    return Page("Lineage", "How main came to be as it is, and which levers that moved.", body)


def in_month(view: View, month: str) -> Page:
    days = [day for day in view.chronicle.days if day.startswith(month)]
    rows = [row for day in reversed(days) for row in view.chronicle.rows_on(day)]
    older, newer = (
        (words.month(other), month_path(other)) if other else None
        for other in neighbours(view.chronicle.months, month)
    )
    body = (
        panel("Integrations and reverts", partial(_chart, view, days[-1], days[0])),
        panel("On main", partial(_timeline, view, rows, len(rows))),
        pager(older, newer),
    )
    trend = view.chronicle.trend_after(days[-1])
    return Page(f"Lineage of {words.month(month)}", "What reached main that month.", body, trend)


def _chart(view: View, last: str | None, first: str = "") -> Reading:
    return cycles.by_day(view, _LANDED, lambda r: r["outcome"] if r["day"] >= first else "", last)


def _timeline(view: View, rows: Sequence[Row], most: int) -> Reading:
    landed = [row for row in rows if row["outcome"] in _LANDED]
    damage = [row["reason"] for row in rows if row["outcome"] == "unreadable"]
    if not landed:
        return nothing_yet("Nothing has reached main in this time.")._replace(problems=damage)

    def entry(row: Row) -> Html:
        meta: list[Node] = [words.time(row["finished"]), row["merge"] and h.code(row["merge"][:7])]
        meta += map(words.address, row["links"])
        if (bet := row["direction"]) and bet["lever"] in METRICS:
            meta.append(
                h.span(bet["name"], ": ", movement(bet["lever"], bet["before"], bet["after"]))
            )
        title = view.link(row["id"], row["reason"])
        mark = tag("revert" if row["undoes"] else row["kind"])
        return item(
            None, (title, " ", mark, cycles.revert_marks(view, row)), meta, cls=row["outcome"]
        )

    timeline = h.div(items(map(entry, landed[:most]), most), cls="timeline")
    return Reading(timeline, landed[0]["finished"], problems=damage)


def _tree(view: View) -> Reading:
    tree, now = tech_tree.read(view.state), clock.now()
    current, vectors = tech_tree.current(tree, now), view.instance.settings()["vectors"]

    def branch(direction: tech_tree.Direction) -> Html:
        lever, gains = direction["lever"], direction.get("gains", [])
        rests = direction.get("rest_until", "") > clock.stamp(now)
        figure = figure_in(view.trend.card, lever)
        meta = (
            h.code(lever),
            f"should go {direction['better']}",
            gains and f"{sum(gains):+.0%} in {count(len(gains), 'integration')}",
            rests and ("rests until ", words.time(direction["rest_until"])),
        )
        state = "current" if direction == current else "resting" if rests else None
        return h.li(
            h.div(
                h.div(direction["name"], " ", state and badge(state), cls="title"),
                h.div(joined(meta), cls="meta"),
            ),
            charts.sparkline(series(view.trend, lever), f"{lever}, day by day"),
            h.div(
                h.b(words.figure(lever, figure["value"])),
                movement(lever, figure["before"], figure["value"]) if lever in METRICS else None,
                cls="figure",
            ),
        )

    trunks = (
        (
            h.h3(vectors[number - 1] if 0 < number <= len(vectors) else f"Vector {number}"),
            h.ul(
                (branch(each) for each in tree["directions"] if each.get("vector", 1) == number),
                cls="tree",
            ),
        )
        for number in sorted({each.get("vector", 1) for each in tree["directions"]})
    )
    rule = (
        f"The loop invests where the lever has gained most, and explores {tech_tree.EXPLORING:.0%} "
        f"of the time. A direction rests after {tech_tree.PLATEAU} integrations with no gain."
    )
    return view.dated(Reading((trunks, note(rule))), tech_tree.FILE)
