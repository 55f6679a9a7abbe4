"""An objective as a check: a command that prints a number, measured on two trees in turns."""

import math
import re
import statistics
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import NamedTuple

from eeebot.base.paths import is_within
from eeebot.base.text import digest, one_line, printable
from eeebot.checks.running import Checks
from eeebot.runners import table
from eeebot.sandbox.scratch import Scratch
from eeebot.settings.initiative import Objective
from eeebot.settings.instance import Settings
from eeebot.state.records import Measured, Target

TASK = (
    "Improve this number by making the code better for every input. Keep its behaviour. The "
    "command and its files are locked, and a cache that helps only because the benchmark repeats "
    "itself does not count. If you see no real gain, call `give_up` and say what you tried."
)
ROUNDS = 7
MIN_ROUNDS = 3
ENOUGH_SECONDS = 120  # For all the rounds of one measurement, if the command is slow.
_NUMBER = re.compile(
    r"(?<![\w.])(?:(?<!-)-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:[eE][+-]?\d+)?"
)


class UnmeasuredError(Exception):
    """The command failed, or printed no number."""

    def __init__(self, why: str, output: str, tree: str) -> None:
        super().__init__(why)
        self.output, self.tree = output, tree


class Reading(NamedTuple):
    value: float  # The median.
    spread: float  # In the same unit.

    @property
    def noise(self) -> float:
        return share(self.spread, self.value)


def share(part: float, whole: float) -> float:
    return round(part / abs(whole), 4) if whole else math.copysign(bool(part), part)


def last_number(output: str) -> float | None:
    numbers = _NUMBER.findall(printable(output))
    value = float(numbers[-1].replace(",", "")) if numbers else math.nan
    return value if math.isfinite(value) else None


def measure(checks: Checks, objective: Objective, trees: Sequence[str]) -> list[Reading]:
    """The trees take turns, so that the host's moods hit all alike."""
    values: list[list[float]] = [[] for _ in trees]
    with ExitStack() as stack:
        scratches = [_ready(checks, stack, tree) for tree in trees]
        seconds = 0.0
        for done in range(1, ROUNDS + 2):
            turn = list(zip(trees, scratches, values, strict=True))
            for tree, scratch, own in turn if done % 2 else reversed(turn):
                value, spent = _once(checks, objective, scratch, tree)
                own.append(value)
                seconds += spent
            is_exact = done > MIN_ROUNDS and all(len(set(own)) == 1 for own in values)
            if is_exact or (done > MIN_ROUNDS and seconds > ENOUGH_SECONDS):
                break
    return [reading(own[1:]) for own in values]  # The first round warms the caches.


def reading(values: Sequence[float]) -> Reading:
    """Of five or more, the spread leaves out the lowest and the highest."""
    ordered = sorted(values)[1:-1] if len(values) >= 5 else sorted(values)
    return Reading(statistics.median(ordered), ordered[-1] - ordered[0])


def compare(checks: Checks, objective: Objective, base: str, tree: str) -> Measured:
    before, after = measure(checks, objective, [base, tree])
    sign = 1 if objective["better"] == "higher" else -1
    return Measured(
        name=objective["name"],
        before=before.value,
        after=after.value,
        gain=share(sign * (after.value - before.value), before.value) + 0.0,
        noise=share(max(before.spread, after.spread), before.value),
    )


def is_clear(objective: Objective, result: Measured) -> bool:
    """Whether it moved, either way, by more than `min_gain` and more than its noise."""
    return abs(result["gain"]) > max(objective["min_gain"], result["noise"])


def in_words(result: Measured) -> str:
    way = "worse" if result["gain"] < 0 else "better"
    return (
        f"{result['name']} went from {result['before']:.6g} to {result['after']:.6g}, "
        f"{abs(result['gain']):.1%} {way}, with noise of {result['noise']:.1%}"
    )


def _ready(checks: Checks, stack: ExitStack, tree: str) -> Scratch:
    scratch, failure = stack.enter_context(checks.prepared(tree))
    if failure:
        raise UnmeasuredError(f"cannot run: {failure.problem}", failure.output, tree)
    return scratch


def _once(checks: Checks, objective: Objective, scratch: Scratch, tree: str) -> tuple[float, float]:
    result = scratch.shell(objective["run"], checks.gate["timeout_seconds"])
    value = last_number(result.output)
    if result.status != 0 or value is None:
        last = one_line(result.output.strip().rpartition("\n")[2], 120)
        why = "printed no number" if result.status == 0 else result.ending
        raise UnmeasuredError(f"{why} ({last})" if last else why, result.output, tree)
    return value, result.seconds


def own_files(checks: Checks, objective: Objective, tree: str) -> set[str]:
    """The files that do the measuring: what the command names, and what that needs beside it."""
    graph = table.import_graph(checks.repository, checks.cache, tree)
    words = re.findall(r"[^\s\"'=<>|;&()]+", objective["run"])
    named = {word.removeprefix("./") for word in words} & graph.files.keys()
    for module in re.findall(r"(?<!\S)-m +([\w.]+)", objective["run"]):
        named |= graph.named(module)
    named = {path for path in named if not is_within(path, objective["paths"])}
    folders = {str(PurePosixPath(path).parent) for path in named} - {"."}
    # A script may lie among the code that it measures, which then has tests.
    beside = (path for path in graph.needed_by(named) if is_within(path, folders))
    tested = graph.needed_by(filter(table.is_test_module, graph.files))
    helpers = (p for p in beside if p not in tested or table.belongs_to_tests(p))
    return named | {path for path in helpers if not is_within(path, objective["paths"])}


def inputs_among(objective: Objective, paths: Collection[str]) -> Iterator[str]:
    """Those that the number may depend on."""
    for path in paths:
        is_code = table.of_file(path) and not table.belongs_to_tests(path)
        if is_within(path, objective["paths"]) if objective["paths"] else is_code:
            yield path


def version(checks: Checks, objective: Objective, tree: str) -> str:
    files = checks.repository.files(tree)
    paths = {*inputs_among(objective, files), *own_files(checks, objective, tree)}
    return digest(objective, [(path, files[path].id) for path in sorted(paths)])


def named(settings: Settings, name: str) -> Objective | None:
    return next((each for each in settings["objectives"] if each["name"] == name), None)


def holds(checks: Checks, settings: Settings, tree: str, target: Target) -> bool:
    return named(settings, target["subject"]) is not None
