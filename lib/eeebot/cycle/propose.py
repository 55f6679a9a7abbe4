"""Stage 2: pick one presented demand and plan it, or decline. A model is asked only if need be."""

from eeebot.base.text import one_line
from eeebot.cycle.step import Step, stage
from eeebot.state.flight import Flight
from eeebot.state.instance import Instance
from eeebot.state.records import Demand, Proposal


@stage("propose")
def run(instance: Instance, flight: Flight) -> Step:
    presented = flight.cycle()["presented"]
    if proposal := _by_rule(presented[0]):
        return Step("nothing to choose or plan", {"demand": presented[0], "proposal": proposal})
    from eeebot.cycle import choosing  # Slow to import.

    return choosing.by_the_model(instance, flight, presented)


def _by_rule(demand: Demand) -> Proposal | None:
    """A defect, a revision, or an item with a check of its own says what is to be done."""
    if demand["kind"] != "defect" and not demand.get("check") and "revises" not in demand:
        return None
    title = f"Fix: {demand['title']}" if demand["kind"] == "defect" else demand["title"]
    return Proposal(title=one_line(title, 80), plan="", paths=[], by_rule=True)
