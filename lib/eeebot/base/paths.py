"""Paths in a repository, which match by whole components."""

from collections.abc import Iterable
from pathlib import PurePosixPath


def is_within(path: str, places: Iterable[str]) -> bool:
    """Whether `path` is one of these files or lies in one of these folders."""
    return any(PurePosixPath(path).is_relative_to(place.strip().lstrip("/")) for place in places)
