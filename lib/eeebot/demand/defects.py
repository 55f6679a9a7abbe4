"""Demand from the tests: each test function that fails on main is one defect."""

from eeebot.base.text import count, digest
from eeebot.checks import failing_tests
from eeebot.state.instance import Instance
from eeebot.state.records import Defect, Demand

_WORDS = {
    "failed": "fails",
    "hung": "hangs",
    "crashed": "crashes pytest",
    "uncollectable": "cannot be collected",
}


def gather(instance: Instance) -> list[Demand]:
    feed = failing_tests.latest(instance)
    return [as_demand(defect) for defect in feed["defects"]] if feed else []


def as_demand(defect: Defect) -> Demand:
    cases = f" ({count(defect['cases'], 'case')})" if defect["cases"] > 1 else ""
    return Demand(
        id=f"defect-{digest(defect['test'])}",
        kind="defect",
        title=f"{defect['test']} {_WORDS[defect['status']]}{cases}",
        source=failing_tests.FEED,
        evidence=defect["evidence"],
        fingerprint=defect["fingerprint"],
        check={"tests": [defect["test"]]},
    )
