"""The file that holds an instance's keys.

systemd reads it, and `host/watch` does under cron. Whatever they would misread in silence, or
read differently, is refused here.
"""

import errno
import os
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.files import write_atomic
from eeebot.base.home import HOME
from eeebot.settings import host

_MAX_BYTES = 64_000
_PORT = "EEEBOT_SERVE_PORT"
_SETTING = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)[ \t]*=[ \t]*(.*)")
_QUOTED = re.compile(r""""([^"\\]*)"|'([^']*)'""")
# What is wrong with a value that has no quotes around it, and the remedy.
_TRAPS = (
    (r"(^|\s)#", "has a comment, which would be part of the value", "Give it a line of its own."),
    (r"^[\"'`\u2018-\u201e]|[\"']$", "has a stray or curly quote", "Use two plain ones, or none."),
    (r"\\", "has a backslash", "Put the value in single quotes."),
    (
        r"^~|\$[{(A-Za-z_]",
        "has a ~ or $, which is not expanded",
        "Write it out, or single-quote it.",
    ),
    (r"[;,]$", "ends in a separator, which would be part of the value", "Remove it."),
)
# For one command, or set by the harness for its own processes.
_FLEETING = ("OVERRIDE", "NOW", "RUNTIME", "HOME", "GIT_DIR", "USER", "ENV_FILE")


def read(file: Path) -> dict[str, str]:
    with file.open("rb") as stream:
        content = stream.read(_MAX_BYTES + 1)
    try:
        text = content.decode()
    except UnicodeDecodeError:
        text = "\0"
    if len(content) > _MAX_BYTES or re.search("[\0\ufeff]|\r(?!\n)", text):
        raise EeebotError(
            f"{file} is not a short, plain text file",
            "Save it as UTF-8 with no byte order mark, and with LF or CRLF line ends.",
        )
    settings: dict[str, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if setting := _setting(line.strip(" \t\r"), f"{file}:{number}"):
            if setting[0] in settings:
                raise EeebotError(f"{file}:{number}: {setting[0]} is set twice", "Keep one.")
            settings[setting[0]] = setting[1]
    return settings


def ensure(file: Path, carried: Mapping[str, str] | None = None) -> bool:
    """Start the file from this shell's settings, or check the one there is. True if it is new."""
    if file.exists():
        read(file)
        file.chmod(0o600)
        return False
    port = host.variable(_PORT) or str(_free_port(file.parent))
    ours = {name: value for name, value in os.environ.items() if _is_setting(name)}
    text = _filled_in(ours | {_PORT: port} | dict(carried or {}))
    write_atomic(file, os.fsencode(text), 0o600)
    return True


def apply(file: Path) -> None:
    """Give this process the settings that a timer's job would have."""
    settings = read(file)
    for name in [name for name in os.environ if _is_setting(name)]:
        del os.environ[name]
    os.environb.update({name.encode(): value.encode() for name, value in settings.items()})


def _free_port(folder: Path) -> int:
    """The first that is not in use, and that no gateway or other dashboard is set to."""
    taken = {str(host.local_gateway_port())}
    for other in folder.glob("*.env"):
        with suppress(EeebotError, OSError):
            taken.add(read(other).get(_PORT) or str(host.SERVE_PORT))
    return next(n for n in count(host.SERVE_PORT) if str(n) not in taken and not _is_in_use(n))


def _is_in_use(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        return error.errno == errno.EADDRINUSE
    return False


def _is_setting(name: str) -> bool:
    return name.startswith("EEEBOT_") and name.removeprefix("EEEBOT_") not in _FLEETING


def _setting(line: str, place: str) -> tuple[str, str] | None:
    """No message quotes a value, since it may be a key."""
    if line.endswith("\\"):
        raise EeebotError(f"{place}: the line ends in a backslash", "Keep each to one line.")
    if not line or line[0] in "#;":
        return None
    if not (found := _SETTING.fullmatch(line)):
        remedy = "Remove `export`." if line.startswith("export") else "Correct it, or add a #."
        raise EeebotError(f"{place}: the line is not NAME=value", remedy)
    name, value = found.groups()
    if name.upper().startswith("EEEBOT_") and not name.isupper():
        raise EeebotError(f"{place}: {name} would be ignored", f"Write {name.upper()}.")
    if not value.replace("\t", "").isprintable():
        raise EeebotError(f"{place}: {name} holds an invisible character", "Type it again.")
    if quoted := _QUOTED.fullmatch(value):
        return name, quoted[1] or quoted[2] or ""
    for pattern, fault, remedy in _TRAPS:
        if re.search(pattern, value):
            raise EeebotError(f"{place}: {name} {fault}", remedy)
    return name, value


def _filled_in(environment: Mapping[str, str]) -> str:
    text = (HOME / "host" / "eeebot.env.example").read_text(encoding="utf-8")
    for name in sorted(environment):
        value = environment[name].strip()
        if "/" in value and name.endswith(("_PYTHON", "_HELDOUT", "_REPO")) and ":" not in value:
            value = os.path.abspath(os.path.expanduser(value))
        if not value.isprintable() or {"'", '"'} <= set(value):
            raise EeebotError(f"{name} cannot be written to an environment file", "Unset it.")
        if any(re.search(pattern, value) for pattern, _, _ in _TRAPS):
            value = f'"{value}"' if "'" in value else f"'{value}'"
        line, blank = f"\n{name}={value}\n", f"\n{name}=\n"
        text = text.replace(blank, line) if blank in text else text + line[1:]
    return text
