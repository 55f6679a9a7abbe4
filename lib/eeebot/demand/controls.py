"""`pause`, `resume` and `retry`. Each is a commit to the state, in the operator's name."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from eeebot.base import clock, locks
from eeebot.base.errors import EeebotError
from eeebot.base.progress import Progress
from eeebot.base.text import one_line
from eeebot.demand import queue
from eeebot.git import messages
from eeebot.llm.backoff import Backoff
from eeebot.state import flight, standings
from eeebot.state.instance import INSTANCE_FILE, Instance
from eeebot.state.records import Pause
from eeebot.state.store import Edit


@contextmanager
def between_cycles(instance: Instance, command: str) -> Iterator[None]:
    """Wait for any running cycle to end, and keep the next from starting."""
    with ExitStack() as held:
        with Progress(command, "waiting for the running cycle to end"):
            while True:
                try:
                    held.enter_context(locks.hold_cycle(instance.private))
                    break
                except locks.LockBusyError:
                    time.sleep(1)
        yield


def require_none_open(instance: Instance) -> None:
    if unfinished := flight.current(instance.private):
        raise EeebotError(
            f"{unfinished.cycle()['id']} is still open", "Finish it first, with `eeebot cycle`."
        )


def pause(instance: Instance, reason: str | None) -> str:
    def change(edit: Edit) -> str:
        paused = Pause(since=clock.stamp())
        if reason:
            paused["reason"] = one_line(reason)
        edit.put(
            INSTANCE_FILE, {"paused": paused, **(edit.read(INSTANCE_FILE) or instance.record())}
        )
        return messages.compose(f"paused: {reason or 'by the operator'}", {})

    if not instance.store.update(change, instance.repository.person()):
        return "It was paused already."
    return "Paused. No new cycle starts until `eeebot resume`."


def resume(instance: Instance) -> str:
    def change(edit: Edit) -> str:
        record = edit.read(INSTANCE_FILE) or instance.record()
        record.pop("paused", None)
        edit.put(INSTANCE_FILE, record)
        return "resumed: by the operator\n"

    changed = instance.store.update(change, instance.repository.person())
    return "Resumed." if changed else "It was not paused."


def retry(instance: Instance, wanted: str) -> str:
    demand, standing = find(instance, wanted)
    if standings.has_waiting_work(standing):
        raise EeebotError(
            f"{demand['id']} has finished work that is waiting", "`eeebot status` says for what."
        )

    def change(edit: Edit) -> str:
        woken = standings.woken(standing, clock.now())
        standings.write(edit, standings.read(edit) | {demand["id"]: woken})
        return messages.compose(f"retry: {demand['title']}", {}, demand=demand["id"])

    instance.store.update(change, instance.repository.person())
    Backoff(instance.private, instance.settings()).end()
    return f"{demand['id']} is awake: {demand['title']}"


def find(instance: Instance, wanted: str) -> queue.Item:
    start = wanted.strip().lower()
    matches = [
        item
        for item in queue.everything(instance)
        if item.demand["id"].startswith(start) or item.demand["id"][-12:].startswith(start)
    ]
    if len(matches) != 1 or not start:
        problem = "is the start of several ids" if matches else "is not the id of any demand"
        raise EeebotError(f"{one_line(wanted)!r} {problem}", "`eeebot status` lists the ids.")
    return matches[0]
