"""What `log`, `show`, `why` and `report` print for a person."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from eeebot.audit.logbook import Entry
from eeebot.audit.why import Reason
from eeebot.base import clock
from eeebot.base.text import count, one_line
from eeebot.gate.verdicts import beside_the_proof, headline, proof_line, reason_line
from eeebot.llm import calls, prices
from eeebot.state import cycles
from eeebot.state.records import Demand, Verdict

if TYPE_CHECKING:
    from eeebot.audit.report import Report

_MORE = "… and older ones; -n shows more."
_MAX_CHANGES = 10
_MAX_EVIDENCE_LINES, _MAX_EVIDENCE_CHARACTERS = 8, 2000


def log(entries: Sequence[Entry], has_more: bool) -> Iterator[str]:
    for entry in entries:
        when = clock.readable(entry.get("finished", entry["started"])).removesuffix(" UTC")
        state, text = _state(entry)
        yield f"{when}  {entry['id']}  {state:<11}  {one_line(text, 300)}"
    if has_more:
        yield _MORE
    if not entries:
        yield "No cycles to list."


def show(entry: Entry) -> Iterator[str]:
    yield "{} {}: {}\n".format(entry["id"], *_state(entry))
    yield from _field("when", _when(entry))
    demand = entry["demand"]
    is_long = len(demand["evidence"]) > _MAX_EVIDENCE_CHARACTERS  # It would bury the verdict.
    yield from _demand(demand, demand["title"] if is_long else demand["evidence"])
    if proposal := entry.get("proposal"):
        yield from _field("proposal", proposal["title"], proposal["plan"])
    if (dedup := entry.get("dedup")) and "match" in dedup:
        yield from _field("dedup", f"{dedup['result']}: {dedup['match']}")
    if work := entry.get("executor"):
        repairs = f", {count(work['repairs'], 'repair')}" if work["repairs"] else ""
        ending = f"{work['ending'].replace('_', ' ')} after {count(work['steps'], 'step')}{repairs}"
        yield from _field("executor", ending, work.get("summary") and f"It says: {work['summary']}")
        yield from _field("remains", work.get("remaining"))
        yield from _field("question", work.get("question"))
    if gate := entry.get("gate"):
        yield from _field("gate", *_verdict(gate))
        yield from _field("proof", proof_line(gate))
    if review := entry.get("review"):
        yield from _field("review", review["branch"], review.get("url"), _decision(entry))
    yield from _field("merge", entry.get("merge"))
    yield from _field("cost", _cost(entry), *calls.fallbacks(entry["model_calls"]))
    if entry["sandbox"] == "none":
        yield from _field("sandbox", "none: its code ran unconfined")
    if is_long:
        yield from _field("evidence", demand["evidence"])
    if diff := entry["diff"]:
        yield "\n" + diff.removesuffix("\n")
    elif diff is None:
        files = ", ".join(entry["executor"].get("files", [])) if "executor" in entry else ""
        yield from _field("diff", "its commits are not in this clone", files)


def why(path: str, reasons: Sequence[Reason], has_more: bool) -> Iterator[str]:
    if not has_more and not any(r["cycle"] or r["what"] == "first seen" for r in reasons):
        yield f"No cycle has changed {one_line(path)}.\n"
    for number, reason in enumerate(reasons):
        when, author = clock.readable(reason["time"]), reason["author"].partition(" <")[0]
        what = (
            reason["what"] if reason["path"] == path else f"{reason['what']}, as {reason['path']},"
        )
        by = f"by {reason['cycle'] or author}"
        if reason["what"] == "first seen":
            by = "where this shallow clone's history ends"
        gap = "\n" if number else ""
        yield f"{gap}{when}  {reason['commit'][:7]}  {what} {by}"
        yield from _field("commit", reason["subject"])
        if demand := reason["demand"]:
            lines = demand["evidence"].strip("\n").splitlines()
            if len(lines) > _MAX_EVIDENCE_LINES:
                lines[_MAX_EVIDENCE_LINES - 1 :] = [f"… `eeebot show {reason['cycle']}` has it all"]
            yield from _demand(demand, "\n".join(lines))
        elif reason["cycle"]:
            yield from _field("demand", "unknown: the commit names a cycle that has no record here")
        if reason["as_gated"] is False:
            yield from _field("note", "a person brought in a version that the gate did not pass")
        yield from _field("reverted", reason["reverted_by"] and f"by {reason['reverted_by']}")
    if has_more:
        yield f"\n{_MORE}"


def report(found: "Report") -> Iterator[str]:
    yield f"From {clock.readable(found['since'])} to {clock.readable(found['until'])}\n"
    outcomes = ", ".join(f"{number} {outcome}" for outcome, number in found["outcomes"].items())
    yield from _field("cycles", f"{found['cycles']}: {outcomes}" if outcomes else "0")
    yield from _field("landed", str(found["landed"]))
    yield from _field("proven", str(found["proven"]))
    yield from _field("reverted", str(found["reverted"]))
    yield from _field("confirmed", _confirmed(found))
    yield from _field("tokens", _tokens(found))
    yield from _field("cost", _money(found))
    if spent := found["job_tokens"]:
        yield from _field("jobs", ", ".join(f"{j} {count(n, 'token')}" for j, n in spent.items()))
    blocks = (f"{b['cycles']} by {b['rule']}, last: {b['latest']}" for b in found["blocks"])
    yield from _field("blocks", "\n".join(blocks) or "none")
    down = {"gateway down": found["downtime"]["gateway_seconds"]}
    down["paused"] = found["downtime"]["paused_seconds"]
    spans = ", ".join(f"{why} {clock.duration(time)}" for why, time in down.items() if time)
    yield from _field("downtime", f"{spans or 'none'} on record; a host that is off leaves none")
    waiting = (f"{each['about']} {each['why']}" for each in found["decisions"])
    yield from _field("waiting", "\n".join(waiting) or "no decision")
    if changes := found["changes"][::-1]:
        yield "\nLanded"
    for change in changes[:_MAX_CHANGES]:
        yield f"  {change['finished'][:10]}  {change['cycle']}  {change['title']}"
        if change["proof"]:
            yield f"{'':14}{change['proof']}"
        if change["reverted_by"]:
            yield f"{'':14}reverted by {change['reverted_by']}"
        elif change["confirmed_by"]:
            yield f"{'':14}confirmed: {change['confirmed_by']}"
    if len(changes) > _MAX_CHANGES:
        yield f"  … and {len(changes) - _MAX_CHANGES} more; --json lists them all."


def _field(label: str, *texts: str | None) -> Iterator[str]:
    """Later lines are indented, so that no borrowed text can pass for a label."""
    lines = [line for text in texts if text for line in text.strip("\n").splitlines()]
    for number, line in enumerate(lines):
        yield f"{'' if number else label:<10}{line}".rstrip()


def _state(entry: Entry) -> tuple[str, str]:
    if stage := entry.get("waits_at"):
        title = cycles.title(entry)
        return ("parked", title) if stage == "parked" else ("in flight", f"{title} (at `{stage}`)")
    undone = f" (reverted by {entry['reverted_by']})" if "reverted_by" in entry else ""
    return entry["outcome"], entry["reason"] + undone


def _decision(entry: Entry) -> str | None:
    review, name = entry["review"], entry["id"]
    if entry["outcome"] == "in_review":
        return f'`eeebot approve {name}`, or `eeebot reject {name} --reason "…"`'
    if "decided" not in review:
        return None
    who = f" by {review['by']}" if "by" in review else ""
    what = "rejected" if entry["outcome"] == "rejected" else "approved"
    return f"{what}{who}, {clock.readable(review['decided'])}"


def _when(entry: Entry) -> str:
    start = clock.readable(entry["started"])
    if "finished" not in entry:
        return f"since {start}"
    worked_until = entry["review"].get("offered") if "review" in entry else None
    seconds = (
        clock.parse(worked_until or entry["finished"]) - clock.parse(entry["started"])
    ).total_seconds()
    return f"{start}, for {clock.duration(seconds)}" if seconds > 0 else start


def _demand(demand: Demand, evidence: str) -> Iterator[str]:
    yield from _field("demand", demand["title"], f"{demand['id']}, from {demand['source']}")
    if evidence != demand["title"]:
        yield from _field("evidence", evidence)
    yield from _field("check", demand.get("check", {}).get("command"))
    if undone := demand.get("reverts"):
        yield from _field("reverts", undone["cycle"], undone.get("by") and f"by {undone['by']}")


def _verdict(gate: Verdict) -> Iterator[str]:
    tests = headline(gate | {"findings": []})
    words = {"green": f"green: {tests}", "needs_person": f"needs a person: {tests}", "red": "red"}
    yield words[gate["result"]]
    for finding in beside_the_proof(gate):
        # The remedy of a doubt is for the model. A person's is to decide.
        remedy = f" {finding['remedy']}" if gate["result"] == "red" else ""
        yield f"{finding['rule']}: {reason_line(finding)}.{remedy}"
        yield from (f"  {line}" for line in finding.get("output", "").splitlines())
    yield from (f"fixed {test}" for test in gate.get("fixed", []))


def _cost(entry: Entry) -> str:
    if not (made := entry["model_calls"]):
        return "no model call"
    about = "about " if any("estimated_tokens" in call for call in made) else ""
    models = ", ".join(dict.fromkeys(call["served"] or call["requested"] for call in made))
    seconds = clock.duration(sum(call["seconds"] for call in made))
    spent = count(entry["tokens"], "token")
    if cached := sum(call.get("cached_tokens", 0) for call in made):
        spent += f" ({cached:,} cached)"
    return f"{about}{spent} in {count(len(made), 'call')} to {models}, {seconds}"


def _confirmed(found: "Report") -> str:
    if not found["unread_feeds"] or not found["landed"]:
        return str(found["confirmed"])
    known = "unknown" if found["confirmed"] is None else f"at least {found['confirmed']}"
    return f"{known}, with no reading from {', '.join(found['unread_feeds'])}"


def _tokens(found: "Report") -> str:
    estimated = f" ({found['estimated_tokens']:,} estimated)" if found["estimated_tokens"] else ""
    each = found["tokens_per_landed"]
    share = "and nothing landed" if each is None else f"{each:,} per landed change"
    return f"{found['tokens']:,}{estimated}, {share}"


def _money(found: "Report") -> str:
    if found["cost"] is None:
        return "unknown, since a model has no entry in `prices`"
    each = found["cost_per_landed"]
    share = "" if each is None else f", {prices.in_words(each)} per landed change"
    return prices.in_words(found["cost"]) + share
