"""The collectors that need no repository, and so still work when it cannot be opened."""

from pathlib import Path

from eeebot.base.text import count
from eeebot.git import location
from eeebot.heartbeat import results
from eeebot.heartbeat.collector import Reading
from eeebot.host import exits, gauges
from eeebot.llm import transport
from eeebot.settings import host

_LOW_MEMORY = 0.05
_HIGH_LOAD_PER_CORE = 4
# A problem ends only once the figure is clear of its limit, so that it is announced just once.
_CLEAR = 1.5
_GATEWAY_SECONDS = 15


def timers(root: Path) -> Reading:
    summary, problems = exits.overview(location.private_folder(root))
    return Reading(summary, problems or {}, "absent" if problems is None else "present")


def gateway(root: Path) -> Reading:
    """Asks for the list of models, which costs no tokens."""
    if not host.variable("EEEBOT_GATEWAY_URL"):
        return Reading("EEEBOT_GATEWAY_URL is not set", probe="absent")
    url, headers = host.gateway_url(), host.gateway_headers()
    for _ in range(2):  # One lost packet is no outage.
        try:
            status = transport.get(host.gateway_route("models"), headers, _GATEWAY_SECONDS).status
        except OSError as error:
            why = str(error)
            continue
        if status == 401:
            return Reading("HTTP 401", {"key": f"{url} refuses the key. Check EEEBOT_API_KEY."})
        if status < 500 or status == 501:  # Not every gateway has such a list.
            return Reading(f"{url} answers")
        why = f"HTTP {status}"
    return Reading("down", {"down": f"{url} does not answer ({why})"})


def disk(root: Path) -> Reading:
    found = gauges.disk(location.git_dir(root))
    shortage = found.shortage(gauges.LOW_DISK_MIB * _margin(root, "disk", "low"))
    return Reading(str(found), {"low": shortage} if shortage else {})


def memory(root: Path) -> Reading:
    (available, total), load, cores = gauges.memory(), gauges.load(), gauges.cores()
    room = f"{gauges.size(available)} available of {gauges.size(total)}"
    busy = f"load {load:.2f} on {count(cores, 'core')}"
    problems = {}
    if available < total * _LOW_MEMORY * _margin(root, "memory", "low"):
        problems["low"] = f"only {room}"
    if load > cores * _HIGH_LOAD_PER_CORE / _margin(root, "memory", "load"):
        problems["load"] = f"{busy}, over 15 minutes"
    return Reading(f"{room}; {busy}", problems)


def _margin(root: Path, collector: str, problem: str) -> float:
    earlier = results.of(location.private_folder(root), collector)
    return _CLEAR if earlier and problem in earlier["problems"] else 1
