"""One conversation with a remote, under one deadline. Whatever goes wrong is put into words."""

import errno
import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote, urlsplit

from dulwich import client as clients
from dulwich.errors import NotGitRepository

from eeebot.base.errors import EeebotError
from eeebot.base.text import REFUSAL_LIMIT, one_line
from eeebot.git.config import Config
from eeebot.git.credentials import login_for
from eeebot.git.http import note_refusals, pool_for

_LOGIN = "Set EEEBOT_GIT_TOKEN, or a credential helper, to a login that may push."
# Failures that waiting does not cure, each with its remedy.
_LASTING = {
    r"HTTPUnauthorized|http resp 403": _LOGIN,
    r"CERTIFICATE_VERIFY_FAILED": "Name the server's authority in Git's http.sslCAInfo.",
    r"CERTIFICATE_REQUIRED": "Name this host's certificate in Git's http.sslCert and http.sslKey.",
    r"Tunnel connection failed: 40[37]|HTTPProxyUnauthorized": (
        "Check the proxy and its login in Git's http.proxy."
    ),
    r"Host key verification failed": "Connect once with `ssh` as this user, to check its key.",
    r"Permission denied|Permission to .* denied|read.only": (
        "Give this user a key that may push and that needs no passphrase."
    ),
    r"NotGitRepository|not appear to be a git repo|(Repository|ssh:) not found": (
        "Check its address with `git remote -v`, and that the login may see it."
    ),
}


class UnreachableError(Exception):
    """The remote did not answer, or not to the end. It may have taken a push all the same."""


class _OutOfTime(BaseException):
    """Not an `Exception`, which a library would catch in order to try again."""


class _Ssh(clients.SSHVendor):
    """Runs the person's own `ssh`, which never asks a question and never outlives the call."""

    def __init__(self, stack: ExitStack, config: Config) -> None:
        self._stack = stack
        self._program = _ssh_program(config)
        self._processes: list[subprocess.Popen[bytes]] = []
        self.complaints = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115

    def run_command(self, host: str, command: bytes, *_: Any, **options: Any) -> Any:
        arguments = ["-x", "-o", "BatchMode=yes"]
        if options["protocol_version"] != 0 and b"upload-pack" in command.split()[0]:
            arguments += ["-o", "SetEnv=GIT_PROTOCOL=version=2"]
        for flag, option in (("-p", "port"), ("-l", "username")):
            arguments += [flag, str(options[option])] if options[option] else []
        process = subprocess.Popen(
            ["/bin/sh", "-c", f'{self._program} "$@"', "ssh", *arguments, "--", host, command],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.complaints,
            start_new_session=True,
        )
        self._processes.append(self._stack.enter_context(process))
        self._stack.callback(self.end)
        return clients.SubprocessWrapper(process)

    def end(self) -> None:
        for process in self._processes:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def connect(
    name: str, url: str, config: Config, root: Path, seconds: int
) -> Iterator[tuple[clients.GitClient, str]]:
    """A client for the remote `name`, and the repository's path there."""
    secrets: list[str] = []
    heard: list[str] = []
    with ExitStack() as stack:
        ssh = _Ssh(stack, config)

        def give_up(*_: object) -> NoReturn:
            ssh.end()  # First, or dulwich would wait for it on the way out.
            raise _OutOfTime

        stack.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, give_up))
        try:
            try:
                signal.alarm(seconds)
                client, path = _client(name, url, config, root, secrets, heard)
                if isinstance(client, clients.SSHGitClient):
                    client.ssh_vendor = ssh
                yield client, path
            finally:
                signal.alarm(0)
        except _OutOfTime:
            raise UnreachableError(f"it did not finish answering in {seconds} s") from None
        except (EeebotError, UnreachableError):
            raise
        except Exception as error:  # dulwich meets a cut stream with errors of every kind.
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            ssh.complaints.seek(0)
            said = ssh.complaints.read(4 * REFUSAL_LIMIT).decode(errors="replace").strip()
            raise _explained(name, error, said, heard, secrets) from None


def _client(
    name: str, url: str, config: Config, root: Path, secrets: list[str], heard: list[str]
) -> tuple[clients.GitClient, str]:
    if not url.startswith(("http://", "https://")):
        client, path = clients.get_transport_and_path(url)
        return client, unquote(path) if "://" in url else path
    address = urlsplit(url)
    bare = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
    username, password = login_for(url, config) or (None, None)
    secrets += filter(None, [password or username])
    pool = pool_for(name, url, config, root)
    note_refusals(pool, heard)
    http = clients.HttpGitClient(bare, pool_manager=pool, username=username, password=password)
    return http, address.path


def _ssh_program(config: Config) -> str:
    command = os.environ.get("GIT_SSH_COMMAND") or config.get("core.sshCommand")
    return command or shlex.quote(os.environ.get("GIT_SSH") or "ssh")


def _explained(
    name: str, error: Exception, said: str, heard: list[str], secrets: list[str]
) -> Exception:
    root: BaseException = error
    while root.__cause__ or root.__context__:  # urllib3 wraps it in the story of its retries.
        root = root.__cause__ or root.__context__ or root
    said = said or getattr(root, "strerror", None) or str(root)
    if isinstance(error, NotGitRepository):
        said = "there is no Git repository at its address"
    elif isinstance(error, clients.HTTPUnauthorized):
        said = "it refused the login" if secrets else "it asks for a login"
    clues = f"{type(error).__name__} {said}"  # An HTTP status says more surely if it will last.
    said = ": ".join(filter(None, [said, *heard[-1:]]))
    for secret in secrets:
        said = said.replace(secret, "[secret]")
    said = one_line(said, REFUSAL_LIMIT).rstrip(".")
    for pattern, remedy in _LASTING.items():
        if re.search(pattern, clues):
            return EeebotError(f"the remote {name} cannot be used: {said}", remedy)
    return UnreachableError(said or "the connection was cut")
