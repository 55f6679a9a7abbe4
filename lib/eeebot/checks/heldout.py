"""The feed `heldout`: how each held-out checker stands on main."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, takewhile

from eeebot.base.errors import EeebotError
from eeebot.base.progress import Progress
from eeebot.base.text import digest, one_line
from eeebot.checks import heldout_checker
from eeebot.checks.running import Check, Checks, Failure
from eeebot.git import messages
from eeebot.git.repository import CommitInfo
from eeebot.state import feeds
from eeebot.state.feed_records import HELDOUT, HeldoutFeed, Result
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Demand, Probe
from eeebot.state.store import Snapshot

NAME = HELDOUT
_MAX_COMMITS = 500


def results(instance: Instance) -> dict[str, Result]:
    """By the checker's file name. A failed one's `passed_at` is the last commit it passed on."""
    feed = feeds.latest(instance, NAME)
    return feed["checkers"] if feed and feed["probe"] == "present" else {}


def failures(instance: Instance) -> Iterator[Failure]:
    """Each checker that has failed twice running is one defect."""

    def check(name: str, tree: str) -> Check:
        return heldout_checker.HeldOut(heldout_checker.load(instance, name))

    for name, result in results(instance).items():
        if result["status"] == "failed":
            yield Failure(
                as_demand(name, result),
                f"the held-out check {name}",
                heldout_checker.FINDING,
                partial(check, name),
                result["since"],
                result.get("passed_at"),
            )


def as_demand(name: str, result: Result) -> Demand:
    return Demand(
        id=f"defect-{digest(NAME, name)}",
        kind="defect",
        title=one_line(f"{result['artifact']} fails the held-out check {name}"),
        source=f"{feeds.path_of(NAME)}, on {result['since']}",
        evidence=result["evidence"],
        fingerprint=digest(result["version"], result["fingerprint"]),
    )


def confirmations(state: Snapshot, cycles: Sequence[Cycle]) -> Iterator[tuple[str, str]]:
    feed = feeds.present(state, NAME)
    checkers = feed["checkers"] if feed else {}
    menders = {each["mended_by"]: name for name, each in checkers.items() if "mended_by" in each}
    for cycle in cycles:
        if name := menders.get(cycle.get("merge", "")):
            yield cycle["id"], f"the held-out check {name} went from red to green"


def refresh(instance: Instance, again: bool = False) -> None:
    """Run the checkers if main or they have changed, or if they are to run `again`."""
    try:
        found = heldout_checker.files(instance)
        if found:
            _run_all(instance, found, again)
        else:
            _note_none(instance, "absent" if found is None else "present_uninitialized")
    except EeebotError as error:
        _note_none(instance, "probe_unavailable", one_line(error.cause))


def _earlier(instance: Instance) -> dict[str, Result]:
    feed = feeds.latest(instance, NAME)
    return feed.get("checkers", {}) if feed else {}


def _note_none(instance: Instance, probe: Probe, problem: str | None = None) -> None:
    earlier = feeds.latest(instance, NAME)
    if (probe == "absent" and not earlier) or feeds.still_holds(
        instance.private, NAME, probe, problem or ""
    ):
        return
    # The old results stay, unread, so that one run from a bare shell forgets nothing.
    feed = HeldoutFeed(probe=probe, checkers=_earlier(instance))
    if problem:
        feed["problem"] = problem
    feeds.note(instance.private, NAME, feed, probe, problem or "")


def _run_all(instance: Instance, files: dict[str, bytes], again: bool) -> None:
    tip = instance.tip()
    inputs = (
        tip,
        digest({name: heldout_checker.version(content) for name, content in files.items()}),
    )
    if not again and feeds.still_holds(instance.private, NAME, *inputs):
        return
    Checks(instance).sandbox.require()
    earlier = _earlier(instance)
    run = feeds.last_run(instance.private, NAME)
    previous = run["inputs"][0] if run and re.fullmatch(r"\w{40}", run["inputs"][0]) else None
    feed = HeldoutFeed(probe="present", checkers={})
    with Progress("heldout", "running the checkers") as progress:
        for name, content in files.items():
            progress.doing = name
            old = earlier.get(name)
            old = old if old and old["version"] == heldout_checker.version(content) else None
            feed["checkers"][name] = _result(instance, name, content, tip, old, previous)
    malformed = [n for n, r in feed["checkers"].items() if r["status"] == "probe_unavailable"]
    if malformed:
        feed["problem"] = one_line(f"malformed: {', '.join(malformed)}")
    if len(malformed) == len(files):
        feed["probe"] = "probe_unavailable"
    feeds.note(instance.private, NAME, feed, *inputs)


def _result(
    instance: Instance,
    name: str,
    content: bytes,
    tip: str,
    old: Result | None,
    previous: str | None,
) -> Result:
    """`old` is how this very checker stood on the commit `previous`."""
    result = Result(status="probe_unavailable", version=heldout_checker.version(content))
    try:
        checker = heldout_checker.parse(name, content)
    except EeebotError:
        return result
    if old and old["status"] == "flaky" and previous == tip:
        return old  # One lucky run would not make it sound.
    seen = heldout_checker.run(instance, checker, tip)
    was_failing = old is not None and old["status"] == "failed"
    if seen.passed:
        result["status"] = "passed"
    elif was_failing or not heldout_checker.run(instance, checker, tip).passed:
        gist = re.sub(r"\d+", "", seen.evidence)
        result |= {"status": "failed", "evidence": seen.evidence, "fingerprint": digest(gist)}
    else:
        result["status"] = "flaky"
    result |= {"artifact": checker["artifact"], "since": tip}
    if old is None:
        return result
    if old["status"] == result["status"]:
        return old if old.get("fingerprint") == result.get("fingerprint") else old | result
    if old["status"] == "passed" and result["status"] == "failed":
        result["passed_at"] = previous or old["since"]
    if was_failing and seen.passed and (commit := _mender(instance, old, previous, tip)):
        result["mended_by"] = commit
    return result


def _mender(instance: Instance, failed: Result, previous: str | None, tip: str) -> str | None:
    """The commit that turned it green, unless the loop may have broken it in the first place."""
    if "passed_at" in failed:
        suspects = _between(instance, failed["passed_at"], failed["since"])
        if any(messages.trailer(commit.message, "cycle") for commit in suspects):
            return None
    commits = _between(instance, previous or failed["since"], tip)
    entry, path = instance.repository.entry, failed["artifact"]
    changing = [c for c in commits if c.parents and entry(c.id, path) != entry(c.parents[0], path)]
    candidates = changing or commits
    return candidates[0].id if len(candidates) == 1 else None


def _between(instance: Instance, old: str, new: str) -> list[CommitInfo]:
    commits = islice(instance.repository.first_parents(new), _MAX_COMMITS)
    return list(takewhile(lambda commit: commit.id != old, commits))
