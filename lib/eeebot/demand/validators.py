"""Demand from the validators: the findings of each are one defect."""

from eeebot.checks import validators
from eeebot.state import feeds
from eeebot.state.instance import Instance
from eeebot.state.records import Demand


def gather(instance: Instance) -> list[Demand]:
    found = {
        p: each for p, each in validators.latest(instance).items() if validators.has_findings(each)
    }
    blobs = validators.scripts(instance) if found else {}
    return [
        _as_demand(path, each, instance.repository.read(each["blob"]))
        for path, each in found.items()
        if blobs.get(path) == each["blob"]
    ]


def _as_demand(path: str, validator: validators.Validator, script: bytes) -> Demand:
    return Demand(
        id=validators.demand_id(path),
        kind="defect",
        title=f"Mend what {path} finds, and leave that script as it is",
        source=f"{feeds.path_of(validators.NAME)}, on {validator['since']}",
        evidence=validator["evidence"],
        fingerprint=validator["fingerprint"],
        check={"command": validators.check_command(path, script)},
    )
