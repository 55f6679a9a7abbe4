"""What the loop is told, what it can draw on, and which models do its work."""

from functools import partial

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.demand import goal_gaps, priorities
from eeebot.fitness import scorecard
from eeebot.settings import skills
from eeebot.settings.instance import PRIORITIES_FILE, SETTINGS_FILE
from eeebot.site import usage, words
from eeebot.site.frame import Page
from eeebot.site.markup import Html, Node, h
from eeebot.site.panels import Reading, absent, nothing_yet, panel, why
from eeebot.site.view import View
from eeebot.site.widgets import badge, codes, columns, facts, item, items, note, prose, table, tag
from eeebot.state import skill_results, standings


def page(view: View) -> Page:
    left = {"Charter and vectors": _charter, "Limits": _limits, "Skills and their evals": _skills}
    right = {
        "Priorities": _priorities,
        "Derived priorities": _derived,
    }
    stacks = ([panel(t, partial(read, view)) for t, read in side.items()] for side in (left, right))
    body = columns(*stacks), panel("Models", partial(_models, view))
    return Page("Agent", "What the loop is for, what it may do, and which models do it.", body)


def _charter(view: View) -> Reading:
    settings = view.instance.settings()
    if not settings.get("charter") and not settings["vectors"]:
        return nothing_yet("eeebot.yaml has no ", h.code("charter"), " or ", h.code("vectors"), ".")
    charter = prose(settings["charter"]) if "charter" in settings else note("There is no charter.")
    body = charter, h.ol(map(h.li, settings["vectors"]), cls="steps")
    return view.dated(Reading(body), SETTINGS_FILE, on_main=True)


def _limits(view: View) -> Reading:
    settings = view.instance.settings()
    known: dict[str, Node] = {
        "May change": codes(settings["surface"]),
        "Green work": settings["integrate"]["mode"],
    }
    known["Proof"] = settings["gate"].get("proof", "preferred")
    budget = {words.sentence(words.plain(k)): f"{v:,}" for k, v in settings["budget"].items()}
    return view.dated(Reading(facts({**known, **budget})), SETTINGS_FILE, on_main=True)


def _priorities(view: View) -> Reading:
    if not (asked := priorities.gather(view.instance)):
        return nothing_yet("None. ", h.code("eeebot ask"), " commits one.")
    recorded, now = standings.read(view.state), clock.now()
    status = {d["id"]: standings.current(d, recorded.get(d["id"]), now)["status"] for d in asked}
    listed = (
        item(
            badge(status[d["id"]]),
            d["title"],
            [codes(d.get("check", {}).get("command", "").splitlines())],
        )
        for d in sorted(asked, key=lambda d: status[d["id"]] == "done")
    )
    return view.dated(Reading(items(listed)), PRIORITIES_FILE, on_main=True)


def _derived(view: View) -> Reading:
    known, problems = view.folder("hypotheses")
    gaps = [item(tag("goal-gap"), each["title"]) for each in goal_gaps.gather(view.instance)]
    ideas = [
        item(
            badge(each["status"]),
            h.a(each["title"], href="hypotheses.html"),
            [h.code(each["lever"])],
        )
        for each in known.values()
        if each["origin"] != "operator" and each["status"] in ("open", "running")
    ]
    none = note("No missed target, and nothing from the strategist, calls for work.")
    return Reading(items([*gaps, *ideas]) or none, problems=problems)


def _skills(view: View) -> Reading:
    instance = view.instance
    if not (versions := skills.versions(instance.repository, instance.tip())):
        return absent("Main has no skill in ", h.code(f"{skills.FOLDER}/"), ".")
    results = skill_results.read(view.state)

    def entry(name: str) -> Html:
        try:
            skill = skills.load(instance.repository, instance.cache, name, versions[name])
        except EeebotError as error:
            return item(badge("invalid"), name, [why(error)])
        if not (result := results.get(name)):
            return item(badge("untested"), name, (), prose(skill["description"]))
        meta = (
            result["reason"],
            words.time(result["evaluated"]),
            result["folder"] != versions[name] and "changed since",
            result.get("withheld") and badge("withheld"),
        )
        return item(badge(result["verdict"]), name, meta, prose(skill["description"]))

    return view.dated(Reading(items(map(entry, versions))), skills.FOLDER, on_main=True)


def _models(view: View) -> Reading:
    start = clock.stamp(clock.parse(view.at) - scorecard.WINDOW)
    rows = list(view.chronicle.newest_first(start[:10]))
    runs, problems = view.folder("runs")
    problems += [row["reason"] for row in rows if row["outcome"] == "unreadable"]
    by_jobs = (c for run in runs.values() if run["finished"] > start for c in run["model_calls"])
    by_cycles = (each for row in rows if row["finished"] > start for each in row["usage"])
    used = usage.added_up([*by_cycles, *usage.usage_of(by_jobs)])
    chosen = view.instance.settings()["models"]
    lines: list[tuple[Node, ...]] = [
        (
            h.b(each["role"]),
            each["requested"],
            (each["stand_in"], " ", badge("fallback")) if each["stand_in"] else "the same",
            *map(words.number, (each["calls"], each["errors"], each["tokens"])),
            words.number(usage.tokens_per_second(each)),
        )
        for each in used
    ]
    idle = chosen.keys() - {each["role"] for each in used}
    lines += [(h.b(role), chosen[role], "", "0", "0", "0", "unknown") for role in sorted(idle)]
    if not lines:
        return nothing_yet("No model was asked in the last 7 days.")._replace(problems=problems)
    headings = ("Role", "Asked for", "Served by", "#Calls", "#Failed", "#Tokens", "#Tokens / s")
    told = note("The last 7 days. Speed is the tokens written, over the whole time of the calls.")
    return Reading(
        (table(headings, lines), told), rows[0]["finished"] if rows else None, problems=problems
    )
