"""Every figure of the scorecard, and the held-out checkers behind one of them."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby
from typing import Any

from eeebot.base import clock
from eeebot.base.text import count
from eeebot.fitness import scorecard, targets
from eeebot.fitness.metrics import METRICS, Metric, Target
from eeebot.site import charts, words
from eeebot.site.frame import Page, figure_in, movement, series
from eeebot.site.markup import Html, Node, h
from eeebot.site.panels import Reading, absent, never_ran, panel
from eeebot.site.view import View
from eeebot.site.widgets import badge, item, items, note, output, table
from eeebot.state import feeds, standings

_HEADINGS = ("Metric", "Day by day", "#7 days", "#The 7 before", "#Change", "Target")


def page(view: View) -> Page:
    none = "There are none. EEEBOT_HELDOUT names their folder."
    body = (
        panel("Missed targets", partial(misses, view)),
        panel("Figures", partial(_figures, view)),
        panel("Held-out checkers", partial(view.feed, "heldout", _checkers, none)),
    )
    return Page("Scorecard", "Measured by the harness. No model has a say in it.", body)


def misses(view: View) -> Reading:
    targets.require_valid()
    if not (card := view.trend.card):
        return absent("There is no scorecard that can be read.")

    def entry(miss: targets.Miss) -> Html:
        target = _target(METRICS[miss.metric], targets.in_force()[miss.metric])
        title = h.code(miss.metric), f" is {_value(miss)}, and should be {target}"
        return item(badge("missed"), title, (), note("; ".join(_causes(view, miss)[:5])))

    return Reading(items(map(entry, targets.missed(card))) or note("None is missed."), card["at"])


def _value(miss: targets.Miss) -> str:
    return words.apart(miss.metric, miss.value, miss.bound)


def _causes(view: View, miss: targets.Miss) -> list[str]:
    """What a person would look at next."""
    from eeebot.checks import heldout  # Both are slow to import.
    from eeebot.demand import goal_gaps

    if demand := goal_gaps.as_demand(view.instance, miss):
        return demand["evidence"].splitlines()[1:]
    found: list[str] = []
    if miss.metric == "feeds.stale":
        known = feeds.health(view.state).items()
        found = [f"{name} is stale" for name, each in known if each["freshness"] == "stale"]
    elif miss.metric.startswith("heldout."):
        results = heldout.results(view.instance).items()
        found = [f"{name} fails" for name, each in results if each["status"] == "failed"]
    elif miss.metric.startswith("loop."):
        failing = (s for s in standings.read(view.state).values() if s["failures"] > 1)
        found = [f"{each['title']} has failed {each['failures']} times" for each in failing]
    elif miss.metric.startswith("cost."):
        week = view.chronicle.newest_first(clock.stamp(clock.now() - scorecard.WINDOW)[:10])
        dearest = sorted(week, key=lambda row: -row["tokens"])[:3]
        found = [f"{row['target']} took {count(row['tokens'], 'token')}" for row in dearest]
    return found or [METRICS[miss.metric].meaning]


def _figures(view: View) -> Reading:
    if not (card := view.state.read(scorecard.FILE)):
        return never_ran("scorecard")
    in_force, missed = targets.in_force(), {miss.metric: miss for miss in targets.missed(card)}

    def rows(names: Iterator[str]) -> Iterator[list[Node]]:
        for name in names:
            metric, figure = METRICS[name], figure_in(card, name)
            target = name in in_force and _target(metric, in_force[name])
            yield [
                (h.b(words.sentence(words.plain(metric.name))), h.span(metric.meaning, cls="meta")),
                charts.sparkline(series(view.trend, name), f"{name}, day by day"),
                h.b(
                    _value(missed[name]) if name in missed else words.figure(name, figure["value"])
                ),
                words.figure(name, figure["before"]),
                movement(name, figure["before"], figure["value"]),
                target and (name in missed and (badge("missed"), " "), target),
            ]

    sections = [
        (
            h.h3(words.sentence(section.replace("heldout", "held-out"))),
            table(_HEADINGS, rows(names)),
        )
        for section, names in groupby(METRICS, lambda name: METRICS[name].section)
    ]
    return Reading(h.div(sections, cls="figures"), card["at"])


def _target(metric: Metric, target: Target) -> str:
    told = targets.describe(metric, target)
    return told.replace(f"{target.bound:,.12g}", words.figure(metric.id, target.bound), 1)


def _checkers(record: Mapping[str, Any]) -> Node:
    return items(
        (
            item(
                badge(each["status"].replace("probe_unavailable", "unreadable")),
                name,
                ["artifact" in each and h.code(each["artifact"])],
                "evidence" in each and output(each["evidence"]),
            )
            for name, each in sorted(
                record["checkers"].items(), key=lambda pair: pair[1]["status"] == "passed"
            )
        ),
        100,
    )
