"""The job `action-index`: keeps what each cycle did, and asks for a skill where that recurs."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from eeebot.agent import transcripts
from eeebot.base import clock, locks
from eeebot.base.errors import EeebotError
from eeebot.base.paths import is_within
from eeebot.base.text import count
from eeebot.fitness import hypotheses
from eeebot.git import messages
from eeebot.night import backlog, sequences
from eeebot.night.sequences import Entry, Habit
from eeebot.settings import skills
from eeebot.state.cycles import KEPT
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Typed
from eeebot.state.store import Edit, Snapshot

JOB = "action-index"
LEVER = "cost.tokens_per_integration"


def run(instance: Instance) -> str:
    with locks.hold_job(instance.private, JOB):
        if not (unread := backlog.unread(instance, "indexed")):
            return "no new transcript"
        days, damaged = _entries(instance, unread)
        news = [f"indexed {count(len(unread) - len(damaged), 'cycle')}"]
        news += (f"the transcript of {name} is damaged" for name in damaged)
        raised: list[str] = []
        instance.store.update(partial(_record, instance, days, news[0], raised))
        for cycle in unread:
            transcripts.mark(instance.private, cycle["id"], "indexed")
    return "; ".join([*news, *(f"raised: {title}" for title in raised)])


def read(state: Snapshot) -> dict[str, dict[str, Entry]]:
    """The cycles of each day at the tip."""
    days = (name.removesuffix(".yaml") for name in state.names("actions") if name.endswith(".yaml"))
    return {day: state.read_known(_path_of(day))["cycles"] for day in days}


def _path_of(day: str) -> Typed[dict[str, dict[str, Entry]]]:
    return Typed(f"actions/{day}.yaml")


def _entries(
    instance: Instance, unread: Sequence[Cycle]
) -> tuple[dict[str, dict[str, Entry]], list[str]]:
    days: dict[str, dict[str, Entry]] = {}
    damaged = []
    for cycle in unread:
        if (steps := backlog.steps_of(instance, cycle)) is None:
            damaged.append(cycle["id"])
        elif actions := sequences.actions_in(steps):
            entry = Entry(outcome=cycle["outcome"], actions=actions)
            days.setdefault(cycle["finished"][:10], {})[cycle["id"]] = entry
    return days, damaged


def _record(
    instance: Instance,
    new: dict[str, dict[str, Entry]],
    summary: str,
    raised: list[str],
    edit: Edit,
) -> str:
    known, oldest = read(edit), clock.stamp(clock.now() - KEPT)[:10]
    for day in known:
        if new and day < oldest:
            edit.remove(f"actions/{day}.yaml")
    for day, entries in new.items():  # However old: history keeps only what was once committed.
        edit.put(f"actions/{day}.yaml", {"cycles": known.get(day, {}) | entries})
    raised[:] = _raise_one(instance, edit) if new else []
    return messages.compose(f"{JOB}: {summary}", {"Raised:": "".join(raised)}, job=JOB)


def _raise_one(instance: Instance, edit: Edit) -> list[str]:
    if not is_within(f"{skills.FOLDER}/any", instance.settings()["surface"]):
        return []
    repository = instance.repository
    asked = [each["title"] for each in hypotheses.read(edit).values() if each["origin"] == JOB]
    written = [
        repository.read(blob).decode(errors="replace")
        for name, version in skills.versions(repository, instance.tip()).items()
        for path, blob in skills.files_of(repository, name, version).items()
        if skills.is_skill(path)
    ]
    for habit in sequences.habits(read(edit.result())):
        if any(
            all(command not in text for text in (*asked, *written)) for command in habit.commands
        ):
            with suppress(EeebotError):  # Such as when enough hypotheses are open.
                return [hypotheses.add(instance, edit, _idea(habit))["title"]]
            break
    return []


def _idea(habit: Habit) -> hypotheses.Idea:
    commands = " and ".join(f"`{command}`" for command in habit.commands)
    evidence = (
        f"{len(habit.cycles)} cycles on {habit.days} days each took these steps: "
        f"{', '.join(habit.actions)}.\n"
        f"Write them down in {skills.FOLDER}/NAME/{skills.SKILL_FILE}, so that the next cycle need "
        "not find them out. The file starts with `name: NAME` and `description:` (what it does and "
        f"when to use it) between two lines of `---`. Beside it, {skills.CASES_FILE} lists "
        "`cases:`, each with a `task` and a shell command `check` that fails until it is done."
    )
    sources = habit.cycles[-hypotheses.MAX_SOURCES :]
    return hypotheses.Idea(
        f"Write a skill for work that runs {commands}", evidence, sources, LEVER, JOB
    )
