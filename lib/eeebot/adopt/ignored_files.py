"""Finds out by experiment which ignored files the tests need, for `gate.carry`."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from eeebot.git.folders import Ignores
from eeebot.git.repository import Repository
from eeebot.runners import table
from eeebot.runners.report import Report, file_of
from eeebot.state.store import FOLDER

MAX_TRIALS = 12
MAX_FILES = 2000
MAX_BYTES = 50_000_000
# A model can read whatever is carried, so nothing hidden or private is chosen for a person.
_NEVER = re.compile(
    rf"\..*|{FOLDER}|__pycache__|node_modules|build|dist|htmlcov|site|_build|.*(~|\.(py[co]|log|orig|o))"
    r"|.*(secret|credential|passw|token|private|local_?settings|settings_?local).*"
    r"|id_(rsa|ed25519).*|.*\.(env|key|pem|p12|pfx|kdbx)",
    re.IGNORECASE,
)

# Runs the tests with these patterns carried: those in some files, or all.
Trial = Callable[[list[str], Collection[str] | None], Report]


def needed(patterns: list[str], plain: Report, trial: Trial) -> tuple[list[str], Report]:
    """The fewest patterns with which the most tests pass, and the report with those."""
    if not patterns or (plain.tests and len(plain.passes()) == len(plain.tests)):
        return [], plain
    best = trial(patterns, None)
    if not (gained := best.passes() - plain.passes()):
        return [], plain
    files, kept = set(map(file_of, gained)), patterns
    for pattern in patterns:
        fewer = [each for each in kept if each != pattern]
        if fewer and gained <= trial(fewer, files).passes():
            kept = fewer
    return kept, best if kept == patterns else trial(kept, None)


def candidates(repository: Repository, tree: str) -> list[str]:
    """A pattern for each group of ignored files in the checkout, the likeliest first."""
    tracked = repository.files(tree).keys()
    groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for path in _ignored_files(repository, tree, tracked):
        top, _, rest = path.partition("/")
        metadata = re.match(r".*\.egg-info/", path)
        key = (metadata[0], "") if metadata else (top, PurePosixPath(rest).suffix if rest else "")
        groups[key].append(path)
    tops = {path.partition("/")[0] for path in tracked}
    patterns = [
        pattern_for(groups[key])
        for key in sorted(
            groups, key=lambda key: (key[0] not in tops, not table.of_file(key[1]), key)
        )
    ]
    return [each for each in patterns if _is_fit(repository.root, each, tracked)][:MAX_TRIALS]


def pattern_for(paths: list[str]) -> str:
    """A pattern that matches all these paths, and little else."""
    if len(paths) == 1:
        return glob.escape(paths[0])
    folder = glob.escape(os.path.commonpath(paths))
    suffixes = {PurePosixPath(path).suffix for path in paths}
    return f"{folder}/**/*{glob.escape(suffixes.pop()) if len(suffixes) == 1 else ''}"


def _ignored_files(repository: Repository, tree: str, tracked: Collection[str]) -> Iterator[str]:
    exclude = repository.git_dir / "info/exclude"
    own_rules = exclude.read_text(errors="replace").splitlines() if exclude.is_file() else []
    ignored = Ignores(
        repository, tree, [*table.leftovers(), *(rule for rule in own_rules if rule[:1] not in "#")]
    )

    def walk(prefix: str, is_ignored: bool) -> Iterator[str]:
        for item in sorted(os.scandir(repository.root / prefix), key=lambda item: item.name):
            path = prefix + item.name
            if _NEVER.fullmatch(item.name) or item.is_symlink() or not os.access(item, os.R_OK):
                continue
            if item.is_file():
                if path not in tracked and (is_ignored or path in ignored):
                    yield path
            elif item.is_dir() and not _is_foreign(Path(item)):
                yield from walk(f"{path}/", is_ignored or f"{path}/" in ignored)

    return walk("", False)


def _is_foreign(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in ("pyvenv.cfg", "conda-meta", ".git"))


def _is_fit(root: Path, pattern: str, tracked: Collection[str]) -> bool:
    """Whether all that a pattern adds is small enough to copy for each run, and safe to."""
    matches = (file.relative_to(root) for file in root.glob(pattern) if file.is_file())
    added = [path for path in matches if str(path) not in tracked]
    return (
        len(added) <= MAX_FILES
        and sum((root / path).stat().st_size for path in added) <= MAX_BYTES
        and not any(_NEVER.fullmatch(part) for path in added for part in path.parts)
        and _modules(map(str, added)).isdisjoint(_modules(tracked))
    )


def _modules(paths: Iterable[str]) -> set[tuple[str, str]]:
    """`lib/a.js` is most likely built from `src/a.ts`, and a copy of it would hide each change."""
    sources = ((table.of_file(path), PurePosixPath(path).stem) for path in paths)
    return {(runner.name, stem) for runner, stem in sources if runner and runner.is_transpiled}
