"""One pass over the forge. Every step can be repeated, and no failure stops the cycle."""

from collections.abc import Iterator
from contextlib import contextmanager

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import digest
from eeebot.demand import issues, questions
from eeebot.forge import connection, inbox, pulls, replies
from eeebot.forge.api import DownError, ForgeError
from eeebot.forge.client import Forge
from eeebot.forge.thread import Thread
from eeebot.landing import reviews
from eeebot.state import standings
from eeebot.state.history import History
from eeebot.state.instance import Instance


class Poll:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._label = instance.settings()["forge"]["label"]
        self._news: list[str] = []
        self._errors: list[EeebotError] = []
        self._threads: dict[int, Thread] = {}

    def run(self) -> list[str]:
        """Returns what happened, and then what went wrong."""
        try:
            forge = connection.connect(self._instance)
        except EeebotError as error:
            self._errors.append(error)
        else:
            try:
                self._poll(forge)
            except ForgeError as error:
                self._errors.append(error)
            if not all(isinstance(each, DownError) for each in self._errors):
                forge.expect_changes()  # Such as the right that the error asks for.
            self._news += dict.fromkeys(forge.warnings)
        last = self._errors[-1] if self._errors else None
        connection.note(self._instance, last)
        return [*self._news, *([f"{last} Local work goes on."] if last else [])]

    def _poll(self, forge: Forge) -> None:
        instance, remote = self._instance, self._instance.remote
        forge.look_for_changes()
        with self._attempt():
            self._make_the_label(forge)
        # Issues before pull requests, or one that a merge closes meanwhile would seem withdrawn.
        self._read_issues(forge)
        is_fetched = remote and remote.heads and not remote.down
        for cycle in reviews.waiting(instance) if is_fetched else ():
            if "remote" in cycle["review"]:
                with self._attempt():
                    self._news += pulls.follow(instance, forge, cycle)
        self._tell_issues(forge)
        self._tell_reverts(forge)

    def _make_the_label(self, forge: Forge) -> None:
        cache, key = self._instance.cache, digest(forge.api.root, self._label)
        if not cache.get("forge-label", key):
            forge.ensure_label(self._label)
            cache.put("forge-label", key, True)

    def _read_issues(self, forge: Forge) -> None:
        instance = self._instance
        before = issues.stored(instance.store.snapshot())
        listed = forge.issues(self._label)
        asked = {each["demand"]: each for each in questions.waiting(instance)}
        # One that cannot be read just now stays as it was.
        records = {each.number: before[each.number] for each in listed if each.number in before}
        # A list that shifts between two pages can skip an issue.
        for number in sorted(before.keys() - records.keys()):
            if (skipped := forge.issue(number)) and skipped.is_work(self._label):
                listed.append(skipped)
                records[number] = before[number]
        try:
            for issue in listed:
                with self._attempt():
                    settled, old = forge.settled(issue), before.get(issue.number)
                    comments = forge.comments(issue.number, settled) if issue.comments else []
                    thread = Thread(forge, issue.number, comments)
                    if old and (question := asked.get(old["demand"])):
                        self._tell(replies.take_answer(instance, thread, question))
                    records[issue.number] = inbox.read(forge, self._label, issue, thread, old)
                    self._threads[issue.number] = thread
        finally:
            self._tell(inbox.store(instance, records))

    def _tell_issues(self, forge: Forge) -> None:
        instance, state = self._instance, self._instance.store.snapshot()
        recorded, stored = dict(standings.read(state)), issues.stored(state)
        for demand in issues.gather(instance):
            if standing := recorded.get(demand["id"]):  # New evidence may have woken it.
                recorded[demand["id"]] = standings.current(demand, standing, clock.now())
        for number, thread in self._threads.items():
            with self._attempt():
                standing = recorded.get(stored[number]["demand"])
                self._news += replies.tell(instance, forge, thread, stored[number], standing)

    def _tell_reverts(self, forge: Forge) -> None:
        instance, cache = self._instance, self._instance.cache
        for name in reviews.ids_ending_in(instance, "reverted"):
            if not cache.get("forge-revert", name):  # Or every poll would ask about it.
                with self._attempt():
                    self._tell_revert(forge, name)
                    cache.put("forge-revert", name, True)

    def _tell_revert(self, forge: Forge, name: str) -> None:
        """A refusal is reported and counts as done, since a locked issue refuses for ever."""
        try:
            if (revert := History(self._instance).get(name)) and "issue" in revert["demand"]:
                self._news += replies.tell_revert(forge, revert)
        except ForgeError as error:
            if not 400 <= error.status < 500:
                raise
            self._errors.append(error)

    def _tell(self, line: str | None) -> None:
        self._news += [line] if line else []

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        """A refusal of one thing, such as a comment on a locked issue, leaves the rest to do."""
        try:
            yield
        except DownError:
            raise
        except ForgeError as error:
            self._errors.append(error)
