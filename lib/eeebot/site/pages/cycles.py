"""The lists of cycles: the latest, and a page for each day."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from functools import partial
from itertools import islice
from typing import get_args

from eeebot.base.errors import EeebotError
from eeebot.base.text import count
from eeebot.site import charts, words
from eeebot.site.chronicle import VERDICTS, Row, neighbours
from eeebot.site.frame import Page
from eeebot.site.markup import Html, Node, h
from eeebot.site.panels import Reading, nothing_yet, panel
from eeebot.site.paths import cycle_path, day_path
from eeebot.site.view import View
from eeebot.site.widgets import badge, item, joined, note, outcome, pager, tag, tone
from eeebot.state.records import Cycle, Kind

MAX_LISTED = 100
CHART_DAYS = 30


def latest(view: View) -> Page:
    rows = list(islice(view.chronicle.newest_first(), MAX_LISTED + 1))
    older = ("Older cycles", day_path(rows.pop()["day"])) if len(rows) > MAX_LISTED else None
    body = (
        panel("Verdicts by day", partial(verdicts_by_day, view)),
        panel("Latest cycles", partial(_listing, view, rows)),
        pager(older, None),
    )
    return Page("Cycles", "Every cycle that had demand, with the gate's verdict on it.", body)


def on_day(view: View, day: str) -> Page:
    rows = view.chronicle.rows_on(day)
    older, newer = (
        (other, day_path(other)) if other else None
        for other in neighbours(view.chronicle.days, day)
    )
    body = panel("The day's cycles", partial(_listing, view, rows)), pager(older, newer)
    lead = f"{count(len(rows), 'cycle')}, {count(sum(row['tokens'] for row in rows), 'token')}."
    return Page(f"Cycles of {day}", lead, body, view.chronicle.trend_after(day))


def no_cycle_yet() -> Reading:
    return nothing_yet(
        "No cycle has had demand. Give the loop work with ", h.code("eeebot ask"), "."
    )


def verdicts_by_day(view: View) -> Reading:
    return by_day(
        view,
        {each: tone(each) for each in VERDICTS if each != "unknown"},
        lambda row: row["verdict"],
    )


def by_day(
    view: View, tones: Mapping[str, str], series_of: Callable[[Row], str], last: str | None = None
) -> Reading:
    """A chart of the month up to the day `last`, or up to the latest cycle."""
    if not (known := view.chronicle.days):
        return no_cycle_yet()
    end, columns, at = date.fromisoformat(last or known[-1]), [], None
    for day in (str(end - timedelta(days=ago)) for ago in reversed(range(CHART_DAYS + 1))):
        rows = view.chronicle.rows_on(day) if day in known else []
        parts = Counter(name for name in map(series_of, rows) if name in tones)
        columns.append(charts.Column(words.day(day), parts, day_path(day) if parts else None))
        at = rows[0]["finished"] if rows else at
    return Reading(charts.bars(columns, tones, f"{', '.join(tones)} by day"), at)


def revert_marks(view: View, row: Row) -> Node:
    """Links between a revert and the cycle that it undoes, however far apart they are."""
    if row["undoes"]:
        return " ", h.span("undoes ", view.link(row["undoes"]), cls="meta")
    try:
        landed = Cycle(id=row["id"], merge=row["merge"] or "")
        revert = view.chronicle.history.revert_of(landed) if row["merge"] else None
    except EeebotError:
        return " ", h.span("it may have been undone", cls="meta")
    return revert and (
        " ",
        badge("reverted"),
        " ",
        h.span("by ", view.link(revert["id"]), cls="meta"),
    )


def entry(view: View, row: Row) -> Html:
    link = h.a(row["target"] or row["id"], href=cycle_path(row["day"], row["id"]))
    if row["outcome"] == "unreadable":
        return item(
            badge("unknown"), link, [(badge("unreadable"), " ", row["reason"])], cls="unknown"
        )
    when, cost = words.time(row["finished"]), count(row["tokens"], "token")
    meta = (*map(words.address, row["links"]), when, h.code(row["id"]), cost)
    stand_in = any(each["stand_in"] for each in row["usage"])
    return item(
        badge(row["verdict"]),
        (
            link,
            " ",
            tag(row["kind"]),
            stand_in and (" ", badge("fallback")),
            revert_marks(view, row),
        ),
        (),
        h.div(outcome(row["outcome"], row["reason"], row["target"]), cls="detail"),
        h.div(joined(meta), cls="meta"),
        cls=f"{row['verdict']} {row['kind']}",
    )


def _listing(view: View, rows: Sequence[Row]) -> Reading:
    if not rows:
        return no_cycle_yet()
    filters = h.div(
        _choices("verdict", VERDICTS, [(row["verdict"], row["kind"]) for row in rows]),
        _choices("kind", get_args(Kind), [(row["kind"], row["verdict"]) for row in rows]),
        cls="filters",
    )
    listed = (
        h.ul((entry(view, row) for row in rows), cls="items"),
        note("That is all that matches on this page."),
    )
    return Reading(h.div(filters, listed, cls="filtered"), rows[0]["finished"])


def _choices(group: str, options: Iterable[str], rows: Sequence[tuple[str, str]]) -> Node:
    """Radio buttons, which the style sheet alone turns into a filter.

    Each row is its value in this group and in the other. A button has a count for each choice
    in the other group, and the style sheet shows the one that applies.
    """

    def choice(value: str) -> Html:
        others = [other for own, other in rows if value in (own, "all")]
        counts = {other: others.count(other) for _, other in rows if other}
        numbers = (h.small(number, cls=f"if-{other}") for other, number in counts.items())
        button = h.input(type="radio", name=group, value=value, checked=value == "all")
        return h.label(button, value, h.small(len(others), cls=f"any-{group}"), numbers)

    present = [each for each in options if any(own == each for own, _ in rows)]
    return h.fieldset(h.legend(words.sentence(group)), map(choice, ["all", *present]))
