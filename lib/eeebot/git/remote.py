"""A remote's branches: fetching them, and moving them forwards by compare-and-swap."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from urllib.parse import unquote

from dulwich.client import GitClient, LocalGitClient
from dulwich.object_store import ObjectStoreGraphWalker
from dulwich.objects import ObjectID
from dulwich.pack import UnpackedObject, full_unpacked_object
from dulwich.refs import Ref, check_ref_format

from eeebot.base import clock, locks
from eeebot.base.errors import EeebotError
from eeebot.base.files import read_json, write_json
from eeebot.base.text import REFUSAL_LIMIT, one_line
from eeebot.git import local_push, packs, transport
from eeebot.git.local_push import MOVED, NOTHING
from eeebot.git.repository import Repository
from eeebot.git.transport import UnreachableError

_HEADS = "refs/heads/"
# What a refusal asks for, by its words.
_DEMANDS = {
    r"signed.off|sign.?off|\bDCO\b": "Run `git config eeebot.signOff true` in the instance.",
    r"signature|(un|not |be |gpg.)signed|signed commit": (
        "Set Git's commit.gpgSign and user.signingKey in the instance."
    ),
}


class Remote:
    """Sees `main` and the branches under `eeebot/`, and keeps their tracking branches."""

    def __init__(self, repository: Repository, name: str, main: str, seconds: int) -> None:
        self.name = name
        self.heads: dict[str, str] = {}  # As of the last fetch or push.
        self.down: str | None = None  # Set by a fetch or a push that got no whole answer.
        self._repository = repository
        self._main = main
        self._seconds = seconds
        self._tracking = f"refs/remotes/{name}/"
        if (repository.git_dir / "shallow").exists():
            raise EeebotError(
                "a shallow clone cannot be kept in step with a remote",
                "Run `git fetch --unshallow` in it.",
            )

    def fetch(self) -> bool:
        """False if the remote is down."""
        self.down = None
        with self._watched():
            self._fetch()
        return not self.down

    def default_branch(self) -> str | None:
        """The one that its HEAD names."""
        with self._watched(), self._connect(push=False) as (client, path):
            head = client.get_refs(os.fsencode(path)).symrefs.get(Ref(b"HEAD"))
            return os.fsdecode(head).removeprefix(_HEADS) if head else None
        return None

    def try_pushing(self) -> None:
        """Go as far as a push does before it sends anything. Reading may need no login."""
        with self._watched():
            self._send(_HEADS + self._main, "not there", NOTHING, [])

    def push(self, branch: str, new: str | None) -> bool:
        """Move a branch from where it was last seen, or remove it.

        False if someone else has moved it since, or if the remote is down.
        """
        if not self.down:
            with self._watched():
                return self._push(branch, new)
        return False

    @contextmanager
    def _watched(self) -> Iterator[None]:
        """Keeps a note of trouble for `status`."""
        note = self._repository.private / "remote.json"

        def failing(why: str) -> None:
            write_json(
                note, {"since": clock.stamp()} | (read_json(note, dict) or {}) | {"why": why}
            )

        try:
            yield
        except UnreachableError as error:
            self.down = f"{self.name} cannot be reached ({error})"
            failing(str(error))
        except EeebotError as error:
            failing(error.cause)
            raise
        else:
            note.unlink(missing_ok=True)

    def _fetch(self) -> None:
        repository = self._repository
        tracked = {b: c for b, c in repository.refs(self._tracking).items() if self._is_ours(b)}
        # Only a commit that a branch names is sure to be here with all that it needs.
        whole = {*tracked.values(), *filter(None, [repository.tip(self._main)])}

        def wants(refs: Mapping[Ref, ObjectID], depth: int | None = None) -> list[ObjectID]:
            return _ids(set(self._branches(refs).values()) - whole)

        with tempfile.TemporaryFile(dir=repository.git_dir) as pack:
            with self._connect(push=False) as (client, path):
                answer = client.fetch_pack(
                    path,
                    wants,
                    ObjectStoreGraphWalker(_ids(whole), lambda _: []),
                    pack.write,
                    ref_prefix=[os.fsencode(_HEADS + name) for name in (self._main, "eeebot/")],
                )
            try:
                packs.keep(repository, pack)
            except OSError:
                raise
            except Exception as error:  # dulwich has no one error for a damaged pack.
                raise UnreachableError(f"what it sent is damaged: {one_line(str(error))}") from None
        heads = self._branches(answer.refs)
        if not all(map(repository.has, heads.values())):
            raise UnreachableError("it changed, or was cut off, during the fetch")
        self.heads = heads
        for branch in tracked.keys() | heads.keys():
            self._track(branch)

    def _push(self, branch: str, new: str | None) -> bool:
        repository, old = self._repository, self.heads.get(branch)
        if old and new and not repository.is_ancestor(old, new):
            return False
        # Two unrelated histories would be walked to their roots.
        known = [old or self.heads.get(self._main)]
        names = packs.lacking(repository, new, known) if new else []
        refusal = self._send(_HEADS + branch, old or NOTHING, new or NOTHING, names)
        if refusal:
            self._fetch()  # Every server has its own words for "another push got there first".
            if self.heads.get(branch) != old:
                return False
            raise EeebotError(
                f"{self.name} refused the push to {branch}: {one_line(refusal, REFUSAL_LIMIT)}",
                self._remedy(branch, refusal),
            )
        self.heads.pop(branch, None)
        self.heads |= {branch: new} if new else {}
        self._track(branch)
        return True

    def _remedy(self, branch: str, refusal: str) -> str:
        met = [how for words, how in _DEMANDS.items() if re.search(words, refusal, re.IGNORECASE)]
        if met:
            again = "Commits that are made already stay as they are: `eeebot reject` drops a cycle."
            return " ".join([*met, again])
        if branch != self._main:
            return "Let this host's login push to the branches under eeebot/."
        return (
            "If the branch is protected, set `integrate: {mode: review}` in eeebot.yaml. "
            "If it is this change that is refused, `eeebot reject` drops it."
        )

    def _send(self, ref: str, old: str, new: str, names: list[str]) -> str | None:
        objects = packs.load(self._repository, names)
        key, said = Ref(os.fsencode(ref)), bytearray()
        is_at_old = False

        def update(refs: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
            nonlocal is_at_old
            is_at_old = refs.get(key, NOTHING.encode()).decode() == old
            return {key: ObjectID(new.encode())} if is_at_old else {}

        def pack(*_: Any, **__: Any) -> tuple[int, Iterator[UnpackedObject]]:
            return len(names), map(full_unpacked_object, objects)

        with self._connect(push=True) as (client, path):
            if isinstance(client, LocalGitClient):
                return local_push.receive(path, ref, old, new, objects)
            statuses: dict[Any, str | None] = (
                client.send_pack(os.fsencode(path), update, pack, said.extend).ref_status or {}
            )
        if not is_at_old:
            return MOVED
        if key not in statuses:
            raise UnreachableError("it did not say whether it took the push")
        return statuses[key] and f"{statuses[key]}: {said.decode(errors='replace')}".strip(": \n")

    def _connect(self, push: bool) -> AbstractContextManager[tuple[GitClient, str]]:
        config, root = self._repository.configuration(), self._repository.root
        url = config.url_of(self.name, push)
        if not url:
            raise EeebotError(
                f"integrate.remote is {self.name}, and this repository has no such remote",
                f"Add it with `git remote add {self.name} URL`.",
            )
        if url.startswith("file:///"):
            url = unquote(url.removeprefix("file://"))
        if ":" not in url.partition("/")[0]:
            url = str(root / os.path.expanduser(url))
            url = next(filter(os.path.exists, (url, f"{url}.git")), url)
            if not os.path.exists(url):  # Such as a disk that is not mounted.
                raise UnreachableError(f"there is no {os.path.normpath(url)}")
        return transport.connect(self.name, url, config, root, self._seconds)

    def _branches(self, refs: Mapping[Ref, ObjectID | None]) -> dict[str, str]:
        # A name becomes a path under .git, so it must be one that Git allows.
        named = {
            os.fsdecode(ref).removeprefix(_HEADS): commit.decode()
            for ref, commit in refs.items()
            if commit and ref.startswith(_HEADS.encode()) and check_ref_format(ref)
        }
        return {branch: commit for branch, commit in named.items() if self._is_ours(branch)}

    def _is_ours(self, branch: str) -> bool:
        return branch == self._main or branch.startswith("eeebot/")

    def _track(self, branch: str) -> None:
        repository, ref = self._repository, self._tracking + branch
        if (old := repository.ref(ref)) != self.heads.get(branch):
            with locks.hold(repository.private, "state"):
                repository.swap_ref(ref, old, self.heads.get(branch))


def _ids(names: set[str]) -> list[ObjectID]:
    return [ObjectID(name.encode()) for name in sorted(names)]


def add(repository: Repository, name: str, url: str) -> None:
    """For a repository that nobody else knows of yet, as is `follow`."""
    tracked = f"+{_HEADS}*:refs/remotes/{name}/*"
    _configure(repository, "remote", name, url=url, fetch=tracked)


def follow(repository: Repository, branch: str, name: str) -> None:
    """Put HEAD on `branch`, with the remote's as its upstream."""
    _configure(repository, "branch", branch, remote=name, merge=_HEADS + branch)
    repository.raw.refs.set_symbolic_ref(Ref(b"HEAD"), Ref(os.fsencode(_HEADS + branch)))


def _configure(repository: Repository, kind: str, name: str, **values: str) -> None:
    file = repository.raw.get_config()
    for key, value in values.items():
        file.set((kind.encode(), os.fsencode(name)), key.encode(), os.fsencode(value))
    file.write_to_path()
