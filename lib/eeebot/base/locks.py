"""The three locks, always taken in this order: cycle, sandbox, state.

The kernel holds them, so a crash leaves none behind.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

# The descriptor of the cycle lock, for the stages that inherit it. It stays locked while any of
# them lives, even if the process that took it is killed.
INHERITED_CYCLE_LOCK = "EEEBOT_CYCLE_LOCK_FD"


class LockBusyError(Exception):
    """Another cycle is running."""


@contextmanager
def hold(folder: Path, name: Literal["sandbox", "state"]) -> Iterator[None]:
    """Wait for a lock and hold it."""
    with _locked(_lock_file(folder, name), wait=True):
        yield


@contextmanager
def hold_job(folder: Path, job: str) -> Iterator[None]:
    """Wait for any other run of a job to end. This comes before all three."""
    with _locked(_lock_file(folder, f"job-{job}"), wait=True):
        yield


@contextmanager
def hold_cycle(folder: Path) -> Iterator[int]:
    """Hold the cycle lock without waiting, and yield its descriptor."""
    path = _lock_file(folder, "cycle")
    inherited = os.environ.get(INHERITED_CYCLE_LOCK, "")
    if inherited.isdigit() and _is_open_on(int(inherited), path):
        yield int(inherited)
        return
    with _locked(path, wait=False) as descriptor:
        yield descriptor


def is_cycle_running(folder: Path) -> bool:
    import fcntl

    with suppress(FileNotFoundError), open(folder / "locks/cycle", "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _lock_file(folder: Path, name: str) -> Path:
    (folder / "locks").mkdir(parents=True, exist_ok=True)
    return folder / "locks" / name


@contextmanager
def _locked(path: Path, wait: bool) -> Iterator[int]:
    from filelock import lock_descriptor  # Slow to import, and most stages take no lock.

    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        if not lock_descriptor(descriptor, blocking=wait):
            raise LockBusyError
        yield descriptor
    finally:
        os.close(descriptor)


def _is_open_on(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except OSError:
        return False
