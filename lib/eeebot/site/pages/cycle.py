"""One cycle, stage by stage. The page depends on nothing that changes while its record does not."""

from collections.abc import Iterator
from functools import partial

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import count, one_line
from eeebot.gate.verdicts import proof_line
from eeebot.llm import calls
from eeebot.site import leaks, words
from eeebot.site.chronicle import links_of, title_of, verdict_of
from eeebot.site.frame import Page
from eeebot.site.markup import Html, Node, h
from eeebot.site.pages import diff, stages, work
from eeebot.site.panels import Reading, card, panel, why
from eeebot.site.paths import day_path
from eeebot.site.view import View
from eeebot.site.widgets import (
    badge,
    codes,
    columns,
    command,
    facts,
    fold,
    item,
    items,
    joined,
    message,
    note,
    notice,
    outcome,
    output,
    prose,
    table,
    tag,
)
from eeebot.state.records import Cycle

_CLAIM = "A model's words, and so no evidence."
_DEDUP = {
    "new": "It repeats nothing.",
    "replay": "This very work was done before.",
    "recent_failures": "The same work has just failed twice.",
    "exists": "It would be a second copy of something that exists.",
}
_MAX_CALLS_UNFOLDED = 12


def page(view: View, day: str, name: str) -> Page:
    trend = view.chronicle.trend(view.chronicle.card_after(name))
    back = h.a(day, href=day_path(day))
    try:
        cycle = view.chronicle.get(name)
    except EeebotError as error:
        damage = Reading(None, problems=[why(error)])
        return Page(name, back, panel("Record", lambda: damage), trend)
    parts: list[Node] = [card("Outcome", summary(view, cycle), aside=words.time(cycle["finished"]))]
    if _is_by_hand(cycle):
        told: dict[str, Node] = {
            "Files": codes(cycle["proposal"]["paths"]),
            "How": prose(cycle["proposal"]["plan"]),
        }
        parts.append(columns(_demand(view, cycle), card("Taken off main by a person", facts(told))))
    else:
        parts += (
            columns(_demand(view, cycle), list(_gate(cycle))),
            panel("Diff", partial(diff.reading, view, cycle)),
            columns(list(_proposal(view, cycle)), [*_execution(cycle), *_landing(cycle)]),
            _calls(cycle),
            panel("Prompts and steps", partial(work.transcript, view, cycle)),
        )
    links = map(words.address, links_of(cycle))
    lead = joined((h.code(name), tag(cycle["demand"]["kind"]), *links, back))
    return Page(one_line(title_of(cycle), 120), lead, None, trend, parts)


def _is_by_hand(cycle: Cycle) -> bool:
    """The record of what a person did to main with Git. No stage ran."""
    return cycle["outcome"] == "reverted" and "executor" not in cycle and "proposal" in cycle


def summary(view: View, cycle: Cycle) -> Node:
    made = cycle["model_calls"]
    took = clock.parse(cycle["finished"]) - clock.parse(cycle["started"])
    cost = (
        clock.duration(max(took.total_seconds(), 0)),
        count(len(made), "model call"),
        count(calls.tokens(made), "token"),
    )
    result = outcome(cycle["outcome"], cycle["reason"], cycle["demand"]["title"])
    return (
        h.p(badge(verdict_of(cycle)), " ", result, cls="result"),
        not _is_by_hand(cycle) and (stages.stepper(cycle), h.p(joined(cost), cls="meta")),
        _revert(view, cycle),
        warnings(cycle),
    )


def _revert(view: View, cycle: Cycle) -> Node:
    try:
        revert = view.chronicle.history.revert_of(cycle)
    except EeebotError as error:
        return notice("bad", f"Whether it was undone is unknown: {why(error)}")
    return revert and notice("warn", "Undone by ", view.link(revert["id"]), ".")


def warnings(cycle: Cycle) -> Iterator[Html]:
    for role in sorted({call["role"] for call in cycle["model_calls"]}):
        for swap in calls.fallbacks(c for c in cycle["model_calls"] if c["role"] == role):
            yield notice("warn", h.b(f"Another model served the {role}: "), f"{swap}.")
    if cycle["sandbox"] == "none":
        yield notice("warn", h.b("No sandbox: "), "the instance's code ran unconfined.")


def _demand(view: View, cycle: Cycle) -> Html:
    demand = cycle["demand"]
    check = demand.get("check", {})
    known: dict[str, Node] = {
        "Id": h.code(demand["id"]),
        "Source": words.address(demand.get("url")) or demand["source"],
        "Check": codes(filter(None, [*check.get("tests", []), check.get("command")])),
        "May change": codes(demand.get("may_change_tests", [])),
        "Harness files": codes(demand.get("harness_files", [])),
        "Removes": codes(demand.get("removes", [])),
        "Undoes": view.link(demand["reverts"]["cycle"]) if "reverts" in demand else None,
        "Revises": view.link(demand["revises"]["cycle"]) if "revises" in demand else None,
    }
    return card("Demand", facts(known), output(demand["evidence"]), aside=tag(demand["kind"]))


def _proposal(view: View, cycle: Cycle) -> Iterator[Html]:
    if proposal := cycle.get("proposal"):
        plan = prose(proposal["plan"]) if proposal["plan"] else None
        is_by_rule = proposal.get("by_rule") or "reverts" in cycle["demand"]
        whose = "No model was asked for a plan." if is_by_rule else _CLAIM
        told = {"Title": proposal["title"], "Paths": codes(proposal["paths"])}
        yield card("Proposal", facts(told | {"Plan": plan}), note(whose))
    if dedup := cycle.get("dedup"):
        match = dedup.get("match")
        known = facts({"Tag": h.code(dedup["tag"]), "Repeats": match and view.link(match)})
        yield card("Dedup", h.p(_DEDUP.get(dedup["result"])), known, aside=badge(dedup["result"]))


def _execution(cycle: Cycle) -> Iterator[Html]:
    if run := cycle.get("executor"):
        given = run.get("given", {})
        known = {
            "Steps": f"{run['steps']}, with {count(run['repairs'], 'repair')}",
            "Files": codes(run.get("files", [])),
            "Lessons": codes(given.get("lessons", [])),
            "Skills": codes(given.get("skills", [])),
            "Commit": h.code(run["commit"][:10]) if "commit" in run else None,
            "It said": prose(run["summary"]) if run.get("summary") else None,
            "It asked": prose(run["question"]) if "question" in run else None,
            "Left to do": prose(run["remaining"]) if "remaining" in run else None,
        }
        yield card("Execution", facts(known), aside=badge(run["ending"]))


def _gate(cycle: Cycle) -> Iterator[Html]:
    if gate := cycle.get("gate"):
        waits, proof = gate["result"] == "needs_person", proof_line(gate)
        findings = (
            item(
                tag(each["rule"]),
                message(each["problem"]),
                ["where" in each and h.code(each["where"])],
                # The remedy for work that waits is addressed to the model.
                not waits and h.p(message(each["remedy"]), cls="note prose"),
                "output" in each
                and (output(each["output"]) if waits else fold("Output", output(each["output"]))),
            )
            for each in gate.get("findings", [])
        )
        known = {
            "Tests passed": gate.get("tests_passed"),
            "Fixed": codes(gate.get("fixed", [])),
            "Already failing": codes(gate.get("already_failing", [])),
            "Flaky": codes(gate.get("flaky", [])),
            "Base, tree": codes([gate["base"][:10], gate["tree"][:10]]),
        }
        name = cycle["id"]
        commands = (f"eeebot approve {name}", f"eeebot reject {name} --reason …")
        pull = words.address(cycle["review"].get("url")) if "review" in cycle else None
        ways = joined((pull, *map(command, commands)), " or ")
        decide = cycle["outcome"] == "in_review" and note("Decide with ", ways)
        proven = proof and h.p(message(words.sentence(proof)), cls="proof")
        title = "Why it needs a person" if waits else "Proof" if proof else "Gate"
        yield card(
            title, items(findings), proven, decide, facts(known), aside=badge(gate["result"])
        )


def _landing(cycle: Cycle) -> Iterator[Html]:
    known: dict[str, Node] = {}
    if review := cycle.get("review"):
        known["Review"] = words.address(review.get("url")) or h.code(review["branch"])
        known["Decided"] = words.time(review["decided"]) if "decided" in review else "not yet"
        known["By"] = review.get("by", "").partition(" <")[0]
    if "merge" in cycle:
        known["Merge"] = h.code(cycle["merge"][:10])
    if bet := cycle.get("direction"):
        before, after = (words.figure(bet["lever"], x) for x in (bet["before"], bet["after"]))
        known |= {"Direction": bet["name"], "Lever": (h.code(bet["lever"]), f" {before} → {after}")}
    if known:
        yield card("Integration", facts(known))


def _served(call: calls.ModelCall) -> Node:
    if "error" in call:
        return h.div(leaks.without_addresses(call["error"]), cls="detail bad")
    return call["served"] or "unknown", call.get("fallback") and (" ", badge("fallback"))


def _calls(cycle: Cycle) -> Html:
    if not (made := cycle["model_calls"]):
        return card("Model calls", note("This cycle asked no model."))
    rows = (
        (
            call["role"],
            call["requested"],
            _served(call),
            words.number(call["prompt_tokens"]),
            words.number(call["completion_tokens"]),
            f"{call['seconds']:.1f}",
        )
        for call in made
    )
    headings = ("Role", "Asked for", "Served by", "#Prompt", "#Completion", "#Seconds")
    estimated = sum(call.get("estimated_tokens", 0) for call in made)
    total = calls.in_words(made)
    total += f", of which {estimated:,} are estimated" if estimated else ""
    listed = table(headings, rows)
    is_long = len(made) > _MAX_CALLS_UNFOLDED
    return card("Model calls", fold("Every call", listed) if is_long else listed, aside=total)
