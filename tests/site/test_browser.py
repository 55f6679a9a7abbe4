"""The pages in a real browser. One starts for them all."""

import os
from collections import Counter
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from eeebot.site import drawing, frame
from eeebot.site.paths import MENU
from eeebot.state.instance import open_instance
from support.browser import PROGRAM, Browser
from support.dashboard import CHANNEL_APP, live_the_last_days, outlet, served
from support.project import SHELF
from support.scripted_model import call, finish, propose, write

HOSTILE = "</title></pre><script>alert(1)</script><img src=x onerror=alert(1)>\"'&lt;" + "w" * 120
pytestmark = pytest.mark.skipif(not PROGRAM and not os.environ.get("CI"), reason="no Chromium")


@pytest.fixture(scope="module")
def chromium():
    with Browser() as running:
        yield running


@pytest.fixture
def browser(chromium):
    chromium.complaints.clear()
    chromium.allow_scripts(True)
    yield chromium
    assert chromium.complaints == []


def crawl(browser, site, start="index.html"):
    """Follow every link, at a phone's width. Returns the probe states of each page's panels."""
    browser.look(width=320)
    found, anchors, wanted = {}, {}, [(start, "")]
    for path, fragment in wanted:
        if path not in found:
            browser.open((site / path).as_uri())
            assert browser.ask("getComputedStyle(document.body).margin") == "0px", "it has no style"
            assert browser.ask("document.documentElement.scrollWidth") <= 320, path
            assert browser.ask("document.querySelectorAll('script, img, [onerror]').length") == 0
            assert len(browser.each("h1")) == 1
            pairs = browser.each(".panel", "[e.querySelector('h2').innerText, e.classList[1]]")
            found[path] = {title: probe for title, probe in pairs if probe}
            anchors[path] = browser.each("[id]", "e.id")
            assert len(set(anchors[path])) == len(anchors[path])
            links = browser.each("a", "new URL(e.getAttribute('href'), document.baseURI).href")
            for link in (urlsplit(each) for each in links if each.startswith("file:")):
                wanted.append((str(Path(unquote(link.path)).relative_to(site)), link.fragment))
        assert not fragment or fragment in anchors[path], (path, fragment)
    assert set(found) == {str(file.relative_to(site)) for file in site.rglob("*.html")}
    return found


def test_an_empty_instance_has_every_page_and_claims_nothing(project, browser, tmp_path):
    project.eeebot("site", "--out", tmp_path / "site")

    found = crawl(browser, tmp_path / "site")

    assert set(found) == set(MENU)
    assert found["index.html"]["Last cycle"] == "present_uninitialized"
    assert found["index.html"]["Heartbeat"] == "absent"
    assert "probe_unavailable" not in {probe for each in found.values() for probe in each.values()}
    assert browser.each(".kpi .value")[1:] == ["unknown"] * 5


def test_a_simulated_month(lived_month, browser, tmp_path):
    """One test, since the month is slow to live."""
    project, site = live_the_last_days(lived_month), tmp_path / "site"
    project.eeebot("site", "--out", site)

    found = crawl(browser, site)

    unfilled = {t: p for path in MENU for t, p in found[path].items() if p != "present"}
    assert unfilled == {"Last runs": "absent"}
    outcomes = Counter(project.git("log", "--format=%s", "eeebot/state").split())
    browser.allow_scripts(False)
    browser.look()
    the_filter_works(browser, site, blocked=outcomes["blocked:"])
    paging_reaches_every_cycle(browser, site)
    the_live_pages_are_the_same(browser, project, site)
    a_phone_shows_what_matters_first(browser, site)


def a_phone_shows_what_matters_first(browser, site):
    browser.look(width=320, height=667)
    browser.open((site / "index.html").as_uri())
    for part in ("#health", ".glance", "#spent-today", "#waits-for-you li"):
        assert browser.each(part, "e.getBoundingClientRect().bottom")[0] < 667, part
    lists = ("#waits-for-you li", "#landed-since-yesterday li")
    assert browser.each(".glance b") == [str(len(browser.each(each))) for each in lists]
    labels = browser.each(".bars text[text-anchor]", "e.getBoundingClientRect().toJSON()")
    assert all(box["height"] >= 13 and box["right"] <= 320 for box in labels)
    assert labels and all(a["right"] < b["left"] for a, b in pairwise(labels))


def the_filter_works(browser, site, blocked):
    browser.open((site / "cycles.html").as_uri())
    everything = browser.each(".items .mark")
    assert set(everything) == {"PASS", "WAIT", "BLOCK", "ungated"}
    browser.click("label:has([value=BLOCK])")
    assert browser.each(".items .mark") == ["BLOCK"] * blocked
    browser.click("label:has([value=defect])")
    assert browser.each(".items .tag") == ["defect"] * 2
    assert browser.each("label:has(:checked) small") == ["2", "2"]

    browser.open((site / "cycles.html").as_uri())
    browser.each("[name=verdict]:checked", "e.focus()")
    browser.press("ArrowRight")
    assert browser.each(".items .mark") == ["PASS"] * everything.count("PASS")


def paging_reaches_every_cycle(browser, site):
    browser.open(max(site.glob("cycles/*/index.html")).as_uri())
    seen = browser.each(".items div.meta > code")
    while browser.each("[rel=prev]"):
        browser.click("[rel=prev]", leads_away=True)
        seen += browser.each(".items div.meta > code")
    assert sorted(seen) == sorted(file.stem for file in site.glob("cycles/*/cycle-*"))


def the_live_pages_are_the_same(browser, project, site):
    with served(project) as server:
        for path in ("lineage.html", max(site.glob("cycles/*/cycle-*")).relative_to(site)):
            browser.open((site / path).as_uri())
            static = browser.each("body")
            browser.open(f"http://127.0.0.1:{server.port}/{path}")
            assert browser.each("body") == static


def test_the_skip_link_does_not_stop_the_reload(project, browser, tmp_path, monkeypatch):
    monkeypatch.setattr(frame, "RELOAD_SECONDS", 2)
    project.eeebot("site", "--out", site := tmp_path / "site")
    with open_instance(project.root) as instance:
        (site / "index.html").write_bytes(drawing.draw(instance, "index.html", is_local=True))
    browser.open(f"{(site / 'index.html').as_uri()}#content")
    (site / "index.html").write_text("<title>Later</title><link rel=icon href=icon.svg>")

    browser.wait_for_a_load()

    assert browser.ask("document.title") == "Later"


def test_hostile_text_stays_text(project, model, browser, tmp_path):
    project.configure(charter=HOSTILE, vectors=[HOSTILE], dashboard={"title": HOSTILE[:90]})
    project.eeebot("ask", HOSTILE)
    project.eeebot("hypothesize", HOSTILE, "--lever", "loop.gate_pass_rate")
    steps = call("run", command=f"cat {SHELF} # {HOSTILE}"), write("scripts/<b>x.md", HOSTILE)
    model.will(propose(HOSTILE), *steps, finish(HOSTILE))
    assert project.cycle()["outcome"] == "integrated"
    project.eeebot("pause", "--reason", HOSTILE)
    project.eeebot("site", "--out", site := tmp_path / "site")

    crawl(browser, site)

    browser.open(next(site.glob("cycles/*/cycle-*")).as_uri())
    assert browser.each(".added") == [f"+{HOSTILE}\n"]
    assert browser.each(".diff code") == ["scripts/<b>x.md"]
    assert HOSTILE in browser.each("#prompts-and-steps", "e.textContent")[0]
    assert browser.ask("document.title").startswith(HOSTILE[:50])


def test_the_channel_app_is_three_linked_pages(project, browser, tmp_path):
    pages = outlet(tmp_path / "app", "EEEBOT_CHANNEL_REPO", bare=False)
    project.configure(channel_app=CHANNEL_APP | {"name": HOSTILE})
    project.eeebot("channel-app")

    assert set(crawl(browser, pages.root)) == {"index.html", "privacy.html", "terms.html"}
    assert HOSTILE in browser.ask("document.title")
