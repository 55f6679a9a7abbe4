"""Where the command starts. Most runs are idle cycles, which need neither the parser nor Make."""

import sys
from pathlib import Path

from eeebot.cli import chain
from eeebot.cli.reporting import reported


def main() -> None:
    match sys.argv[1:]:
        case ["cycle"]:
            is_done = _is_idle(Path())
        case ["-C", folder, "cycle"]:
            is_done = _is_idle(Path(folder))
        case _:
            is_done = False
    if not is_done:
        from eeebot.cli.main import main

        main()


def _is_idle(folder: Path) -> bool:
    with reported():
        return chain.repeats_the_idle_note(folder.absolute())
    return True  # The reader of its output has gone.
