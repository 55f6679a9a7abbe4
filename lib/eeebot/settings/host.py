"""The host's settings, from the environment."""

import os
import re
import shutil
import sys
from pathlib import Path
from urllib.parse import urlsplit

from eeebot.base.errors import EeebotError

SERVE_PORT = 8080
_LOCAL_PORT = r"https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]):([0-9]{1,5})"


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def without_ours(*more: str) -> dict[str, str]:
    """The environment, less what eeebot and its Makefile set, and names that start with `more`."""
    ours = ("EEEBOT_", "INSTANCE", "MAKE", *more)
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


def gateway_url() -> str:
    """Without its query, which may hold a key."""
    url = variable("EEEBOT_GATEWAY_URL")
    remedy = "Set it to an OpenAI-compatible server, such as http://localhost:11434/v1."
    if not url:
        raise EeebotError("EEEBOT_GATEWAY_URL is not set", remedy)
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not re.fullmatch(r"[!-~]+", url):
        raise EeebotError("EEEBOT_GATEWAY_URL is not an http or https address", remedy)
    if parts.username:
        raise EeebotError("EEEBOT_GATEWAY_URL holds a login", "Put the key in EEEBOT_API_KEY.")
    return url.partition("?")[0].rstrip("/").removesuffix("/chat/completions")


def gateway_route(path: str) -> str:
    """With the query, in which Azure wants its `api-version`."""
    url = f"{gateway_url()}/{path}"
    query = urlsplit(variable("EEEBOT_GATEWAY_URL")).query
    return f"{url}?{query}" if query else url


def gateway_headers() -> dict[str, str]:
    headers = {"User-Agent": "eeebot"}
    if key := api_key():
        headers["Authorization"] = f"Bearer {key}"
        if "api-version=" in variable("EEEBOT_GATEWAY_URL"):
            headers["api-key"] = key  # Azure's dated API takes a bearer for an Entra token.
    return headers


def local_gateway_port() -> int | None:
    """llama.cpp listens on 8080 by default, as the dashboard does."""
    found = re.match(_LOCAL_PORT, variable("EEEBOT_GATEWAY_URL"))
    return int(found[1]) if found else None


def api_key() -> str:
    key = variable("EEEBOT_API_KEY")
    if not re.fullmatch(r"[ -~]*", key):
        raise EeebotError("EEEBOT_API_KEY holds a character that no key has", "Copy it again.")
    return key


def is_confined() -> bool:
    choice = variable("EEEBOT_SANDBOX").lower()
    if choice not in ("", "bubblewrap", "none"):
        raise EeebotError(
            f"EEEBOT_SANDBOX is {choice!r}",
            "Unset it, or set it to `none` on a host that is itself a throwaway container.",
        )
    return choice != "none"


def test_python(root: Path) -> Path:
    """The interpreter that runs an instance's tests."""
    if chosen := variable("EEEBOT_PYTHON"):
        if found := shutil.which(os.path.expanduser(chosen)):
            return Path(os.path.abspath(found))
        raise EeebotError(
            f"EEEBOT_PYTHON is {chosen}, which is not a program",
            "Set it to the full path of the Python that runs the tests, or unset it.",
        )
    own = (root / name / "bin/python" for name in (".venv", "venv", ".env", "env"))
    return next(filter(os.path.lexists, own), Path(sys.executable))
