"""What the loop says on an issue, and taking a maintainer's reply as the answer to a question."""

from collections.abc import Iterator

from eeebot.base.text import clip
from eeebot.demand import questions
from eeebot.forge.client import Forge
from eeebot.forge.thread import Thread
from eeebot.gate.verdicts import proof_line
from eeebot.git.repository import LOOP_IDENTITY
from eeebot.landing.markdown import plain, prose
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import IssueRecord, Standing

_FAILURES = {
    "declined": "The model gave up. Its own words:",
    "blocked": "The gate turned down an attempt:",
    "no_change": "An attempt changed nothing:",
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
        text = (
            f"The model has a question:\n\n{prose(question['text'])}\n\n"
            "A maintainer's reply here is taken as the answer."
        )
        if thread.say_once(f"question-{question['cycle']}", text):
            yield f"asked the question on {name}"
    elif standing and last and standing["status"] == "resting" and last["outcome"] in _FAILURES:
        text = (
            f"{_FAILURES[last['outcome']]}\n\n{prose(last['reason'])}\n\n"
            "eeebot tries again after a rest, or at once if a maintainer comments here. "
            f"`eeebot show {last['cycle']}` has the details."
        )
        # Once for each version of the issue, however often it is tried.
        if thread.say_once(f"{last['outcome']}-{standing['fingerprint']}", text):
            yield f"said on {name} why nothing came of it"


def _landed(instance: Instance, standing: Standing) -> str:
    landed = [each["cycle"] for each in standing["attempts"] if each["outcome"] == "integrated"]
    cycle = History(instance).get(landed[-1]) if landed else None
    if not cycle or "merge" not in cycle:
        return "The work on this has landed."
    proof = proof_line(cycle["gate"])
    return f"Landed as {cycle['merge']}." + (f"\n\n{plain(proof)}." if proof else "")
