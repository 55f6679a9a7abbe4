"""The knowledge base, and the reflections that it is drawn from."""

from eeebot.base.text import count
from eeebot.night import knowledge
from eeebot.night.reflections import Reflection
from eeebot.site import words
from eeebot.site.frame import Page
from eeebot.site.markup import Html, h
from eeebot.site.pages import runs
from eeebot.site.panels import Reading
from eeebot.site.view import View
from eeebot.site.widgets import badge, columns, fold, item, items, joined, note, output, prose
from eeebot.state.lessons import Lesson, Tally


def page(view: View) -> Page:
    body = columns(
        (view.panel_of("curate", "Lessons", _lessons), runs.panel_of(view, "Curator", "curate")),
        (
            view.panel_of("reflect", "Reflections", _reflections),
            runs.panel_of(view, "Reflector", "reflect"),
        ),
    )
    return Page("Lessons", "What the loop has learnt from its own transcripts.", body)


def _lessons(view: View) -> Reading:
    known, problems = view.folder("lessons")
    if not known:
        return view.none_from("curate", "No finding has earned a place.")._replace(
            problems=problems
        )
    ordered = sorted(known.values(), key=lambda each: each.get("status") == "retired")
    most = knowledge.MAX_ACTIVE + knowledge.MAX_RETIRED
    listed = items((_lesson(view, x) for x in ordered), most)
    return view.dated(Reading(listed, problems=problems), "lessons")


def _lesson(view: View, lesson: Lesson) -> Html:
    sources = joined((view.link(each["cycle"]) for each in lesson.get("evidence", [])), ", ")
    meta = (
        ("learnt ", words.time(lesson["learnt"])) if "learnt" in lesson else "written by a person",
        _record("with it", knowledge.tally(lesson.get("given", []))),
        _record("before it", lesson["baseline"]) if "baseline" in lesson else None,
        lesson.get("reason"),
    )
    return item(
        badge(lesson.get("status", "active")),
        f"When {lesson['when']}",
        (),
        prose(lesson["advice"]),
        h.div(joined(meta), cls="meta"),
        sources and h.div("From ", sources, cls="meta"),
    )


def _record(when: str, tally: Tally) -> str | None:
    passed = f"{when}, {tally['passed']} of {count(tally['cycles'], 'cycle')} passed"
    return passed if tally["cycles"] else None


def _reflections(view: View) -> Reading:
    known, problems = view.folder("reflections")
    if not known:
        return view.none_from("reflect", "No transcript has had a finding.")._replace(
            problems=problems
        )
    ordered: list[Reflection] = sorted(known.values(), key=lambda each: each["finished"])[::-1]
    listed = items(_reflection(view, each) for each in ordered if each["findings"])
    told = "A finding is a model's words, and so no evidence."
    return Reading((listed, note(told)), ordered[0]["finished"], problems=problems)


def _reflection(view: View, reflection: Reflection) -> Html:
    findings = (
        (
            prose(each["finding"]),
            prose(f"Next time: {each['recommendation']}"),
            # It is a piece of the transcript.
            view.transcripts and fold(f"Step {each['step']}", output(each["observed"])),
        )
        for each in reflection["findings"]
    )
    title = view.link(reflection["cycle"], reflection["task"])
    return item(badge(reflection["outcome"]), title, [words.time(reflection["finished"])], findings)
