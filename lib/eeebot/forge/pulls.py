"""Keeps a cycle in review and its pull request in step, each with what happened to the other."""

import re
from collections.abc import Iterator

from eeebot.base.text import fenced, one_line
from eeebot.demand import issues
from eeebot.forge.api import ForgeError
from eeebot.forge.client import Forge, LineComment, Pull, Review, Run
from eeebot.forge.thread import Thread, is_ours, visible
from eeebot.gate import verdicts
from eeebot.landing import decisions, reviews, revision_branch, revisions
from eeebot.landing.pull_request import pull_request, reply_to
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle

GATE = "eeebot/gate"  # The name of the commit status.
_CLOSED = "its pull request was closed without a word"
_EVER = "1970-01-01T00:00:00Z"  # Any earlier reply will do.
_EVENT = re.compile(r" \((push|pull_request)\)$")  # Gitea Actions ends a job's name with it.


def follow(instance: Instance, forge: Forge, cycle: Cycle) -> Iterator[str]:
    """Fetch and read the issues first. Yields what happened."""
    head = reviews.heads(instance).get(cycle["id"])
    if reviews.merged_as(instance.repository, cycle, instance.shared_tip()):
        return  # Git tells of it.
    if "pull" not in cycle["review"]:
        if head and _is_withdrawn(instance, cycle) and not _existing(forge, cycle):
            yield _reject(instance, cycle, _why_withdrawn(cycle))
        elif head:
            cycle = _open(instance, forge, cycle)
            yield f"{cycle['id']} is the pull request {cycle['review']['url']}"
        if "pull" not in cycle["review"]:
            return
    pull = forge.pull(cycle["review"]["pull"])
    if pull.state == "merged":
        yield from _merged(instance, cycle, pull)
    elif pull.state == "closed":
        yield _reject(instance, cycle, _last_word(forge, pull))
    elif _is_withdrawn(instance, cycle):
        text = f"eeebot withdraws this, since {_why_withdrawn(cycle)}."
        _thread(forge, pull).say_once("withdrawn", text)
        forge.close_pull(pull.number)
        yield _reject(instance, cycle, _why_withdrawn(cycle))
    elif head:
        yield from _keep_up(instance, forge, cycle, pull, head)


def _open(instance: Instance, forge: Forge, cycle: Cycle) -> Cycle:
    """A run that was killed, or another host, may have opened it already."""
    if not (pull := _existing(forge, cycle)):
        wanted = pull_request(cycle, instance.main, instance.settings())
        try:
            pull = forge.open_pull(wanted["head"], wanted["base"], wanted["title"], wanted["body"])
        except ForgeError as error:
            # A forge refuses a second one from the same branch.
            if error.status not in (409, 422) or not (pull := _existing(forge, cycle)):
                raise
    number, url = pull.number, pull.url

    def change(latest: Cycle) -> None:
        latest["review"]["pull"] = number
        latest["review"]["url"] = url

    return revisions.amend(instance, cycle["id"], change, f"pull request {number}")


def _existing(forge: Forge, cycle: Cycle) -> Pull | None:
    """Anyone can open one from the branch, and would then have a say in it."""
    found = forge.pulls_from(cycle["review"]["branch"])
    ours = (each for each in found if is_ours(forge, each.author))
    return max(ours, key=lambda each: (each.state != "closed", each.number), default=None)


def _merged(instance: Instance, cycle: Cycle, pull: Pull) -> Iterator[str]:
    """It was changed so much that Git shows no sign of it, or merged since the last fetch."""
    repository = instance.repository
    if pull.merge and repository.is_ancestor(pull.merge, instance.shared_tip()):
        yield decisions.decide(instance, reviews.as_merged(repository, cycle, pull.merge))


def _reject(instance: Instance, cycle: Cycle, reason: str) -> str:
    return decisions.decide(instance, cycle | Cycle(outcome="rejected", reason=reason))


def _last_word(forge: Forge, pull: Pull) -> str:
    said = [(r.at, visible(r.text)) for r in _maintainers_reviews(forge, pull) if r.state != "void"]
    said += [(each.at, each.text) for each in _thread(forge, pull).maintainers_words()]
    words = sorted((each for each in said if each[1]), key=lambda each: each[0])
    return one_line(words[-1][1], 300) if words else _CLOSED


def _is_withdrawn(instance: Instance, cycle: Cycle) -> bool:
    demand = cycle["demand"]
    if "issue" not in demand or "reverts" in demand:
        return False
    issue = instance.store.snapshot().read(issues.path_of(demand["issue"]))
    return not issue or issue["demand"] != demand["id"]


def _why_withdrawn(cycle: Cycle) -> str:
    return f"issue {cycle['demand']['issue']} was closed or lost its label"


def _keep_up(
    instance: Instance, forge: Forge, cycle: Cycle, pull: Pull, head: str
) -> Iterator[str]:
    runs = forge.runs(head)
    is_gated = reviews.holds_the_gated_tree(instance.repository, cycle, head)
    if is_gated and all(run.name != GATE for run in runs):
        forge.set_status(head, _verdict(cycle))
    for author, said in _requests_for_changes(forge, cycle, pull).items():
        if text := "\n\n".join(part for each in said for part in _words_of(forge, pull, each)):
            cycle = revisions.ask(instance, cycle["id"], _key(said[-1]), author, text)
            yield f"{author} asks for changes to pull request {pull.number}"
    if revisions.has_room(cycle) and (trouble := _trouble(instance, forge, cycle, head, runs)):
        cycle = revisions.ask(instance, cycle["id"], trouble[0], None, trouble[1])
        yield f"pull request {pull.number}: {one_line(trouble[1].splitlines()[0])}"
    yield from _reply(instance, forge, cycle, pull)


def _verdict(cycle: Cycle) -> Run:
    gate = cycle["gate"]
    if gate["result"] == "green":
        text = verdicts.proof_line(gate) or verdicts.headline(gate)
        return Run(GATE, "success", one_line(text, 140))
    return Run(GATE, "pending", one_line(f"needs a person: {verdicts.headline(gate)}", 140))


def _maintainers_reviews(forge: Forge, pull: Pull) -> list[Review]:
    return [each for each in forge.reviews(pull.number) if forge.may_write(each.author)]


def _key(review: Review) -> str:
    return f"review-{review.id}"


def _requests_for_changes(forge: Forge, cycle: Cycle, pull: Pull) -> dict[str, list[Review]]:
    """By maintainer, all their reviews since they approved or were last taken up.

    A forge makes a review of each single comment on a line, so one request may span many.
    """
    unheard: dict[str, list[Review]] = {}
    for review in _maintainers_reviews(forge, pull):
        if review.state == "approved" or _key(review) in revisions.of(cycle):
            unheard.pop(review.author, None)
        elif review.state != "void":
            unheard.setdefault(review.author, []).append(review)
    # No forge lets an author request changes, and a lone maintainer lends the loop an account.
    return {
        author: said
        for author, said in unheard.items()
        if author == pull.author or any(each.state == "changes" for each in said)
    }


def _words_of(forge: Forge, pull: Pull, review: Review) -> Iterator[str]:
    def on_a_line(comment: LineComment) -> str:
        place = f"{comment.path}:{comment.line}" if comment.line else comment.path
        code = f", at `{one_line(comment.code)}`" if comment.code.strip() else ""
        return f"On {place}{code}:\n{visible(comment.text)}"

    comments = forge.line_comments(pull.number, review)
    trusted = (each for each in comments if forge.may_write(each.author))
    return filter(None, [visible(review.text), *map(on_a_line, trusted)])


def _trouble(
    instance: Instance, forge: Forge, cycle: Cycle, head: str, runs: list[Run]
) -> tuple[str, str] | None:
    """The key and the text of a revision that nobody need ask for."""
    conflict = revision_branch.conflict(instance, cycle, head)
    if conflict and conflict[0] not in revisions.of(cycle):
        return conflict
    key, others = f"ci-{head[:12]}", [run for run in runs if run.name != GATE]
    failed = [run for run in others if run.state == "failure"]
    if key in revisions.of(cycle) or not failed or any(run.state == "pending" for run in others):
        return None
    on_main = forge.runs(instance.shared_tip(), same_since=_EVER)
    broken = {_EVENT.sub("", run.name) for run in on_main if run.state == "failure"}
    if not (failed := [run for run in failed if _EVENT.sub("", run.name) not in broken][:5]):
        return None
    details = (fenced(f"{run.name}\n{forge.explain(run)}") for run in failed)
    return key, "\n".join([f"CI failed: {one_line(', '.join(r.name for r in failed))}", *details])


def _reply(instance: Instance, forge: Forge, cycle: Cycle, pull: Pull) -> Iterator[str]:
    settled = {key: each for key, each in revisions.of(cycle).items() if "outcome" in each}
    if not settled:
        return
    thread = _thread(forge, pull)
    for key, revision in settled.items():
        if thread.said(key):
            continue
        if revision["outcome"] == "revised":
            body = pull_request(cycle, instance.main, instance.settings())["body"]
            forge.describe_pull(pull.number, body)
        work = History(instance).get(revision["cycle"]) if "cycle" in revision else None
        thread.say_once(key, reply_to(revision, work, instance.settings()))
        yield f"replied on {pull.url}"


def _thread(forge: Forge, pull: Pull) -> Thread:
    return Thread(forge, pull.number, forge.comments(pull.number))
