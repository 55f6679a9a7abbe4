"""Demand from the operator: the items of `priorities.yaml`, in their order."""

from eeebot.base.text import digest, one_line
from eeebot.settings.instance import PRIORITIES_FILE, Priority, id_of
from eeebot.state.instance import Instance
from eeebot.state.records import Demand


def gather(instance: Instance) -> list[Demand]:
    return list({each["id"]: each for each in map(as_demand, instance.priorities())}.values())


def as_demand(priority: Priority) -> Demand:
    demand = Demand(
        id=id_of(priority),
        kind="priority",
        title=_title(priority["text"]),
        source=PRIORITIES_FILE,
        evidence=priority["text"].strip(),
        fingerprint=digest(priority.get("check"), priority.get("may_change_tests") or None),
    )
    if "check" in priority:
        demand["check"] = {"command": priority["check"]}
    if allowed := priority.get("may_change_tests"):
        demand["may_change_tests"] = allowed
    if approved := priority.get("harness_files"):
        demand["harness_files"] = approved
        demand["fingerprint"] = digest(demand["fingerprint"], approved)
    return demand


def _title(text: str) -> str:
    """Of a whole report, its heading."""
    first = text.strip().partition("\n\n")[0]
    return one_line(first.partition("\n")[0].lstrip("# ") if first.startswith("# ") else first, 100)
