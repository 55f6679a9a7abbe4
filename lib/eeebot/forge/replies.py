"""What the loop says on an issue, and taking a maintainer's reply as the answer to a question."""

from collections.abc import Iterator

from eeebot.base.text import clip
from eeebot.demand import questions
from eeebot.forge.client import Forge
from eeebot.forge.thread import Thread
from eeebot.gate.verdicts import proof_line
from eeebot.git.repository import LOOP_IDENTITY
from eeebot.landing.markdown import plain, prose
from eeebot.landing.pull_request import reason_of
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, IssueRecord, Standing

_FAILURES = {
    "declined": "The model gave up. Its own words:",
    "blocked": "The gate turned down an attempt:",
    "no_change": "An attempt ended with nothing to land:",
    "duplicate": "The plan was dropped as a repeat:",
    "error": "An attempt failed.",
    "reverted": "Work on this was taken off main again:",
}


def take_answer(instance: Instance, thread: Thread, question: questions.OpenQuestion) -> str | None:
    asked = thread.said(f"question-{question['cycle']}")
    if not (replies := asked and thread.maintainers_words(after=asked[0])):
        return None
    text = clip("\n\n".join(each.text for each in replies), questions.MAX_ANSWER - 100)
    return questions.answer(instance, question["demand"], text, LOOP_IDENTITY)


def tell(
    instance: Instance, forge: Forge, thread: Thread, issue: IssueRecord, standing: Standing | None
) -> Iterator[str]:
    """Bring an open issue up to how its demand stands. Yields what was news to the forge."""
    name = f"issue {issue['number']}"
    last = standing["attempts"][-1] if standing and standing["attempts"] else None
    if standing and standing["status"] == "done":
        thread.say_once(f"done-{issue['demand']}", _landed(instance, standing))
        forge.close_issue(issue["number"])
        yield f"closed {name}"
    elif "held" in issue:
        text = (
            f"eeebot does not work on this, since {issue['held']}. "
            "A maintainer who has read it can take the label off and put it on again."
        )
        if thread.say_once(f"held-{issue['vouched']}", text):
            yield f"{name} waits to be labelled again: {issue['held']}"
    elif standing and (question := standing.get("question")):
        # The loop has questions of its own, as after a revert or after many steps.
        asker = "The model" if last and last["outcome"] == "declined" else "eeebot"
        text = (
            f"{asker} has a question:\n\n{prose(question['text'])}\n\n"
            "A maintainer's reply here is taken as the answer."
        )
        if thread.say_once(f"question-{question['cycle']}", text):
            yield f"asked the question on {name}"
    elif standing and last and last["outcome"] == "integrated" and "remaining" in standing:
        if _tell_step(instance, thread, last["cycle"], standing["remaining"]):
            yield f"said on {name} that a part has landed"
    elif standing and last and standing["status"] == "resting" and _tell_failure(thread, standing):
        yield f"said on {name} why nothing came of it"


def tell_revert(forge: Forge, revert: Cycle) -> Iterator[str]:
    """An issue that was closed as done is no longer polled, and would go on looking done."""
    issue = forge.issue(revert["demand"]["issue"])
    if not issue or issue.is_open:
        return
    text = (
        f"The work on this was taken off main again:\n\n{prose(revert['reason'])}\n\n"
        "A maintainer can reopen the issue to have it done anew."
    )
    thread = Thread(forge, issue.number, forge.comments(issue.number))
    if thread.say_once(f"reverted-{revert['id']}", text):
        yield f"said on issue {issue.number} that its work was reverted"


def _tell_step(instance: Instance, thread: Thread, name: str, remaining: str) -> bool:
    cycle = History(instance).get(name)
    if not cycle or "merge" not in cycle or "review" in cycle or thread.said(f"question-{name}"):
        return False  # Its pull request, or the question that it led to, has said so.
    text = f"Part of this landed as {cycle['merge']}. What remains, in the model's words:"
    return thread.say_once(f"step-{name}", f"{text}\n\n{prose(remaining)}")


def _tell_failure(thread: Thread, standing: Standing) -> bool:
    """Each kind is said once for each version of the issue, however often it is tried."""
    last, version = standing["attempts"][-1], standing["fingerprint"]
    if (outcome := last["outcome"]) not in _FAILURES:
        return False
    if outcome == "duplicate" and any(thread.said(f"{each}-{version}") for each in _FAILURES):
        return False  # That failed work was not tried again is no news.
    text = (
        f"{_FAILURES[outcome]}\n\n{reason_of(outcome, last['reason'])}\n\n"
        "eeebot tries again after a rest, or at once if a maintainer comments here. "
        f"`eeebot show {last['cycle']}` has the details."
    )
    return thread.say_once(f"{outcome}-{version}", text)


def _landed(instance: Instance, standing: Standing) -> str:
    landed = [each["cycle"] for each in standing["attempts"] if each["outcome"] == "integrated"]
    cycle = History(instance).get(landed[-1]) if landed else None
    if not cycle or "merge" not in cycle:
        return "The work on this has landed."
    proof = proof_line(cycle["gate"])
    return f"Landed as {cycle['merge']}." + (f"\n\n{plain(proof)}." if proof else "")
