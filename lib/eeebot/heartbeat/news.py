"""What has changed since the last message, and the plain words for it."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from eeebot.base import clock
from eeebot.base.text import count
from eeebot.heartbeat.results import Result

Problems = dict[str, dict[str, str]]  # By collector, then by key.
_UNREADABLE = "probe_unavailable"
DECISIONS = "decisions"
SETTINGS = "settings"  # Stands in for the operator's collectors while nobody knows what they are.


class Change(TypedDict):
    at: str
    collector: str
    has_ended: bool
    text: str


def summary_of(result: Result) -> str:
    """An older value never appears without its age."""
    if not (known := result.get("last_known")):
        return result["summary"]
    minutes = max((clock.parse(result["at"]) - clock.parse(known["at"])).total_seconds(), 0) // 60
    age = f"{minutes:.0f} min" if minutes < 120 else f"{minutes // 60:.0f} h"
    return f"{result['summary']} ({age} ago: {known['summary']})"


def standing(before: Problems, results: Sequence[Result]) -> Problems:
    """The problems now. One whose collector cannot be read is not known to have ended."""
    names = {result["name"] for result in results}
    now = {n: p for n, p in before.items() if n not in names} if SETTINGS in names else {}
    for result in results:
        name = result["name"]
        now[name] = dict(result["problems"])
        if result["probe"] == _UNREADABLE:
            unreadable = {_UNREADABLE: f"{_UNREADABLE}: {summary_of(result)}"}
            now[name] = before.get(name, {}) | now[name] | unreadable
    return {name: problems for name, problems in now.items() if problems}


def changes(before: Problems, after: Problems, at: str) -> list[Change]:
    """What is new, then what has ended. A problem whose figures merely moved is neither."""
    return [
        Change(at=at, collector=name, has_ended=has_ended, text=text)
        for has_ended, these, those in ((False, after, before), (True, before, after))
        for name, problems in these.items()
        for key, text in problems.items()
        if key not in those.get(name, {})
    ]


def lines(news: Sequence[Change], now: str) -> list[str]:
    return [
        f"{'Ended' if change['has_ended'] else 'New'}, {change['collector']}: {change['text']}"
        + (f" [seen {clock.readable(change['at'])}]" if change["at"] != now else "")
        for change in news
    ]


def verdict(problems: Mapping[str, Mapping[str, str]]) -> str:
    """As in `status`, what waits for a person is no problem."""
    waiting = len(problems.get(DECISIONS, {}).keys() - {_UNREADABLE})
    counts = {name: len(each) - waiting * (name == DECISIONS) for name, each in problems.items()}
    names = ", ".join(filter(counts.get, counts))
    health = f"{count(sum(counts.values()), 'problem')} ({names})" if names else "all is well"
    return f"{health}; {count(waiting, 'decision')} for you" if waiting else health
