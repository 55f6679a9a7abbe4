"""`validate`: checks the files as they are on disk, so it can be a pull request's check."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.git import location
from eeebot.settings import skills
from eeebot.settings.instance import SCHEMA_OF, misnamed, parse
from eeebot.state import codec, cycles
from eeebot.state.instance import INSTANCE_FILE
from eeebot.state.store import FOLDER


def validate(folder: Path) -> tuple[int, list[EeebotError]]:
    """How many files were checked, and what is wrong with them."""
    checks = list(_checks(folder))
    if not checks:
        raise EeebotError(
            f"{folder} holds neither eeebot's settings nor its state",
            "Name an instance, or a checkout of its branch eeebot/state.",
        )
    errors = []
    for check in checks:
        try:
            check()
        except EeebotError as error:
            errors.append(error)
    return len(checks), errors


def _checks(folder: Path) -> Iterator[Callable[[], object]]:
    root = folder
    if not any((folder / name).exists() for name in (*SCHEMA_OF, FOLDER)):
        is_state = any((folder / name).exists() for name in (INSTANCE_FILE, "scorecard.yaml"))
        root = folder if is_state else location.working_tree(folder)
        if is_state:
            yield from _state_checks(folder, "")
    for name in SCHEMA_OF:
        if (root / name).is_symlink() or (root / name).exists():
            yield partial(_check_settings, root, name)
        elif error := misnamed(name, (file.name for file in root.iterdir())):
            yield partial(_fail, error)
    for path in sorted(str(file.relative_to(root)) for file in root.glob(f"{skills.FOLDER}/*/*")):
        if skills.is_skill(path) or skills.is_cases(path):
            yield partial(_check_skill, root, path)
    if (root / FOLDER).is_dir():
        yield from _state_checks(root / FOLDER, f"{FOLDER}/")


def _state_checks(folder: Path, prefix: str) -> Iterator[Callable[[], object]]:
    files = {folder / INSTANCE_FILE, *folder.rglob("*.[yY][aA][mM][lL]"), *folder.rglob("*.yml")}
    for file in sorted(files):
        path = str(file.relative_to(folder))
        if not path.startswith("."):  # Such as the workflow that runs this check.
            yield partial(_check_record, file, path, prefix + path)


def _check_settings(root: Path, name: str) -> None:
    parse(name, _content(root / name, name))


def _check_skill(root: Path, path: str) -> None:
    skills.parse(path, _content(root / path, path))


def _check_record(file: Path, path: str, name: str) -> None:
    if not os.path.lexists(file):
        raise EeebotError(f"{name} is missing", "Restore it from the state's history.")
    if file.suffix != ".yaml":
        raise EeebotError(f"{name} would never be read", "End its name in .yaml.")
    record = codec.decode(path, _content(file, name), name)
    if path.startswith("cycles/") and path != (home := cycles.path_of(record)):
        raise EeebotError(f"{name} is not where its id and time belong", f"Move it to {home}.")


def _content(file: Path, name: str) -> bytes:
    """No more of it than shows that it is too large."""
    if file.is_symlink() or not file.is_file():
        raise EeebotError(f"{name} is a link or a folder", "Commit it as a plain file.")
    with file.open("rb") as source:
        return source.read(codec.MAX_BYTES + 1)


def _fail(error: EeebotError) -> None:
    raise error
