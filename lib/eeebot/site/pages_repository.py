"""A repository that pages are committed to, and pushed from if it has a remote."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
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


class PagesRepository:
    """Files that are not ours, such as a CNAME, stay as they are."""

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

    def require_no_other(self, generator: str) -> None:
        other = generator_of(self._repository.read_path(self._tip, "index.html") or b"")
        if other not in (None, generator):
            raise self._refusal(f"holds the {other}", "Give each site a repository of its own.")

    def notes(self) -> dict[str, str]:
        """What the last commit said of itself."""
        with suppress(ValueError, AttributeError):
            notes = json.loads(self._repository.read_path(self._tip, NOTES) or "{}")
            return {key: value for key, value in notes.items() if isinstance(value, str)}
        return {}

    def has(self, path: str, content: bytes) -> bool:
        entry = self._repository.entry(self._tip, path)
        return entry is not None and entry.id == blob_id(content)

    def put(self, path: str, content: bytes) -> None:
        if self._masks:
            content = leaks.masked(content)
        if self.has(path, content):
            return
        for kind in leaks.find(content).values():
            raise EeebotError(
                f"{path} would show {kind}, so nothing was published",
                "If it is real, revoke it. Then set `dashboard: {secrets: mask}` in eeebot.yaml, "
                "which publishes [secret] in its place.",
            )
        self.changed[path] = self._repository.add_file(content)

    def commit(self, message: str, notes: Mapping[str, str]) -> str:
        repository = self._repository
        files = {NOTES: json.dumps(notes, indent=2).encode() + b"\n", ".nojekyll": b""}
        edits = self.changed | {path: repository.add_file(text) for path, text in files.items()}
        tree = repository.edit_tree(self._tip, edits)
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
