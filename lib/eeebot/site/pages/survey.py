"""What the survey has found, and how each objective has moved."""

from collections.abc import Sequence
from functools import partial
from itertools import islice, pairwise, takewhile

from eeebot.base.text import count, one_line
from eeebot.site import charts, words
from eeebot.site.frame import Page, series
from eeebot.site.markup import Html, Node, h
from eeebot.site.panels import Reading, absent, panel, probe_mark
from eeebot.site.paths import objective_path
from eeebot.site.view import View
from eeebot.site.widgets import badge, columns, fold, item, items, message, note, output, tag
from eeebot.state import findings, standings

_MAX_FINDINGS = 100
_MAX_CHANGES = 10
_GAUGES = {"quality.faults_caught": "Seeded faults caught", "quality.lines_run": "Lines run"}


def page(view: View) -> Page:
    left = [view.panel_of("survey", "Findings", _findings)]
    right = {"Sources": _sources, "Strength of the tests": _strength, "Objectives": _objectives}
    body = columns(left, [panel(title, partial(read, view)) for title, read in right.items()])
    lead = "Work that the loop found by measuring, with no model."
    return Page("Survey", lead, None, first=h.div(body, cls="with-aside"))


def objective(view: View, path: str) -> Page | None:
    known = findings.objectives(view.state)
    name = next((name for name in known if objective_path(name) == path), None)
    if name is None:
        return None
    each = known[name]
    first = (
        panel("Results", partial(_results, view, name, each)),
        panel("Changes that moved it", partial(_moves, view, each["results"], each["better"])),
        panel("What was tried", partial(_tried, view, each.get("tried", []))),
    )
    lead = h.code(each["run"]), f" should go {each['better']}."
    return Page(name, lead, None, first=first)


def _never(view: View) -> Reading:
    if "initiative" not in view.instance.settings():
        return absent("The survey is off. ", h.code("initiative"), " in eeebot.yaml turns it on.")
    return view.none_from("survey", "It has found nothing.")


def _findings(view: View) -> Reading:
    if not (found := findings.read(view.state)):
        return _never(view)
    known = standings.read(view.state)

    def entry(each: findings.Found) -> Html:
        status = known[each["id"]]["status"] if each["id"] in known else "open"
        title = message(each["title"]), " ", tag(each["target"]["source"])
        evidence = fold("Evidence", output(each["evidence"]))
        return item(badge(status), title, [h.code(f"eeebot drop {each['id']}")], evidence)

    listed = items(map(entry, found["findings"]), _MAX_FINDINGS) or note("It has found nothing.")
    aside = found.get("set_aside") and note(f"{len(found['set_aside'])} more are set aside.")
    return view.dated(Reading((listed, aside or None)), findings.FILE)


def _sources(view: View) -> Reading:
    if not (found := findings.read(view.state)):
        return _never(view)
    listed = (
        item(
            probe_mark(each["probe"]),
            name,
            [count(each["found"], "finding")],
            [h.div(message(problem), cls="detail bad") for problem in each.get("problems", [])],
        )
        for name, each in found["sources"].items()
    )
    return view.dated(Reading(items(listed)), findings.FILE)


def _strength(view: View) -> Reading:
    if not findings.read(view.state):
        return _never(view)
    gauges = [
        charts.gauge(label, series(view.trend, name), partial(words.figure, name))
        for name, label in _GAUGES.items()
    ]
    return view.dated(Reading(h.div(gauges, cls="gauges")), findings.FILE)


def _objectives(view: View) -> Reading:
    if not (known := findings.objectives(view.state)):
        return absent(
            "None has been measured. ", h.code("objectives"), " in eeebot.yaml sets some."
        )
    listed = [
        (h.h3(h.a(name, href=objective_path(name))), _chart(each["better"], each["results"]))
        for name, each in known.items()
    ]
    return view.dated(Reading(listed), findings.OBJECTIVES_FILE)


def _chart(better: str, results: Sequence[findings.Result]) -> Html:
    return charts.gauge(
        f"{words.sentence(better)} is better", [r["value"] for r in results], _exact
    )


def _exact(value: float | None) -> str:
    return "unknown" if value is None else f"{value:,.4g}"


def _results(view: View, name: str, each: findings.Series) -> Reading:
    if not (results := each["results"]):
        return absent(f"{name} has no result yet.")
    span = words.time(results[0]["at"]), " to ", words.time(results[-1]["at"])
    body = _chart(each["better"], results), note(span)
    return Reading(body, results[-1]["at"], commit=results[-1]["commit"])


def _moves(view: View, results: Sequence[findings.Result], better: str) -> Reading:
    """The pairs of results that differ by more than their noise."""
    moves = []
    for old, new in reversed(list(pairwise(results))):
        noise = max(old["noise"], new["noise"]) * abs(old["value"])
        if abs(new["value"] - old["value"]) > noise:
            is_gain = (new["value"] < old["value"]) == (better == "lower")
            move = f"{_exact(old['value'])} → {_exact(new['value'])}"
            title = h.span(move, cls="good" if is_gain else "bad")
            changes = _between(view, old["commit"], new["commit"])
            moves.append(item(None, title, [words.time(new["at"])], changes))
    return Reading(items(moves) or note("None beyond its noise."))


def _between(view: View, old: str, new: str) -> Node:
    """Any of these may be the cause, since a measurement is not made at every commit."""
    line = takewhile(lambda each: each.id != old, view.instance.repository.first_parents(new))
    subjects = {c.id: c.message.partition("\n")[0] for c in islice(line, _MAX_CHANGES + 1)}

    def entry(commit: str, subject: str) -> Html:
        if landed := view.chronicle.history.landed_as(commit):
            return h.div(view.link(landed["id"], landed["reason"]))
        return h.div(h.code(commit[:7]), " ", one_line(subject))

    listed = [entry(*each) for each in (subjects or {new: ""}).items()]
    return listed[:_MAX_CHANGES], len(listed) > _MAX_CHANGES and note("… and earlier ones.")


def _tried(view: View, tried: Sequence[findings.Tried]) -> Reading:
    listed = (
        item(
            badge(each["outcome"]),
            view.link(each["cycle"], each["summary"]),
            [f"gain {each['gain']:.1%}" if "gain" in each else None],
        )
        for each in reversed(tried)
    )
    return Reading(items(listed) or note("No cycle has worked on it."))
