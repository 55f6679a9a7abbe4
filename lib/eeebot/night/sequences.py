"""What a cycle did, in a few plain words for each action, and the sequences that recur."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, TypedDict

from eeebot.agent.executor import TOOLS
from eeebot.agent.transcripts import Step
from eeebot.base.redaction import redact
from eeebot.llm.replies import ToolCall
from eeebot.runners.table import RUNNERS
from eeebot.state.cycles import PASSED
from eeebot.state.records import Outcome

MAX_ACTIONS = 60
SHORTEST, LONGEST = 2, 6
MIN_CYCLES, MIN_DAYS = 3, 2

_WORD = re.compile(r"[\w./-]{1,80}")
_OPERATOR = re.compile(r"&&|\|\||[;|\n]")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"|<<.*", re.DOTALL)
# These run something else, so the next word says what the command does.
_LAUNCHERS = {
    *("sh", "bash", "make", "python", "python -m", "cargo", "go", "go run"),
    *("node", "node --test", "npx", "npm", "npm run", "pnpm", "pnpm run", "yarn", "yarn run"),
}
# Looking around and running the tests take no skill: the executor's prompt says to.
_ROUTINE = re.compile(
    "".join(f"{runner.routine_commands}|" for runner in RUNNERS if runner.routine_commands)
    + r"(cd|ls|cat|head|tail|grep|find|sed|wc|echo|pwd|which|rm|mkdir|git|true|diff|sort)( .*)?"
)


class Entry(TypedDict):
    outcome: Outcome
    actions: list[str]


class Habit(NamedTuple):
    actions: tuple[str, ...]
    cycles: list[str]
    days: int

    @property
    def commands(self) -> list[str]:
        return sorted({each.removeprefix("run ") for each in self.actions if _is_special(each)})


def actions_in(steps: Iterable[Step]) -> list[str]:
    made = (name for step in steps for call, _ in step.actions for name in _names(call))
    return [name for name, _ in groupby(made)][:MAX_ACTIONS]


def habits(days: Mapping[str, Mapping[str, Entry]]) -> list[Habit]:
    """Sequences with a command of the repository's own, in work that passed the gate."""
    seen: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    passed = set()
    for day, entries in days.items():
        for cycle, entry in entries.items():
            if entry["outcome"] in PASSED:
                passed.add(cycle)
            for sequence in _sequences([_without_file(each) for each in entry["actions"]]):
                seen[sequence][cycle] = day
    found = (Habit(each, [*cycles], len({*cycles.values()})) for each, cycles in seen.items())
    return sorted(
        (
            habit
            for habit in found
            if len(habit.cycles) >= MIN_CYCLES and habit.days >= MIN_DAYS
            if not passed.isdisjoint(habit.cycles)
        ),
        key=lambda habit: (-len(habit.cycles) * len(habit.actions), habit.actions),
    )


def _names(call: ToolCall) -> Iterator[str]:
    """Only plain words are kept, so that nothing in the index can read as a sentence."""
    if call.name == "run":
        line = _QUOTED.sub("?", redact(str(call.arguments.get("command", ""))))
        yield from (f"run {name}" for name in map(_program, _OPERATOR.split(line)) if name)
    elif any(call.name == tool.name for tool in TOOLS):
        path = str(call.arguments.get("path", "")).removeprefix("./")
        yield f"{call.name} {path}" if _WORD.fullmatch(path) else call.name


def _program(command: str) -> str:
    """Such as `make docs`, `npm run build` or `python scripts/build.py`."""
    words = [word.removeprefix("./") for word in command.split()]
    while words and re.match(r"\w+=", words[0]):
        del words[0]
    if not words or not _WORD.fullmatch(words[0]):
        return ""
    name = re.sub(r"^python[\d.]*$", "python", words[0])
    for word in words[1:]:
        longer = f"{name} {word}"
        is_part = _WORD.fullmatch(word) and not word.startswith("-")
        if name not in _LAUNCHERS or not (is_part or longer in _LAUNCHERS):
            break
        name = longer
    return name


def _without_file(action: str) -> str:
    """The same procedure may be applied to another file each time."""
    return action if action.startswith("run ") else action.partition(" ")[0]


def _is_special(action: str) -> bool:
    return action.startswith("run ") and not _ROUTINE.fullmatch(action.removeprefix("run "))


def _sequences(actions: Sequence[str]) -> Iterator[tuple[str, ...]]:
    actions = [name for name, _ in groupby(actions) if name != "finish"]
    for length in range(SHORTEST, LONGEST + 1):
        for start in range(len(actions) - length + 1):
            if any(map(_is_special, part := actions[start : start + length])):
                yield tuple(part)
