"""The live dashboard. It holds no records: a child process draws one page, and then is gone."""

import ipaddress
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple

from eeebot.base import locks
from eeebot.base.errors import EeebotError
from eeebot.base.redaction import redact
from eeebot.base.text import one_line
from eeebot.git import location
from eeebot.site import paths
from eeebot.site.markup import POLICY

MAX_KEPT_BYTES = 2 * 2**20
MAX_CONNECTIONS = 32
_KEPT_SECONDS = 300  # Time alone changes a page too, as when a feed goes stale.
_DRAWING_SECONDS = 600
# Every write here is a rename, which changes the time of its folder.
_WATCHED = (
    *("refs/heads", "refs/heads/eeebot", "packed-refs"),
    *(f"eeebot/{name}" for name in ("flight", "parked", "heartbeat", "feeds", "exits")),
    *(f"eeebot/{name}" for name in ("last-runs", "remote.json", "forge.json")),
)
_TEXT = "text/plain; charset=utf-8"
_TYPES = {
    "html": "text/html; charset=utf-8",
    "css": "text/css; charset=utf-8",
    "svg": "image/svg+xml",
    "api/status": "application/json",
    "metrics": "text/plain; version=0.0.4; charset=utf-8",
}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?")


class Answer(NamedTuple):
    status: HTTPStatus
    body: bytes
    kind: str = _TEXT
    location: str | None = None


class Pages:
    """The latest few, for as long as nothing that they show has changed."""

    def __init__(self, root: Path, is_local: bool) -> None:
        self._command = [sys.executable, "-P", "-m", "eeebot.site.drawing", str(root)]
        self._command.append("local" if is_local else "shared")
        self._git_dir = location.git_dir(root)
        self._kept: dict[str, tuple[list[int], Answer]] = {}
        self._drawing = threading.Lock()  # The host has memory for one child.

    def get(self, path: str) -> Answer:
        if answer := self._fresh(path):
            return answer
        with self._drawing:
            if answer := self._fresh(path):
                return answer
            version, answer = self._version(), self._draw(path)
            self._kept.pop(path, None)
            if answer.status == HTTPStatus.OK:
                self._kept[path] = version, answer
            while sum(len(kept.body) for _, kept in self._kept.values()) > MAX_KEPT_BYTES:
                del self._kept[next(iter(self._kept))]
            return answer

    def require_an_instance(self) -> None:
        if (answer := self._draw("about.html", quiet=True)).status != HTTPStatus.OK:
            cause, _, remedy = answer.body.decode().strip().partition(". ")
            raise EeebotError(cause, remedy)

    def health(self) -> Answer:
        if (self._git_dir / "HEAD").is_file():
            return Answer(HTTPStatus.OK, b"ok\n")
        return Answer(HTTPStatus.SERVICE_UNAVAILABLE, b"The instance is gone.\n")

    def _fresh(self, path: str) -> Answer | None:
        kept = self._kept.get(path)
        return kept[1] if kept and kept[0] == self._version() else None

    def _version(self) -> list[int]:
        version = [int(time.monotonic()) // _KEPT_SECONDS]
        private = self._git_dir / "eeebot"
        if (private / "flight/demand.json").exists():  # A kill changes no file.
            version.append(locks.is_cycle_running(private))
        for name in _WATCHED:
            with suppress(OSError):
                version.append((self._git_dir / name).stat().st_mtime_ns)
        return version

    def _draw(self, path: str, quiet: bool = False) -> Answer:
        try:
            done = subprocess.run(
                [*self._command, path], capture_output=True, timeout=_DRAWING_SECONDS
            )
        except (subprocess.TimeoutExpired, OSError):
            return Answer(HTTPStatus.SERVICE_UNAVAILABLE, b"The page could not be drawn in time.\n")
        if done.returncode == 0:
            return Answer(HTTPStatus.OK, done.stdout, _TYPES[path.rpartition(".")[2]])
        if done.returncode == paths.NO_SUCH_PAGE:
            return _NOT_FOUND
        said = redact(done.stderr.decode(errors="replace"))
        if not quiet:
            print(f"{path}: {said.strip()}", file=sys.stderr, flush=True)
        last = one_line("".join(said.splitlines()[-1:]), 500)
        return Answer(HTTPStatus.SERVICE_UNAVAILABLE, f"{last}\n".encode())


_NOT_FOUND = Answer(HTTPStatus.NOT_FOUND, b"There is no such page.\n")


def is_own_host(header: str, names: Collection[str]) -> bool:
    """A stranger's page can point its own name at this host, but cannot pass for an address."""
    if not (found := _HOST.fullmatch(header.strip().lower())):
        return False
    name = (found[1] or found[2]).removesuffix(".")
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return name == "localhost" or name in names


class Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = MAX_CONNECTIONS

    def __init__(self, root: Path, address: str, port: int, names: Collection[str]) -> None:
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        try:
            super().__init__((address, port), _Handler)
        except OSError as error:
            raise EeebotError(
                f"cannot listen on {address}, port {port}: {error.strerror}",
                "Choose another with --port or --bind, or with EEEBOT_SERVE_PORT under a unit.",
            ) from None
        self.names = {name.lower() for name in names}
        # A name other than localhost means a proxy, and so readers on other hosts.
        self.is_local = ipaddress.ip_address(str(self.server_address[0])).is_loopback and not names
        self.pages = Pages(root, self.is_local)
        self._room = threading.Semaphore(MAX_CONNECTIONS)

    def process_request(self, request: Any, client_address: Any) -> None:
        self._room.acquire()
        super().process_request(request, client_address)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._room.release()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10  # A client that says nothing gives up its place.
    error_content_type = _TEXT
    error_message_format = "%(code)d\n"

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        self._send(self._answer())

    def do_POST(self) -> None:
        self._send(Answer(HTTPStatus.METHOD_NOT_ALLOWED, b"The dashboard is read-only.\n"))

    do_HEAD = do_GET  # noqa: N815
    do_PUT = do_PATCH = do_DELETE = do_POST  # noqa: N815

    def version_string(self) -> str:
        return "eeebot"

    def log_message(self, *_: Any) -> None:
        """A scrape every few seconds would fill the journal."""

    def _answer(self) -> Answer:
        hosts = self.headers.get_all("Host", [])
        if len(hosts) != 1 or not is_own_host(hosts[0], self.server.names):
            refusal = b"This is not a name of the dashboard. Add it to EEEBOT_SERVE_HOSTS.\n"
            return Answer(HTTPStatus.FORBIDDEN, refusal)
        path = self.path.partition("?")[0].removeprefix("/") or "index.html"
        if path == "healthz":
            return self.server.pages.health()
        if path in paths.ASSETS:
            return Answer(HTTPStatus.OK, paths.asset(path), _TYPES[path.rpartition(".")[2]])
        if page := paths.page_of_folder(path):
            return Answer(HTTPStatus.FOUND, b"", location=f"/{page}")
        if path in (*paths.MENU, "api/status", "metrics") or paths.is_drawn(path):
            return self.server.pages.get(path)
        return _NOT_FOUND

    def _send(self, answer: Answer) -> None:
        self.send_response(answer.status)
        for name, value in {
            "Content-Type": answer.kind,
            "Content-Length": str(len(answer.body)),
            "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-cache",
            "Allow": "GET, HEAD",
        }.items():
            self.send_header(name, value)
        if answer.location:
            self.send_header("Location", answer.location)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(answer.body)
