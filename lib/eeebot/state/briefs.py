"""Cycles without their prose. A fortnight of whole records would take tens of megabytes."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import Any, cast

from eeebot.base import clock
from eeebot.llm.calls import tokens
from eeebot.state.cycles import folder_of
from eeebot.state.records import Cycle, ProofKind, Typed
from eeebot.state.store import Snapshot

_FIELDS = ("id", "outcome", "reason", "finished", "sandbox", "merge", "effect")
_PARTS = {
    "demand": ("id", "kind", "reverts"),
    "dedup": ("tag",),
    "review": ("offered",),
    "executor": ("files",),
    "gate": ("result", "tree"),
}


class Brief(Cycle):
    """Of the record it has `_FIELDS`, `_PARTS`, and the command of a check that it mended."""

    calls: int
    fallbacks: int
    tokens: int
    milliseconds: int  # Whole ones, so that the order of the cycles cannot change their sum.
    rules: list[str]  # Those that the gate found broken.
    found_by: str | None  # The source, if its demand is a finding of the survey.
    has_direction: bool
    proof: ProofKind | None
    was_reviewed: bool


def of(cycle: Cycle) -> Brief:
    kept = _only(cycle, _FIELDS)
    kept |= {name: _only(part, _PARTS[name]) for name, part in _only(cycle, (*_PARTS,)).items()}
    if "mended_check" in cycle.get("effect", {}):
        kept["demand"] |= _only(cycle["demand"], ("check",))
    made = cycle["model_calls"]
    gate = cycle.get("gate")
    findings = gate.get("findings", []) if gate and gate["result"] == "red" else []
    target = cycle["demand"].get("check", {}).get("finding")
    kept |= Brief(
        calls=len(made),
        fallbacks=sum("fallback" in call for call in made),
        tokens=tokens(made),
        milliseconds=sum(round(call["seconds"] * 1000) for call in made),
        rules=[finding["rule"] for finding in findings],
        found_by=target["source"] if target else None,
        has_direction="direction" in cycle,
        proof=gate["proof"]["kind"] if gate and "proof" in gate else None,
        was_reviewed="review" in cycle,
    )
    return cast(Brief, kept)


def since(state: Snapshot, start: datetime) -> list[Brief]:
    """Of the cycles that finished after `start`, oldest first."""
    first, found = clock.stamp(start), []
    for folder in (folder_of(day) for day in state.names("cycles") if day >= first[:10]):
        found += state.remember("briefs", folder, partial(_in_folder, state, folder))
    return sorted((c for c in found if c["finished"] > first), key=lambda c: c["finished"])


def _in_folder(state: Snapshot, folder: Typed[Cycle]) -> list[Brief]:
    return list(map(of, state.read_folder(folder)))


def _only(record: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: record[key] for key in keys if key in record}
