"""What a model is told before its first step."""

import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from eeebot.agent import excerpts, instructions, suspects
from eeebot.agent.related import MAX_FILES, Related
from eeebot.agent.text_file import TextFile
from eeebot.base.text import clip, fenced, one_line
from eeebot.fitness import capabilities
from eeebot.runners import table
from eeebot.runners.table import belongs_to_tests
from eeebot.settings.instance import Settings
from eeebot.state import findings, standings
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.lessons import subject_of
from eeebot.state.records import Demand, Proposal, Target

FILE_CHARACTERS = 3500
ASK_CHARACTERS = 20_000
MAX_PLANNED_FILES = 6
_MAX_OUTLINES = 8


def for_proposer(instance: Instance, presented: Sequence[Demand]) -> str:
    related, tip = Related(instance, instance.tip()), instance.tip()
    share = max(4000 // len(presented), 500)
    sections = [*_purpose(instance.settings())]
    outlined: set[str] = set()
    for demand in presented:
        subject = _subject(instance, demand)
        lines = [f"## {demand['id']}", *_task(instance, demand, share)]
        likely = [] if "harness_files" in demand else related.to(subject)
        lines += [f"Related files: {', '.join(likely)}"] if likely else []
        for path in filterfalse(belongs_to_tests, likely):
            if path not in outlined and len(outlined) < _MAX_OUTLINES:
                outlined.add(path)
                names = excerpts.outline(path, _text_of(instance, tip, path), subject)
                lines += [f"{path} defines: {names}"] if names else []
        sections.append("\n".join(lines))
    return "\n\n".join(sections)


def for_executor(
    instance: Instance,
    code: Instance,
    base: str,
    demand: Demand,
    proposal: Proposal,
    tree: str | None = None,
) -> list[str]:
    """The task, then a section per likely file of `code`. A small context can do without those."""
    task = [
        *_purpose(code.settings(base)),
        *capabilities.for_executor(instance),
        *_how_to_test(code, base),
        *instructions.at_the_top(code.repository, base),
        task_of(instance, demand),
    ]
    if "by_rule" not in proposal:
        plan = f"{proposal['title']}\n{proposal['plan']}"
        task.append(f"## Suggested plan, made without seeing the code\n{plan}")
    tree = tree or code.repository.commit_info(base).tree
    shown = list(_code_sections(instance, code, base, tree, demand, proposal))
    paths = (path for each, _ in shown for path in each)
    above = (part for path in paths for part in instructions.above(code.repository, base, path))
    return ["\n\n".join([*task, *dict.fromkeys(above)]), *(section for _, section in shown)]


def _how_to_test(code: Instance, base: str) -> list[str]:
    commands = table.test_commands(code.repository, base, code.settings(base)["gate"])
    return [f"To run tests: {', '.join(f'`{each}`' for each in commands)}"] if commands else []


def task_of(instance: Instance, demand: Demand) -> str:
    limit = ASK_CHARACTERS if demand["kind"] == "priority" or "revises" in demand else 4000
    return "\n".join(["## Task", *_task(instance, demand, limit)])


def _code_sections(
    instance: Instance, code: Instance, base: str, tree: str, demand: Demand, proposal: Proposal
) -> Iterator[tuple[list[str], str]]:
    """The suspect lines, the files that the plan names, and related ones. Each with its paths."""
    files = code.repository.files(base)
    in_plan = re.findall(r"[\w./-]+\.\w+", proposal["plan"])
    named = [*demand.get("harness_files", []), *proposal["paths"], *in_plan]
    planned = [path for path in dict.fromkeys(named) if path in files][:MAX_PLANNED_FILES]
    is_confined = "harness_files" in demand
    related = [] if is_confined else Related(code, base).to(_subject(instance, demand), named)
    shares = 4 if len(planned) == 1 else 2
    is_afresh = not code.repository.changes(base, tree)
    ranked = suspects.section(code, base, demand) if is_afresh else None
    if ranked:
        yield re.findall(r"^(.+), lines \d+-", ranked, re.M), ranked
    subject = f"{subject_of(demand)}\n{proposal['plan']}"
    for path in dict.fromkeys([*planned, *related]):
        text = _text_of(code, tree, path)
        room = FILE_CHARACTERS * (shares if path in planned else 1)
        is_a_guess = len(text) > room and path not in planned and not belongs_to_tests(path)
        if text and not (ranked and is_a_guess):
            yield [path], excerpts.section(path, text, subject, room)


def _purpose(settings: Settings) -> Iterator[str]:
    lines = [f"Charter: {clip(settings['charter'].strip(), 1500)}"] if "charter" in settings else []
    if settings["vectors"]:
        lines.append(f"Directions, most important first: {'; '.join(settings['vectors'])}")
    yield "\n".join([*lines, f"Allowed paths: {', '.join(settings['surface'])}"])


def _task(instance: Instance, demand: Demand, evidence_limit: int) -> Iterator[str]:
    evidence = clip(demand["evidence"], evidence_limit)
    if demand["kind"] == "priority":
        yield f"The operator asks: {evidence}"
    else:
        yield f"{demand['title']}\n{fenced(evidence)}"
    if changed := _changed_when_it_broke(instance, demand):
        yield f"It began to fail with a commit that changed: {', '.join(changed)}"
    check = demand.get("check", {})
    if "finding" in check:
        yield from _about_a_finding(instance, demand["id"], check["finding"])
    if "tests" in check:
        yield f"Must pass: {' '.join(check['tests'])}"
    if "command" in check:
        yield f"Must succeed: {check['command']}"
    if approved := demand.get("harness_files"):
        yield f"This task is in another repository, and allows these paths: {', '.join(approved)}"
    if allowed := demand.get("may_change_tests"):
        yield f"For this task you may change the existing tests in: {', '.join(allowed)}"
    if standing := standings.read(instance.store.snapshot()).get(demand["id"]):
        for attempt in standing["attempts"]:
            yield f"Earlier attempt, {attempt['outcome']}: {attempt['reason']}"
        for answer in standing.get("answers", []):
            yield f"Question: {answer['question']}\nThe operator answers: {answer['text']}"
        if "remaining" in standing:
            yield f"Part of it has landed. Do what remains:\n{fenced(standing['remaining'])}"
        reverts = [each["cycle"] for each in standing["attempts"] if each["outcome"] == "reverted"]
        if reverts and (revert := History(instance).get(reverts[-1])):
            why = clip(revert["proposal"]["plan"], min(evidence_limit // 2, 2000))
            yield f"That work was taken back, so do it differently. What was seen:\n{fenced(why)}"


def _about_a_finding(instance: Instance, key: str, target: Target) -> Iterator[str]:
    from eeebot.checks.findings import KINDS  # Slow to import.

    yield KINDS[target["source"]].task
    state = instance.store.snapshot()
    series = findings.objectives(state).get(target["subject"])
    standing = standings.read(state).get(key)
    told = {one_line(each["reason"], 300) for each in standing["attempts"]} if standing else set()
    tried = series.get("tried", []) if series and target["source"] == "objectives" else []
    if tried := [each for each in tried if each["summary"] not in told]:
        gains = (f", gain {each['gain']:.1%}" if "gain" in each else "" for each in tried)
        lines = [f"{t['outcome']}{g}: {t['summary']}" for t, g in zip(tried, gains, strict=True)]
        yield "Tried before:\n" + fenced("\n".join(lines[-8:]))


def _changed_when_it_broke(instance: Instance, demand: Demand) -> list[str]:
    """The files, if they are few enough to be a clue."""
    if "failing_since" not in demand:
        return []
    commit = instance.repository.commit_info(demand["failing_since"])
    paths = list(instance.repository.changes(commit.parents[0], commit.id))
    return paths if len(paths) <= MAX_FILES else []


def _subject(instance: Instance, demand: Demand) -> str:
    return "\n".join([subject_of(demand), *_changed_when_it_broke(instance, demand)])


def _text_of(instance: Instance, commit: str, path: str) -> str:
    content = instance.repository.read_path(commit, path) or b""
    return "" if b"\0" in content else TextFile(path, content).text
