"""The jobs around the cycle, each with what it last found."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from eeebot.agent import transcripts
from eeebot.base import clock
from eeebot.base.text import count
from eeebot.checks import failing_tests
from eeebot.fitness import capabilities
from eeebot.host import exits, host_metrics, schedule
from eeebot.site import charts, words
from eeebot.site.frame import Page
from eeebot.site.markup import Html, Node, h
from eeebot.site.panels import Reading, absent, nothing_yet, panel, probe_mark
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
    notice,
    output,
    table,
)
from eeebot.state import feeds, last_runs
from eeebot.state.feed_records import LocalCiFeed, ValidatorsFeed

# If a published page gave the time of these jobs' last runs, no two publishes would be alike.
_RESTLESS = ("cycle", "publish")
_GAUGES = {
    "load": "Load",
    "memory_available_mib": "Free memory, MiB",
    "disk_free_mib": "Free disk, MiB",
    "celsius": "Temperature, °C",
}


def page(view: View) -> Page:
    left = (
        panel("Last runs", partial(_last_runs, view)),
        panel("Local CI", partial(_tests, view)),
        panel(
            "Validators", partial(view.feed, "validators", _validators, "Main has no validator.")
        ),
        view.panel_of("verify-promotions", "Promotions", _promotions),
        view.panel_of("action-index", "Action index", _actions),
        view.panel_of("archive", "Archive", _archive),
    )
    right = (
        panel("Host metrics", partial(view.feed, host_metrics.NAME, partial(_metrics, view))),
        panel("Host capabilities", partial(view.feed, capabilities.NAME, _capabilities)),
        panel("Feeds", partial(_feeds, view)),
    )
    lead = (
        "What runs around the cycle. The reflector and the curator are under ",
        (h.a("Lessons", href="lessons.html"), ", the strategist under "),
        (h.a("Hypotheses", href="hypotheses.html"), ", and skill evals under "),
        (h.a("Agent", href="agent.html"), "."),
    )
    return Page("Jobs", lead, columns(left, right))


def _tests(view: View) -> Reading:
    """This host's latest run, which may be ahead of the state and behind main."""
    instance = view.instance
    reading = view.feed(
        "local-ci", _local_ci, "There are no tests.", failing_tests.latest(instance)
    )
    tested = failing_tests.last_tested(instance)
    if not tested:
        return reading
    commit, at = tested
    reading = reading._replace(commit=commit, at=at or reading.at)
    if commit == instance.tip():  # A cycle may have tested it since the job last ran.
        fresh_for = next(each.fresh_for for each in feeds.FEEDS if each.name == "local-ci")
        is_recent = at and clock.now() - clock.parse(at) <= fresh_for
        return reading._replace(is_stale=reading.is_stale and not is_recent)
    warning = notice("warn", f"{instance.main} has moved since, and has not been tested yet.")
    return reading._replace(body=(warning, reading.body), is_stale=True)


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
    return items(found or [item(badge("passed"), "No test failed")]), more


def _validators(record: ValidatorsFeed) -> Node:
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
    from eeebot.selfpatch.promoting import PASSES_NEEDED  # Slow to import.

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
    return view.dated(Reading(items(listed), problems=problems), "promotions")


def _actions(view: View) -> Reading:
    days, problems = view.folder("actions")
    if not days:
        return view.none_from("action-index", "No cycle has had an action.")._replace(
            problems=problems
        )
    entries = [each for day in days.values() for each in day["cycles"].values()]
    common = Counter(action for each in entries for action in dict.fromkeys(each["actions"]))
    del common["finish"]  # Nearly every cycle does.
    rows = ((h.code(action), number) for action, number in common.most_common(8))
    told = note(
        f"The commonest actions of {count(len(entries), 'cycle')} on {count(len(days), 'day')}."
    )
    body = table(("Action", "#Cycles"), rows), told
    return view.dated(Reading(body, problems=problems), "actions")


def _archive(view: View) -> Reading:
    if not (files := transcripts.files(view.private).values()):
        return nothing_yet("This host has no transcript.")
    packed = [file.stat().st_size for file in files if file.suffix == ".gz"]
    cap = view.instance.settings()["archive"]["megabytes"]
    known = {
        "Fresh": count(len(files) - len(packed), "transcript"),
        "Compressed": f"{count(len(packed), 'transcript')}, {sum(packed) / 2**20:.2f} of {cap} MiB",
    }
    run = last_runs.of(view.private, "archive")
    return Reading(facts(known), run["at"] if run else None)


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
    return Reading(table(("Feed", "Probe", "Age", "#Fresh for"), rows))


def _last_runs(view: View) -> Reading:
    def entry(job: schedule.Job) -> Html | None:
        for key, cause in exits.problems_of(view.private, job):
            return item(badge(key.partition(" ")[2] or "failed"), job.name, [message(cause)])
        by_hand = last_runs.of(view.private, job.name)
        if by_hand and "failure" in by_hand:
            return item(badge("failed"), job.name, [message(by_hand["failure"]["cause"])])
        last, is_dated = (
            exits.last(view.private, job.name),
            view.is_live or job.name not in _RESTLESS,
        )
        return last and item(badge("ok"), job.name, [is_dated and words.time(last.at)])

    jobs = (job for job in schedule.jobs() if view.is_live or job.name != "publish")
    listed = items(filter(None, map(entry, jobs)))
    return Reading(listed) if listed else absent("No timer has run a job on this host.")
