"""The environment that the timers' jobs have: what it lacks, and taking it on."""

import os
from collections.abc import Iterator
from contextlib import suppress

from eeebot.base.errors import EeebotError
from eeebot.host import ambient, env_file, systemd
from eeebot.host.installation import Installation
from eeebot.host.notes import Note


def gaps(installation: Installation) -> Iterator[Note]:
    lacking = list(ambient.left_behind(installation.kind, _of_jobs(installation)))
    if ambient.AGENT in lacking:
        lacking.remove(ambient.AGENT)
        # Nearly every login has an agent. If the loop needs it, `remote` or `commits` fails.
        yield Note(
            "ok",
            f"the timers do not have this login's SSH agent ({ambient.AGENT})",
            f"Use a key with no passphrase, or name a lasting agent in {installation.env_file}.",
        )
    if lacking:
        yield Note(
            "warning",
            f"this shell has {', '.join(lacking)}, and the timers do not",
            f"Add each to {installation.env_file}, unless they do not need it.",
        )


def take_on(installation: Installation) -> None:
    theirs = _of_jobs(installation)
    for name in ambient.NAMES:
        os.environ.pop(name, None)
    os.environ.update({name: theirs[name] for name in (*ambient.NAMES, "PATH") if name in theirs})
    env_file.apply(installation.env_file)


def _of_jobs(installation: Installation) -> dict[str, str]:
    given = {"PATH": ambient.default_path(installation.kind)}
    if installation.kind != "cron":
        with suppress(EeebotError):  # The check of the timers says so.
            given |= systemd.environment(installation)
    return given | env_file.read(installation.env_file)
