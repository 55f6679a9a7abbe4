"""The schedule, read from the units in `host/systemd/`, which are its one definition."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from eeebot.base.errors import EeebotError
from eeebot.base.home import HOME

UNITS = HOME / "host" / "systemd"
_CALENDAR = re.compile(r"\*-\*-\* (\*|\d\d)(?:/(\d+))?:(\d\d)(?:/(\d+))?:00")
_DAY = timedelta(days=1)


class Job(NamedTuple):
    name: str  # The Make target.
    does: str
    after_boot: timedelta | None
    period: timedelta | None  # None if it is always on.
    first_at: timedelta | None  # Past midnight, if it runs by the clock.
    follows: list[str]  # The jobs whose end starts it too.
    timeout: timedelta | None
    memory: str = ""  # As systemd has it, such as 256M or 70%.

    @property
    def cadence(self) -> str:
        """In words, such as "4 min after boot, every 15 min"."""
        if self.period is None:
            return "always on"
        parts = [f"{_words(self.after_boot)} after boot"] if self.after_boot else []
        hours, minutes = divmod(in_minutes(self.first_at or timedelta()), 60)
        if self.period == _DAY:
            parts.append(f"daily {hours:02}:{minutes:02}")
        else:
            start = f" from {hours:02}:{minutes:02}" if self.first_at else ""
            parts.append(f"every {_words(self.period)}{start}")
        return ", ".join([*parts, *(f"and after a {job}" for job in self.follows)])

    def unit(self, instance: str) -> str:
        """The unit to enable."""
        return f"eeebot-{self.name}@{instance}.{'timer' if self.period else 'service'}"


@cache
def jobs() -> Sequence[Job]:
    """Every job: the cycle first, then by name."""
    services = {
        file.stem.removeprefix("eeebot-").removesuffix("@"): read_unit(file)
        for file in UNITS.glob("*@.service")
    }
    return [_job(name, services) for name in sorted(services, key=lambda n: (n != "cycle", n))]


def require_known(names: Iterable[str]) -> None:
    known = [job.name for job in jobs()]
    if unknown := set(names) - set(known):
        raise EeebotError(f"there is no job {min(unknown)}", f"Use one of: {', '.join(known)}.")


def read_unit(file: Path) -> dict[str, str]:
    """A unit's settings, whatever their section. Of a repeated one, the last."""
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    return dict(re.findall(r"^(\w+)=(.*)", text, re.MULTILINE))


def in_minutes(span: timedelta) -> int:
    return span // timedelta(minutes=1)


def _job(name: str, services: dict[str, dict[str, str]]) -> Job:
    timer = read_unit(UNITS / f"eeebot-{name}@.timer")
    period, first_at = _span(timer.get("OnUnitActiveSec")), None
    if "OnCalendar" in timer:
        period, first_at = _calendar(timer["OnCalendar"])
    own_unit = f"eeebot-{name}@%i.service"
    return Job(
        name=name,
        does=services[name]["Description"].partition(": ")[2],
        after_boot=_span(timer.get("OnBootSec")),
        period=period,
        first_at=first_at,
        follows=[other for other, unit in services.items() if unit.get("OnSuccess") == own_unit],
        timeout=_span(services[name].get("TimeoutStartSec")),
        memory=services[name].get("MemoryMax", ""),
    )


def _calendar(text: str) -> tuple[timedelta, timedelta]:
    """The period and the first time of day."""
    if not (found := _CALENDAR.fullmatch(text)):
        raise ValueError(f"OnCalendar={text} has no counterpart in words or in a crontab")
    hour, hours, minute, minutes = (int(part.replace("*", "0")) for part in found.groups("0"))
    period = timedelta(hours=hours, minutes=minutes) or _DAY
    return period, timedelta(hours=hour, minutes=minute)


def _span(text: str | None) -> timedelta | None:
    if text is None:
        return None
    if text.endswith("h"):
        return timedelta(hours=int(text.removesuffix("h")))
    return timedelta(minutes=int(text.removesuffix("min")))


def _words(span: timedelta) -> str:
    minutes = in_minutes(span)
    return f"{minutes} min" if minutes % 60 else f"{minutes // 60} h"
