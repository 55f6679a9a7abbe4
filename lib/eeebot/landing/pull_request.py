"""The title and the body of a pull request for a cycle in review, and the reply to a revision."""

from collections.abc import Iterator
from typing import TypedDict

from eeebot.base.text import count, one_line
from eeebot.gate import verdicts
from eeebot.git.messages import inert
from eeebot.landing.markdown import block, plain, prose
from eeebot.landing.reviews import record_path
from eeebot.llm import calls, prices
from eeebot.settings.instance import Settings
from eeebot.state import cycles
from eeebot.state.records import ChangeRequest, Cycle, Outcome, Verdict

# In a title these mention people, close issues, skip checks or start markup.
_INERT = str.maketrans("@#[]<>`", "\uff20\uff03()\u2039\u203a'")
_MAX_REASONS = 5
_MAX_FILES = 8
_MAX_EVIDENCE_LINES = 8


class PullRequest(TypedDict):
    cycle: str
    head: str
    base: str
    title: str
    body: str


def pull_request(cycle: Cycle, main: str, settings: Settings | None = None) -> PullRequest:
    paragraphs = [
        *_why(cycle),
        *_proof(cycle["gate"]),
        *_look_at(cycle["gate"], cycle["executor"].get("files", [])),
        *_model(cycle, settings),
        _how_to_decide(cycle, settings),
        f"Eeebot-Cycle: {cycle['id']}\nEeebot-Demand: {cycle['demand']['id']}",
    ]
    return PullRequest(
        cycle=cycle["id"],
        head=cycle["review"]["branch"],
        base=main,
        title=inert(one_line(cycles.title(cycle), 100)).translate(_INERT),
        body="\n\n".join(paragraphs) + "\n",
    )


def reply_to(revision: ChangeRequest, work: Cycle | None, settings: Settings) -> str:
    """What became of a request. `work` is the cycle that it led to, if any."""
    cause = f"the review by {plain(revision['by'])}" if "by" in revision else None
    cause = cause or f"this: {plain(revision['text'].splitlines()[0].removesuffix('.'))}"
    if work and "revised" in work:
        paragraphs = [
            f"Revised in {work['revised']['commit']}, for {cause}.",
            *_proof(work["gate"]),
            *_look_at(work["gate"], work["revised"]["files"]),
            *_model(work, settings),
        ]
        return "\n\n".join(paragraphs)
    question = work["executor"].get("question") if work and "executor" in work else None
    reason = reason_of(revision["outcome"], revision["reason"])
    paragraphs = [f"Not revised for {cause}. The branch is as it was.", reason]
    if question:
        paragraphs += ["The model has a question. Answer it in a new review.", prose(question)]
    return "\n\n".join(paragraphs)


def reason_of(outcome: Outcome, reason: str) -> str:
    """Why a cycle came to nothing, for a comment. An error may name the host's files or gateway."""
    if outcome == "error":
        return "It met an error in eeebot or its model, whose text is not shown here."
    return prose(reason)


def _why(cycle: Cycle) -> Iterator[str]:
    demand = cycle["demand"]
    if "reverts" in demand:
        yield f"**Why:** to take {demand['reverts']['cycle']} off again."
        if reason := cycle["proposal"]["plan"]:
            yield prose(reason)
    elif "issue" in demand:
        verb = "Part of" if "remaining" in cycle["executor"] else "Closes"
        yield f"**Why:** {plain(demand['title'].removesuffix('.'))}. {verb} #{demand['issue']}."
    else:
        is_repeated = demand["evidence"].startswith(demand["title"].rstrip("…"))
        lines = [*([] if is_repeated else [demand["title"], ""]), *demand["evidence"].splitlines()]
        yield f"**Why:** the {demand['kind']} `{demand['id']}`."
        shown = lines[:_MAX_EVIDENCE_LINES] + ["…"] * (len(lines) > _MAX_EVIDENCE_LINES)
        yield prose(*(line[:600] for line in shown))


def _proof(gate: Verdict) -> Iterator[str]:
    tests = verdicts.headline(gate | {"findings": []})
    proof = verdicts.proof_line(gate).removeprefix("proven: ") or "none was looked for"
    yield f"**Proof:** {plain(proof)}."
    verdict = "green" if gate["result"] == "green" else "needs a person"
    yield f"**Gate:** {verdict}, on {gate['base'][:12]}. {tests[0].upper()}{tests[1:]}."


def _look_at(gate: Verdict, files: list[str]) -> Iterator[str]:
    findings = verdicts.beside_the_proof(gate)
    for finding in findings[:_MAX_REASONS]:
        yield f"**Look at:** {plain(verdicts.reason_line(finding))}."
        if "output" in finding and finding is findings[0]:
            yield block(finding["output"], 800)
    if len(findings) > _MAX_REASONS:
        yield f"The record has {len(findings) - _MAX_REASONS} more."
    more = f" and {len(files) - _MAX_FILES} more" if len(files) > _MAX_FILES else ""
    yield f"**Changed:** {', '.join(map(plain, files[:_MAX_FILES]))}{more}."


def _model(cycle: Cycle, settings: Settings | None) -> Iterator[str]:
    if not (made := cycle["model_calls"]):
        return
    paid = prices.cost(made, settings["prices"]) if settings else None
    money = f", {prices.in_words(paid)} at the set prices" if paid else ""
    revisions = cycle["review"].get("revisions", {}).values() if "review" in cycle else ()
    revised = sum(each.get("outcome") == "revised" for each in revisions)
    besides = f", and {count(revised, 'revision')} since" if revised else ""
    yield f"**Cost:** {calls.in_words(made)}{money}{besides}."
    work = cycle["executor"]
    said = [work.get("summary") or cycle["proposal"]["plan"]]
    said += [f"Remaining: {work['remaining']}"] if "remaining" in work else []
    if any(said):
        yield "**The model's own words,** which are no evidence:"
        yield prose(*said)


def _how_to_decide(cycle: Cycle, settings: Settings | None) -> str:
    record = f"The whole record is `{record_path(cycle['id'])}`."
    if settings and "forge" in settings:
        return f"Merge it, close it, or request changes to have it revised. {record}"
    return (
        f"{record} Merge, squash, rebase or amend as you like. To turn it down, run "
        f'`eeebot reject {cycle["id"]} --reason "…"`, or delete the branch.'
    )
