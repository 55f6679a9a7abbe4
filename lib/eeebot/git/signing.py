"""Signs commits where Git's configuration asks for it.

The programs are Git's own, with Git's arguments. They run in the harness, never in the sandbox.
"""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.text import REFUSAL_LIMIT, one_line
from eeebot.git.config import Config

_PROGRAMS = {"openpgp": "gpg", "x509": "gpgsm", "ssh": "ssh-keygen"}
_SECONDS = 60
_REMEDY = (
    "Set Git's user.signingKey to a key that works unattended, or stop signing here with "
    "`git config commit.gpgSign false`."
)


def is_wanted(config: Config) -> bool:
    return config.flag("commit.gpgSign")


def signature(config: Config, payload: bytes, committer: str, root: Path) -> bytes:
    kind = config.get("gpg.format") or "openpgp"
    if kind not in _PROGRAMS:
        raise EeebotError(f"Git's gpg.format is {kind!r}", "Set it to openpgp, ssh or x509.")
    legacy = config.get("gpg.program") if kind == "openpgp" else None
    program = os.path.expanduser(config.get(f"gpg.{kind}.program") or legacy or _PROGRAMS[kind])
    key = config.get("user.signingKey")
    if kind == "ssh":
        made = _by_ssh(program, key or _default_ssh_key(config, root), payload, root)
    else:
        made = _run([program, "--status-fd=2", "-bsau", key or committer], payload, root)
    if not made.startswith(b"-----BEGIN "):
        raise EeebotError(f"a commit cannot be signed: {program} gave no signature", _REMEDY)
    return made.replace(b"\r", b"").rstrip(b"\n")


def key_folders(config: Config, root: Path) -> list[Path]:
    """Where a key may lie, for the sandbox to hide."""
    if not is_wanted(config):
        return []
    if config.get("gpg.format") != "ssh":
        return [Path(os.environ.get("GNUPGHOME") or os.path.expanduser("~/.gnupg")).resolve()]
    file = root / os.path.expanduser(config.get("user.signingKey") or "")
    return [file.resolve().parent] if os.path.isfile(file) else []


def _by_ssh(program: str, key: str, payload: bytes, root: Path) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        commit, file = Path(folder, "commit"), Path(os.path.expanduser(key))
        commit.write_bytes(payload)
        if key.startswith(("key::", "ssh-")):  # A public key, whose other half the agent holds.
            file = Path(folder, "key.pub")
            file.write_bytes(os.fsencode(key.removeprefix("key::")))
        _run([program, "-Y", "sign", "-n", "git", "-f", str(file), str(commit)], b"", root)
        made = commit.with_suffix(".sig")
        return made.read_bytes() if made.exists() else b""


def _default_ssh_key(config: Config, root: Path) -> str:
    command = shlex.split(config.get("gpg.ssh.defaultKeyCommand") or "")
    key = os.fsdecode(_run(command, b"", root)).partition("\n")[0] if command else ""
    if not key:
        raise EeebotError("a commit cannot be signed: no SSH key is named", _REMEDY)
    return key


def _run(command: Sequence[str], given: bytes, root: Path) -> bytes:
    try:
        done = subprocess.run(command, input=given, cwd=root, capture_output=True, timeout=_SECONDS)
    except OSError as error:
        said = error.strerror
    except subprocess.TimeoutExpired:
        said = f"no answer in {_SECONDS} s, as when it waits for a passphrase"
    else:
        if not done.returncode:
            return done.stdout
        lines = done.stderr.decode(errors="replace").splitlines()
        words = " ".join(line for line in lines if not line.startswith("[GNUPG:]"))
        said = one_line(words, REFUSAL_LIMIT) or f"exit status {done.returncode}"
    raise EeebotError(f"a commit cannot be signed ({command[0]}: {said})", _REMEDY)
