"""The job `heartbeat`: collect, and send one message if anything changed. It commits nothing.

It must report on a harness that is partly broken, so what reads the repository is imported late.
"""

import socket
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line
from eeebot.git import location
from eeebot.heartbeat import news, results
from eeebot.heartbeat.collector import Collector, Reading, collect, unavailable, why_failed
from eeebot.heartbeat.news import Change, Problems
from eeebot.heartbeat.results import Report, Result
from eeebot.host import channels

if TYPE_CHECKING:
    from eeebot.settings.instance import Settings

# Each is the function of its name, in the module given.
BUILT_IN = {
    "cycle": "of_loop",
    "timers": "of_host",
    "gateway": "of_host",
    "budget": "of_loop",
    "disk": "of_host",
    "memory": "of_host",
    "feeds": "of_loop",
    "decisions": "of_loop",
}
_BUILT_IN_SECONDS = 180  # Eight of them share one slow core, perhaps with a test run.
_MAX_UNSENT = 100
_STATES = {
    "present": "ok",
    "absent": "absent",
    "present_uninitialized": "empty",
    "probe_unavailable": "probe_unavailable",
}


class Memory(TypedDict):
    problems: Problems
    unsent: dict[str, list[Change]]  # By channel.


def run(root: Path) -> Iterator[str]:
    """Yields the lines for the journal."""
    private = location.private_folder(root)
    settings, collectors = _plan(root)
    found = collect(private, collectors)
    yield from _table(found)

    now = clock.stamp()
    before: Memory = results.read(private, "announced") or Memory(problems={}, unsent={})
    problems = news.standing(before["problems"], found)
    changes = news.changes(before["problems"], problems, now)
    outlets = channels.configured()
    unsent = {name: [*before["unsent"].get(name, []), *changes][-_MAX_UNSENT:] for name in outlets}
    # Saved before sending, so that a kill can repeat a message but never lose one.
    results.write(private, "announced", Memory(problems=problems, unsent=unsent))

    title = one_line(f"eeebot {root.name} on {socket.gethostname()}: {news.verdict(problems)}")
    yield f"\n{title}"
    yield from news.lines(changes, now) or ["Nothing has changed."]
    wording = None
    if changes and settings and settings["models"].get("orchestrator"):
        try:
            wording = _reword(changes, found, settings, private)
            yield f"In the orchestrator's words: {wording}"
        except Exception as error:
            yield f"The plain report goes out, not the orchestrator's: {why_failed(error)}"

    undelivered = {}
    for name, pending in filter(lambda each: each[1], unsent.items()):
        lines = [wording] if wording and pending == changes else news.lines(pending, now)
        try:
            outlets[name](title, channels.fit(title, lines))
        except EeebotError as error:
            undelivered[name] = str(error)
            yield f"Not sent by {name}, and kept for the next heartbeat: {undelivered[name]}"
        else:
            pending.clear()
            results.write(private, "announced", Memory(problems=problems, unsent=unsent))
            yield f"Sent by {name}."
    results.close(private, Report(now, found, undelivered))


def _plan(root: Path) -> tuple["Settings | None", list[Collector]]:
    built_in = [Collector(name, _BUILT_IN_SECONDS, partial(_read, name, root)) for name in BUILT_IN]
    try:
        from eeebot.heartbeat import custom
        from eeebot.state.instance import open_instance

        with open_instance(root) as instance:
            settings = instance.settings()
    except Exception as error:
        if isinstance(error, EeebotError) and not location.private_folder(root).is_dir():
            raise  # It has never been an instance.
        failure = partial(unavailable, why_failed(error))
        return None, [*built_in, Collector(news.SETTINGS, _BUILT_IN_SECONDS, failure)]
    heartbeat = settings["heartbeat"]
    return settings, [
        *(collector for collector in built_in if collector.name not in heartbeat["without"]),
        *(
            Collector(
                own["name"], own["timeout_seconds"], partial(custom.read, root, own, settings)
            )
            for own in heartbeat["collectors"]
        ),
    ]


def _read(name: str, root: Path) -> Reading:
    reading: Reading = getattr(import_module(f"eeebot.heartbeat.{BUILT_IN[name]}"), name)(root)
    return reading


def _table(found: Sequence[Result]) -> Iterator[str]:
    states = list(map(_state, found))
    width = max((len(result["name"]) for result in found), default=0)
    state_width = max(map(len, ["PROBLEM", *states]))
    for result, state in zip(found, states, strict=True):
        for text in result["problems"].values() or [news.summary_of(result)]:
            yield f"{result['name']:<{width}}  {state:<{state_width}}  {text}"


def _state(result: Result) -> str:
    if not result["problems"]:
        return _STATES[result["probe"]]
    return "waiting" if result["name"] == news.DECISIONS else "PROBLEM"


def _reword(
    changes: Sequence[Change], found: Sequence[Result], settings: "Settings", private: Path
) -> str:
    from eeebot.heartbeat import interpreter

    lines = ["Changes:", *news.lines(changes, changes[0]["at"]), "", "Collectors:", *_table(found)]
    about = list(dict.fromkeys(change["collector"] for change in changes))
    return interpreter.reword("\n".join(lines), about, settings, private)
