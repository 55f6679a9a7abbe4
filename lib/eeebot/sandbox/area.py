"""The folders in which scratch trees and caches lie. Large ones are kept, swept, for reuse."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from eeebot.base.files import DamagedFileError, read_json, remove_tree, unique_name
from eeebot.git.copies import Copy
from eeebot.git.repository import Repository

MIN_WORTH_KEEPING = 100  # Files.
# Two of each kind, since the executor has one while the gate takes the other.
_SPARES = {"tree": ("spare-1", "spare-2"), "caches": ("caches-1", "caches-2")}


@contextmanager
def copy_of(repository: Repository, tree: str) -> Iterator[Copy]:
    """The folder above the copy is this caller's alone too."""
    is_large = len(repository.files(tree)) >= MIN_WORTH_KEEPING
    with borrowed(repository, "tree", lambda copy: copy.become(repository, tree), is_large) as copy:
        yield copy


@contextmanager
def borrowed(
    repository: Repository, kind: str, fill: Callable[[Copy], None], is_worth_keeping: bool = True
) -> Iterator[Copy]:
    """A folder that `fill` brings up to date. It may start with what an earlier `fill` wrote."""
    area = repository.private / "scratch"
    area.mkdir(parents=True, exist_ok=True)
    own, times_tell = area / unique_name(), sees_every_write(area)
    spares = _SPARES[kind] if times_tell and is_worth_keeping else ()
    with _in_use(area):
        try:
            copy = _take_spare(own, spares) or _new(own)
            fill(copy)
            if not times_tell:
                copy.written.clear()
            yield copy
            if spares:
                with suppress(OSError):
                    _leave_spare(copy, spares)
        finally:
            remove_tree(own)


def _new(own: Path) -> Copy:
    own.mkdir(0o700)
    (own / "tree").mkdir()
    (own / "tree").chmod(0o755)
    return Copy(own / "tree")


def _take_spare(own: Path, spares: Sequence[str]) -> Copy | None:
    for name in spares:
        with suppress(OSError, DamagedFileError):
            own.with_name(name).rename(own)
            is_alone = sorted(os.listdir(own)) == ["tree", "written.json"]
            if is_alone and (note := read_json(own / "written.json", dict))["boot"] == boot():
                copy = Copy(own / "tree", note["written"])
                copy.sweep()  # Again, since a person or a stray process may have been here.
                return copy
        remove_tree(own)
    return None


def _leave_spare(copy: Copy, spares: Sequence[str]) -> None:
    own = copy.folder.parent
    copy.sweep()
    # Nothing here is synced to the disk, so it holds only until the power goes.
    (own / "written.json").write_text(json.dumps({"boot": boot(), "written": copy.written}))
    for name in spares:
        with suppress(OSError):  # That place is taken.
            own.rename(own.with_name(name))
            return


def boot() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text()


def sees_every_write(area: Path) -> bool:
    """In memory, a write through `mmap` leaves a file's times as they were."""
    device = area.stat().st_dev
    wanted = b"%d:%d" % (os.major(device), os.minor(device))
    mounts = Path("/proc/self/mountinfo").read_bytes().splitlines()
    kinds = {line.partition(b" - ")[2].split()[0] for line in mounts if line.split()[2] == wanted}
    return not kinds & {b"tmpfs", b"ramfs"}


@contextmanager
def _in_use(area: Path) -> Iterator[None]:
    """Whoever finds nobody else here removes what killed runs left.

    By a lock, since a job in another container is alive without being in our /proc.
    """
    descriptor = os.open(area, os.O_RDONLY)
    try:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for folder in area.iterdir():
                if not any(folder.name in names for names in _SPARES.values()):
                    remove_tree(folder)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)
