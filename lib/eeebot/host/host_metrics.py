"""The job `host-metrics`. The samples stay private; the state has only which gauges answer."""

from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

from eeebot.base import clock
from eeebot.base.files import read_json, write_json
from eeebot.fitness import stocktake
from eeebot.host import gauges
from eeebot.state import feeds
from eeebot.state.instance import Instance
from eeebot.state.records import Probe

NAME = "host-metrics"
_SAMPLES_KEPT = 120  # A month of them.


class Sample(TypedDict):
    at: str
    values: dict[str, float | None]  # load, memory_available_mib, disk_free_mib and celsius.


def samples(private: Path) -> list[Sample]:
    """Oldest first."""
    return read_json(private / "host-samples.json", list) or []


def run(instance: Instance) -> str:
    sources: dict[str, Callable[[], float | None]] = {
        "load": gauges.load,
        "memory_available_mib": lambda: gauges.memory().available_mib,
        "disk_free_mib": lambda: gauges.disk(instance.root).free_mib,
        "celsius": gauges.celsius,
    }
    readings = {name: _read(source) for name, source in sources.items()}
    sample = Sample(at=clock.stamp(), values={name: value for name, (_, value) in readings.items()})
    kept = [*samples(instance.private), sample][-_SAMPLES_KEPT:]
    write_json(instance.private / "host-samples.json", kept)
    probes = {name: probe for name, (probe, _) in readings.items()}
    overall = "present" if "present" in probes.values() else "probe_unavailable"
    feeds.note(instance.private, NAME, {"probe": overall, "gauges": probes})
    answering = list(probes.values()).count("present")
    stocktake.commit(instance, NAME, f"{answering} of {len(probes)} gauges answer")
    return ", ".join(f"{n} {probe if v is None else v}" for n, (probe, v) in readings.items())


def _read(source: Callable[[], float | None]) -> tuple[Probe, float | None]:
    try:
        value = source()
    except OSError:
        return "probe_unavailable", None
    return "absent" if value is None else "present", value
