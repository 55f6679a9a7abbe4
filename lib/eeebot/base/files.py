"""Writes that a kill, a power cut or a full disk cannot leave half done."""

import json
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from eeebot.base.errors import EeebotError
from eeebot.base.redaction import redact


class DamagedFileError(EeebotError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged", "Delete it. The next run carries on without it.")


def write_atomic(path: Path, content: bytes, mode: int = 0o666, draft: Path | None = None) -> None:
    """Publish `content` by renaming a draft, which by default lies beside `path`."""
    make_folder(path.parent)
    draft = draft or path.with_name(f".draft-{unique_name()}")
    draft.unlink(missing_ok=True)
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def unique_name() -> str:
    """A process's id is not enough: containers that share a volume each count from 1."""
    return f"{os.getpid()}-{os.urandom(4).hex()}"


def rename(source: Path, target: Path) -> None:
    os.replace(source, target)
    _sync_folder(target.parent)


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        _sync_folder(path.parent)


def write_json(path: Path, value: object) -> None:
    write_atomic(path, json.dumps(redact(value)).encode())


def read_json(path: Path, kind: type = object) -> Any:
    """What `write_json` left there, or None. Anything that is not of `kind` is an error."""
    try:
        value = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        raise DamagedFileError(path) from None
    if not isinstance(value, kind):
        raise DamagedFileError(path)
    return value


def read_note(path: Path, *keys: str) -> Any:
    """A mapping that can be worked out again. One that is damaged or lacks a key is None."""
    with suppress(DamagedFileError):
        note = read_json(path, dict)
        return note if note and note.keys() >= set(keys) else None
    return None


def remove_tree(path: Path) -> None:
    """Remove a folder, even one that untrusted code made unreadable."""
    import shutil  # With its compressors, it would slow every idle cycle.

    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(stat.S_IRWXU)
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    folder.chmod(stat.S_IRWXU)
        shutil.rmtree(path)


def _sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
