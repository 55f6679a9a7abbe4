"""Demand from the held-out checkers: each that has failed twice running is one defect."""

from eeebot.base.text import digest, one_line
from eeebot.checks import heldout
from eeebot.state import feeds
from eeebot.state.instance import Instance
from eeebot.state.records import Demand


def gather(instance: Instance) -> list[Demand]:
    results = heldout.results(instance).items()
    return [as_demand(name, result) for name, result in results if result["status"] == "failed"]


def as_demand(name: str, result: heldout.Result) -> Demand:
    return Demand(
        id=f"defect-{digest(heldout.NAME, name)}",
        kind="defect",
        title=one_line(f"{result['artifact']} fails the held-out check {name}"),
        source=f"{feeds.path_of(heldout.NAME)}, on {result['since']}",
        evidence=result["evidence"],
        fingerprint=digest(result["version"], result["fingerprint"]),
    )
