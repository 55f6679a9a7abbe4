"""Demand from decay: an artifact that the loop made, and that nothing has used for 14 days."""

import shlex
from datetime import timedelta

from eeebot.base import clock
from eeebot.base.text import digest, one_line
from eeebot.fitness import artifacts
from eeebot.state import briefs, cycles, feeds
from eeebot.state.feed_records import Artifact
from eeebot.state.instance import Instance
from eeebot.state.records import Demand

UNUSED_FOR = timedelta(days=14)


def gather(instance: Instance) -> list[Demand]:
    oldest = clock.stamp(clock.now() - UNUSED_FOR)
    return [
        _as_demand(path, artifact)
        for path, artifact in artifacts.latest(instance).items()
        if artifact.get("idle_since", "~") <= oldest
    ]


def recheck(instance: Instance) -> None:
    """Before anything is removed, look for its users on main as it is now."""
    if gather(instance):
        artifacts.refresh(
            instance, briefs.since(instance.store.snapshot(), clock.now() - cycles.KEPT)
        )


def _as_demand(path: str, artifact: Artifact) -> Demand:
    since = clock.readable(artifact["idle_since"])
    evidence = (
        f"{artifact['made_by']} made it. Nothing has run, imported or named it since {since}."
    )
    if tests := artifact.get("tests"):
        evidence += f"\nRemove its own tests with it. Look in: {', '.join(tests)}"
    return Demand(
        id=f"decay-{digest(path)}",
        kind="decay",
        title=one_line(f"Remove {path}, which nothing uses"),
        source=feeds.path_of(artifacts.NAME),
        evidence=evidence,
        fingerprint=digest(artifact["made_by"], artifact["blob"]),
        check={"command": f"test ! -e {shlex.quote(path)}"},
        removes=[path],
    )
