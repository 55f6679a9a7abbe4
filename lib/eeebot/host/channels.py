"""Where a message goes: a JSON webhook, and Telegram."""

import html
import json
import re
from collections.abc import Callable, Mapping, Sequence
from urllib.parse import urlsplit

from eeebot.base import redaction
from eeebot.base.errors import EeebotError
from eeebot.base.text import REFUSAL_LIMIT, one_line
from eeebot.llm import transport
from eeebot.settings import host

# Under ntfy's 4,096 bytes, Telegram's 4,096 characters and the 4,000 that Slack advises.
MAX_BYTES = 3800
_DISCORD_BYTES = 2000
TELEGRAM = "https://api.telegram.org"
_SECONDS = 20

Channel = Callable[[str, str], None]  # Takes a title and a body, and raises an EeebotError.


def configured() -> dict[str, Channel]:
    found: dict[str, Channel] = {}
    if host.variable("EEEBOT_WEBHOOK_URL"):
        found["webhook"] = _to_webhook
    if host.variable("EEEBOT_TELEGRAM_TOKEN") or host.variable("EEEBOT_TELEGRAM_CHAT"):
        found["Telegram"] = _to_telegram
    return found


def require_valid() -> None:
    for name in configured():
        _webhook_url() if name == "webhook" else _telegram_url()


def fit(title: str, lines: Sequence[str], most_bytes: int = MAX_BYTES) -> str:
    """As many lines as fit one message, and a count of the rest."""
    room = most_bytes - len(title.encode()) - 100
    for place, line in enumerate(lines):
        room -= len(line.encode()) + 1
        if room < 0:
            return "\n".join([*lines[:place], f"… and {len(lines) - place} more, in the journal."])
    return "\n".join(lines)


def _to_webhook(title: str, body: str) -> None:
    # Slack reads `text`, in which <!channel> would ring everyone. An ntfy template reads the rest.
    text = html.escape(f"{title}\n{body}", quote=False)
    payload = {
        "text": text,
        "mrkdwn": False,
        "unfurl_links": False,
        "title": title,
        "message": body,
        "content": _for_discord(title, body),
        "allowed_mentions": {"parse": []},
    }
    _post(_webhook_url(), redaction.redact(payload), "EEEBOT_WEBHOOK_URL")


def _for_discord(title: str, body: str) -> str:
    """In a block of code, where neither Markdown nor a link means anything."""
    lines = redaction.redact(f"{title}\n{body}").replace("`", "'").splitlines()
    return f"```\n{fit('', lines, _DISCORD_BYTES)}\n```"


def _to_telegram(title: str, body: str) -> None:
    payload = {  # With no `parse_mode`, the text stays text.
        "chat_id": host.variable("EEEBOT_TELEGRAM_CHAT"),
        "text": f"{title}\n{body}",
        "link_preview_options": {"is_disabled": True},
    }
    _post(
        _telegram_url(), redaction.redact(payload), "EEEBOT_TELEGRAM_TOKEN and EEEBOT_TELEGRAM_CHAT"
    )


def _webhook_url() -> str:
    return _address("EEEBOT_WEBHOOK_URL", "")


def _telegram_url() -> str:
    token = host.variable("EEEBOT_TELEGRAM_TOKEN").removeprefix("bot")
    if not re.fullmatch(r"[0-9]+:[A-Za-z0-9_-]+", token):
        raise EeebotError("EEEBOT_TELEGRAM_TOKEN is not a bot's token", "Copy it from BotFather.")
    if not host.variable("EEEBOT_TELEGRAM_CHAT"):
        raise EeebotError("EEEBOT_TELEGRAM_CHAT is not set", "Set it to the chat's id.")
    return f"{_address('EEEBOT_TELEGRAM_URL', TELEGRAM).rstrip('/')}/bot{token}/sendMessage"


def _address(setting: str, default: str) -> str:
    url = host.variable(setting) or default
    try:
        is_valid = bool(re.fullmatch(r"https?://[!-~]+", url) and urlsplit(url).hostname)
    except ValueError:
        is_valid = False
    if not is_valid or urlsplit(url).username is not None:
        raise EeebotError(
            f"{setting} is not an http or https address", "Write it with no spaces and no login."
        )
    return url


def _post(url: str, payload: Mapping[str, object], settings: str) -> None:
    headers = {"Content-Type": "application/json", "User-Agent": "eeebot"}
    body = json.dumps(payload, ensure_ascii=False).encode()
    try:
        answer = transport.post(url, headers, body, _SECONDS)
    except OSError as error:
        raise EeebotError(f"no answer ({error})", f"If this lasts, check {settings}.") from None
    if not 200 <= answer.status < 300:
        # An error page may quote the address, whose path is the secret.
        said = redaction.redact(answer.body[:100_000].decode(errors="replace"))
        said = said.replace(path, "[secret]") if len(path := urlsplit(url).path) > 1 else said
        raise EeebotError(
            f"HTTP {answer.status} {one_line(said, REFUSAL_LIMIT)}".strip(),
            f"If this lasts, check {settings}.",
        )
