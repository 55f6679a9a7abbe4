"""What surrounds every page of the dashboard: the menu, and the scorecard's strip."""

from typing import NamedTuple

from eeebot.fitness.metrics import METRICS, gain
from eeebot.site import charts, words
from eeebot.site.chronicle import Trend
from eeebot.site.markup import Html, Node, document, h
from eeebot.site.paths import MENU
from eeebot.site.view import View
from eeebot.state.records import Figure, Scorecard

GENERATOR = "eeebot dashboard"
RELOAD_SECONDS = 60
KPIS = {
    "loop.integrated": "Integrated",
    "loop.gate_pass_rate": "Gate pass rate",
    "heldout.pass_rate": "Held-out pass rate",
    "value.confirmed_rate": "Confirmed",
    "loop.repeat_failure_rate": "Repeat failures",
    "cost.tokens_per_integration": "Tokens / integration",
}


class Page(NamedTuple):
    title: str
    lead: Node
    body: Node
    trend: Trend | None = None  # For a page about the past, the scorecard as it was.
    first: Node = None  # What matters more than the scorecard's strip, and stands above it.


def framed(view: View, path: str, page: Page) -> bytes:
    section = f"{path.partition('/')[0].removesuffix('.html')}.html"
    menu = (
        h.a(label, href=target, aria_current="page" if target == section else None)
        for target, label in MENU.items()
    )
    brand = h.a(
        h.span(cls="logo"), h.b("eeebot"), h.span(view.name), href="index.html", cls="brand"
    )
    strip = _strip(page.trend or view.trend, is_past=page.trend is not None)
    body = (
        h.a("Skip to the content", href=f"{path}#content", cls="skip"),
        h.header(h.div(brand, h.nav(menu, aria_label="Sections")), cls="top"),
        h.main(
            h.header(h.h1(page.title), h.p(page.lead), cls="heading", id="content"),
            h.div(page.first, strip, page.body, cls="stack"),
        ),
    )
    # With an address, since a browser does not reload one that ends in the skip link's fragment.
    reload = h.meta(http_equiv="refresh", content=f"{RELOAD_SECONDS}; url={path}")
    refresh = view.is_live and path == "index.html" and reload
    title = f"{page.title} · {view.name} · eeebot"
    return document(title, GENERATOR, refresh, body, path.count("/"))


def figure_in(card: Scorecard | None, metric: str) -> Figure:
    section, _, name = metric.partition(".")
    found = card["sections"].get(section, {}).get(name) if card else None
    return found or Figure(value=None, before=None)


def series(trend: Trend, metric: str) -> list[float | None]:
    return [figure_in(card, metric)["value"] for card in (*trend.earlier, trend.card)]


def movement(metric: str, before: float | None, after: float | None) -> Html:
    """An arrow for the way it went, and a colour for whether that is good."""
    if before is None or after is None:
        return h.span("no comparison", cls="move")
    if before == after:
        return h.span("no change", cls="move")
    gained = gain(before, after, better) if (better := METRICS[metric].better) else 0
    size = abs(after - before)
    amount = f"{size * 100:.2g} pts" if words.is_share(metric) and size < 0.1 else None
    amount = amount or (f"{size * 100:.0f} pts" if words.is_share(metric) else words.short(size))
    tone, meaning = ("good", "better") if gained > 0 else ("bad", "worse")
    return h.span(
        f"{'▲' if after > before else '▼'} {amount}",
        h.span(f" {meaning}", cls="hidden") if gained else None,
        cls=f"move {tone}" if gained else "move",
    )


def _strip(trend: Trend, is_past: bool) -> Html:
    if card := trend.card:
        then = "As it was: 7 days to " if is_past else "7 days to "
        caption: Node = (then, words.time(card["at"]), ", against the 7 before")
    else:
        caption = "There is no scorecard that can be read, so every figure is unknown."
    tiles = h.div(_tile(trend, metric, label) for metric, label in KPIS.items())
    return h.section(tiles, h.p(caption), cls="strip", aria_label="Scorecard")


def _tile(trend: Trend, metric: str, label: str) -> Html:
    figure = figure_in(trend.card, metric)
    if (value := figure["value"]) is None:
        shown = h.div("unknown", cls="value unknown")
    else:
        text = words.figure(metric, value) if words.is_share(metric) else words.short(value)
        shown = h.div(text, cls="value")
    return h.div(
        h.div(label, cls="label"),
        shown,
        movement(metric, figure["before"], value),
        charts.sparkline(series(trend, metric), f"{label}, day by day"),
        cls="kpi",
        title=METRICS[metric].meaning,
    )
