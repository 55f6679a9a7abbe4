"""Numbers, times and metrics, as the pages write them."""

import re
from datetime import date

from eeebot.base import clock
from eeebot.site.markup import Html, h

_SHARES = ("_rate", ".faults_caught", ".lines_run", ".gap", ".clean_compiles")


def number(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 2):g}"


def short(value: float) -> str:
    """For where there is little room."""
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size * 0.9995:
            return f"{value / size:.3g}{letter}"
    return number(value)


def is_share(metric: str) -> bool:
    return metric.endswith(_SHARES)


def figure(metric: str, value: float | None) -> str:
    if value is None or not is_share(metric):
        return number(value)
    is_near_an_end = 0 < value < 0.01 or 0.99 < value < 1
    return f"{value:.1%}" if is_near_an_end else f"{value:.0%}"


def plain(identifier: str) -> str:
    return identifier.replace("_", " ")


def time(stamp: str) -> Html:
    """Always absolute, so that a page stays true, and the same, as it ages."""
    return h.time(clock.readable(stamp), datetime=stamp)


def day(text: str) -> str:
    return date.fromisoformat(text).strftime("%d %b").lstrip("0")


def month(text: str) -> str:
    return date.fromisoformat(f"{text}-01").strftime("%B %Y")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def address(url: str | None) -> Html | None:
    """A link to an issue or a pull request. Any other kind of address stays text."""
    if not url:
        return None
    if not re.fullmatch(r"https?://[!-~]+", url):
        return h.span(url)
    found = re.search(r"/(issues|pulls?)/(\d+)$", url)
    name = found and f"{'issue' if found[1] == 'issues' else 'pull request'} #{found[2]}"
    return h.a(name or url.rpartition("://")[2], href=url)


def apart(metric: str, value: float, bound: float) -> str:
    """`value`, with as many digits as it takes not to look like `bound`."""
    if figure(metric, value) != figure(metric, bound):
        return figure(metric, value)
    kind = "%" if is_share(metric) else "f"
    forms = (f",.{digits}{kind}" for digits in range(1, 12))
    return format(value, next((f for f in forms if format(value, f) != format(bound, f)), "g"))
