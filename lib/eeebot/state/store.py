"""The branch `eeebot/state`: reading its records, and committing to it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar, overload

from eeebot.base import locks
from eeebot.base.cache import Cache
from eeebot.git import branches
from eeebot.git.checkout import checkouts, link_checkout
from eeebot.git.repository import LOOP_IDENTITY, Entry, Repository
from eeebot.state.records import Typed

BRANCH = "eeebot/state"
FOLDER = "eeebot-state"
T = TypeVar("T")


class Snapshot:
    """The state as one commit has it."""

    def __init__(self, repository: Repository, cache: Cache, commit: str | None) -> None:
        self.repository = repository
        self.commit = commit
        self._cache = cache

    @overload
    def read(self, path: Typed[T]) -> T | None: ...
    @overload
    def read(self, path: str) -> object: ...
    def read(self, path: str) -> Any:
        """A record, or None if there is no such file. An unreadable one is an error."""
        entry = self.repository.entry(self.commit, path)
        return self._record(path, entry) if entry else None

    def read_known(self, path: Typed[T]) -> T:
        """A record that the caller has found listed in this snapshot."""
        record = self.read(path)
        assert record is not None, path
        return record

    def names(self, folder: str) -> list[str]:
        return sorted(self._children(folder))

    def read_folder(self, folder: Typed[T]) -> list[T]:
        files = self._children(folder).items()
        return [self._record(f"{folder}/{name}", e) for name, e in files if name.endswith(".yaml")]

    def remember(self, kind: str, path: str, compute: Callable[[], T]) -> T:
        """What follows from the file or folder at `path` alone."""
        entry = self.repository.entry(self.commit, path)
        return self._cache.remember(kind, entry.id, compute) if entry else compute()

    def _children(self, folder: str) -> Mapping[str, Entry]:
        entry = self.repository.entry(self.commit, folder)
        return self.repository.children(entry.id) if entry and not entry.is_file else {}

    def _record(self, path: str, entry: Entry) -> Any:
        return self._cache.remember(path, entry.id, partial(self._decode, path, entry))

    def _decode(self, path: str, entry: Entry) -> Any:
        from eeebot.state import codec  # Slow to import, and the result is cached.

        return codec.decode(path, self.repository.read(entry.id), f"{FOLDER}/{path}")


class Edit(Snapshot):
    """Changes for one commit. Reading still gives the state without them."""

    def __init__(self, repository: Repository, cache: Cache, commit: str | None) -> None:
        super().__init__(repository, cache, commit)
        self.files: dict[str, Entry | None] = {}
        self.afterwards: list[Callable[[], None]] = []  # Called once the state has the changes.

    def put(self, path: str, record: Mapping[str, object]) -> None:
        from eeebot.state import codec

        if self.read(path) != record:  # Reading first keeps an unreadable file from being replaced.
            self.files[path] = entry = self.repository.add_file(codec.encode(path, record))
            self._record(path, entry)  # Now, so that no later stage need load the parser.

    def remove(self, path: str) -> None:
        self.files[path] = None

    def result(self) -> Snapshot:
        """The state with the changes so far."""
        if not self.files:
            return self
        tree = self.repository.edit_tree(self.commit, self.files)
        return Snapshot(self.repository, self._cache, tree)


class Store:
    def __init__(self, repository: Repository, cache: Cache) -> None:
        self._repository = repository
        self._cache = cache
        self.folder = repository.root / FOLDER
        self.has_committed = False

    def snapshot(self, commit: str | None = None) -> Snapshot:
        return Snapshot(self._repository, self._cache, commit or self._repository.tip(BRANCH))

    def update(self, change: Callable[[Edit], str], author: str = LOOP_IDENTITY) -> bool:
        """Commit what `change` does, with the message that it returns. False if it did nothing."""
        repository, is_new = self._repository, False
        self.repair()
        with locks.hold(repository.private, "state"):
            while True:
                edit = Edit(repository, self._cache, repository.tip(BRANCH))
                message = change(edit)
                tree = repository.edit_tree(edit.commit, edit.files)
                if edit.commit and tree == repository.commit_info(edit.commit).tree:
                    break
                parents = [edit.commit] if edit.commit else []
                commit = repository.add_commit(tree, parents, message, author)
                # This fails only if a person committed to the branch meanwhile.
                if branches.advance(repository, BRANCH, edit.commit, commit):
                    self.has_committed = is_new = True
                    break
            for follow_up in edit.afterwards:
                follow_up()
        return is_new

    def repair(self) -> None:
        """Finish what a killed run began, and put the checkout there if it is missing."""
        repository = self._repository
        is_checked_out = any(
            each.folder == self.folder and (each.control / "index").exists()
            for each in checkouts(repository)
        )
        if is_checked_out and not branches.has_unfinished_move(repository):
            return
        with locks.hold(repository.private, "state"):
            branches.finish_move(repository)
            if not is_checked_out:
                link_checkout(repository, self.folder, BRANCH)
