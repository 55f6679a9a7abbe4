"""Real Git servers on loopback: `git http-backend` behind TLS, and OpenSSH's `sshd`."""

import base64
import getpass
import os
import select
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.project import run

USER, TOKEN = "bot", "s3cr3t/t0ken+for:the@remote"


def require(program):
    found = shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")
    if not found and not os.environ.get("CI"):
        pytest.skip(f"{program} is not installed")
    return found


def make_certificate(folder):
    """A self-signed one for 127.0.0.1, in one file with its key."""
    require("openssl")
    pem = folder / "loopback.pem"
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", pem]
    name = ["-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", "-x509", *key, *name, "-out", pem)
    return pem


class HttpsServer(ThreadingHTTPServer):
    """Serves the repositories in a folder to one login. `faults` spoil the next pushes."""

    def __init__(self, folder, certificate, wants_certificate=False):
        super().__init__(("127.0.0.1", 0), _Backend)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        if wants_certificate:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(certificate)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.folder, self.faults, self.stopping = folder, [], threading.Event()
        self.spoil = None  # Given an answer that holds a pack, returns the one to send.
        self.refusal = None  # The words with which it forbids every push.
        self.host = f"127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class _Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self._body()
        login = base64.b64encode(f"{USER}:{TOKEN}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {login}":
            return self._answer(401, {"WWW-Authenticate": 'Basic realm="git"'}, b"")
        if self.server.refusal and self.path.endswith("git-receive-pack"):
            return self._answer(403, {"Content-Type": "text/plain"}, self.server.refusal.encode())
        is_push = self.path.endswith("/git-receive-pack")
        fault = self.server.faults.pop(0) if is_push and self.server.faults else None
        if fault == "hang":
            self.server.stopping.wait()
        if fault in ("hang", "drop before"):
            return None
        if callable(fault):
            fault()
        status, headers, answer = self._backend(body)
        if b"PACK" in answer and self.server.spoil:
            answer = self.server.spoil(answer)
        return None if fault == "drop after" else self._answer(status, headers, answer)

    do_POST = do_GET  # noqa: N815

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _backend(self, body):
        path, _, query = self.path.partition("?")
        environment = os.environ | {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
            "REMOTE_USER": USER,
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
        }
        done = subprocess.run(
            ["git", "http-backend"], input=body, env=environment, capture_output=True
        )
        head, _, answer = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(headers.pop("Status", "200")[:3]), headers, answer

    def _answer(self, status, headers, body):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def proxy():
    """Tunnels to ports on loopback. Yields its address, and the list of its requests' headers."""
    seen = []

    class Tunnel(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            seen.append(self.headers)
            with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as far:
                self.send_response(200)
                self.end_headers()
                other = {far: self.connection, self.connection: far}
                with suppress(OSError):
                    while data := (end := select.select(other, [], [])[0][0]).recv(65536):
                        other[end].sendall(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Tunnel) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", seen
        server.shutdown()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def sshd(folder):
    """Yields a URL without a path. `ssh -F folder/client` gets in; `stranger` has a wrong key."""
    program, port = require("sshd"), free_port()
    if os.getuid() == 0 and not os.path.isdir("/run/sshd") and not os.environ.get("CI"):
        pytest.skip("sshd needs the folder /run/sshd")
    for name in ("host", "client", "stranger"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / f"{name}_key")
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host_key.pub').read_text()}")
    for name in ("client", "stranger"):
        (folder / name).write_text(
            f"IdentityFile {folder}/{name}_key\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {folder}/known\nGlobalKnownHostsFile /dev/null\n"
            "KexAlgorithms curve25519-sha256\n"
        )
    (folder / "server").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nPidFile none\n"
        f"AuthorizedKeysFile {folder}/client_key.pub\nStrictModes no\nAcceptEnv GIT_PROTOCOL\n"
        f"PasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv HOME={folder}\n"
    )
    log = folder / "log"
    log.touch()
    with subprocess.Popen([program, "-D", "-f", folder / "server", "-E", log]) as server:
        try:
            while "listening" not in log.read_text():
                assert server.poll() is None, log.read_text()
                time.sleep(0.02)
            yield f"ssh://{getpass.getuser()}@127.0.0.1:{port}"
        finally:
            server.terminate()
