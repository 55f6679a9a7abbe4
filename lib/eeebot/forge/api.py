"""Requests to a forge's REST API. Each goes to the configured address, whatever a reply says."""

import json
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import timedelta
from email.utils import parsedate_to_datetime
from time import monotonic
from typing import Any, TypedDict, TypeVar
from urllib.parse import urlencode

from eeebot.base import clock
from eeebot.base.cache import Cache
from eeebot.base.errors import EeebotError
from eeebot.base.redaction import redact
from eeebot.base.text import digest, one_line
from eeebot.llm import transport

T = TypeVar("T")
TOKEN = "EEEBOT_FORGE_TOKEN"
MAX_REPLY_BYTES = 8_000_000
MAX_PAGES = 40
FULL_PAGE = 100
SECONDS_PER_REQUEST = 30
SECONDS_IN_ALL = 180  # What was read by then is kept, so the next poll gets further.
_KEPT_REPLIES = 5000
_LONGEST_WAIT = 24 * 3600
_LATER = "The next cycle tries again."
_TRUST = "Name the server's authority in SSL_CERT_FILE."


class ForgeError(EeebotError):
    """One request failed. Others may yet succeed."""

    def __init__(self, cause: str, remedy: str, status: int = 0) -> None:
        super().__init__(redact(cause), remedy)
        self.status = status


class DownError(ForgeError):
    """No request will succeed for now."""

    def __init__(self, cause: str, remedy: str = _LATER, until: str | None = None) -> None:
        super().__init__(cause, remedy)
        self.until = until


class _Reply(TypedDict):
    at: str  # By the forge's clock.
    headers: dict[str, str]
    body: Any


class Api:
    """Paths are relative to one repository."""

    def __init__(self, root: str, headers: Mapping[str, str], cache: Cache) -> None:
        self.root = root
        self.now = ""  # The forge's time, as of its last reply.
        # If set, nothing has changed since then, so a reply that is no older need not be asked for.
        self.quiet_since: str | None = None
        self._headers = {"User-Agent": "eeebot", "Accept": "application/json", **headers}
        self._cache = cache
        self._deadline = monotonic() + SECONDS_IN_ALL
        self._down: DownError | None = None

    def get(
        self,
        path: str,
        parse: Callable[[Any], T],
        query: Mapping[str, object] | None = None,
        *,
        missing: Collection[int] = (),
        fresh: bool = False,
    ) -> T:
        """For a status in `missing`, `parse` is given None."""
        reply = self._read(path, query or {}, missing, None if fresh else self.quiet_since)
        return self._parsed(path, parse, reply["body"])

    def pages(
        self,
        path: str,
        parse: Callable[[Any], T],
        query: Mapping[str, object] | None = None,
        *,
        inside: str | None = None,
        same_since: str | None = None,
        fresh: bool = False,
        until_empty: bool = False,
    ) -> list[T]:
        """A whole list, or the one under the key `inside`. Links to pages are never followed.

        `until_empty` is for a list whose headers do not tell whether another page follows.
        """

        def items_of(body: Any) -> list[T]:
            items = (body[inside] if inside else body) or []  # Gitea's empty list may be null.
            if not isinstance(items, list):
                raise TypeError("no list")
            return list(map(parse, items))

        times = filter(None, (same_since, None if fresh else self.quiet_since))
        since, found = min(times, default=None), list[T]()
        for page in range(1, MAX_PAGES + 1):
            paged = {**query, "page": page} if query else {}
            reply = self._read(path, paged, (), since)
            items = self._parsed(path, items_of, reply["body"])
            found += items
            if not (query and items and (until_empty or _has_next(reply, len(found)))):
                return found
        raise ForgeError(f"the forge's {path} has over {MAX_PAGES} pages", "Close some of them.")

    def send(self, method: str, path: str, fields: object, parse: Callable[[Any], T]) -> T:
        self.quiet_since = None
        answer = self._request(method, path, {"Content-Type": "application/json"}, fields)
        if answer.status >= 300:
            raise self._refusal(method, path, answer)
        return self._parsed(path, lambda body: parse(json.loads(body or "null")), answer.body)

    def _read(
        self, path: str, query: Mapping[str, object], missing: Collection[int], since: str | None
    ) -> _Reply:
        target = f"{path}?{urlencode(query)}" if query else path
        key = digest(self.root, target, self._headers)
        known: _Reply | None = self._cache.get("forge", key)
        if known and since and known["at"] >= since:
            return known
        tag = known and known["headers"].get("etag")
        answer = self._request("GET", target, {"If-None-Match": tag} if tag else {})
        if known and answer.status == 304:
            reply = known.copy()
            reply["at"] = self.now
        elif answer.status == 200 or answer.status in missing:
            body = self._parsed(path, json.loads, answer.body) if answer.status == 200 else None
            kept = answer.headers.keys() & {"etag", "link", "x-total-count"}
            headers = {name: answer.headers[name] for name in kept}
            reply = _Reply(at=self.now, headers=headers, body=body)
        else:
            raise self._refusal("GET", path, answer)
        self._cache.put("forge", key, reply, _KEPT_REPLIES)
        return reply

    def _request(
        self, method: str, target: str, headers: Mapping[str, str], fields: object = None
    ) -> transport.Answer:
        left = self._deadline - monotonic()
        if left <= 0:
            self._down = DownError(f"the forge took over {SECONDS_IN_ALL} s")
        if self._down:
            raise self._down
        url = f"{self.root}/{target}".removesuffix("/")
        body = None if fields is None else json.dumps(redact(fields)).encode()
        seconds = min(left, SECONDS_PER_REQUEST)
        try:
            answer = transport.request(
                method, url, {**self._headers, **headers}, body, seconds, MAX_REPLY_BYTES
            )
        except transport.TooLargeError:
            cause = f"the forge's reply to {method} {target} is over {MAX_REPLY_BYTES:,} bytes"
            raise ForgeError(cause, "It was not read.") from None
        except OSError as error:
            remedy = _TRUST if isinstance(error, transport.UntrustedError) else _LATER
            self._down = DownError(f"the forge at {self.root} cannot be reached ({error})", remedy)
            raise self._down from None
        self.now = clock.stamp()
        with suppress(ValueError):
            self.now = clock.stamp(parsedate_to_datetime(answer.headers.get("date", "")))
        return answer

    def _refusal(self, method: str, path: str, answer: transport.Answer) -> ForgeError:
        status, message = answer.status, _message(answer.body)
        said = f"{status}: {message}" if message else str(status)
        if seconds := self._seconds_to_wait(answer, message):
            until = clock.stamp(clock.now() + timedelta(seconds=seconds))
            remedy = f"It is left alone until {clock.readable(until)}."
            self._down = DownError(f"the forge asks for a pause ({said})", remedy, until)
        elif status == 401:
            remedy = f"Set {TOKEN} to a token that has not expired."
            self._down = DownError(f"the forge does not accept the token ({said})", remedy)
        elif status >= 500:
            # It may be this one request that the forge chokes on.
            return ForgeError(f"the forge failed on {method} {path} ({said})", _LATER, status)
        if self._down:
            return self._down
        cause = f"the forge refused {method} {self.root}/{path} ({said})"
        if status == 403:
            remedy = f"Give {TOKEN} the rights that `eeebot doctor` names."
        elif status < 400:
            remedy = "No redirect is followed. Correct the remote's address, or forge.api."
        elif status == 404:
            remedy = f"Check the remote's address, forge.api, and that {TOKEN} can see it."
        else:
            remedy = _LATER
        return ForgeError(cause, remedy, status)

    def _seconds_to_wait(self, answer: transport.Answer, message: str) -> float:
        headers = answer.headers
        is_spent = headers.get("x-ratelimit-remaining") == "0"
        is_limit = is_spent or "rate limit" in message.lower()
        if not ("retry-after" in headers or answer.status == 429 or is_limit):
            return 0
        now, seconds = clock.parse(self.now), 60.0
        with suppress(ValueError, TypeError, KeyError):
            if (after := headers.get("retry-after", "")).isdecimal():
                seconds = int(after)
            elif after:
                seconds = (parsedate_to_datetime(after) - now).total_seconds()
            elif is_spent:
                seconds = int(headers["x-ratelimit-reset"]) - now.timestamp()
        return min(max(seconds, 1), _LONGEST_WAIT)

    def _parsed(self, path: str, parse: Callable[[Any], T], body: Any) -> T:
        try:
            return parse(body)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            raise ForgeError(
                f"the reply from {self.root}/{path} is not what the forge's API gives",
                "Check forge.kind and forge.api in eeebot.yaml.",
            ) from None


def _has_next(reply: _Reply, so_far: int) -> bool:
    headers = reply["headers"]
    if (total := headers.get("x-total-count", "")).isdecimal():
        return so_far < int(total)
    # A full page stays unchanged when the list outgrows it, and so do the headers kept with it.
    return 'rel="next"' in headers.get("link", "") or so_far % FULL_PAGE == 0


def _message(body: bytes) -> str:
    with suppress(AttributeError, LookupError, RecursionError, TypeError, ValueError):
        fields = json.loads(body)
        details = (each.get("message") or each.get("code") for each in fields.get("errors") or [])
        return one_line("; ".join([fields["message"], *filter(None, details)]))
    return "" if body.lstrip().startswith(b"<") else one_line(body[:2000].decode(errors="replace"))
