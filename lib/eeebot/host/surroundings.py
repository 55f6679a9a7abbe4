"""The environment that the timers' jobs have: what it lacks, and taking it on."""

import os
from collections.abc import Iterator
from contextlib import suppress

from eeebot.base.errors import EeebotError
from eeebot.host import ambient, env_file, systemd
from eeebot.host.installation import Installation
from eeebot.host.notes import Note

# The starts of the names by which `doctor` finds the installed files, systemd, Python and the user.
_DOCTORS_OWN = ("EEEBOT_", "XDG_", "DBUS_", "PYTHON", "HOME", "USER", "LOGNAME", "SUDO_")
_NO_TERMINAL = {"SSH_ASKPASS_REQUIRE": "force", "SSH_ASKPASS": "false"}  # To type a passphrase on.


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
    """Any other variable could be what a credential helper or a signer needs, so each one goes."""
    theirs = _of_jobs(installation)
    kept = {name: value for name, value in os.environ.items() if name.startswith(_DOCTORS_OWN)}
    os.environ.clear()
    os.environ.update(_NO_TERMINAL | theirs | kept)
    env_file.apply(installation.env_file)


def _of_jobs(installation: Installation) -> dict[str, str]:
    given = {"PATH": ambient.default_path(installation.kind)}
    if installation.kind != "cron":
        with suppress(EeebotError):  # The check of the timers says so.
            given |= systemd.environment(installation)
    return given | env_file.read(installation.env_file)
