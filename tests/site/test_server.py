import json
import os
import re
from urllib.parse import urlsplit

import pytest

from eeebot.base import clock
from eeebot.site.paths import cycle_path
from eeebot.site.server import Pages, is_own_host
from support.dashboard import fetch, served
from support.night import worked
from support.project import refusal, wait
from support.records import a_cycle, record
from support.scripted_model import call


def test_it_serves_the_site_its_status_and_its_metrics_and_writes_nothing(project):
    wait(minutes=1)  # This stops the clock.
    record(project, a_cycle("ab"))
    before = project.refs()
    with served(project) as server:
        front, status, metrics = (fetch(server, path) for path in ("/", "/api/status", "/metrics"))
        assert fetch(server, "/healthz").text == "ok\n"
        assert fetch(server, "/style.css?v=1").headers["Content-Type"].startswith("text/css")
        assert fetch(server, "/", "HEAD").headers["Content-Length"] == str(len(front.text.encode()))
        day = f"/cycles/{clock.stamp()[:10]}"
        for folder, target in (("/cycles/", "/cycles.html"), (day, f"{day}/index.html")):
            assert fetch(server, folder).headers["Location"] == target
            assert fetch(server, target).status == 200
        assert {fetch(server, "/", verb).status for verb in ("POST", "PUT", "DELETE")} == {405}
        assert fetch(server, "/", Host="elsewhere.example").status == 403
        for path in (
            "/../eeebot.yaml",
            "/%2e%2e/eeebot.yaml",
            "/.git/config",
            "/server.py",
            "/cycles/../../eeebot.yaml",
            "/cycles/2020-99-99/index.html",
            "/cycles/2020-01-01/cycle-ab.html",
        ):
            assert fetch(server, path).status == 404, path
        assert "port" in project.refusal("serve", "--port", server.port)

    assert "default-src 'none'" in front.headers["Content-Security-Policy"]
    assert json.loads(status.text) == json.loads(project.eeebot("status", "--json"))
    samples = [line for line in metrics.text.splitlines() if not line.startswith("#")]
    assert all(re.fullmatch(r'eeebot_\w+(\{(\w+="[\w-]+",?)+\})? [-\d.e+]+', x) for x in samples)
    assert "eeebot_loop_blocked 1" in samples and "eeebot_paused 0" in samples
    assert not any(line.startswith("eeebot_heldout_pass_rate") for line in samples)
    assert project.refs() == before


def test_a_page_is_drawn_again_only_when_something_has_changed(project, monkeypatch):
    monkeypatch.setattr("eeebot.site.server._KEPT_SECONDS", 10**12)
    pages = Pages(project.root, is_local=True)
    first = pages.get("cycles.html")
    assert pages.get("cycles.html") is first

    record(project, a_cycle("ab"))

    assert b"cycle-ab" in pages.get("cycles.html").body


def test_readers_on_other_hosts_get_no_transcript_and_no_secret(project):
    token = "ghp_" + "a1B2c3D4e5" * 4
    name = worked(project, "ab", (call("run", command="ls"), "a private answer"), reason=token)
    path = "/" + cycle_path(project.records()[0]["finished"][:10], name)

    with served(project, EEEBOT_SERVE_HOSTS="Shelf.lan:8080") as server:
        shared = fetch(server, path, Host="shelf.lan").text

    assert "[secret]" in shared and token not in shared and "a private answer" not in shared
    assert b"a private answer" in Pages(project.root, is_local=True).get(path[1:]).body


@pytest.mark.parametrize(
    ("header", "is_own"),
    [
        *((name, True) for name in ("localhost:8080", "LOCALHOST.", "[::1]:80", "192.0.2.7")),
        *((name, False) for name in ("", "localhost.example", "127.0.0.1.example", "a@localhost")),
    ],
)
def test_only_an_address_or_a_known_name_is_this_host(header, is_own):
    assert is_own_host(header, ()) == is_own


def test_it_refuses_to_start_with_a_bad_port_or_no_instance(project, model, tmp_path):
    assert "is no port" in project.refusal("serve", "--port", "80800")
    os.environ["EEEBOT_GATEWAY_URL"] = model.url
    assert "is the gateway's" in project.refusal("serve", "--port", urlsplit(model.url).port)
    project.git("init", "-q", tmp_path / "plain")
    assert "not an eeebot instance" in refusal("-C", tmp_path / "plain", "serve", "--port", "0")
