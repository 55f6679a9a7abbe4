"""The command `status`."""

import json
from argparse import Namespace
from collections.abc import Iterator

from eeebot.audit.health import line_of
from eeebot.audit.status import QueueEntry, Status, status_of
from eeebot.base import clock
from eeebot.base.text import one_line, printable
from eeebot.cli import fitness
from eeebot.fitness import scorecard
from eeebot.landing import summary
from eeebot.llm.prices import in_words
from eeebot.state.instance import open_instance

_MAX_SHOWN = 15


def show(arguments: Namespace) -> None:
    with open_instance(arguments.folder) as instance:
        status = status_of(instance)
    print(json.dumps(status, indent=2) if arguments.json else printable("\n".join(_lines(status))))


def _lines(status: Status) -> Iterator[str]:
    yield f"instance  {status['root']} ({status['main']} at {status['tip'][:7]})"
    yield f"loop      {_loop(status)}"
    problems = map(line_of, status["health"]["problems"])
    yield from (f"health    {line}" for line in list(problems) or [status["health"]["line"]])
    if status["remote"]:
        yield f"remote    {status['remote']}"
    for review in status["reviews"]:
        since = clock.readable(review["since"])
        yield f"review    {review['branch']}: {review['title']} (since {since})"
        details = [*(f"- {each}" for each in review["reasons"]), review["proof"], review["url"]]
        details.append(summary.how_to_decide(review["cycle"]))
        yield from (f"{'':10}{line}" for line in details if line)
    for each in status["questions"]:
        yield f"question  {one_line(each['question'], 500)}"
        yield f'{"":10}`eeebot answer {each["demand"]} "…"`'
    if last := status["last_cycle"]:
        when = clock.readable(last["finished"])
        yield f"last      {last['cycle']} {last['outcome']}: {last['reason']} ({when})"
    if status["last_proof"]:
        yield f"{'':10}{status['last_proof']}"
    yield f"tests     {status['tests']}"
    yield f"budget    {status['tokens_today']:,} of {status['tokens_per_day']:,} tokens spent today"
    if (paid := status["cost_today"]) is not None:
        limit = "" if status["cost_per_day"] is None else f" of {in_words(status['cost_per_day'])}"
        yield f"{'':10}cost {in_words(paid)}{limit}"
    yield f"scorecard {scorecard.headline(status['scorecard'])}"
    yield from fitness.lines(status["fitness"])
    yield from (f"note      {note}" for note in status["notes"])
    waiting = [entry for entry in status["demand"] if entry["status"] != "done"]
    yield "\ndemand" if waiting else '\nNo demand. Give it work with `eeebot ask "…"`.'
    for entry in waiting[:_MAX_SHOWN]:
        yield from _entry(entry)
    if len(waiting) > _MAX_SHOWN:
        yield f"  … and {len(waiting) - _MAX_SHOWN} more; --json lists them all."


def _loop(status: Status) -> str:
    if pause := status["paused"]:
        reason = f": {pause['reason']}" if "reason" in pause else ""
        return f"paused since {clock.readable(pause['since'])}{reason}"
    if flight := status["in_flight"]:
        return f"{flight['cycle']} is open, at `{flight['stage']}`"
    if until := status["gateway_down_until"]:
        return f"the gateway was down; the next try is after {clock.readable(until)}"
    return "stopped" if status["health"]["state"] == "stopped" else "ready"


def _entry(entry: QueueEntry) -> Iterator[str]:
    yield f"  {entry['status']:<8}{entry['id']:<25}{entry['title']}"
    yield from (f"          {line}" for line in (entry["url"], entry["why"]) if line)
    if until := entry["rest_until"]:
        yield f"          rests until {clock.readable(until)}, or `eeebot retry {entry['id']}`"
