"""Which instances this host runs on a schedule, and where their files are."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from eeebot.base.errors import EeebotError
from eeebot.base.files import read_json, write_json
from eeebot.base.home import HOME
from eeebot.git import location
from eeebot.host import schedule

Kind = Literal["system", "user", "cron"]
ROOT = Path("/")


class Installation(NamedTuple):
    name: str
    kind: Kind
    instance: Path
    harness: Path
    without: list[str]
    root: Path  # Of the file system. Anything but / is a staging area, with no systemd of its own.

    @property
    def env_file(self) -> Path:
        return _folder(self.kind, self.root) / f"{self.name}.env"

    @property
    def units(self) -> Path:
        scope = "system" if self.kind == "system" else "user"
        return _folder(self.kind, self.root).parent / "systemd" / scope

    def jobs(self) -> list[schedule.Job]:
        return [job for job in schedule.jobs() if job.name not in self.without]

    def variables(self) -> dict[str, str]:
        """What every job is told, besides what is in the environment file."""
        # Named, so that no timer runs pip. Relative, so that a job keeps to one release.
        has_own_python = Path(sys.prefix).resolve() == HOME / ".venv"
        return {
            "INSTANCE": str(self.instance),
            "EEEBOT_GIT_DIR": str(location.git_dir(self.instance)),
            "EEEBOT_HOME": str(self.harness),
            "EEEBOT_RUNTIME": ".venv/bin/python" if has_own_python else sys.executable,
        }

    def remember(self) -> None:
        paths = {"instance": str(self.instance), "harness": str(self.harness)}
        record = {"kind": self.kind, **paths, "without": self.without}
        write_json(self.env_file.with_suffix(".json"), record)

    def forget(self) -> None:
        self.env_file.with_suffix(".json").unlink(missing_ok=True)


def every(root: Path = ROOT) -> list[Installation]:
    files = [file for kind in ("system", "user") for file in _folder(kind, root).glob("*.json")]
    return [_read(file, root) for file in sorted(files)]


def of(instance: Path, root: Path = ROOT) -> Installation | None:
    return next((each for each in every(root) if each.instance == instance), None)


def plan(
    folder: Path, kind: Kind, name: str | None, without: Sequence[str], root: Path = ROOT
) -> Installation:
    instance = location.working_tree(folder)
    if not location.private_folder(instance).is_dir():
        raise EeebotError(f"{instance} is not set up on this host", "Run `eeebot init` on it.")
    earlier = of(instance, root)
    name = name or (earlier.name if earlier else _name_for(instance))
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,39}", name):
        raise EeebotError(f"{name!r} cannot name a unit", "Use up to 40 letters, digits, _ and -.")
    if earlier and (earlier.name, earlier.kind) != (name, kind):
        raise EeebotError(
            f"{instance} already has a {earlier.kind} schedule, as {earlier.name}",
            "Remove that first, with `eeebot install --remove`.",
        )
    new = Installation(name, kind, instance, _harness(), sorted(set(without)), root)
    for other in every(root):
        if other.env_file == new.env_file and other.instance != instance:
            raise EeebotError(
                f"the name {name} is taken by {other.instance}",
                f"Choose another with --name, or run `eeebot install --remove --name {name}`.",
            )
    schedule.require_known(without)
    if not "".join(new.variables().values()).isprintable():
        raise EeebotError("a folder's name holds a character that no scheduler takes", "Rename it.")
    return new


def _folder(kind: str, root: Path) -> Path:
    own = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return root / ("etc" if kind == "system" else str(own).lstrip("/")) / "eeebot"


def _read(file: Path, root: Path) -> Installation:
    try:
        found = read_json(file)
        paths = Path(found["instance"]), Path(found["harness"])
        return Installation(file.stem, found["kind"], *paths, found["without"], root)
    except (KeyError, TypeError, ValueError):
        raise EeebotError(f"{file} is damaged", "Delete it, and install again.") from None


def _name_for(instance: Path) -> str:
    return "-".join(re.findall(r"[A-Za-z0-9_]+", instance.name))[:40] or "instance"


def _harness() -> Path:
    """A release is reached by its link, so that the next deploy takes effect."""
    return HOME.parent.parent / "current" if HOME.parent.match("eeebot/releases") else HOME
