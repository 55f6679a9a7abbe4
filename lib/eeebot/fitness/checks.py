"""The feed `checks`: whether main compiles, and whether demands' checks have stayed green."""

from collections.abc import Sequence

from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line
from eeebot.checks import syntax
from eeebot.checks.running import Checks
from eeebot.fitness import artifacts, effects
from eeebot.runners import table
from eeebot.runners.table import belongs_to_tests
from eeebot.state import feeds
from eeebot.state.feed_records import CHECKS, ChecksFeed
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle

NAME = CHECKS
MAX_RERUN = 20


def refresh(instance: Instance, history: Sequence[Cycle], rerun: bool) -> None:
    """Running those checks again is slow, so a cycle leaves that to the jobs."""
    tip = instance.tip()
    if feeds.still_holds(instance.private, NAME, tip, "rerun") or (
        not rerun and feeds.still_holds(instance.private, NAME, tip, "")
    ):
        return
    earlier = feeds.latest(instance, NAME) or ChecksFeed(
        probe="absent", sources=0, broken={}, lapsed=[]
    )
    lapsed = earlier.get("lapsed", [])
    feed = ChecksFeed(probe="present", sources=0, broken={}, lapsed=lapsed)
    try:
        _compile(instance, tip, feed)
        # Removing a broken file earns nothing while the cycle that did it is on the scorecard.
        landed = (cycle for cycle in history if cycle["outcome"] == "integrated")
        changed = {
            path for c in landed if "executor" in c for path in c["executor"].get("files", [])
        }
        for path in changed & earlier.get("broken", {}).keys():
            if not instance.repository.entry(tip, path):
                feed["broken"][path] = "a cycle removed it unmended"
                feed["sources"] += 1
        if rerun:
            feed["lapsed"] = _lapsed(instance, tip, history, lapsed)
    except EeebotError as error:
        feed |= {"probe": "probe_unavailable", "problem": one_line(error.cause)}
        tip = ""  # So that the next run tries again.
    feeds.note(instance.private, NAME, feed, tip, "rerun" if rerun else "")


def _compile(instance: Instance, tip: str, feed: ChecksFeed) -> None:
    sources = {
        path: entry
        for path, entry in instance.repository.files(tip).items()
        if table.of_file(path) and entry.is_file and not belongs_to_tests(path)
    }
    errors = syntax.errors(Checks(instance), sources)
    feed["broken"] = {one_line(path, 500): error for path, error in errors.items()}
    # What the loop adds always compiles, so counting it would let padding raise the share.
    padding = artifacts.latest(instance).keys() - feed["broken"].keys()
    feed["sources"] = len(sources.keys() - padding)


def _lapsed(
    instance: Instance, tip: str, history: Sequence[Cycle], earlier: list[str]
) -> list[str]:
    mending = [c for c in history if "merge" in c and "mended_check" in c.get("effect", {})]
    failing = {
        cycle["id"]: not effects.succeeds(instance, cycle["demand"]["check"]["command"], tip)
        for cycle in mending[-MAX_RERUN:]
        if cycle["merge"] != tip
    }
    return sorted({*earlier, *failing} - {name for name, fails in failing.items() if not fails})
