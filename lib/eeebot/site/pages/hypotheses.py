"""Guesses that a change will move a lever, and what measuring showed."""

import re
from functools import partial

from eeebot.fitness import hypotheses
from eeebot.fitness.hypotheses import Hypothesis
from eeebot.site import words
from eeebot.site.frame import Page
from eeebot.site.markup import Html, Node, h
from eeebot.site.pages import runs
from eeebot.site.panels import Reading, nothing_yet, panel
from eeebot.site.view import View
from eeebot.site.widgets import badge, facts, item, items, joined, prose

_UNDECIDED = ("open", "running")
_COMMIT = re.compile(r"^([0-9a-f]{7})[0-9a-f]{33}")


def page(view: View) -> Page:
    lead = f"Each is tried by one integration, and judged {hypotheses.TRIAL.days} days later."
    body = panel("Hypotheses", partial(_all, view)), runs.panel_of(view, "Strategist", "strategize")
    return Page("Hypotheses", lead, body)


def _all(view: View) -> Reading:
    known, problems = view.folder("hypotheses")
    if not known:
        none = nothing_yet(
            "None so far. The strategist and ", h.code("eeebot hypothesize"), " raise them."
        )
        return none._replace(problems=problems)
    ordered = sorted(known.values(), key=lambda x: (x["status"] in _UNDECIDED, x["raised"]))[::-1]
    listed = items((_entry(view, x) for x in ordered), 100)
    return view.dated(Reading(listed, problems=problems), "hypotheses")


def _entry(view: View, each: Hypothesis) -> Html:
    lever = each["lever"]
    values = (each.get("baseline"), each.get("result"))
    moved = " → ".join(words.figure(lever, value) for value in values) if "result" in each else None
    known: dict[str, Node] = {
        "Lever": (h.code(lever), moved and f" {moved}"),
        "Why": prose(each["evidence"]),
        "Rests on": joined((view.link(_COMMIT.sub(r"\1", x)) for x in each["provenance"]), ", "),
        "Tried by": view.link(each["cycle"]) if "cycle" in each else None,
        "Verdict": each.get("reason"),
    }
    meta = (
        (f"raised by {each['origin']}, ", words.time(each["raised"])),
        ("ended ", words.time(each["ended"])) if "ended" in each else None,
    )
    return item(badge(each["status"]), each["title"], meta, facts(known))
