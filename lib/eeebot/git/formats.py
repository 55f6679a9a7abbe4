"""Refuses the repository formats that dulwich would misread or damage."""

import os
from collections.abc import Iterator
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.git.config import load_own


def require_supported(root: Path, git_dir: Path) -> None:
    for trait, remedy in _unsupported(git_dir):
        raise EeebotError(f"{root} {trait}, which eeebot cannot handle safely", remedy)


def _unsupported(git_dir: Path) -> Iterator[tuple[str, str]]:
    config = load_own(git_dir)
    if (algorithm := config.get("extensions.objectFormat") or "sha1") != "sha1":
        yield (
            f"names its objects by {algorithm}",
            "Copy it into a SHA-1 repository with `git fast-export --all` and `git fast-import`.",
        )
    if config.get("extensions.refStorage") not in (None, "files"):
        yield "keeps its refs in a reftable", "Run `git refs migrate --ref-format=files` in it."
    has_promisor = any(config.flag(f"remote.{name}.promisor") for name in config.remotes())
    if config.get("extensions.partialClone") or has_promisor:
        yield "is a partial clone", "Clone it again without `--filter`."
    if config.flag("core.bare"):
        yield "belongs to a bare repository", "Give eeebot an ordinary `git clone` of it."
    if config.flag("core.sparseCheckout"):
        yield "is a sparse checkout", "Run `git sparse-checkout disable` in it."
    if config.flag("core.splitIndex") or _is_split(git_dir):
        yield (
            "has a split index",
            "Run `git config core.splitIndex false && git update-index --no-split-index` in it.",
        )
    if _index(git_dir, 8) == b"DIRC\0\0\0\4":
        yield "has an index of version 4", "Run `git update-index --index-version 2` in it."


def _is_split(git_dir: Path) -> bool:
    # The shared halves linger after the index is whole again, so see whether it names one.
    halves = (name for name in os.listdir(git_dir) if name.startswith("sharedindex."))
    return any(name.removeprefix("sharedindex.") in _index(git_dir).hex() for name in halves)


def _index(git_dir: Path, length: int = -1) -> bytes:
    try:
        with open(git_dir / "index", "rb") as file:
            return file.read(length)
    except FileNotFoundError:
        return b""
