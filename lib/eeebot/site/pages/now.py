"""The front page: what the loop is doing, what comes next, and what it needs from a person."""

from functools import partial
from itertools import islice

from eeebot.base import clock, locks
from eeebot.base.text import one_line
from eeebot.demand import queue
from eeebot.fitness import tech_tree
from eeebot.heartbeat import results
from eeebot.host import schedule
from eeebot.site import charts, leaks, words
from eeebot.site.frame import Page, series
from eeebot.site.markup import Html, Node, h
from eeebot.site.pages import cycle as cycle_page
from eeebot.site.pages import cycles, overnight, scorecard, stages
from eeebot.site.panels import Reading, absent, never_ran, nothing_yet, panel, probe_mark
from eeebot.site.view import View
from eeebot.site.widgets import badge, columns, item, items, message, note, notice, tag
from eeebot.state import flight
from eeebot.state.records import Cycle

_MAX_QUEUED = 12
_MAX_RECENT = 5


def page(view: View) -> Page:
    left = {"Last cycle": _last, "Demand queue": _queue}
    right = {"Direction": _direction, "Missed targets": scorecard.misses, "Heartbeat": _heartbeat}
    if flight.current(view.private):
        left = {"Current cycle": _current} | left
    if view.chronicle.days:
        left |= {"Verdicts by day": cycles.verdicts_by_day, "Recent cycles": _recent}
    stacks = ([panel(t, partial(read, view)) for t, read in side.items()] for side in (left, right))
    lead = "The state as of ", words.time(view.at), "."
    body = h.div(columns(*stacks), cls="with-aside")
    return Page("Now", lead, body, first=overnight.screen(view))


def _current(view: View) -> Reading:
    if not (this := flight.current(view.private)):
        return absent("It has just ended.")
    cycle = this.cycle() | Cycle(model_calls=this.calls.read())
    title = cycle["demand"]["title"] if "demand" in cycle else "Choosing among the demand"
    stage = "scorecard" if "outcome" in cycle else this.next_stage()
    is_running = locks.is_cycle_running(view.private)
    body = (
        h.h3(one_line(title)),
        h.p(
            badge("running" if is_running else "stopped"),
            " ",
            h.code(cycle["id"]),
            f" is at {stage}",
            cls="result",
        ),
        stages.stepper(cycle, stage, is_running),
        list(cycle_page.warnings(cycle)),
    )
    return Reading(body, cycle["started"])


def _last(view: View) -> Reading:
    if not (row := next(view.chronicle.newest_first(), None)):
        return cycles.no_cycle_yet()
    cycle = view.chronicle.get(row["id"])
    title = h.h3(view.link(row["id"], row["target"]), " ", tag(row["kind"]))
    return Reading((title, cycle_page.summary(view, cycle)), cycle["finished"])


def _recent(view: View) -> Reading:
    rows = list(islice(view.chronicle.newest_first(), _MAX_RECENT))
    more = note(h.a("All cycles →", href="cycles.html"))
    return Reading((items(cycles.entry(view, row) for row in rows), more), rows[0]["finished"])


def _queue(view: View) -> Reading:
    def entry(each: queue.Item) -> Html:
        demand, standing = each
        meta = (
            h.code(demand["id"]),
            words.address(demand.get("url")),
            "rest_until" in standing and ("rests until ", words.time(standing["rest_until"])),
            *(view.link(a["cycle"], words.plain(a["outcome"])) for a in standing["attempts"][-1:]),
        )
        title = one_line(demand["title"]), " ", tag(demand["kind"])
        return item(badge(standing["status"]), title, meta)

    live = [each for each in queue.everything(view.instance) if each.standing["status"] != "done"]
    idle = note("No demand, so cycles are idle. ", h.code("eeebot ask"), " gives the loop work.")
    return Reading(items(map(entry, live), _MAX_QUEUED) or idle)


def _direction(view: View) -> Reading:
    direction = tech_tree.current(tech_tree.read(view.state), clock.now())
    if not direction:
        return nothing_yet("Every direction is resting.")
    lever = direction["lever"]
    body = (
        h.h3(h.a(direction["name"], href="lineage.html#tech-tree")),
        charts.gauge(
            f"The lever {lever} should go {direction['better']}",
            series(view.trend, lever),
            partial(words.figure, lever),
        ),
    )
    return Reading(body, view.trend.card["at"] if view.trend.card else None)


def _heartbeat(view: View) -> Reading:
    if not (report := results.latest(view.private)):
        if (view.private / "heartbeat/run.json").exists():
            return Reading(None, problems=["The last heartbeat's record is damaged."])
        return never_ran("heartbeat")
    lost = [notice("warn", f"Not delivered to {name}.") for name in report.undelivered]
    period = next(job.period for job in schedule.jobs() if job.name == "heartbeat")
    is_stale = bool(period and clock.now() - clock.parse(report.at) > 2 * period)
    found = sorted(report.results, key=_is_quiet)
    return Reading((lost, items(map(_collector, found), len(found))), report.at, is_stale=is_stale)


def _is_quiet(result: results.Result) -> bool:
    return not result["problems"] and result["probe"] != "probe_unavailable"


def _collector(result: results.Result) -> Html:
    if result["name"] == "decisions" and result["problems"]:  # The top of the page lists them.
        return item(badge("waiting"), result["name"], [result["summary"]], cls="brief")
    if result["probe"] != "present":
        mark = probe_mark(result["probe"])
    else:
        mark = badge("problem" if result["problems"] else "ok")

    def told(text: str) -> Node:
        return message(leaks.without_addresses(text) if result["name"] == "gateway" else text)

    problems = result["problems"].values()
    meta: list[Node] = [told(result["summary"])]
    if known := result.get("last_known"):
        meta.append(("last known: ", told(known["summary"]), ", ", words.time(known["at"])))
    details = [h.div(told(p), cls="detail bad") for p in problems if p != result["summary"]]
    return item(mark, result["name"], meta, details, cls="brief")
