"""Which files a command relies on to judge, as opposed to the files that it judges.

`python scripts/report.py | grep 42` judges the script. `sh checks/total.sh` is judged by one.
"""

import re
import shlex
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from eeebot.runners.table import is_test_module

if TYPE_CHECKING:
    from eeebot.runners.table import ImportGraph

_CHECKER = re.compile(r"(?<![a-z])(check|verif|validat|lint|test|assert|accept|smoke|grade)")
_EXPECTATION = re.compile(r"expect|golden|baseline|snapshot")
_RUNNER = re.compile(
    r"python[\d.]*|(ba|da|z)?sh|node|perl|ruby|source|\.|env|exec|timeout|-\w|\w+=.*|\d+"
)
_TOOLS = frozenset(("ruff", "mypy", "flake8", "pylint", "isort", "black", "eslint", "prettier"))
_SETTINGS = (".toml", ".ini", ".cfg", ".json", ".yaml", ".yml")
_SETTINGS_FLAG = re.compile(r"--(config(-file)?|rcfile|settings(-file|-path)?)")
_OPERATORS = frozenset(("&&", "||", ";", "|", "(", ")", "&"))


def judges_in(command: str, asked: str, graph: "ImportGraph") -> set[str]:
    """`asked` is the operator's text: a script that it names is what the work is about."""
    judges: set[str] = set()
    for words, is_examined in _simple_commands(command):
        program = _program(words)
        for path in _programs(words, graph):
            is_subject = PurePosixPath(path).stem in asked or _has_tests(path, graph)
            if not is_examined and (_CHECKER.search(path.lower()) or not is_subject):
                judges.add(path)
        if program == "make" and "Makefile" in graph.files:
            judges |= {
                path for path in graph.needed_by(["Makefile"]) if _CHECKER.search(path.lower())
            }
        for path in (path for word in words for path in _files(word, graph)):
            is_compared = program in ("diff", "cmp") and "-" in words
            if _EXPECTATION.search(path.lower()) or is_compared:
                judges.add(path)
    helpers = graph.needed_by(judges)
    return judges | {
        p for p in helpers if _CHECKER.search(p.lower()) or _EXPECTATION.search(p.lower())
    }


def configuration_of(command: str, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that a tool in `command` may read its settings from, in any folder."""
    tools: set[str] = set()
    named: set[str] = set()
    for words, _ in _simple_commands(command):
        tools.add(PurePosixPath(_program(words)).name)
        tools.update(_TOOLS.intersection(words))  # Also behind `npx`, `uv run` and the like.
        given = (after for before, after in pairwise(words) if _SETTINGS_FLAG.fullmatch(before))
        named.update(given, (w.partition("=")[2] for w in words if _SETTINGS_FLAG.match(w)))
    names = "|".join(re.escape(tool) for tool in tools if tool and "." not in tool)
    settings = re.compile(rf"\.?({names})(rc|ignore|[.-]?config)?(\.config)?(\.\w+)?", re.I)
    return [
        path
        for path in paths
        if path in named or f"./{path}" in named or (names and _configures(path, settings))
    ]


def _configures(path: str, settings: re.Pattern[str]) -> bool:
    file = PurePosixPath(path)
    is_settings = file.name.startswith(".") or file.suffix in _SETTINGS or "config" in file.name
    return bool((is_settings or file.name.endswith("rc")) and settings.fullmatch(file.name))


def programs_in(command: str, graph: "ImportGraph") -> set[str]:
    return {path for words, _ in _simple_commands(command) for path in _programs(words, graph)}


def _program(words: list[str]) -> str:
    return next((word for word in words if not _RUNNER.fullmatch(word)), "")


def _programs(words: list[str], graph: "ImportGraph") -> list[str]:
    return _files(_program(words), graph, as_module="-m" in words)


def _simple_commands(command: str) -> Iterator[tuple[list[str], bool]]:
    """Each one's words, and whether something else looks at its output."""
    reader = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    reader.whitespace_split = True
    try:
        tokens = list(reader)
    except ValueError:
        tokens = command.split()
    words: list[str] = []
    for token in [*tokens, ";"]:
        if token not in _OPERATORS:
            words.append(token)
        elif words:
            is_kept = ">" in words and "/dev/null" not in words
            yield words, token in ("|", ")") or is_kept
            words = []


def _files(word: str, graph: "ImportGraph", as_module: bool = False) -> list[str]:
    word = word.removeprefix("./")
    if word in graph.files:
        return [word]
    if "*" in word:
        return [path for path in graph.files if fnmatchcase(path, word)]
    return sorted(graph.named(word)) if as_module or "." in word else []


def _has_tests(path: str, graph: "ImportGraph") -> bool:
    return any(map(is_test_module, graph.affected_by([path]) - {path}))
