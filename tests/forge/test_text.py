"""Addresses, settings, and text on its way from and to a forge. Nothing here sends a request."""

import random
import re

import pytest

from eeebot.base.errors import EeebotError
from eeebot.forge import address, setup
from eeebot.forge.thread import visible
from eeebot.git.messages import compose, inert
from eeebot.landing.markdown import block, plain
from eeebot.settings.instance import parse
from eeebot.state.instance import open_instance


@pytest.mark.parametrize(
    "kind, url, api",
    [
        ("github", "git@github.com:o/r.git", "https://api.github.com"),
        ("github", "ssh://git@ssh.github.com:443/o/r", "https://api.github.com"),
        ("github", "https://me:secret@GitHub.com/o/r/", "https://api.github.com"),
        ("github", "https://code.example/o/r.git", "https://code.example/api/v3"),
        ("github", "acme@acme.ghe.com:o/r.git", "https://api.acme.ghe.com"),
        ("gitea", "http://code.example:3000/git/o/r.git", "http://code.example:3000/git/api/v1"),
        ("gitea", "ssh://git@code.example:2222/o/r.git", "https://code.example/api/v1"),
    ],
)
def test_the_api_follows_from_the_remote(kind, url, api):
    assert address.api_root(kind, "origin", url, None) == f"{api}/repos/o/r"


@pytest.mark.parametrize("url", ["/srv/o/r.git", "https://code.example/r", "http://[", "h:o/r x"])
def test_a_remote_that_is_on_no_forge_is_refused(url):
    with pytest.raises(EeebotError, match="origin"):
        address.api_root("gitea", "origin", url, None)


def test_init_says_what_to_add(project):
    def hint():
        with open_instance(project.root) as instance:
            return "".join(setup.hint(instance))

    assert hint() == ""
    project.git("remote", "add", "origin", "git@github.example:owner/shelf.git")
    assert "`forge: {kind: github}`" in hint() and "EEEBOT_FORGE_TOKEN" in hint()
    assert "EEEBOT_GIT_TOKEN" not in hint()
    project.git("remote", "set-url", "origin", "https://github.example/owner/shelf")
    assert "EEEBOT_GIT_TOKEN" in hint()
    project.configure(forge={"kind": "github"})
    assert hint() == ""


@pytest.mark.parametrize(
    "integrate, mode, remote",
    [("", "review", "origin"), ("mode: merge", "merge", "origin"), ("remote: up", "merge", "up")],
)
def test_a_forge_with_no_remote_named_means_review_on_origin(integrate, mode, remote):
    text = f"forge: {{kind: gitea}}\nintegrate: {{{integrate}}}\n"
    found = parse("eeebot.yaml", text.encode())["integrate"]
    assert (found["mode"], found["remote"]) == (mode, remote)


@pytest.mark.parametrize(
    "forge",
    ["label: x", "kind: gitlab", "kind: gitea, label: 'a,b'", "kind: gitea, api: 'http://u:p@h'"],
)
def test_bad_settings_name_their_line(forge):
    with pytest.raises(EeebotError, match=r"eeebot\.yaml\D+2"):
        parse("eeebot.yaml", f"surface: [src/]\nforge: {{{forge}}}\n".encode())


@pytest.mark.parametrize(
    "text, seen",
    [
        ("a<!-- b\nc -->d", "ad"),
        ("a\r\n<!-- never closed", "a"),
        ("`<!-- code -->` <!-- x -->", "`<!-- code -->`"),
        ("```html\n<!-- code -->\n```\n<!-- x -->", "```html\n<!-- code -->\n```"),
        ("a\U000e0041b", "ab"),
        pytest.param("~" * 10**6, "~" * 10**6, id="no backtracking"),
    ],
)
def test_what_a_page_does_not_show_is_left_out(text, seen):
    assert visible(text) == seen


ACTIVE = re.compile(
    r"(?<![\w@])@\w|\[(skip ci|ci skip)\]|\b(closes|fixed):?\s+(o/r#1|#1|GH-1|https://h/o/r/issues/1)",
    re.IGNORECASE,
)
PIECES = (
    *("@team", "@", "Closes", "fixed:", "#1", "o/r#1", "GH-1", "https://h/o/r/issues/1"),
    *("[skip ci]", "[CI SKIP]", "[skip", "ci]", "```", "`", "\n", " ", " ", "<", "x"),
)


def test_no_borrowed_text_acts_on_a_forge():
    chance = random.Random(1)
    for _ in range(2000):
        text = "".join(chance.choices(PIECES, k=8))
        for shown in (plain(text), block(text), compose(text, {"Model:": text})):
            assert not ACTIVE.search(shown), text
        fence, *inside, _ = block(text).split("\n")
        assert not any(fence.removesuffix("text") in line for line in inside)


def test_harmless_text_is_left_alone():
    text = "Mail a@example.com about item #1, fix a[0] and close the file"
    assert inert(text) == text and plain("test_a_b") == "test_a_b"
