"""Decides which words of a labelled issue may reach a model, and stores them in the state."""

from collections.abc import Mapping

from eeebot.base import clock
from eeebot.base.redaction import redact
from eeebot.base.text import clip, digest, one_line
from eeebot.demand import issues
from eeebot.forge.client import Event, Forge, Issue
from eeebot.forge.thread import Thread, visible
from eeebot.git import messages
from eeebot.state.instance import Instance
from eeebot.state.records import IssueRecord
from eeebot.state.store import Edit

MAX_BODY = 7000
MAX_COMMENTS = 4000
_UNVOUCHED = "no maintainer is known to have put the label on it"
_REOPENED = "it was reopened, and not by a maintainer"
_MAY_HAVE_CHANGED = "its text may have changed since it was labelled"
_CHANGED = "its text has changed since it was labelled"


def read(
    forge: Forge, label: str, issue: Issue, thread: Thread, before: IssueRecord | None
) -> IssueRecord:
    """What is to be stored of an issue. Of one that is held, that is no word of its own."""
    events = forge.events(issue.number, forge.settled(issue))
    reopened = [each for each in events if each.kind == "reopened"]
    labelled = [each for each in events if each.label.casefold() == label.casefold()]
    vouching = max([*labelled, *reopened], key=lambda each: each.id, default=None)
    record = IssueRecord(
        number=issue.number,
        url=issue.url,
        # An issue that is opened again is new work.
        demand=f"priority-{digest('issue', issue.number, [each.id for each in reopened[-1:]])}",
        vouched=vouching.id if vouching else 0,
        words=digest(issue.title, issue.body),
    )
    if not (vouching and labelled and forge.may_write(labelled[-1].author)):
        return _held(record, _UNVOUCHED)
    if not forge.may_write(vouching.author):
        return _held(record, _REOPENED)
    if not forge.may_write(issue.author) and (
        doubt := _doubt(forge, issue, vouching, record, before)
    ):
        return _held(record, doubt)
    said = (f"A maintainer adds:\n{each.text}" for each in thread.maintainers_words())
    parts = clip(visible(issue.body), MAX_BODY), clip("\n\n".join(said), MAX_COMMENTS)
    record["title"] = one_line(visible(issue.title) or issue.url, 300)
    record["text"] = "\n\n".join(filter(None, parts))
    return redact(record)


def store(instance: Instance, records: Mapping[int, IssueRecord]) -> str | None:
    """Make these the stored issues. Returns what changed, if anything did."""
    before = issues.stored(instance.store.snapshot())
    changed = {number: each for number, each in records.items() if before.get(number) != each}
    gone = before.keys() - records.keys()
    groups = {
        "new": [n for n, each in changed.items() if "held" not in each and n not in before],
        "changed": [n for n, each in changed.items() if "held" not in each and n in before],
        "held": [n for n, each in changed.items() if "held" in each],
        "closed or unlabelled": sorted(gone),
    }
    news = [f"{', '.join(map(str, numbers))} {what}" for what, numbers in groups.items() if numbers]
    if not news:
        return None
    line = one_line(f"issues: {'; '.join(news)}", 100)

    def change(edit: Edit) -> str:
        for number in gone:
            edit.remove(issues.path_of(number))
        for number, record in changed.items():
            edit.put(issues.path_of(number), record)
        return messages.compose(line, {})

    instance.store.update(change)
    return line


def _doubt(
    forge: Forge, issue: Issue, vouching: Event, record: IssueRecord, before: IssueRecord | None
) -> str | None:
    """Why a stranger's text may not be the one that the maintainer saw."""
    if before and before["vouched"] == vouching.id:
        return before.get("held") or (_CHANGED if before.get("words") != record["words"] else None)
    # An edit leaves no event. It only moves the issue's time, as a comment does too.
    is_untouched = clock.parse(issue.updated) <= clock.parse(vouching.at) + forge.skew
    return None if is_untouched else _MAY_HAVE_CHANGED


def _held(record: IssueRecord, why: str) -> IssueRecord:
    record["held"] = why
    del record["words"]  # Or a stranger's every edit would be a commit.
    return record
