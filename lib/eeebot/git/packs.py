"""The objects that a push sends, and keeping those that a fetch brings."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from dulwich.objects import ObjectID, ShaFile
from dulwich.pack import PackData, PackInflater

from eeebot.base import locks
from eeebot.git.ancestry import apart
from eeebot.git.repository import SUBMODULE, Repository, store_object

# As in Git, so that a month of small fetches does not leave thousands of packs to search.
MAX_KEPT_LOOSE = 100


def lacking(repository: Repository, commit: str, known: Iterable[str | None]) -> list[str]:
    """What a repository that has `known` needs for `commit`. dulwich would read all history."""
    names: list[str] = []
    for info in apart(repository, commit, known).ours:
        earlier = [repository.commit_info(parent).tree for parent in info.parents]
        names += (info.id, *_new_in(repository, info.tree, earlier))
    return list(dict.fromkeys(names))


def load(repository: Repository, names: Iterable[str]) -> Iterator[ShaFile]:
    return (repository.raw.object_store[ObjectID(name.encode())] for name in names)


def keep(repository: Repository, pack: IO[bytes]) -> None:
    """Store the objects of a fetched pack durably."""
    store = repository.raw.object_store
    pack.seek(0)
    objects = int.from_bytes(pack.read(12)[8:])
    pack.seek(0)
    if objects > MAX_KEPT_LOOSE:
        with locks.hold(repository.private, "state"):
            for left in Path(store.pack_dir).glob("pack-*.idx.lock"):
                left.unlink()  # By a killed run: Git itself never makes one.
            store.fsync_object_files = True
            store.add_thin_pack(pack.read, None)
    elif objects:
        with PackData.from_file(pack, store.object_format) as data:
            for item in PackInflater.for_pack_data(data, store.get_raw):
                if item.id not in store:
                    store_object(repository.git_dir, item)


def _new_in(repository: Repository, tree: str, earlier: list[str]) -> Iterator[str]:
    if tree in earlier:
        return
    yield tree
    before = [repository.children(each) for each in earlier]
    for name, entry in repository.children(tree).items():
        were = [children[name] for children in before if name in children]
        if entry.is_folder:
            yield from _new_in(repository, entry.id, [was.id for was in were if was.is_folder])
        elif entry not in were and entry.mode != SUBMODULE:
            yield entry.id
