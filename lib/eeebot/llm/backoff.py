"""How long to leave a gateway alone after an outage: 15, 30, then 60 minutes."""

from datetime import timedelta
from pathlib import Path

from eeebot.base import clock
from eeebot.base.files import read_json, write_json
from eeebot.base.text import digest
from eeebot.settings import host
from eeebot.settings.instance import Settings

_MINUTES = (15, 30, 60)


class Backoff:
    def __init__(self, private: Path, settings: Settings) -> None:
        self._file = private / "outage.json"
        names = ("EEEBOT_GATEWAY_URL", "EEEBOT_API_KEY", "EEEBOT_MODEL")
        self._settings = digest(settings, [host.variable(name) for name in names])
        known = read_json(self._file, dict)
        self._outage = known if known and known["settings"] == self._settings else None

    def until(self) -> str | None:
        """When to try again, unless that is now. Changed settings end the wait."""
        if not self._outage:
            return None
        # A clock that was set back must not make the wait longer.
        waiting = self._outage["since"] <= clock.stamp() < self._outage["until"]
        return str(self._outage["until"]) if waiting else None

    def note_outage(self, cycle_started: str) -> None:
        if self._outage and self._outage["since"] == cycle_started:
            return  # A resumed cycle is not a second outage.
        outages = self._outage["outages"] + 1 if self._outage else 1
        # From the cycle's start, so that a timer with the same period does not just miss it.
        wait = timedelta(minutes=_MINUTES[min(outages, len(_MINUTES)) - 1], seconds=-30)
        until = clock.stamp(clock.parse(cycle_started) + wait)
        outage = {"since": cycle_started, "until": until, "outages": outages}
        write_json(self._file, outage | {"settings": self._settings})

    def end(self) -> None:
        self._file.unlink(missing_ok=True)
