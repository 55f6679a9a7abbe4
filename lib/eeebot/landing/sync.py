"""Catching up with the remote, if there is one, and saying how things stand with it."""

from typing import TYPE_CHECKING

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.files import read_json
from eeebot.base.text import count
from eeebot.git import branches
from eeebot.git.ancestry import apart, merge_base
from eeebot.state.instance import Instance
from eeebot.state.store import BRANCH

if TYPE_CHECKING:
    from eeebot.git.remote import Remote


def catch_up(instance: Instance) -> str | None:
    """Fetch, merge and push. Returns why nothing can land just now, if that is so."""
    if not (remote := instance.remote):
        return None
    from eeebot.landing import mainline
    from eeebot.state import sharing

    obstacle = None
    if remote.fetch():
        sharing.exchange(instance.store, remote)
        obstacle = mainline.follow(instance, remote)
    if not remote.down and not obstacle:
        mainline.push_asks(instance, remote)
    return obstacle or remote.down


def share_ask(instance: Instance, remote: "Remote") -> str:
    """Push the priority that was just committed, if that publishes nothing else."""
    from eeebot.landing import mainline

    main = instance.main
    try:
        if remote.heads:
            mainline.push_asks(instance, remote)
    except EeebotError as error:
        return f"It is not pushed: {error}"
    if remote.heads.get(main) == instance.tip():
        return f"Pushed to {remote.name}."
    if remote.down:
        return f"It is not pushed: {remote.down}. The next cycle here tries again."
    return f"It reaches {remote.name} with this host's next change, or when you push {main}."


def summary(instance: Instance) -> str | None:
    """As of the last fetch. It uses no network."""
    if not (name := instance.settings()["integrate"].get("remote")):
        return None
    parts = [part for b in (instance.main, BRANCH) if (part := _difference(instance, name, b))]
    if note := read_json(instance.private / "remote.json", dict):
        parts.insert(0, f"failing since {clock.readable(note['since'])} ({note['why']})")
    return f"{name}: {'; '.join(parts) or 'in step at the last fetch'}"


def trouble(instance: Instance) -> str | None:
    name = instance.settings()["integrate"].get("remote")
    return f"{name} is failing" if name and (instance.private / "remote.json").exists() else None


def obstacle_to_following(instance: Instance, remote: str, branch: str) -> str | None:
    """What of a person's keeps a branch behind the remote's, as of the last fetch."""
    repository = instance.repository
    ours, theirs = repository.tip(branch), repository.ref(f"refs/remotes/{remote}/{branch}")
    if not ours or not theirs or (base := merge_base(repository, ours, theirs)) == theirs:
        return None
    return branches.obstacle(repository, branch, repository.changes(base, theirs))


def _difference(instance: Instance, remote: str, branch: str) -> str | None:
    repository = instance.repository
    ours, theirs = repository.tip(branch), repository.ref(f"refs/remotes/{remote}/{branch}")
    if not ours or not theirs:
        return f"{branch} is not pushed yet"
    if merge_base(repository, ours, theirs) != theirs:
        obstacle = obstacle_to_following(instance, remote, branch)
        return f"{branch} is behind" + (f", and {obstacle}" if obstacle else "")
    ahead = apart(repository, ours, [theirs]).ours
    then = ", which the next change takes along" if branch != BRANCH else ""
    return f"{branch} has {count(len(ahead), 'commit')} not pushed{then}" if ahead else None
