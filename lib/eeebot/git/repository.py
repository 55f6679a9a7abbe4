"""A repository's objects and branches, with text ids and paths and with durable writes."""

import os
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from dulwich.errors import NotGitRepository
from dulwich.file import FileLocked
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree
from dulwich.refs import Ref
from dulwich.repo import Repo, UnsupportedExtension, UnsupportedVersion

from eeebot.base.errors import EeebotError
from eeebot.base.files import unique_name, write_atomic
from eeebot.git import commits, formats, location, reflog
from eeebot.git.commits import LOOP_IDENTITY as LOOP_IDENTITY
from eeebot.git.config import Config, load, require_trusted
from eeebot.git.lockfile import replace_if

FILE, EXECUTABLE, SYMLINK, SUBMODULE = 0o100644, 0o100755, 0o120000, 0o160000


class Entry(NamedTuple):
    mode: int
    id: str

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


class Change(NamedTuple):
    old: Entry | None
    new: Entry | None


class CommitInfo(NamedTuple):
    id: str
    tree: str
    parents: list[str]
    author: str
    time: int
    message: str


def blob_id(content: bytes) -> str:
    return Blob.from_string(content).id.decode()


def store_object(git_dir: Path, item: ShaFile) -> None:
    # dulwich's own writer does not sync, and leaves a lock file behind on a full disk.
    name = item.id.decode()
    folder = git_dir / "objects" / name[:2]
    draft = folder / f"tmp_obj_{unique_name()}"  # The name that `git gc` tidies away.
    write_atomic(folder / name[2:], item.as_legacy_object(), 0o444, draft)


class Repository:
    """Wherever a tree is asked for, a commit's id does as well, and None is the empty tree."""

    def __init__(self, folder: Path, only_reads: bool = False) -> None:
        self.root = location.working_tree(folder)
        self.git_dir = location.git_dir(self.root)
        self.private = location.private_folder(self.root)
        if not only_reads:
            require_trusted(self.root, self.git_dir)
        formats.require_supported(self.root, self.git_dir)
        try:
            self.raw = Repo(self.root)
        except NotGitRepository:
            raise EeebotError(
                f"{self.root / '.git'} is not a whole Git repository", "Clone it again."
            ) from None
        except (UnsupportedExtension, UnsupportedVersion) as error:
            raise EeebotError(
                f"{folder} uses a Git format that eeebot cannot handle safely ({error})",
                "Give eeebot a plain `git clone` of it.",
            ) from None

    @classmethod
    def create(cls, folder: Path, branch: str) -> "Repository":
        folder.mkdir(parents=True, exist_ok=True)
        Repo.init(folder, default_branch=branch.encode()).close()
        return cls(folder)

    def close(self) -> None:
        self.raw.close()

    def configuration(self) -> Config:
        return load(self.git_dir)

    def config(self, section: str, key: str) -> str | None:
        return self.configuration().get(f"{section}.{key}")

    def person(self) -> str:
        """Who an operator's commit is by."""
        return self.configuration().identity("author") or "operator <operator@localhost>"

    def ref(self, name: str) -> str | None:
        try:
            return self.raw.refs[Ref(os.fsencode(name))].decode()
        except KeyError:
            return None

    def tip(self, branch: str) -> str | None:
        return self.ref(f"refs/heads/{branch}")

    def refs(self, folder: str) -> dict[str, str]:
        """The refs under a folder such as `refs/heads/`, by the rest of their names."""
        found = self.raw.refs.as_dict(Ref(os.fsencode(folder)))
        return {os.fsdecode(name): commit.decode() for name, commit in found.items()}

    def swap(self, branch: str, old: str | None, new: str | None) -> bool:
        return self.swap_ref(f"refs/heads/{branch}", old, new)

    def swap_ref(self, name: str, old: str | None, new: str | None) -> bool:
        """Move or remove a ref, unless someone else has. The caller holds the state lock."""
        if new is None:
            is_removed = False
            with suppress(FileLocked):
                expected = ObjectID((old or "").encode())
                is_removed = self.raw.refs.remove_if_equals(Ref(os.fsencode(name)), expected)
            if is_removed:
                reflog.remove(self.git_dir, name)
            return is_removed

        def note_if_unmoved() -> bool:  # Under the ref's lock, as Git does it.
            is_unmoved = self.ref(name) == old
            if is_unmoved and old != new:
                message = getattr(self._object(new), "message", b"")  # A tree has none.
                reflog.append(self.git_dir, name, old, new, message)
            return is_unmoved

        if old is None:
            self.require_room_for(name)
        return replace_if(self.git_dir / name, f"{new}\n".encode(), note_if_unmoved, self.private)

    def require_room_for(self, ref: str) -> None:
        """Git cannot have both `a` and `a/b`."""
        for above in map(str, Path(ref).parents[:-2]):
            if self.ref(above):
                branch = above.removeprefix("refs/heads/")
                raise EeebotError(
                    f"the branch `{branch}` is in the way of eeebot's own, under {branch}/",
                    f"Rename it: `git branch -m {branch} {branch}-old`. The next run carries on.",
                )

    def has(self, name: str) -> bool:
        """Whether an object is here. A shallow clone lacks old ones."""
        return ObjectID(name.encode()) in self.raw.object_store

    def read(self, blob: str) -> bytes:
        return self._object(blob).as_raw_string()

    def read_path(self, tree: str | None, path: str) -> bytes | None:
        entry = self.entry(tree, path)
        return self.read(entry.id) if entry and entry.is_file else None

    def entry(self, tree: str | None, path: str) -> Entry | None:
        found = Entry(stat.S_IFDIR, tree) if tree else None
        for name in filter(None, path.split("/")):
            try:
                found = self.children(_subtree(found)).get(name)
            except KeyError:  # A shallow clone lacks old objects.
                return None
        return found

    def children(self, tree: str | None) -> Mapping[str, Entry]:
        return self._listing(tree) if tree else {}

    def files(self, tree: str) -> Mapping[str, Entry]:
        return self._files(tree)

    def changes(self, old: str | None, new: str | None) -> dict[str, Change]:
        """Every path that differs. A rename is a removal and an addition."""
        found: dict[str, Change] = {}
        before, after = self.children(old), self.children(new)
        for name in sorted(before.keys() | after.keys()):
            was, now = before.get(name), after.get(name)
            if was == now:
                continue
            if _leaf(was) or _leaf(now):
                found[name] = Change(_leaf(was), _leaf(now))
            inside = self.changes(_subtree(was), _subtree(now))
            found |= {f"{name}/{path}": change for path, change in inside.items()}
        return found

    def commit_info(self, commit: str) -> CommitInfo:
        found = self._object(commit)
        assert isinstance(found, Commit)
        return CommitInfo(
            commit,
            found.tree.decode(),
            [parent.decode() for parent in found.parents],
            found.author.decode(errors="replace"),
            found.commit_time,
            found.message.decode(errors="replace"),
        )

    def first_parents(self, commit: str | None) -> Iterator[CommitInfo]:
        """A branch's own history, newest first, as far as a shallow clone has it."""
        while commit and self.has(commit):
            yield (info := self.commit_info(commit))
            commit = info.parents[0] if info.parents else None

    def is_ancestor(self, ancestor: str, commit: str) -> bool:
        # Not `can_fast_forward`, which says no if the clock was set back in between.
        from dulwich.graph import find_merge_base

        ids = [ObjectID(ancestor.encode()), ObjectID(commit.encode())]
        return self.has(ancestor) and ids[0] in find_merge_base(self.raw, ids)

    def add_file(self, content: bytes, mode: int = FILE) -> Entry:
        return Entry(mode, self._add(Blob.from_string(content)))

    def edit_tree(self, tree: str | None, edits: Mapping[str, Entry | None]) -> str:
        """A tree with these paths set or, for None, removed."""
        return self._add(self._edited(tree, edits))

    def add_commit(
        self, tree: str, parents: Sequence[str], message: str, author: str = LOOP_IDENTITY
    ) -> str:
        return self._add(commits.draft(self.root, self.git_dir, tree, parents, message, author))

    def _edited(self, tree: str | None, edits: Mapping[str, Entry | None]) -> Tree:
        entries: dict[str, Entry | None] = dict(self.children(tree))
        deeper: dict[str, dict[str, Entry | None]] = {}
        for path, entry in edits.items():
            name, slash, rest = path.partition("/")
            if slash:
                deeper.setdefault(name, {})[rest] = entry
            else:
                entries[name] = entry
        for name, inside in deeper.items():
            subtree = self._edited(_subtree(entries.get(name)), inside)
            emptied = _leaf(entries.get(name))  # A file may have taken the folder's place.
            entries[name] = Entry(stat.S_IFDIR, self._add(subtree)) if len(subtree) else emptied
        result = Tree()
        for name, entry in entries.items():
            if entry:
                result.add(os.fsencode(name), entry.mode, ObjectID(entry.id.encode()))
        return result

    def _add(self, item: ShaFile) -> str:
        if item.id not in self.raw.object_store:
            store_object(self.git_dir, item)
        return item.id.decode()

    def _object(self, name: str) -> ShaFile:
        return self.raw.object_store[ObjectID(name.encode())]

    @cached_property
    def _listing(self) -> Callable[[str], dict[str, Entry]]:
        return lru_cache(256)(self._read_listing)  # An id names its content, so none goes stale.

    @cached_property
    def _files(self) -> Callable[[str], dict[str, Entry]]:
        return lru_cache(2)(self._read_files)

    def _read_listing(self, tree: str) -> dict[str, Entry]:
        found = self._object(tree)
        if isinstance(found, Commit):
            found = self.raw.object_store[found.tree]
        assert isinstance(found, Tree)
        items = found.iteritems(name_order=True)
        return {os.fsdecode(name): Entry(mode, inside.decode()) for name, mode, inside in items}

    def _read_files(self, tree: str, prefix: str = "") -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        for name, entry in self._listing(tree).items():
            if entry.is_folder:
                found |= self._read_files(entry.id, f"{prefix}{name}/")
            else:
                found[prefix + name] = entry
        return found


def _subtree(entry: Entry | None) -> str | None:
    return entry.id if entry and entry.is_folder else None


def _leaf(entry: Entry | None) -> Entry | None:
    return None if _subtree(entry) else entry
