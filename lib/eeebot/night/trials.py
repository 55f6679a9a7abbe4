"""One attempt at one of a skill's cases, and what a set of attempts shows."""

from collections.abc import Sequence
from math import comb
from pathlib import Path
from typing import TypedDict

from eeebot.agent import guidance, toolbox
from eeebot.agent.executor import Executor
from eeebot.agent.session import Session
from eeebot.agent.workspace import Workspace
from eeebot.base.errors import EeebotError
from eeebot.base.paths import is_within
from eeebot.base.progress import Progress
from eeebot.checks.command import Command
from eeebot.checks.running import Checks
from eeebot.git.repository import Entry
from eeebot.llm.failures import BudgetSpentError
from eeebot.llm.gateway import Model
from eeebot.runners.table import belongs_to_tests
from eeebot.settings import skills
from eeebot.settings.skills import Case, Skill
from eeebot.state import skill_results
from eeebot.state.instance import Instance
from eeebot.state.records import Verdict
from eeebot.state.skill_results import Arm, Comparison

MAX_STEPS = 15
MAX_CHANCE = 0.1


class Attempt(TypedDict):
    passed: bool
    steps: int


class Bench:
    """A case, set up on one commit of main."""

    def __init__(self, instance: Instance, commit: str, skill: Skill, case: Case) -> None:
        self._instance, self._checks = instance, Checks(instance)
        self._repository = repository = instance.repository
        self._settings = instance.settings()
        self._skill = skill
        self._case = case
        files = repository.files(commit)
        # No attempt sees any skill's cases, since those hold the checks.
        edits: dict[str, Entry | None] = dict.fromkeys(filter(skills.is_cases, files))
        edits |= {path: repository.add_file(text.encode()) for path, text in case["files"].items()}
        self._with_skill = repository.edit_tree(commit, edits)
        folder = f"{skills.FOLDER}/{skill['name']}"
        self._without = repository.edit_tree(self._with_skill, {folder: None})

    def passes_untouched(self) -> bool:
        return self._passes(self._with_skill, self._with_skill)

    def attempt(self, model: Model, with_skill: bool, saved: Path, progress: Progress) -> Attempt:
        settings, start = self._settings, self._with_skill if with_skill else self._without
        task = f"Allowed paths: {', '.join(settings['surface'])}\n\n## Task\n{self._case['task']}"
        task += f"\n\n{guidance.section(self._skill)}" if with_skill else ""
        messages = [toolbox.prompt("executor"), {"role": "user", "content": task}]
        session = Session(base=start, tree=start, task=task, messages=messages)
        with self._checks.prepared(start) as (scratch, _):
            Executor(
                model,
                Workspace(self._repository, start, scratch, settings),
                lambda tree: Verdict(result="green", base=start, tree=tree),  # The check judges.
                session,
                base_tree=start,
                most_steps=min(settings["budget"]["steps_per_cycle"], MAX_STEPS),
                most_seconds=settings["budget"]["minutes_per_cycle"] * 60,
            ).work(saved, progress)
        if session.ending == "out_of_tokens":
            raise BudgetSpentError("the tokens for this run, or for the day, are spent")
        return Attempt(passed=self._passes(start, session.tree), steps=session.steps)

    def _passes(self, start: str, result: str) -> bool:
        """In a fresh copy, with the same skills and the same existing tests on both sides."""
        repository = self._repository
        work = {
            path: change.new
            for path, change in repository.changes(start, result).items()
            if not is_within(path, [skills.FOLDER]) and not (change.old and belongs_to_tests(path))
        }
        tree = repository.edit_tree(self._with_skill, work)
        report = self._checks.run(Command(self._case["check"]), tree)
        if report.could_not_run and report.could_not_run.cause == "prepare" and not work:
            raise EeebotError(report.could_not_run.why, "Mend it: no case can run.")
        return bool(report.passes())


def compare(with_skill: Sequence[Attempt], without: Sequence[Attempt], cases: int) -> Comparison:
    ours, theirs = (
        Arm(passed=sum(a["passed"] for a in side), steps=sum(a["steps"] for a in side))
        for side in (with_skill, without)
    )
    trials = len(with_skill)
    return Comparison(
        cases=cases,
        trials=trials,
        with_skill=ours,
        without=theirs,
        difference=round((ours["passed"] - theirs["passed"]) / trials, 3),
        chance=round(chance(ours["passed"], theirs["passed"], trials), 3),
    )


def chance(one: int, other: int, trials: int) -> float:
    """How often luck alone splits these passes at least this unevenly: Fisher's test, one-sided."""
    passes = one + other
    uneven = range(max(one, other), min(passes, trials) + 1)
    return sum(comb(trials, k) * comb(trials, passes - k) for k in uneven) / comb(
        2 * trials, passes
    )


def verdict(comparison: Comparison) -> skill_results.Verdict:
    if comparison["chance"] > MAX_CHANCE:
        return "unclear"
    return "helps" if comparison["difference"] > 0 else "harms"
