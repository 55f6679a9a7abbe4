"""Git's deltas, found line by line. That suits records and trees.

Without its compiled part, dulwich takes 20 times as long: 19 ms beside 0.9 on a record of 15 kB.
"""

import re

_PIECE = re.compile(rb"[^\n\0]*[\n\0]|[^\n\0]+")  # In a tree, a zero byte ends each name.
_SHORTEST_COPY = 8
_LONGEST_COPY = 0xFFFF
_LONGEST_INSERT = 0x7F
_MAX_PIECES = 50_000  # Each takes memory, and in a binary file every byte may be one.


def suits(content: bytes) -> bool:
    return bool(content) and content.count(b"\n") + content.count(b"\0") <= _MAX_PIECES


def delta(base: bytes, target: bytes) -> bytes:
    """The instructions that make `target` of `base`."""
    places = {piece[0]: piece.start() for piece in reversed(list(_PIECE.finditer(base)))}
    runs: list[tuple[int | None, bytearray]] = []  # Where in the base each is, if it is.
    following = None
    for piece in _PIECE.findall(target):
        goes_on = following is not None and base.startswith(piece, following)
        place = following if goes_on else places.get(piece)
        if not goes_on:
            runs.append((place, bytearray()))
        runs[-1][1].extend(piece)
        following = None if place is None else place + len(piece)
    result, new = bytearray(_size(len(base)) + _size(len(target))), bytearray()
    for place, run in runs:
        if place is None or len(run) < _SHORTEST_COPY:
            new += run
        else:
            result += _insert(new) + _copy(place, len(run))
            new.clear()
    return bytes(result + _insert(new))


def _size(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _size(number >> 7)


def _insert(content: bytearray) -> bytes:
    parts = (content[at : at + _LONGEST_INSERT] for at in range(0, len(content), _LONGEST_INSERT))
    return b"".join(bytes([len(part)]) + part for part in parts)


def _copy(place: int, length: int) -> bytes:
    result = b""
    for done in range(0, length, _LONGEST_COPY):
        size = min(length - done, _LONGEST_COPY)
        fields = (place + done).to_bytes(4, "little") + size.to_bytes(2, "little")
        present = sum(1 << bit for bit, byte in enumerate(fields) if byte)
        result += bytes([0x80 | present]) + fields.replace(b"\0", b"")
    return result
