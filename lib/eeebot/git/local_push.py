"""Takes a push into a repository on this host, as `git receive-pack` would.

dulwich's own way skips the hooks that protect a branch, moves a branch under its checkout, syncs
nothing to disk, and leaves locks behind when it is killed.
"""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from dulwich.objects import ShaFile
from dulwich.refs import Ref
from dulwich.repo import Repo

from eeebot.base import locks
from eeebot.git.config import require_trusted
from eeebot.git.location import first_line
from eeebot.git.lockfile import replace_if
from eeebot.git.repository import store_object

NOTHING = "0" * 40
MOVED = "it has moved"


def receive(path: str, ref: str, old: str, new: str, objects: Iterable[ShaFile]) -> str | None:
    """Move `ref` there from `old` to `new`, or say why not."""
    with Repo(path) as target:
        git_dir, name = Path(target.commondir()), Ref(os.fsencode(ref))
        require_trusted(Path(path).resolve(), git_dir)

        def is_at_old() -> bool:
            return (target.refs.follow(name)[1] or NOTHING.encode()).decode() == old

        if not is_at_old():
            return MOVED
        heads = [*git_dir.glob("worktrees/*/HEAD"), *([] if target.bare else [git_dir / "HEAD"])]
        if any(first_line(head) == f"ref: {ref}" for head in heads):
            return "the branch is checked out there"
        for item in objects:
            if item.id not in target.object_store:
                store_object(git_dir, item)
        move = f"{old} {new} {ref}\n"
        if refusal := _hook(git_dir, "pre-receive", move) or _hook(
            git_dir, "update", "", ref, old, new
        ):
            return refusal
        if new == NOTHING:
            moved = target.refs.remove_if_equals(name, old.encode())  # type: ignore[arg-type]
        else:
            with locks.hold(git_dir / "eeebot", "state"):
                moved = replace_if(
                    git_dir / ref, f"{new}\n".encode(), is_at_old, git_dir / "eeebot"
                )
        if not moved:
            return MOVED
        _hook(git_dir, "post-receive", move)
        _hook(git_dir, "post-update", "", ref)
        return None


def _hook(git_dir: Path, name: str, given: str, *arguments: str) -> str | None:
    hook = git_dir / "hooks" / name
    if not os.access(hook, os.X_OK):
        return None
    environment = {key: value for key, value in os.environ.items() if not key.startswith("EEEBOT_")}
    done = subprocess.run(
        [hook, *arguments],
        cwd=git_dir,
        env=environment | {"GIT_DIR": "."},
        input=given.encode(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    said = done.stdout.decode(errors="replace")
    return f"{name} hook declined: {said}".strip(": \n") if done.returncode else None
