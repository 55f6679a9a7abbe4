"""A repository that pages are committed to, and pushed from if it has a remote."""

import json
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from html import escape
from pathlib import Path

from eeebot.base import locks
from eeebot.base.errors import EeebotError
from eeebot.git import branches, packing
from eeebot.git.ancestry import apart
from eeebot.git.checkout import Checkout
from eeebot.git.external import ExternalRepository
from eeebot.git.remote import Remote
from eeebot.git.repository import LOOP_IDENTITY, Entry, blob_id
from eeebot.settings import host
from eeebot.site import leaks
from eeebot.site.markup import generator_of
from eeebot.site.view import settings_of
from eeebot.state.instance import Instance
from eeebot.state.store import BRANCH

NOTES = "site.json"
_NETWORK_SECONDS = 300
_OWN_REPOSITORY = "Give each site a repository of its own."


class PagesRepository:
    """Only files that eeebot wrote for this instance are ever replaced."""

    def __init__(self, instance: Instance, repository: ExternalRepository, variable: str) -> None:
        self._repository = repository
        self._variable = variable
        self._masks = settings_of(instance)["secrets"] == "mask"
        self.changed: dict[str, Entry | None] = {}
        self.branch = Checkout(repository.root, repository.git_dir).branch or ""
        if repository.tip(BRANCH) or repository.entry(repository.ref("HEAD"), "lib/eeebot"):
            raise self._refusal("is an instance or a harness", "Give the pages one of their own.")
        if not self.branch:
            raise self._refusal("is on no branch", "Check out the branch that is served.")
        self._remote = None
        if name := repository.remote_of(self.branch):
            self._remote = Remote(repository, name, self.branch, _NETWORK_SECONDS)
        self._catch_up()
        self._tip = repository.tip(self.branch)
        ours = (c.id for c in repository.first_parents(self._tip) if c.author == LOOP_IDENTITY)
        self._last = next(ours, None)
        self._instance, self._id = instance, _id_of(instance)

    def require_no_other(self, generator: str) -> None:
        """Refuse a site of another kind, or another instance's."""
        other = generator_of(self._repository.read_path(self._last, "index.html") or b"")
        notes = self._notes_at(self._last)
        if other not in (None, generator):
            raise self._refusal(f"holds the {other}", _OWN_REPOSITORY)
        # Release 0.1.0 noted no instance, but for a dashboard it noted a commit of its state.
        state = notes.get("state", "")
        is_state_foreign = re.fullmatch(
            r"[0-9a-f]{40}", state
        ) and not self._instance.repository.has(state)
        if notes["instance"] != self._id if "instance" in notes else is_state_foreign:
            raise self._refusal("holds another instance's pages", _OWN_REPOSITORY)

    def require_about(self, *names: str) -> None:
        """Release 0.1.0's channel app can be told only by what its pages say."""
        front = self._repository.read_path(self._last, "index.html")
        is_known = not front or "instance" in self._notes_at(self._last)
        if not is_known and not any(escape(name).encode() in (front or b"") for name in names):
            raise self._refusal("holds another app's pages", _OWN_REPOSITORY)

    def deleted(self) -> list[str]:
        """The files that people have removed since our last commit."""
        changes = (
            self._repository.changes(self._last, self._tip) if self._last and self._tip else {}
        )
        return [path for path, change in changes.items() if not change.new]

    def notes(self) -> dict[str, str]:
        """What the last commit said of itself."""
        return self._notes_at(self._tip)

    def _notes_at(self, commit: str | None) -> dict[str, str]:
        with suppress(ValueError, AttributeError):
            notes = json.loads(self._repository.read_path(commit, NOTES) or "{}")
            return {key: value for key, value in notes.items() if isinstance(value, str)}
        return {}

    def _require_ours(self, path: str) -> None:
        """A file is ours if it is as our last commit left it, and a page if it says so too."""
        repository = self._repository
        if not (entry := repository.entry(self._tip, path)):
            return
        is_untouched = entry == repository.entry(self._last, path) and entry.is_file
        if not is_untouched or (
            path.endswith(".html") and not generator_of(repository.read(entry.id))
        ):
            raise self._refusal(
                f"has a {path} that eeebot did not write, so nothing was published",
                f"Rename or delete that file, or set {self._variable} to another repository.",
            )

    def has(self, path: str, content: bytes) -> bool:
        entry = self._repository.entry(self._tip, path)
        return entry is not None and entry.id == blob_id(content)

    def put(self, path: str, content: bytes) -> None:
        content = leaks.without_gateway(content)
        if self._masks:
            content = leaks.masked(content)
        if self.has(path, content):
            return
        self._require_ours(path)
        for kind in leaks.find(content).values():
            raise EeebotError(
                f"{path} would show {kind}, so nothing was published",
                "If it is real, revoke it. Then set `dashboard: {secrets: mask}` in eeebot.yaml, "
                "which publishes [secret] in its place.",
            )
        self.changed[path] = self._repository.add_file(content)

    def commit(self, message: str, notes: Mapping[str, str]) -> str:
        repository = self._repository
        self._require_ours(NOTES)
        files = {NOTES: json.dumps({**notes, "instance": self._id}, indent=2).encode() + b"\n"}
        if not repository.entry(self._tip, ".nojekyll"):
            files[".nojekyll"] = b""
        edits = self.changed | {path: repository.add_file(text) for path, text in files.items()}
        tree = repository.edit_tree(self._tip, edits)
        changes = repository.changes(self._tip, tree)
        if not repository.is_bare and (
            obstacle := branches.obstacle(repository, self.branch, changes)
        ):
            raise self._refusal(f"cannot take the pages: {obstacle}", "Move that out of the way.")
        commit = repository.add_commit(tree, [self._tip] if self._tip else [], message)
        self._move(self._tip, commit)
        self._tip = commit
        return commit

    def push(self) -> str | None:
        """What happened, if there was anything to push."""
        remote = self._remote
        if not remote or not self._tip or remote.heads.get(self.branch) == self._tip:
            return None
        try:
            if remote.push(self.branch, self._tip):
                return f"pushed to {remote.name}"
        except EeebotError as error:
            remedy = f"Let this host's login push to {self.branch}. The pages are committed here."
            raise EeebotError(error.cause, remedy) from None
        return f"not pushed: {remote.down or f'{remote.name} has moved'}; the next run tries again"

    def _catch_up(self) -> None:
        """Start from the remote's tip. Unpushed commits of ours are simply made again."""
        repository, remote = self._repository, self._remote
        if not repository.is_bare:
            with locks.hold(repository.private, "state"):
                branches.finish_move(repository)
        if not (remote and remote.fetch() and (theirs := remote.heads.get(self.branch))):
            return
        if (ours := repository.tip(self.branch)) and not repository.is_ancestor(ours, theirs):
            if repository.is_ancestor(theirs, ours):
                return
            if any(c.author != LOOP_IDENTITY for c in apart(repository, ours, [theirs]).ours):
                raise self._refusal(f"and {remote.name} have diverged", "Merge them there.")
        if ours != theirs:
            self._move(ours, theirs)

    def _move(self, old: str | None, new: str) -> None:
        repository = self._repository
        with locks.hold(repository.private, "state"):
            if repository.is_bare:
                moved = repository.swap(self.branch, old, new)
            else:
                moved = branches.advance(repository, self.branch, old, new)
        if not moved:
            raise self._refusal("was committed to meanwhile", "Run this again.")

    def _refusal(self, problem: str, remedy: str) -> EeebotError:
        return EeebotError(f"{self._repository.root} ({self._variable}) {problem}", remedy)


def _id_of(instance: Instance) -> str:
    """The first commit of its state, which every clone of it shares."""
    commits = instance.repository.first_parents(instance.store.snapshot().commit)
    return instance.cache.remember("first commit", BRANCH, lambda: deque(commits, 1)[0].id)


@contextmanager
def open_pages_repository(
    instance: Instance, variable: str, generator: str
) -> Iterator[PagesRepository]:
    """The repository that the environment's `variable` names, for one run at a time."""
    with (
        closing(ExternalRepository(Path(host.variable(variable)), variable)) as repository,
        locks.hold_job(instance.private, generator.replace(" ", "-")),
    ):
        pages = PagesRepository(instance, repository, variable)
        pages.require_no_other(generator)
        yield pages
        packing.pack_loose(repository)  # No `git gc` ever runs there.
