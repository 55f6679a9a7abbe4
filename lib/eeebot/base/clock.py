"""The time of day, in UTC. Durations are measured with `time.monotonic` instead."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line

# No `m`, which could be minutes or months.
_SPAN = r"(\d{1,6}(?:\.\d{1,6})?) *(min(?:ute)?s?|h|hours?|d|days?|w|weeks?)(?: ago)?"
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def now() -> datetime:
    """The present to the second, or `EEEBOT_NOW` in a simulation."""
    simulated = os.environ.get("EEEBOT_NOW")
    if not simulated:
        return datetime.now(UTC).replace(microsecond=0)
    try:
        return parse(simulated)
    except ValueError:
        raise EeebotError(
            f"EEEBOT_NOW is {simulated!r}, which is not a time",
            "Unset it, or write it like 2026-12-25T10:00:00Z.",
        ) from None


def stamp(moment: datetime | None = None) -> str:
    """A moment as records hold it. Stamps sort in time order."""
    return (moment or now()).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def readable(text: str) -> str:
    """A stamp as messages show it."""
    return parse(text).strftime("%Y-%m-%d %H:%M UTC")


def start_of(period: str) -> datetime:
    """When a period such as `30d` began, or the moment that a date or a time names."""
    text = period.strip()
    with suppress(ValueError, OverflowError):
        if span := re.fullmatch(_SPAN, text.casefold()):
            start = now() - timedelta(**{_UNITS[span[2][0]]: float(span[1])})
        else:
            start = parse(text.upper().removesuffix(" UTC"))
        if start.year >= 1970 and start <= now():
            return start
    raise EeebotError(
        f"{one_line(period, 40)!r} is neither a period nor a past date",
        "Write it like 12h, 30d, 8w or 2026-12-01.",
    )


def duration(seconds: float) -> str:
    """A length of time as messages show it."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    days, hours = divmod(hours, 24)
    parts = [f"{n} {unit}" for n, unit in ((days, "d"), (hours, "h"), (minutes, "min")) if n]
    return " ".join(parts[:2])
