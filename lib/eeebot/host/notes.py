"""What one of `doctor`'s checks found."""

from typing import Literal, NamedTuple

Level = Literal["ok", "skipped", "warning", "failure"]


class Note(NamedTuple):
    level: Level
    text: str
    remedy: str = ""
