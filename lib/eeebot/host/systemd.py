"""Puts the units in place for one instance, and takes them away again."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.files import make_folder, write_atomic
from eeebot.base.text import one_line
from eeebot.host import installation as installations
from eeebot.host import schedule
from eeebot.host.installation import ROOT, Installation

_OWN_FILE = "50-instance.conf"


def require_running(installation: Installation) -> None:
    _systemctl(installation, "show-environment")


def environment(installation: Installation) -> dict[str, str]:
    """What systemd itself gives to every unit."""
    lines = _systemctl(installation, "show-environment").splitlines()
    return dict(line.split("=", 1) for line in lines if "=" in line)


def install(installation: Installation, user: str | None) -> None:
    """`user` is for a system install. Running it again brings the units up to date."""
    for target, source in _shared_files(installation):
        write_atomic(target, source.read_bytes(), 0o644)
    settings = _drop_in(installation, user).encode()
    for job in schedule.jobs():  # One that is left out can still be started by hand.
        folder = installation.units / f"eeebot-{job.name}@{installation.name}.service.d"
        write_atomic(folder / _OWN_FILE, settings, 0o644)
    wanted = {job.unit(installation.name): job for job in installation.jobs()}
    _disable(installation, [link for link in _links(installation) if link.name not in wanted])
    for unit, job in wanted.items():
        template = installation.units / job.unit("")
        link = installation.units / f"{schedule.read_unit(template)['WantedBy']}.wants" / unit
        make_folder(link.parent)
        if not link.is_symlink():
            link.symlink_to(Path("..", template.name))
    installation.remember()
    _systemctl(installation, "daemon-reload")
    # A timer that restarted would fire at once, but what is always on needs the new release.
    for verb, ending in (("start", ".timer"), ("restart", ".service")):
        if units := [unit for unit in wanted if unit.endswith(ending)]:
            _systemctl(installation, verb, "--no-block", *units)


def remove(installation: Installation) -> None:
    """A running job finishes. The environment file stays, and so do a person's overrides."""
    _disable(installation, _links(installation))
    ours = list(installation.units.glob(f"eeebot-*@{installation.name}.service.d/{_OWN_FILE}"))
    installation.forget()
    if all(each.kind != installation.kind for each in installations.every(installation.root)):
        ours += [target for target, _ in _shared_files(installation)]
    for file in ours:
        file.unlink(missing_ok=True)
    for folder in installation.units.glob("eeebot-*.d"):
        if not os.listdir(folder):
            folder.rmdir()
    _systemctl(installation, "daemon-reload")


def outdated(installation: Installation) -> list[str]:
    """The installed files that are not this harness's."""
    return [
        target.name
        for target, source in _shared_files(installation)
        if not target.is_file() or target.read_bytes() != source.read_bytes()
    ]


def inactive(installation: Installation) -> list[str]:
    units = [job.unit(installation.name) for job in installation.jobs()]
    states = _systemctl(installation, "show", "--property=ActiveState", "--value", *units).split()
    return [unit for unit, state in zip(units, states, strict=False) if state != "active"]


def _shared_files(installation: Installation) -> Iterator[tuple[Path, Path]]:
    for source in sorted(filter(Path.is_file, schedule.UNITS.rglob("*"))):
        if installation.kind == "system" or not source.name.endswith("-system.conf"):
            yield installation.units / source.relative_to(schedule.UNITS), source


def _drop_in(installation: Installation, user: str | None) -> str:
    variables = installation.variables() | ({"EEEBOT_USER": user} if user else {})
    lines = [
        "# Written by `eeebot install`. Put your own settings in another file beside this one.",
        "[Service]",
        *([f"User={user}"] if user else []),
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()),
    ]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _links(installation: Installation) -> list[Path]:
    return sorted(installation.units.glob(f"*.wants/eeebot-*@{installation.name}.*"))


def _disable(installation: Installation, links: list[Path]) -> None:
    if links:
        _systemctl(installation, "stop", *(link.name for link in links))
    for link in links:
        link.unlink()


def _systemctl(installation: Installation, *arguments: str) -> str:
    if installation.root != ROOT:
        return ""
    command = ["systemctl", f"--{installation.kind}", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if not done.returncode:
            return done.stdout
        complaint = one_line(done.stderr)
    except FileNotFoundError:
        complaint = "there is no such program"
    raise EeebotError(
        f"`{' '.join(command[:3])}` failed ({complaint})",
        "--system needs root, and a user's systemd needs a login of that user. "
        "On a host without systemd, use `eeebot crontab`.",
    )
