"""Which files a command relies on to judge, as opposed to the files that it judges.

`python scripts/report.py | grep 42` judges the script. `sh checks/total.sh` is judged by one.
"""

import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from eeebot.runners.python.import_graph import ImportGraph
from eeebot.runners.table import is_test_module

_CHECKER = re.compile(r"(?<![a-z])(check|verif|validat|lint|test|assert|accept|smoke|grade)")
_EXPECTATION = re.compile(r"expect|golden|baseline|snapshot")
_RUNNER = re.compile(r"python[\d.]*|(ba|da|z)?sh|source|\.|env|exec|timeout|-\w|\w+=.*|\d+")
_OPERATORS = frozenset(("&&", "||", ";", "|", "(", ")", "&"))


def judges_in(command: str, asked: str, reach: ImportGraph) -> set[str]:
    """`asked` is the operator's text: a script that it names is what the work is about."""
    judges: set[str] = set()
    for words, is_examined in _simple_commands(command):
        program = _program(words)
        for path in _programs(words, reach):
            is_subject = PurePosixPath(path).stem in asked or _has_tests(path, reach)
            if not is_examined and (_CHECKER.search(path.lower()) or not is_subject):
                judges.add(path)
        if program == "make" and "Makefile" in reach.files:
            judges |= {
                path for path in reach.needed_by(["Makefile"]) if _CHECKER.search(path.lower())
            }
        for path in (path for word in words for path in _files(word, reach)):
            is_compared = program in ("diff", "cmp") and "-" in words
            if _EXPECTATION.search(path.lower()) or is_compared:
                judges.add(path)
    helpers = reach.needed_by(judges)
    return judges | {
        p for p in helpers if _CHECKER.search(p.lower()) or _EXPECTATION.search(p.lower())
    }


def programs_in(command: str, reach: ImportGraph) -> set[str]:
    return {path for words, _ in _simple_commands(command) for path in _programs(words, reach)}


def _program(words: list[str]) -> str:
    return next((word for word in words if not _RUNNER.fullmatch(word)), "")


def _programs(words: list[str], reach: ImportGraph) -> list[str]:
    return _files(_program(words), reach, as_module="-m" in words)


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


def _files(word: str, reach: ImportGraph, as_module: bool = False) -> list[str]:
    word = word.removeprefix("./")
    if word in reach.files:
        return [word]
    if "*" in word:
        return [path for path in reach.files if fnmatchcase(path, word)]
    return sorted(reach.named(word)) if as_module or "." in word else []


def _has_tests(path: str, reach: ImportGraph) -> bool:
    return any(map(is_test_module, reach.affected_by([path]) - {path}))
