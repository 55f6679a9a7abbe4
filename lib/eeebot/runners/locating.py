"""Finds a language's program on the host, and asks it where it keeps its files."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from glob import glob
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line
from eeebot.settings import host

# Asking must never download a toolchain.
_OFFLINE = {"RUSTUP_AUTO_INSTALL": "0", "GOTOOLCHAIN": "local"}


def variable_for(name: str) -> str:
    return f"EEEBOT_{name.upper()}"


def program(name: str, usual: Sequence[str]) -> Path | None:
    """A timer's PATH is short, so the folders that match `usual` are tried too, newest first."""
    if chosen := host.variable(variable_for(name)):
        if found := shutil.which(os.path.expanduser(chosen)):
            return Path(os.path.abspath(found))
        raise EeebotError(
            f"{variable_for(name)} is {chosen}, which is not a program",
            f"Set it to the full path of `{name}`, or unset it.",
        )
    folders = [os.environ.get("PATH", ""), "/usr/local/bin:/usr/bin"]
    for pattern in usual:
        folders += sorted(glob(os.path.expanduser(pattern)), key=_version, reverse=True)
    found = shutil.which(name, path=":".join(filter(None, folders)))
    return Path(os.path.abspath(found)) if found else None


def ask(program: Path, *arguments: str, within: Path = Path("/")) -> list[str]:
    """The lines that it prints. This runs outside the sandbox, so it must run no project's code."""
    return _ask(program, arguments, within, frozenset((os.environ | _OFFLINE).items()))


@cache
def _ask(
    program: Path, arguments: Sequence[str], within: Path, environment: frozenset[tuple[str, str]]
) -> list[str]:
    try:
        answer = subprocess.run(
            [program, *arguments],
            cwd=within,
            env=dict(environment),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        said = os.fsdecode(answer.stderr)
        if not answer.returncode and answer.stdout.startswith(b"/"):
            return os.fsdecode(answer.stdout).splitlines()
    except (OSError, subprocess.SubprocessError) as error:
        said = str(error)
    raise EeebotError(
        f"{program} does not run ({one_line(said, 200) or 'it did not say where it lives'})",
        "Mend that installation.",
    )


def existing(parent: Path, *names: str) -> list[Path]:
    return [parent / name for name in names if (parent / name).is_dir()]


def _version(folder: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", folder)))
