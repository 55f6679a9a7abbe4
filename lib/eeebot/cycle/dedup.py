"""Stage 3: stop work that was done, that keeps failing, or that would make a second copy."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from eeebot.base import clock
from eeebot.base.text import digest, keywords
from eeebot.cycle.step import Step, ending, stage
from eeebot.state import briefs, cycles, standings
from eeebot.state.flight import Flight
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Dedup, Demand, Proposal

FAILURE_WINDOW = timedelta(hours=24)
MAX_RECENT_FAILURES = 2
_FAILED_WORK = ("blocked", "no_change")  # Not `duplicate`, or one rejection would cause the next.
_REASONS = {
    "replay": "the same work landed in {}",
    "recent_failures": "the same work failed twice in 24 h, last in {}",
    "exists": "{} seems to do this already; to have a new file anyway, name it in the priority",
}


@stage("dedup")
def run(instance: Instance, flight: Flight) -> Step:
    cycle, state, now = flight.cycle(), instance.store.snapshot(), clock.now()
    demand, proposal = cycle["demand"], cycle["proposal"]
    standing = standings.current(demand, standings.read(state).get(demand["id"]), now)
    earlier = [
        each
        for each in briefs.since(state, now - cycles.KEPT)
        if each["finished"] > standing.get("cleared", "")
    ]
    dedup = repetition(demand, proposal, earlier, now)
    if dedup["result"] == "new" and (twin := _existing_twin(instance, demand, proposal)):
        dedup |= {"result": "exists", "match": twin}
    if dedup["result"] == "new":
        return Step("new work", {"dedup": dedup})
    return ending("duplicate", _REASONS[dedup["result"]].format(dedup["match"]), {"dedup": dedup})


def tag_of(proposal: Proposal) -> str:
    return digest(keywords(proposal["title"]), proposal["paths"])


def repetition(
    demand: Demand, proposal: Proposal, earlier: Sequence[Cycle], now: datetime
) -> Dedup:
    # A title that was made by rule may be cut short, and two demands may then share it.
    tag = digest(demand["id"]) if "by_rule" in proposal else tag_of(proposal)
    same = [each for each in earlier if "dedup" in each and each["dedup"]["tag"] == tag]
    landed = [each for each in same if each["outcome"] == "integrated"]
    # A test that fails now shows that the work is not done, whatever landed before.
    if landed and demand["kind"] != "defect":
        return Dedup(result="replay", tag=tag, match=landed[-1]["id"])
    start = clock.stamp(now - FAILURE_WINDOW)
    failed = [each for each in same if _has_failed(each) and each["finished"] > start]
    if len(failed) >= MAX_RECENT_FAILURES:
        return Dedup(result="recent_failures", tag=tag, match=failed[-1]["id"])
    return Dedup(result="new", tag=tag)


def _has_failed(cycle: Cycle) -> bool:
    """Work that was cut off is to be continued, which is no repetition."""
    is_kept = (
        cycle["outcome"] == "no_change" and "executor" in cycle and "files" in cycle["executor"]
    )
    return cycle["outcome"] in _FAILED_WORK and not is_kept


def _existing_twin(instance: Instance, demand: Demand, proposal: Proposal) -> str | None:
    """A file that says it is what would be created. Words never stop an edit or a repair."""
    asked_for = demand["evidence"] + demand.get("check", {}).get("command", "")
    words = keywords(proposal["title"])
    if demand["kind"] == "defect" or len(words) < 2 or not proposal["paths"]:
        return None
    for path in proposal["paths"]:
        exists = instance.repository.entry(instance.tip(), path)
        if exists or PurePosixPath(path).name in asked_for:
            return None
    from eeebot.runners.file_index import FileIndex  # Slow to import.
    from eeebot.runners.table import belongs_to_tests

    paths = [path for path in proposal["paths"] if not belongs_to_tests(path)]
    suffixes = tuple(PurePosixPath(path).suffix for path in paths)
    twins = FileIndex(instance).described_by(words)
    return next((t for t in twins if t.endswith(suffixes) and not belongs_to_tests(t)), None)
