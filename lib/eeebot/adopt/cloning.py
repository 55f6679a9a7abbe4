"""The first clone of an instance, with the logins that the loop itself uses and without `git`."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import lock_descriptor

from eeebot.base import locks
from eeebot.base.errors import EeebotError
from eeebot.base.files import make_folder, remove_tree, rename
from eeebot.git import branches
from eeebot.git import remote as remotes
from eeebot.git.remote import Remote
from eeebot.git.repository import Repository
from eeebot.state.instance import INSTANCE_FILE, Instance
from eeebot.state.store import BRANCH

ORIGIN = "origin"
_SECONDS = 3600


def clone(url: str, folder: Path) -> bool:
    """False if it is there already. The folder appears whole or not at all."""
    if not url.isprintable() or not url.strip():
        raise EeebotError("that is not the address of a repository", "Give a URL or a path.")
    url = url if ":" in url.partition("/")[0] else os.path.abspath(url)
    folder = folder.resolve()
    draft = folder.with_name(f".{folder.name}.cloning")
    make_folder(folder.parent)
    with _alone_in(folder.parent):
        if folder.exists() and (not folder.is_dir() or os.listdir(folder)):
            _require_clone_of(url, folder)
            return False
        if folder == Path.cwd() or folder.is_mount():
            raise EeebotError(f"a clone cannot take the place of {folder}", "Name a new folder.")
        remove_tree(draft)
        try:
            with closing(Instance(Repository.create(draft, "main"))) as instance:
                _fill(instance, url)
            rename(draft, folder)
        finally:
            remove_tree(draft)
    return True


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Jobs that share a volume may start together. Locking the folder leaves no file behind."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        lock_descriptor(descriptor, blocking=True)
        yield
    finally:
        os.close(descriptor)


def _require_clone_of(url: str, folder: Path) -> None:
    if (folder / ".git").exists():
        with closing(Repository(folder)) as repository:
            if repository.config(f"remote.{ORIGIN}", "url") == url:
                return
    raise EeebotError(
        f"{folder} is there, and is not a clone of that address",
        f"Name another folder or, if the repository has moved, run `git remote set-url {ORIGIN}`.",
    )


def _fill(instance: Instance, url: str) -> None:
    repository = instance.repository
    remotes.add(repository, ORIGIN, url)
    first = _fetched(repository, BRANCH)
    state = first.heads.get(BRANCH)
    record = instance.store.snapshot(state).read(INSTANCE_FILE) if state else None
    main = record["main"] if record else first.default_branch()
    if not main or not (tip := _fetched(repository, main).heads.get(main)):
        raise EeebotError("the repository has no main branch", "Push one to it first.")
    remotes.follow(repository, main, ORIGIN)
    with locks.hold(repository.private, "state"):
        branches.advance(repository, main, None, tip)


def _fetched(repository: Repository, main: str) -> Remote:
    remote = Remote(repository, ORIGIN, main, _SECONDS)
    if not remote.fetch():
        raise EeebotError(remote.down or "", "Check the address, or try again later.")
    return remote


def what_is_missing(folder: Path) -> str | None:
    with closing(Instance(Repository(folder))) as instance:
        instance.pick_up_state()
        if not instance.repository.tip(BRANCH):
            return f"It has no {BRANCH}. Run `eeebot init` on a clone, and push that branch."
        instance.store.repair()
        if instance.settings()["integrate"].get("remote") != ORIGIN:
            return f"To have its work pushed, set `integrate: {{remote: {ORIGIN}}}` in eeebot.yaml."
    return None
