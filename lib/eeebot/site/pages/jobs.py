"""The jobs around the cycle, each with what it last found."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from eeebot.agent import transcripts
from eeebot.base import clock
from eeebot.base.text import count
from eeebot.fitness import capabilities
from eeebot.host import exits, host_metrics, schedule
from eeebot.selfpatch.promoting import PASSES_NEEDED
from eeebot.site import charts, words
from eeebot.site.frame import Page
from eeebot.site.markup import Html, Node, h
from eeebot.site.panels import Reading, absent, never_ran, nothing_yet, panel, probe_mark
from eeebot.site.view import View
from eeebot.site.widgets import (
    badge,
    codes,
    columns,
    facts,
    fold,
    item,
    items,
    message,
    note,
    output,
    table,
)
from eeebot.state import feeds
from eeebot.state.records import LocalCiFeed

# If a published page gave the time of these jobs' last runs, no two publishes would be alike.
_RESTLESS = ("cycle", "publish")
_GAUGES = {
    "load": "Load",
    "memory_available_mib": "Free memory, MiB",
    "disk_free_mib": "Free disk, MiB",
    "celsius": "Temperature, °C",
}


def page(view: View) -> Page:
    left = {
        "Local CI": partial(view.feed, "local-ci", _local_ci, "There are no tests."),
        "Validators": partial(view.feed, "validators", _validators, "Main has no validator."),
        "Promotions": partial(_promotions, view),
        "Action index": partial(_actions, view),
        "Archive": partial(_archive, view),
    }
    right = {
        "Host metrics": partial(view.feed, host_metrics.NAME, partial(_metrics, view)),
        "Host capabilities": partial(view.feed, capabilities.NAME, _capabilities),
        "Feeds": partial(_feeds, view),
        "Last runs": partial(_last_runs, view),
    }
    lead = (
        "What runs around the cycle. The reflector and the curator are under ",
        (h.a("Lessons", href="lessons.html"), ", the strategist under "),
        (h.a("Hypotheses", href="hypotheses.html"), ", and skill evals under "),
        (h.a("Agent", href="agent.html"), "."),
    )
    stacks = ([panel(title, read) for title, read in side.items()] for side in (left, right))
    return Page("Jobs", lead, columns(*stacks))


def _local_ci(feed: LocalCiFeed) -> Node:
    found = [
        *(
            item(
                badge(each["status"]),
                h.code(each["test"]),
                (),
                fold("Output", output(each["evidence"])),
            )
            for each in feed["defects"]
        ),
        *(item(badge("flaky"), h.code(test)) for test in feed.get("flaky", [])),
        *(
            item(badge("problem"), message(text), ["for the operator"])
            for text in feed.get("environment", [])
        ),
        *([item(badge("problem"), message(feed["problem"]))] if "problem" in feed else []),
    ]
    more = "more_defects" in feed and note(f"{feed['more_defects']:,} more are not on record.")
    return items(found or [item(badge("passed"), "No test fails on main")]), more


def _validators(record: Mapping[str, Any]) -> Node:
    return items(
        item(
            badge("set_aside" if "set_aside" in each else each["status"]),
            h.code(path),
            [each.get("set_aside")],
            "evidence" in each and output(each["evidence"]),
        )
        for path, each in record["validators"].items()
    )


def _promotions(view: View) -> Reading:
    known, problems = view.folder("promotions")
    if not known:
        return nothing_yet("No cycle has proposed a change to the harness.")._replace(
            problems=problems
        )
    listed = (
        item(
            badge(each["status"]),
            view.link(each["cycle"], each["title"]),
            (
                codes(each["files"]),
                f"{each['passes']} of {PASSES_NEEDED} verifications",
                each.get("reason"),
            ),
        )
        for each in known.values()
    )
    return Reading(items(listed), view.at, problems=problems)


def _actions(view: View) -> Reading:
    days, problems = view.folder("actions")
    if not days:
        return never_ran("action-index")._replace(problems=problems)
    entries = [each for day in days.values() for each in day["cycles"].values()]
    common = Counter(action for each in entries for action in dict.fromkeys(each["actions"]))
    del common["finish"]  # Nearly every cycle does.
    rows = ((h.code(action), number) for action, number in common.most_common(8))
    told = note(
        f"The commonest actions of {count(len(entries), 'cycle')} on {count(len(days), 'day')}."
    )
    return Reading((table(("Action", "#Cycles"), rows), told), view.at, problems=problems)


def _archive(view: View) -> Reading:
    if not (files := transcripts.files(view.private).values()):
        return nothing_yet("This host has no transcript.")
    packed = [file.stat().st_size for file in files if file.suffix == ".gz"]
    cap = view.instance.settings()["archive"]["megabytes"]
    known = {
        "Fresh": count(len(files) - len(packed), "transcript"),
        "Compressed": f"{count(len(packed), 'transcript')}, {sum(packed) / 2**20:.2f} of {cap} MiB",
    }
    ended = exits.last(view.private, "archive")
    return Reading(facts(known), max(view.at, ended.at if ended else ""))


def _metrics(view: View, record: Mapping[str, Any]) -> Node:
    if not (samples := host_metrics.samples(view.private)):
        return note("The samples are private to the host that took them.")

    def gauge(name: str, label: str) -> Html:
        if (probe := record["gauges"].get(name, "absent")) != "present":
            return h.div(h.div(label, cls="label"), probe_mark(probe), cls="gauge")
        return charts.gauge(label, [each["values"].get(name) for each in samples], words.number)

    return h.div([gauge(name, label) for name, label in _GAUGES.items()], cls="gauges")


def _capabilities(found: capabilities.Capabilities) -> Node:
    return facts(
        {
            "Processor": f"{found['bits']}-bit {found['machine']}, {count(found['cores'], 'core')}",
            "Memory": f"{found['memory_mib']:,} MiB a process",
            "Python": found["python"],
            "Programs": codes(found["programs"]),
        }
    )


def _feeds(view: View) -> Reading:
    health = feeds.health_now(view.instance)
    rows = (
        (
            h.b(feed.name),
            probe_mark(health[feed.name]["probe"]),
            badge(health[feed.name]["freshness"]),
            clock.duration(feed.fresh_for.total_seconds()),
        )
        for feed in feeds.FEEDS
    )
    return Reading(table(("Feed", "Probe", "Age", "#Fresh for"), rows), view.at)


def _last_runs(view: View) -> Reading:
    names = [job.name for job in schedule.jobs() if view.is_live or job.name != "publish"]
    ended = {name: last for name in names if (last := exits.last(view.private, name))}
    if not ended:
        return absent("No timer has run a job on this host.")

    def entry(name: str, last: exits.Exit) -> Html:
        if last.failures:
            return item(badge("failed"), name, [message(last.trouble(name))])
        return item(
            badge("ok"), name, [(view.is_live or name not in _RESTLESS) and words.time(last.at)]
        )

    at = max((last.at for name, last in ended.items() if name not in _RESTLESS), default=view.at)
    return Reading(items(entry(*each) for each in ended.items()), at)
