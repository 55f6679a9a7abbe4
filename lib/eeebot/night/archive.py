"""The job `archive`: keeps an instance from growing without bound."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from eeebot.agent import transcripts
from eeebot.base import clock, locks
from eeebot.base.text import count
from eeebot.git import packing, reflog
from eeebot.git.checkout import checkouts
from eeebot.state import flight as flights
from eeebot.state import promotions
from eeebot.state.cycles import KEPT
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle
from eeebot.state.store import BRANCH

OLD = timedelta(hours=24)
MAX_CACHE_BYTES = 64 * 2**20
_BLOCK_BYTES = 4096


def run(instance: Instance, close_cycle: Callable[[Instance], str]) -> str:
    """`close_cycle` is the cycle's last stage."""
    with locks.hold_job(instance.private, "archive"):
        # What frees space comes first, since on a full disk the rest cannot be done.
        news = [
            *_rotate(instance),
            *_tidy(instance),
            *_compress(instance),
            *_close_stuck(instance, close_cycle),
            *_drop_branches(instance),
        ]
        _expire_reflog(instance)
        if packed := packing.pack_loose(instance.repository):
            news.append(f"packed {count(packed, 'object')}")
    return "; ".join(news) or "nothing to do"


def _old_transcripts(instance: Instance, files: dict[str, Path]) -> list[str]:
    """Oldest first. One whose cycle left no record is as old as its file."""
    history, limit = History(instance), clock.stamp(clock.now() - OLD)
    ended = {}
    for name in files.keys() - flights.ids(instance.private):
        cycle = history.get(name)
        ended[name] = cycle["finished"] if cycle else clock.stamp(_modified(files[name]))
        if not cycle and ended[name] <= limit:  # No job will ever read it.
            transcripts.mark(instance.private, name, "indexed")
            transcripts.mark(instance.private, name, "reflected")
    return sorted((name for name in ended if ended[name] <= limit), key=lambda n: (ended[n], n))


def _compress(instance: Instance) -> Iterator[str]:
    fresh = {n: f for n, f in transcripts.files(instance.private).items() if f.suffix == ".json"}
    if old := _old_transcripts(instance, fresh):
        for name in old:
            transcripts.compress(instance.private, name)
        yield f"compressed {count(len(old), 'transcript')}"


def _rotate(instance: Instance) -> Iterator[str]:
    """One that `reflect` has yet to read may stay until the archive is twice its size."""
    private, cap = instance.private, instance.settings()["archive"]["megabytes"] * 2**20
    files = {n: f for n, f in transcripts.files(private).items() if f.suffix == ".gz"}
    sizes = {name: max(file.stat().st_size, _BLOCK_BYTES) for name, file in files.items()}
    if (total := sum(sizes.values())) <= cap:
        return
    old = _old_transcripts(instance, files)
    indexed, reflected = (transcripts.marked(private, mark) for mark in ("indexed", "reflected"))
    for group, limit, how in (
        (indexed & reflected, cap, ""),
        (indexed - reflected, 2 * cap, " that `reflect` never read"),
    ):
        gone = 0
        for name in old:
            if name in group and total > limit:
                transcripts.remove(private, name)
                total, gone = total - sizes[name], gone + 1
        if gone:
            yield f"rotated out {count(gone, 'transcript')}{how}"
    if total > cap:
        job = "reflect" if indexed >= files.keys() else "action-index"
        yield f"transcripts stay over archive.megabytes until `{job}` has read them"


def _close_stuck(instance: Instance, close_cycle: Callable[[Instance], str]) -> Iterator[str]:
    def stuck() -> flights.Flight | None:
        flight, limit = flights.current(instance.private), clock.stamp(clock.now() - OLD)
        return flight if flight and flight.cycle().get("started", limit) < limit else None

    # The lock is taken only when it is needed, since it turns a starting cycle away.
    if not stuck():
        return
    with suppress(locks.LockBusyError), locks.hold_cycle(instance.private):
        if not (flight := stuck()):
            return
        cycle, stage = flight.cycle(), flight.next_stage()
        if "outcome" not in cycle:
            if stage == "integrate":  # It may have landed, and only that stage can tell.
                yield f"{cycle['id']} has passed the gate, and waits for the next cycle"
                return
            reason = f"it stood at `{stage}` for more than a day"
            flight.write(stage, Cycle(outcome="interrupted", reason=reason))
        close_cycle(instance)
        yield f"closed {cycle['id']}"


def _drop_branches(instance: Instance) -> Iterator[str]:
    repository, now, dropped = instance.repository, clock.now(), 0
    history, in_use = History(instance), {each.branch for each in checkouts(repository)}
    for name, tip in repository.refs("refs/heads/cycle/").items():
        cycle = history.get(name)
        # A branch that a person has moved, or has checked out, is theirs.
        is_ours = cycle and "executor" in cycle and cycle["executor"].get("commit") == tip
        if cycle and is_ours and f"cycle/{name}" not in in_use and is_spent(cycle, now):
            with locks.hold(instance.private, "state"):
                dropped += repository.swap(f"cycle/{name}", tip, None)
    if dropped:
        yield f"dropped {dropped} cycle {'branch' if dropped == 1 else 'branches'}"


def is_spent(cycle: Cycle, now: datetime) -> bool:
    """Landed work is on main. Other work stays within reach for as long as its record does."""
    if cycle["outcome"] in ("in_review", "candidate"):
        return False
    ended = cycle["review"].get("decided") if "review" in cycle else None
    return (ended or cycle["finished"]) < clock.stamp(now - (OLD if "merge" in cycle else KEPT))


def _expire_reflog(instance: Instance) -> None:
    """The state's own history holds each of these moves, and the host may never run `git gc`."""
    git_dir, private = instance.repository.git_dir, instance.private
    with locks.hold(private, "state"):
        reflog.expire(git_dir, f"refs/heads/{BRANCH}", clock.now() - OLD, private)


def _tidy(instance: Instance) -> Iterator[str]:
    private, limit = instance.private, clock.now() - KEPT
    drafts = (*private.glob(".draft-*"), *private.glob("*/.draft-*"))
    # Listed first, so that a candidate which is verified meanwhile is known to wait.
    passes = list(private.glob("verified/*.json"))
    undecided = promotions.waiting(instance.store.snapshot()) if passes else []
    stale = [
        *(file for file in passes if all(file.stem != each["cycle"] for each in undecided)),
        *private.glob("verdicts/*.json"),  # Release 0.1.0 kept them here, and not in the cache.
        *(file for file in drafts if _modified(file) < limit),
        *(f for f in private.glob("spent/*/*") if f.parent.name < clock.stamp(limit)[:10]),
    ]
    for file in stale:
        file.unlink(missing_ok=True)
        if file.parent.parent.name == "spent" and not any(file.parent.iterdir()):
            file.parent.rmdir()
    if stale:
        yield f"removed {count(len(stale), 'old private file')}"
    if instance.cache.shrink(MAX_CACHE_BYTES):
        yield "emptied the cache"


def _modified(file: Path) -> datetime:
    try:
        return datetime.fromtimestamp(file.stat().st_mtime, UTC)
    except FileNotFoundError:  # A draft that has just been published.
        return clock.now()
