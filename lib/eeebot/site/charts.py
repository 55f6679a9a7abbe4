"""Charts as inline SVG. Positions are percentages, so that type keeps its size on a phone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from eeebot.site.markup import Html, Node, h
from eeebot.site.words import number

_TOP, _FLOOR, _HEIGHT = 18, 128, 150


class Column(NamedTuple):
    label: str
    parts: Mapping[str, int]  # By series.
    link: str | None = None


def sparkline(values: Sequence[float | None], label: str) -> Node:
    """The scale includes zero, so a small change looks small. An unknown value is a gap."""
    if len(known := [value for value in values if value is not None]) < 2:
        return None
    low = min(0, *known)
    span = max(0, *known) - low or 1

    def point(place: int, value: float) -> str:
        return f"{100 * place / (len(values) - 1):.1f},{100 - 100 * (value - low) / span:.1f}"

    def area(run: list[str]) -> Html:
        return h.path(d=f"M{'L'.join(run)}V100H{run[0].partition(',')[0]}z", cls="area")

    points = [None if v is None else point(place, v) for place, v in enumerate(values)]
    runs = [list(filter(None, run)) for is_known, run in groupby(points, bool) if is_known]
    return h.svg(
        map(area, runs),
        (h.path(d=f"M{'L'.join(run)}h0") for run in runs),
        points[-1] and h.path(d=f"M{points[-1]}h0", cls="end"),
        cls="spark",
        viewBox="0 0 100 100",
        preserveAspectRatio="none",
        role="img",
        aria_label=label,
    )


def gauge(name: str, values: Sequence[float | None], show: Callable[[float | None], str]) -> Html:
    """A series with its latest value and its range."""
    known = [value for value in values if value is not None]
    span = f"{show(min(known))} to {show(max(known))}" if known else "never measured"
    return h.div(
        h.div(name, cls="label"),
        h.div(show(values[-1] if values else None), cls="value"),
        sparkline(values, f"{name}: {span}"),
        len(set(known)) != 1 and h.div(span, cls="meta"),
        cls="gauge",
    )


def bars(columns: Sequence[Column], tones: Mapping[str, str], label: str) -> Html:
    """Stacked, with a tone for each series."""
    most = max([2, *(sum(column.parts.values()) for column in columns)])
    most += most % 2
    scale, width = (_FLOOR - _TOP) / most, 93 / len(columns)

    def stack(place: int, column: Column) -> Iterator[Html]:
        told = ", ".join(f"{n} {name}" for name, n in column.parts.items() if n)
        yield h.title(f"{column.label}: {told or 'none'}")
        x, top = f"{4 + (place + 0.15) * width:.2f}%", float(_FLOOR)
        for name, tone in tones.items():
            if height := column.parts.get(name, 0) * scale:
                top -= height
                size = {"width": f"{width * 0.7:.2f}%", "height": f"{height:.1f}"}
                yield h.rect(x=x, y=f"{top:.1f}", rx=2, cls=tone, **size)

    def drawn() -> Iterator[Node]:
        for value in (0, most // 2, most):
            y = round(_FLOOR - value * scale)
            yield h.line(x1=0, x2="100%", y1=y, y2=y), h.text(number(value), x=0, y=y - 4)
        for place, column in enumerate(columns):
            inside = stack(place, column)
            yield h.a(inside, href=column.link) if column.link else h.g(inside)
            if (len(columns) - 1 - place) % 15 == 0:
                x = f"{4 + (place + 0.5) * width:.2f}%"
                anchor = "end" if place == len(columns) - 1 else "middle"
                yield h.text(column.label, x=x, y=_HEIGHT - 4, text_anchor=anchor)

    legend = h.figcaption(h.span(name, cls=f"key {tone}") for name, tone in tones.items())
    chart = h.svg(drawn(), cls="bars", height=_HEIGHT, role="group", aria_label=label)
    return h.figure(chart, legend)
