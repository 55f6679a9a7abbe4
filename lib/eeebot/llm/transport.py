"""One HTTP request that ends by its deadline, however slowly the server answers."""

import http.client
import queue
import ssl
import threading
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import monotonic
from typing import NamedTuple
from urllib.parse import urlsplit

MAX_ANSWER_BYTES = 4_000_000
_PIECE_BYTES = 65_536


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]  # With lower-case names.
    body: bytes


class Stream(NamedTuple):
    status: int
    headers: dict[str, str]
    pieces: Iterator[bytes]


class TooLargeError(OSError):
    """The answer is longer than the caller allows."""


class SilenceError(TimeoutError):
    """The answer began, and then nothing came for too long."""


class UntrustedError(OSError):
    """The server's certificate could not be verified."""


def request(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: bytes | None,
    seconds: float,
    max_bytes: int = MAX_ANSWER_BYTES,
) -> Answer:
    """Any status is an answer, a redirect too. No whole answer is an OSError."""
    with stream(method, url, headers, body, seconds, max_bytes) as answer:
        return Answer(answer.status, answer.headers, b"".join(answer.pieces))


def get(url: str, headers: Mapping[str, str], seconds: float) -> Answer:
    return request("GET", url, headers, None, seconds)


def post(url: str, headers: Mapping[str, str], body: bytes | None, seconds: float) -> Answer:
    return request("POST", url, headers, body, seconds)


@contextmanager
def stream(
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: bytes | None,
    seconds: float,
    max_bytes: int = MAX_ANSWER_BYTES,
    silence: float = float("inf"),
) -> Iterator[Stream]:
    """The body as it arrives. Once it has begun, a pause of `silence` ends it too."""
    exchange = _Exchange(seconds, max_bytes)
    # A socket's time-out starts again with every byte, so only a clock outside it is a deadline.
    threading.Thread(target=exchange.run, args=(method, url, headers, body), daemon=True).start()
    try:
        exchange.next_piece()
        yield Stream(exchange.status, exchange.headers, exchange.pieces(silence))
    finally:
        exchange.abandoned.set()  # Hanging up lets a model stop writing.


class _Exchange:
    """A thread reads, and hands over pieces. An empty one ends the headers, and then the body."""

    def __init__(self, seconds: float, max_bytes: int) -> None:
        self.status = 0
        self.headers: dict[str, str] = {}
        self.abandoned = threading.Event()
        self._seconds = seconds
        self._deadline = monotonic() + seconds
        self._max_bytes = max_bytes
        self._arrived: queue.SimpleQueue[bytes | OSError] = queue.SimpleQueue()

    def pieces(self, silence: float) -> Iterator[bytes]:
        piece = self.next_piece()
        while piece:
            yield piece
            piece = self.next_piece(silence)

    def next_piece(self, silence: float = float("inf")) -> bytes:
        left = self._deadline - monotonic()
        late = f"no whole answer within {self._seconds:.0f} s"
        if left <= 0:
            raise TimeoutError(late)
        try:
            piece = self._arrived.get(timeout=min(left, silence))
        except queue.Empty:
            if silence < left:
                raise SilenceError(f"silent for {silence:g} s") from None
            raise TimeoutError(late) from None
        if isinstance(piece, OSError):
            raise piece
        return piece

    def run(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> None:
        try:
            asked = urllib.request.Request(url, body, dict(headers), method=method)
            with _opener(url).open(asked, timeout=self._seconds + 1) as response:
                self._read(response)
        except TooLargeError as error:
            self._arrived.put(error)
        except (OSError, ValueError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", error)
            is_untrusted = isinstance(reason, ssl.SSLCertVerificationError)
            self._arrived.put((UntrustedError if is_untrusted else OSError)(str(reason)))

    def _read(self, response: http.client.HTTPResponse) -> None:
        self.status = response.status
        self.headers = {name.lower(): value for name, value in response.headers.items()}
        self._arrived.put(b"")
        size = 0
        while not self.abandoned.is_set() and (piece := response.read1(_PIECE_BYTES)):
            size += len(piece)
            if size > self._max_bytes:
                raise TooLargeError(f"the answer is longer than {self._max_bytes:,} bytes")
            self._arrived.put(piece)
        if response.length:
            raise OSError("the answer broke off")
        self._arrived.put(b"")


def _opener(url: str) -> urllib.request.OpenerDirector:
    """One that follows no redirect, which would take the key to another address."""
    opener = urllib.request.OpenerDirector()
    if urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1"):
        opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    return opener
