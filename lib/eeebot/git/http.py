"""How Git would connect to an HTTP remote: its proxy, its certificates and its headers.

dulwich lets the environment's proxy override Git's, and knows no client certificate.
"""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import urllib3
from dulwich.client import check_for_proxy_bypass, default_user_agent_string

from eeebot.base.errors import EeebotError
from eeebot.base.text import REFUSAL_LIMIT
from eeebot.git.config import Config

# urllib3's name for each file, and Git's setting and variable.
_FILES = {
    "ca_certs": ("http.sslCAInfo", "GIT_SSL_CAINFO"),
    "ca_cert_dir": ("http.sslCAPath", "GIT_SSL_CAPATH"),
    "cert_file": ("http.sslCert", "GIT_SSL_CERT"),
    "key_file": ("http.sslKey", "GIT_SSL_KEY"),
}
_PROXY_PORT = 1080  # curl's default.


def pool_for(remote: str, url: str, config: Config, root: Path) -> urllib3.PoolManager:
    http = config.for_url("http", url)
    options: dict[str, Any] = {"headers": _headers(http)}
    if url.startswith("https:"):
        options |= _tls(http, root)
    if not (proxy := _proxy(config.get(f"remote.{remote}.proxy"), http, url)):
        return urllib3.PoolManager(**options)
    address = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    if address.scheme not in ("http", "https"):
        raise EeebotError(
            f"the proxy for {remote} speaks {address.scheme}, which eeebot does not",
            "Set Git's http.proxy to an HTTP proxy, or reach the remote by SSH.",
        )
    if address.username:
        login = unquote(f"{address.username}:{address.password or ''}")
        options["proxy_headers"] = urllib3.make_headers(proxy_basic_auth=login)
    port = "" if address.port or address.scheme == "https" else f":{_PROXY_PORT}"
    place = address.netloc.rpartition("@")[2]
    return urllib3.ProxyManager(f"{address.scheme}://{place}{port}", **options)


def note_refusals(pool: urllib3.PoolManager, heard: list[str]) -> None:
    """Git shows an error's plain text, which says why. dulwich keeps only the status."""
    send = pool.request

    def request(*arguments: Any, **options: Any) -> urllib3.BaseHTTPResponse:
        answer = send(*arguments, **options)
        if answer.status >= 400 and "text/plain" in answer.headers.get("Content-Type", ""):
            heard.append(answer.read(4 * REFUSAL_LIMIT).decode(errors="replace"))
        return answer

    pool.request = request  # type: ignore[method-assign]


def _proxy(of_remote: str | None, http: Config, url: str) -> str:
    """An empty setting means none, whatever the environment says."""
    address, environment = urlsplit(url), getproxies_environment()
    place = address.netloc.rpartition("@")[2]
    if check_for_proxy_bypass(url) or proxy_bypass_environment(place):
        return ""
    choices = (of_remote, http.get("http.proxy"), *map(environment.get, (address.scheme, "all")))
    return next((each for each in choices if each is not None), "")


def _tls(http: Config, root: Path) -> dict[str, str]:
    options = {}
    for option, (setting, variable) in _FILES.items():
        if named := os.environ.get(variable) or http.get(setting):
            file = root / os.path.expanduser(named)
            if not os.access(file, os.R_OK):
                source = variable if os.environ.get(variable) else f"Git's {setting}"
                raise EeebotError(f"{file} cannot be read", f"Correct {source}.")
            options[option] = str(file)
    if "GIT_SSL_NO_VERIFY" in os.environ or not http.flag("http.sslVerify", default=True):
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        options["cert_reqs"] = "CERT_NONE"
    return options


def _headers(http: Config) -> dict[str, str]:
    extra: dict[str, str] = {}
    for line in http.all("http.extraHeader"):
        name, _, value = line.partition(":")
        extra = extra | {name.strip(): value.strip()} if line else {}
    return {"User-Agent": http.get("http.userAgent") or default_user_agent_string()} | extra
