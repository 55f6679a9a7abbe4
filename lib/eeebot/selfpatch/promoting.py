"""What becomes of a runtime-slice candidate: its record, `promote`, and its rejection."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from eeebot.base import clock, locks
from eeebot.base.errors import EeebotError
from eeebot.base.files import read_json, write_atomic
from eeebot.base.text import one_line
from eeebot.demand import priorities
from eeebot.gate.verdicts import Request, proof_line, reason_line, request_for
from eeebot.git import diff, messages, patching
from eeebot.git.repository import LOOP_IDENTITY
from eeebot.selfpatch import harness
from eeebot.state import cycles, promotions, standings
from eeebot.state import flight as flights
from eeebot.state.flight import Flight
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.promotions import Promotion
from eeebot.state.records import Cycle
from eeebot.state.store import Edit

PASSES_NEEDED = 3
BRANCH_PREFIX = "eeebot/promotion/"


class UnfitError(Exception):
    """A candidate is not, or is no longer, what was approved and gated."""


class Rebuilt(NamedTuple):
    code: Instance
    request: Request


def keep_patch(instance: Instance, flight: Flight) -> None:
    cycle = flight.cycle()
    with harness.code_for(instance, cycle["demand"]) as code:
        patch = diff.patch(code.repository, cycle["gate"]["base"], cycle["gate"]["tree"])
    write_atomic(flight.folder / "patch", patch.encode(errors="replace"))


def record(edit: Edit, flight: Flight) -> None:
    cycle = flight.cycle()
    promotion = Promotion(
        cycle=cycle["id"],
        demand=cycle["demand"]["id"],
        title=cycles.title(cycle),
        status="candidate",
        base=cycle["gate"]["base"],
        files=cycle["executor"]["files"],
        passes=0,
    )
    promotions.put(edit, promotion, (flight.folder / "patch").read_bytes())


@contextmanager
def rebuilt(instance: Instance, name: str) -> Iterator[Rebuilt]:
    """A candidate made again from its patch, in a fresh copy, under today's approval."""
    cycle = History(instance).get(name)
    if cycle is None or cycle["outcome"] != "candidate" or "gate" not in cycle:
        raise UnfitError("no cycle made this candidate")
    demand = {each["id"]: each for each in priorities.gather(instance)}.get(cycle["demand"]["id"])
    if demand is None or "harness_files" not in demand:
        raise UnfitError("no priority approves it any more")
    with (
        TemporaryDirectory(prefix="eeebot-harness-") as folder,
        harness.code_for(instance, demand, Path(folder)) as code,
    ):
        base, patch = code.tip(), promotions.patch_of(instance.store.snapshot(), name)
        if base != cycle["gate"]["base"]:
            raise UnfitError(f"its base has moved: the harness is now at {base[:7]}")
        try:
            tree = patching.apply(code.repository, base, patch)
        except patching.PatchError as error:
            raise UnfitError(f"its patch was altered after its gate: {error}") from None
        if tree != cycle["gate"]["tree"]:
            raise UnfitError("its patch does not give the tree that was gated")
        yield Rebuilt(code, request_for(demand, base, tree))


def passes_file(instance: Instance, name: str) -> Path:
    """Private, since anyone who can commit to the state could write a count there."""
    return instance.private / "verified" / f"{name}.json"


def passes_of(instance: Instance, name: str, request: Request) -> int:
    known = read_json(passes_file(instance, name))
    return int(known["passes"]) if known and known["request"] == request else 0


def promote(instance: Instance, wanted: str) -> str:
    name = History(instance).find(wanted)["id"]
    promotion = promotions.read(instance.store.snapshot(), name)
    if promotion is None or promotion["status"] in ("failed", "promoted"):
        how = f"has {promotion['status'].replace('promoted', 'been promoted')}" if promotion else ""
        raise EeebotError(f"{name} {how or 'is no candidate'}", "`eeebot status` lists what waits.")
    try:
        with rebuilt(instance, name) as (_, request):
            passes = passes_of(instance, name, request)
    except UnfitError as error:
        remedy = "`eeebot verify-promotions` records that, and its priority then returns."
        raise EeebotError(f"{name} cannot be promoted, since {error}", remedy) from None
    if passes < PASSES_NEEDED:
        raise EeebotError(
            f"{name} has passed {passes} of {PASSES_NEEDED} verifications on this host",
            "Wait for the timer, or run `eeebot verify-promotions`.",
        )
    folder = _put_on_branch(instance, promotion, request)

    def change(edit: Edit) -> str:
        promotions.put(edit, promotion | {"status": "promoted", "branch": BRANCH_PREFIX + name})
        standings.mark_done(edit, promotion["demand"])
        subject = f"{name} promoted: {promotion['title']}"
        facts = {"Branch:": BRANCH_PREFIX + name}
        return messages.compose(subject, facts, cycle=name, demand=promotion["demand"])

    instance.store.update(change, instance.repository.person())
    return f"{BRANCH_PREFIX}{name} in {folder} is ready to push for a pull request."


def fail(instance: Instance, promotion: Promotion, reason: str, author: str = LOOP_IDENTITY) -> str:
    """Turn a candidate down. Its priority returns after a rest, with the reason."""
    name, reason = promotion["cycle"], one_line(reason, 300)
    cycle = History(instance).get(name)
    subject = f"{name} rejected: {reason}"

    def change(edit: Edit) -> str:
        promotions.put(edit, promotion | {"status": "failed", "reason": reason})
        if cycle and cycle["outcome"] == "candidate":
            rejected = cycle | Cycle(outcome="rejected", reason=reason)
            edit.put(cycles.path_of(rejected), rejected)
            standings.record(edit, rejected | {"finished": clock.stamp()})
        facts = {"Candidate:": promotion["title"]}
        ids = {"cycle": name, "demand": promotion["demand"], "outcome": "rejected"}
        return messages.compose(subject, facts, **ids)

    instance.store.update(change, author)
    return subject


def _put_on_branch(instance: Instance, promotion: Promotion, request: Request) -> Path:
    name = promotion["cycle"]
    with closing(harness.open_repository()) as repository:
        patch = promotions.patch_of(instance.store.snapshot(), name)
        if patching.apply(repository, request["base"], patch) != request["tree"]:
            raise EeebotError(f"the patch of {name} has just changed", "Run this again.")
        verdict = History(instance).find(name)["gate"]
        facts = {
            "Proof:": proof_line(verdict),
            "Look at:": "; ".join(map(reason_line, verdict.get("findings", []))),
            "Verified:": f"{PASSES_NEEDED} further runs of the gate on this tree",
        }
        message = messages.compose(promotion["title"], facts, cycle=name)
        commit = repository.add_commit(request["tree"], [request["base"]], message)
        with locks.hold(repository.private, "state"):
            tip = repository.tip(BRANCH_PREFIX + name)  # A killed run may have got this far.
            if not tip:
                repository.swap(BRANCH_PREFIX + name, None, commit)
            elif repository.commit_info(tip).tree != request["tree"]:
                raise EeebotError(f"{BRANCH_PREFIX}{name} holds other work", "Rename that branch.")
        return repository.root


def reject(instance: Instance, name: str, reason: str) -> str | None:
    """Turn down the patch of the cycle that a person means by `name`, if it has one waiting."""
    waiting = promotions.waiting(instance.store.snapshot())
    unrecorded = [each.cycle() for each in flights.unrecorded(instance.private)]
    cycle = History(instance).find(name, unrecorded)["id"] if waiting and reason.strip() else None
    for candidate in waiting:
        if candidate["cycle"] == cycle:
            return fail(instance, candidate, one_line(reason, 300), instance.repository.person())
    return None
