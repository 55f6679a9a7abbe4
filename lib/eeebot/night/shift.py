"""What the jobs that ask a model share: when they may, what it costs, and its record."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import TypeVar

from eeebot.agent.dialogue import DONE, Dialogue, Take
from eeebot.agent.toolbox import Tool
from eeebot.base import clock, locks
from eeebot.base.errors import EeebotError
from eeebot.base.files import read_json, remove_tree, write_json
from eeebot.base.progress import Progress
from eeebot.base.text import count, one_line
from eeebot.git import messages, readiness
from eeebot.llm import calls
from eeebot.llm.backoff import Backoff
from eeebot.llm.failures import BudgetSpentError, ContextFullError, OutageError
from eeebot.llm.gateway import Model
from eeebot.state import runs
from eeebot.state.instance import Instance
from eeebot.state.store import Edit

T = TypeVar("T")
MAX_ANSWERS = 3
MAX_CALLS = 5


class PostponedError(Exception):
    """No model may be asked just now."""


INTERRUPTIONS = (PostponedError, OutageError, BudgetSpentError)


class Shift:
    """One run of a job. The calls of a run that was killed go on the record of the next."""

    def __init__(self, instance: Instance, job: str) -> None:
        self._instance = instance
        self._job = job
        self._folder = instance.private / "shifts" / job
        self._started = clock.stamp()
        self._log = calls.CallLog(self._folder / "calls.json")
        self.dropped: list[str] = []
        self.summary = ""  # Of its commit, once there is one.
        path = read_json(self._folder / "path.json")
        if path and instance.store.snapshot().read(path):
            remove_tree(self._folder)  # Killed just after its commit.

    def model(self, role: str) -> Model:
        instance, settings = self._instance, self._instance.settings()
        if instance.record().get("paused"):
            raise PostponedError("the loop is paused")
        if until := Backoff(instance.private, settings).until():
            later = clock.readable(until)
            raise PostponedError(f"the gateway was down, and the next try is after {later}")
        readiness.require_signable(instance.repository)
        return Model(role, settings, instance.private, self._log)

    def consult(
        self,
        role: str,
        briefing: str,
        tools: Sequence[Tool],
        take: Take[T],
        most: int = MAX_ANSWERS,
    ) -> list[T]:
        dialogue = Dialogue(self.model(role), role, briefing, [*tools, DONE])
        seconds = MAX_CALLS * self._instance.settings()["budget"]["seconds_per_call"]
        answers: list[T] = []
        try:
            with Progress(self._job, f"waiting for the {role}"):
                answers.extend(islice(dialogue.answers(take, MAX_CALLS, seconds), most))
        except ContextFullError:
            if not answers:
                raise
        finally:
            self.dropped += dialogue.refusals
        Backoff(self._instance.private, self._instance.settings()).end()
        return answers

    def commit(
        self,
        summary: str,
        change: Callable[[Edit], object] | None = None,
        facts: Mapping[str, str | None] | None = None,
        read: Sequence[str] = (),
    ) -> str:
        """Commit `change`, with a record of the model calls if there were any."""
        made = self._log.read() if self.has_spent() else []
        summary += f"; dropped {count(len(self.dropped), 'bad answer')}" if self.dropped else ""
        run = runs.Run(job=self._job, finished=clock.stamp(), summary=summary, model_calls=made)
        if read:
            run["read"] = list(read)
        if self.dropped:
            run["dropped"] = [one_line(reason) for reason in self.dropped]
        path = runs.path_of(self._job, run["finished"], secrets.token_hex(3))
        write_json(self._folder / "path.json", path)
        cost = calls.in_words(made) if made else None
        costs = {"Cost:": cost, "Fallback:": "; ".join(calls.fallbacks(made))}

        def with_record(edit: Edit) -> str:
            if change:
                change(edit)
            if made:
                runs.put(edit, path, run)
            subject = f"{self._job}: {summary}"
            return messages.compose(subject, {**(facts or {}), **costs}, job=self._job)

        self._instance.store.update(with_record)
        self.summary = summary
        remove_tree(self._folder)
        return summary

    def has_spent(self) -> bool:
        return bool(calls.tokens(self._log.read()))

    def cut_short(self, reason: str) -> str:
        """Tokens that were spent go on record. Calls that nobody answered are only noise."""
        if self.has_spent():
            self.commit(one_line(f"stopped early: {reason}"))
        remove_tree(self._folder)
        return f"{self.summary + '; ' if self.summary else ''}waiting: {reason}"

    def work(self, job: Callable[[Instance, "Shift"], str]) -> str:
        try:
            return job(self._instance, self)
        except OutageError as error:
            Backoff(self._instance.private, self._instance.settings()).note_outage(self._started)
            return self.cut_short(f"the gateway is down: {error}")
        except (PostponedError, BudgetSpentError) as error:
            return self.cut_short(str(error))
        except ContextFullError as error:
            self.cut_short(str(error))
            raise EeebotError(
                f"the model for `{self._job}` cannot take in its request ({error})",
                "Give it a context of at least 8,000 tokens.",
            ) from None
        except EeebotError:
            if not self.has_spent():
                remove_tree(self._folder)  # Or a wrong key would lengthen the log for ever.
            raise


def job(name: str) -> Callable[[Callable[[Instance, Shift], str]], Callable[[Instance], str]]:
    """Make a job of which one run works at a time."""

    def wrap(work: Callable[[Instance, Shift], str]) -> Callable[[Instance], str]:
        def run(instance: Instance) -> str:
            with locks.hold_job(instance.private, name):
                return Shift(instance, name).work(work)

        return run

    return wrap
