"""Applies a patch that `diff` wrote, exactly or not at all."""

import re

from eeebot.git.repository import EXECUTABLE, FILE, Entry, Repository

_FILE = re.compile(rb"^diff --git a/(.+) b/\1\n", re.MULTILINE)
_MODE = re.compile(rb"^new (?:file )?mode (\d+)$", re.MULTILINE)
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_MODES = {b"%o" % mode: mode for mode in (FILE, EXECUTABLE)}


class PatchError(Exception):
    pass


def apply(repository: Repository, tree: str, patch: bytes) -> str:
    preamble, *parts = _FILE.split(patch)
    if preamble or not parts:
        raise PatchError("it is not a patch")
    edits: dict[str, Entry | None] = {}
    for name, body in zip(parts[::2], parts[1::2], strict=True):
        path = name.decode(errors="replace")
        old, header = repository.entry(tree, path), body.partition(b"\n@@ ")[0] + b"\n"
        mode = _MODES.get(found[1]) if (found := _MODE.search(header)) else old and old.mode
        if mode not in _MODES.values() or {"", ".", ".."} & set(path.split("/")):
            raise PatchError(f"{path} is not a plain file")
        content = patched(repository.read_path(tree, path) or b"", body)
        is_removed = header.startswith(b"deleted")
        edits[path] = None if is_removed else repository.add_file(content, mode or FILE)
    return repository.edit_tree(tree, edits)


def patched(content: bytes, hunks: bytes) -> bytes:
    from dulwich.patch import apply_patch_hunks, parse_unified_diff  # Slow to import.

    # Under a plain name, since dulwich's parser splits a header at its spaces.
    lines: list[bytes] | None = _LINE.findall(content)
    for each in parse_unified_diff(b"diff --git a/file b/file\n" + hunks):
        lines = apply_patch_hunks(each, lines or [])
    if lines is None:
        raise PatchError("it does not fit")
    return b"".join(lines)
