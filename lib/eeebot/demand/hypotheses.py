"""Demand from the open hypotheses, unless one is being tried: two would share one measurement."""

from eeebot.base import clock
from eeebot.base.text import digest
from eeebot.fitness import hypotheses, metrics
from eeebot.fitness.hypotheses import Hypothesis
from eeebot.state import flight, standings
from eeebot.state.instance import Instance
from eeebot.state.records import Demand
from eeebot.state.store import Snapshot


def gather(instance: Instance) -> list[Demand]:
    state, now = instance.store.snapshot(), clock.now()
    known = hypotheses.read(state)
    if any(h["status"] == "running" and now < hypotheses.trial_ends(h) for h in known.values()):
        return []
    demands = [
        _as_demand(state, path, h) for path, h in known.items() if hypotheses.is_open(h, now)
    ]
    # Work that waits to land, or has only just landed, has taken the turn too.
    taken = {
        name for name, s in standings.read(state).items() if s["status"] in ("waiting", "done")
    }
    taken |= {each.cycle()["demand"]["id"] for each in flight.parked(instance.private)}
    return [demand for demand in demands if demand["id"] in taken] or demands


def _as_demand(state: Snapshot, path: str, hypothesis: Hypothesis) -> Demand:
    lines = [hypothesis["evidence"], f"Sources: {', '.join(hypothesis['provenance'])}"]
    if metric := metrics.of(state).get(hypothesis["lever"]):
        lines.append(f"It should make {metric.id} {metric.better}. {metric.meaning}")
    return Demand(
        id=hypothesis["id"],
        kind="hypothesis",
        title=hypothesis["title"],
        source=path,
        evidence="\n".join(lines),
        fingerprint=digest(hypothesis["raised"], hypothesis["evidence"]),
        lever=hypothesis["lever"],
    )
