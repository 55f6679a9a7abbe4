"""An instance: a repository, its settings and its state."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from eeebot.base import locks
from eeebot.base.cache import Cache
from eeebot.base.errors import EeebotError
from eeebot.base.text import printable
from eeebot.git.repository import Repository
from eeebot.settings.instance import Priority, Settings, load_priorities, load_settings
from eeebot.state.records import InstanceRecord, Typed
from eeebot.state.store import BRANCH, Store

if TYPE_CHECKING:
    from eeebot.git.remote import Remote

INSTANCE_FILE: "Typed[InstanceRecord]" = Typed("instance.yaml")


class Instance:
    python: Path | None = None  # For its tests, in place of the one that the host would choose.

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.root = repository.root
        self.private = repository.private
        self.cache = Cache(self.private / "cache.sqlite")
        self.store = Store(repository, self.cache)

    def close(self) -> None:
        self.cache.close()
        self.repository.close()

    def record(self) -> InstanceRecord:
        record: InstanceRecord | None = self.store.snapshot().read(INSTANCE_FILE)
        if record is None:
            raise EeebotError(
                f"{self.root} is not an eeebot instance: it has no {INSTANCE_FILE} on {BRANCH}",
                "Run `eeebot init` on it.",
            )
        return record

    @cached_property
    def main(self) -> str:
        """The name of the branch that the loop improves."""
        return self.record()["main"]

    def tip(self) -> str:
        if tip := self.repository.tip(self.main):
            return tip
        raise EeebotError(
            f"the branch {self.main} does not exist",
            f"If it was renamed, commit its new name as `main` in eeebot-state/{INSTANCE_FILE}.",
        )

    def settings(self, commit: str | None = None) -> Settings:
        return load_settings(self.repository, self.cache, commit or self.tip())

    def priorities(self) -> list[Priority]:
        return load_priorities(self.repository, self.cache, self.tip())

    @cached_property
    def remote(self) -> "Remote | None":
        return self._remote_in(self.settings(), self.main)

    def shared_tip(self) -> str:
        """Main as others see it: the remote's, once that has been fetched."""
        return (self.remote and self.remote.heads.get(self.main)) or self.tip()

    def share_state(self) -> None:
        """Push the state's new commits. What cannot go now goes before the next cycle."""
        self.store.has_committed = False
        if (remote := self.remote) and not remote.down and (remote.heads or remote.fetch()):
            from eeebot.state import sharing

            sharing.exchange(self.store, remote)

    def pick_up_state(self) -> None:
        """In a fresh clone, start the local branches from the remote's."""
        repository = self.repository
        if repository.tip(BRANCH) or not (head := repository.ref("HEAD")):
            return
        tracked = repository.refs("refs/remotes/")
        names = [ref.partition("/")[0] for ref in tracked if ref.partition("/")[2] == BRANCH]
        # A clone of one branch has not got the state, but its settings say where that is.
        if len(names) != 1 and (remote := self._remote_in(self.settings(head), BRANCH)):
            if not remote.fetch():
                raise EeebotError(remote.down or "", "The state may be there, so try again later.")
            names = [remote.name]
        for name in sorted(names)[:1]:
            if state := repository.ref(f"refs/remotes/{name}/{BRANCH}"):
                record = self.store.snapshot(state).read(INSTANCE_FILE)
                main = record["main"] if record else ""
                with locks.hold(self.private, "state"):
                    if tip := tracked.get(f"{name}/{main}"):
                        repository.swap(main, None, tip)
                    repository.swap(BRANCH, None, state)

    def _remote_in(self, settings: Settings, main: str) -> "Remote | None":
        integrate = settings["integrate"]
        if "remote" not in integrate:
            return None
        from eeebot.git.remote import Remote  # The network clients are slow to import.

        return Remote(self.repository, integrate["remote"], main, integrate["timeout_seconds"])


@contextmanager
def open_instance(folder: Path) -> Iterator[Instance]:
    with closing(Instance(Repository(folder))) as instance:
        instance.pick_up_state()
        instance.tip()
        yield instance
        if instance.store.has_committed:
            _share(instance)


def _share(instance: Instance) -> None:
    """The command's own work is done, so trouble with the remote is only a warning."""
    try:
        instance.settings()
    except EeebotError:
        return  # Whether there is a remote is unknown, and the next cycle says why.
    try:
        instance.share_state()
        down = instance.remote and instance.remote.down
        trouble = down and f"{down}. The next cycle tries again."
    except EeebotError as error:
        trouble = str(error)
    if trouble:
        warning = f"eeebot: the state is committed here, but not pushed: {trouble}"
        print(printable(warning), file=sys.stderr)
