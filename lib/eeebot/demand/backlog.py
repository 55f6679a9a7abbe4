"""`asks` and `drop`: seeing the priorities, and taking demand away."""

from typing import TypedDict

from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line
from eeebot.demand import ask, controls, queue
from eeebot.demand.findings import target_of
from eeebot.git import messages
from eeebot.git.own_commits import commit_files
from eeebot.git.repository import Entry
from eeebot.settings.instance import PRIORITIES_FILE, id_of
from eeebot.state import findings, flight, standings
from eeebot.state.instance import Instance
from eeebot.state.records import Demand, Target
from eeebot.state.store import Edit


class Ask(TypedDict):
    id: str
    status: str
    text: str


def asks(instance: Instance) -> list[Ask]:
    """In the order in which they are served."""
    return [
        Ask(id=item.demand["id"], status=item.standing["status"], text=item.demand["evidence"])
        for item in queue.of_kind(instance, "priority")
    ]


def drop(instance: Instance, wanted: str) -> str:
    item = controls.find(instance, wanted)
    demand, target = item.demand, target_of(item.demand)
    is_asked = demand["id"] in map(id_of, instance.priorities())
    if "url" in demand:
        raise EeebotError(f"{demand['id']} is {demand['url']}", "Close it, or take its label off.")
    if not (is_asked or target):
        raise EeebotError(
            f"{demand['id']} comes from {demand['source']}, and cannot be dropped",
            f"It ends with its cause. `drop` is for {PRIORITIES_FILE} and the survey's findings.",
        )
    _require_no_work(instance, demand)
    return _dismiss(instance, demand, target) if target else _withdraw(instance, demand)


def _require_no_work(instance: Instance, demand: Demand) -> None:
    """Work that is under way or finished would land all the same."""
    flights = filter(None, [flight.current(instance.private), *flight.parked(instance.private)])
    cycles = [c["id"] for c in (f.cycle() for f in flights) if c["demand"]["id"] == demand["id"]]
    standing = standings.read(instance.store.snapshot()).get(demand["id"])
    if standing and standings.has_waiting_work(standing):
        cycles += (each["cycle"] for each in standing["attempts"][-1:])
    if cycles:
        raise EeebotError(
            f"{cycles[0]} is at work on {demand['id']}, or waits with that work",
            f"Let it end, or turn it down with `eeebot reject {cycles[0]} --reason …`. "
            "Then drop it.",
        )


def _withdraw(instance: Instance, demand: Demand) -> str:
    repository = instance.repository

    def files(tip: str | None) -> dict[str, Entry]:
        content = repository.read_path(tip, PRIORITIES_FILE) or b""
        return {PRIORITIES_FILE: repository.add_file(ask.without(content, demand["id"]))}

    message = messages.compose(f"Drop: {one_line(demand['title'], 66)}", {}, demand=demand["id"])
    commit_files(repository, instance.main, files, message)
    return f"Took {demand['id']} out of {PRIORITIES_FILE}: {demand['title']}"


def _dismiss(instance: Instance, demand: Demand, target: Target) -> str:
    def change(edit: Edit) -> str:
        if record := findings.read(edit):
            dropped = findings.SetAside(title=demand["title"], why="dropped", target=target)
            record["set_aside"] = record.get("set_aside", {}) | {demand["id"]: dropped}
            findings.strike(record, demand["id"])
            edit.put(findings.FILE, record)
        return messages.compose(f"drop: {demand['title']}", {}, demand=demand["id"])

    instance.store.update(change, instance.repository.person())
    return f"Dropped {demand['id']} for good: {demand['title']}"
