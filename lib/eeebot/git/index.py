"""Git's index, changed one entry at a time.

dulwich decodes and encodes every entry, which adds 55 ms to a commit at 1,400 files and 360 ms at
14,000.
"""

import hashlib
import os
import struct
from collections.abc import Iterator
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.git.repository import Entry

_HEADER = struct.Struct(">4sII")
_EXTENSION = struct.Struct(">4sI")
# Change and modification times, device, inode, mode, owner, group, size, id and flags.
_ENTRY = struct.Struct(">10I20sH")
_MTIME, _MODE, _SIZE, _FLAGS = slice(8, 12), 6, slice(36, 40), 60
_EXTENDED, _STAGE = 0x40, 0x30


class Index:
    """Optional extensions are left out when it is written."""

    def __init__(self, file: Path) -> None:
        self.content = file.read_bytes() if file.is_file() else None
        self._version = 2
        self._entries: dict[tuple[bytes, int], bytes] = {}  # By path and merge stage.
        try:
            if self.content:
                self._read(self.content)
        except (ValueError, IndexError, struct.error):
            raise EeebotError(
                f"{file} is damaged, or in a format that eeebot cannot handle safely",
                "In its checkout, run `git sparse-checkout disable` if that is sparse, and "
                "`git update-index --no-split-index --index-version 2`.",
            ) from None

    def has(self, path: str, entry: Entry | None) -> bool:
        """Whether exactly this is staged, with no conflict."""
        name = os.fsencode(path)
        if any((name, stage) in self._entries for stage in (1, 2, 3)):
            return False
        raw = self._entries.get((name, 0))
        return entry == (_entry(raw) if raw else None)

    def modified_since(self, second: int) -> Iterator[tuple[str, Entry]]:
        first = second.to_bytes(4)
        for (name, stage), raw in self._entries.items():
            if raw[_MTIME] >= first and not stage:
                yield os.fsdecode(name), _entry(raw)

    def doubt(self, path: str) -> None:
        """Have Git look at the file's content."""
        raw = bytearray(self._entries[key := (os.fsencode(path), 0)])
        raw[_SIZE] = bytes(4)
        self._entries[key] = bytes(raw)

    def remove(self, path: str) -> None:
        self._entries.pop((os.fsencode(path), 0), None)

    def put(self, path: str, entry: Entry, status: os.stat_result | None) -> None:
        """With no `status`, Git looks at the file's content."""
        name, numbers = os.fsencode(path), [0] * 10
        if status:
            times = (*divmod(status.st_ctime_ns, 10**9), *divmod(status.st_mtime_ns, 10**9))
            rest = (status.st_dev, status.st_ino, 0, status.st_uid, status.st_gid, status.st_size)
            numbers = [number % 2**32 for number in (*times, *rest)]
        numbers[_MODE] = entry.mode
        raw = _ENTRY.pack(*numbers, bytes.fromhex(entry.id), min(len(name), 0xFFF)) + name
        self._entries[name, 0] = raw + bytes(8 - len(raw) % 8)

    def encoded(self) -> bytes:
        header = _HEADER.pack(b"DIRC", self._version, len(self._entries))
        body = header + b"".join(self._entries[key] for key in sorted(self._entries))
        return body + hashlib.sha1(body).digest()

    def _read(self, content: bytes) -> None:
        signature, self._version, count = _HEADER.unpack_from(content)
        is_whole = content[-20:] in (hashlib.sha1(content[:-20]).digest(), bytes(20))
        if signature != b"DIRC" or self._version not in (2, 3) or not is_whole:
            raise ValueError
        start = _HEADER.size
        for _ in range(count):
            flags = content[start + _FLAGS]
            name = start + _ENTRY.size + (2 if flags & _EXTENDED else 0)
            end_of_name = content.index(0, name)
            end = end_of_name + 8 - (end_of_name - start) % 8
            self._entries[content[name:end_of_name], (flags & _STAGE) >> 4] = content[start:end]
            start = end
        while start < len(content) - 20:
            extension, size = _EXTENSION.unpack_from(content, start)
            if not extension[:1].isupper():  # Not optional, as in a split or a sparse index.
                raise ValueError
            start += _EXTENSION.size + size


def _entry(raw: bytes) -> Entry:
    fields = _ENTRY.unpack_from(raw)
    return Entry(fields[_MODE], fields[-2].hex())
