"""Moves loose objects into packs. Nothing is ever pruned, reachable or not.

dulwich's `garbage_collect` destroys old staged content and stashes. Its `pack_loose_objects` keeps
them, but makes no deltas and cannot add to a pack.
"""

import hashlib
import io
import os
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from dulwich.objects import Blob, ObjectID, Tree
from dulwich.pack import (
    OFS_DELTA,
    apply_delta,
    load_pack_index,
    pack_object_chunks,
    write_pack_index,
)

from eeebot.base.errors import EeebotError
from eeebot.base.files import make_folder, read_json, rename, write_atomic, write_json
from eeebot.git.deltas import delta, suits
from eeebot.git.repository import Repository

MIN_LOOSE = 200
MAX_LOOSE = 20_000
# The last pack is written again with the new objects until it is this large, so packs stay few.
FULL_PACK_BYTES = 4 * 2**20
_LARGEST_BYTES = 2**20  # An object is held in memory whole, and a large one gains nothing.
_LARGEST_INFLATED = 4 * 2**20
_LONGEST_CHAIN = 30

Entries = dict[bytes, tuple[int, int]]  # The offset and the checksum of each object.


def pack_loose(repository: Repository) -> int:
    """How many objects were packed. One caller at a time, beside any readers and writers."""
    objects = repository.git_dir / "objects"
    loose = dict(_loose(objects))
    if len(loose) < MIN_LOOSE:
        return 0
    names = list(loose)[:MAX_LOOSE]
    note = repository.private / "last-pack.json"
    last = _to_extend(objects / "pack", read_json(note))
    pack = _write(repository, last, {name: loose[name] for name in names})
    write_json(note, pack.name)
    if last and last != pack:
        last.with_suffix(".idx").unlink(missing_ok=True)
        last.unlink(missing_ok=True)
    for name in names:
        loose[name].unlink(missing_ok=True)
    return len(names)


def _loose(objects: Path) -> Iterator[tuple[str, Path]]:
    for file in objects.glob(f"[0-9a-f][0-9a-f]/{'[0-9a-f]' * 38}"):
        if _is_small(file):
            yield file.parent.name + file.name, file


def _is_small(file: Path) -> bool:
    size = file.stat().st_size
    if size < _LARGEST_INFLATED // 1000:  # zlib shrinks nothing by much more.
        return True
    if size > _LARGEST_BYTES:
        return False
    content = zlib.decompressobj().decompress(file.read_bytes(), _LARGEST_INFLATED)
    return len(content) < _LARGEST_INFLATED


def _to_extend(folder: Path, name: str | None) -> Path | None:
    """Our own last pack, unless Git has since built an index of its own on it."""
    if not name or any(folder.glob("multi-pack-index*")):
        return None
    suffixes = {file.suffix for file in folder.glob(f"{Path(name).stem}.*")}
    is_small = suffixes == {".pack", ".idx"} and (folder / name).stat().st_size < FULL_PACK_BYTES
    return folder / name if is_small else None


def _write(repository: Repository, last: Path | None, loose: Mapping[str, Path]) -> Path:
    """The last pack's bytes and then the new objects. Synced, which dulwich's packing is not."""
    folder = repository.git_dir / "objects/pack"
    entries = _entries(repository, last)
    new = {name: file for name, file in loose.items() if bytes.fromhex(name) not in entries}
    if last and not new:
        return last
    make_folder(folder)
    draft = folder / "tmp_pack_eeebot"  # The name that `git gc` tidies away.
    try:
        draft.unlink(missing_ok=True)
        with open(os.open(draft, os.O_RDWR | os.O_CREAT, 0o444), "w+b") as file:
            file.write(struct.pack(">4sII", b"PACK", 2, len(entries) + len(new)))
            if last:
                file.write(_objects_in(last))
            entries |= _append(repository, file, new)
            file.seek(0)
            checksum = hashlib.file_digest(file, "sha1").digest()
            file.write(checksum)
            file.flush()
            os.fsync(file.fileno())
        index = io.BytesIO()
        write_pack_index(index, sorted((n, *place) for n, place in entries.items()), checksum)
        pack = folder / f"pack-{checksum.hex()}.pack"
        rename(draft, pack)
        write_atomic(pack.with_suffix(".idx"), index.getvalue(), 0o444, draft)
    finally:
        draft.unlink(missing_ok=True)
    return pack


def _entries(repository: Repository, pack: Path | None) -> Entries:
    if pack is None:
        return {}
    with closing(load_pack_index(pack.with_suffix(".idx"), repository.raw.object_format)) as index:
        return {name: (offset, crc or 0) for name, offset, crc in index.iterentries()}


def _objects_in(pack: Path) -> memoryview:
    content = memoryview(pack.read_bytes())
    if hashlib.sha1(content[:-20]).digest() != content[-20:]:
        raise EeebotError(f"{pack} is damaged", "Run `git fsck`.")
    return content[12:-20]


def _append(repository: Repository, file: BinaryIO, loose: Mapping[str, Path]) -> Entries:
    """Each object as a delta of the one before it. Like ones are in a row, the newest first."""
    order = sorted(loose, key=lambda n: (_family(repository, n), -loose[n].stat().st_mtime_ns))
    entries: Entries = {}
    last_kind, last_content, last_offset, depth = 0, b"", 0, 0
    for name in order:
        kind, content = _read(repository, name)
        offset = file.tell()
        entry = whole = _entry(repository, kind, [content])
        if kind == last_kind and depth < _LONGEST_CHAIN and suits(last_content) and suits(content):
            change = (offset - last_offset, [_checked_delta(last_content, content)])
            entry = min(whole, _entry(repository, OFS_DELTA, change), key=len)
        depth = 0 if entry is whole else depth + 1
        file.write(entry)
        entries[bytes.fromhex(name)] = offset, zlib.crc32(entry)
        last_kind, last_content, last_offset = kind, content, offset
    return entries


def _family(repository: Repository, name: str) -> tuple[int, bytes]:
    """The versions of a file mostly share their first line, and those of a tree their names."""
    kind, content = _read(repository, name)
    if kind == Tree.type_num:
        return kind, content[:100].partition(b"\0")[0]
    return kind, content[:100].partition(b"\n")[0] if kind == Blob.type_num else b""


def _read(repository: Repository, name: str) -> tuple[int, bytes]:
    found = repository.raw.object_store[ObjectID(name.encode())]
    content = found.as_raw_string()
    if hashlib.sha1(b"%s %d\0%s" % (found.type_name, len(content), content)).hexdigest() != name:
        raise EeebotError("a Git object is not what its name says", "Run `git fsck`.")
    return found.type_num, content


def _checked_delta(base: bytes, target: bytes) -> bytes:
    instructions = delta(base, target)
    assert b"".join(apply_delta(base, instructions)) == target  # The original is about to go.
    return instructions


def _entry(
    repository: Repository, kind: int, content: list[bytes] | tuple[int, list[bytes]]
) -> bytes:
    return b"".join(pack_object_chunks(kind, content, repository.raw.object_format))
