#!/usr/bin/env python3
"""Show what takes the most space in a folder."""

import argparse
from pathlib import Path


def size_of(path: Path) -> int:
    if path.is_dir() and not path.is_symlink():
        return sum(size_of(child) for child in path.iterdir())
    return path.lstat().st_size


def human(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.0f} {unit}"
        size /= 1024
    return f"{size:.0f} TiB"


def largest(folder: Path, most: int) -> list[tuple[int, str]]:
    sizes = [(size_of(child), child.name) for child in folder.iterdir()]
    return sorted(sizes, reverse=True)[:most]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--top", type=int, default=10, help="how many entries to show")
    arguments = parser.parse_args()
    for size, name in largest(arguments.folder, arguments.top):
        print(f"{human(size):>9}  {name}")


if __name__ == "__main__":
    main()
