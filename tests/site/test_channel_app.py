import os

import pytest

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.site import channel_app
from support.dashboard import CHANNEL_APP, outlet, text_of
from support.project import wait


@pytest.fixture
def pages(project, tmp_path):
    project.configure(channel_app=CHANNEL_APP | {"site_verification": "abc-123"})
    return outlet(tmp_path / "app", channel_app.VARIABLE, bare=False)


def test_the_pages_say_what_verification_asks_for(project, pages):
    assert "5 files changed" in project.make("channel-app")

    home, privacy, terms = (pages.read(f"{name}.html") for name in ("index", "privacy", "terms"))
    for page in (home, privacy, terms):
        assert "Shelf Publisher is run by The Shelf Project" in page
        assert 'href="privacy.html"' in page and 'href="mailto:privacy@example.org"' in page
    assert '<meta name="google-site-verification" content="abc-123">' in home
    assert "Uploads videos" in home and "Limited Use" in home
    assert CHANNEL_APP["kept"] in text_of(privacy)
    for needed in (
        "https://www.googleapis.com/auth/youtube.upload",
        "YouTube API Services",
        "https://policies.google.com/privacy",
        "https://security.google.com/settings/security/permissions",
        "https://developers.google.com/terms/api-services-user-data-policy",
    ):
        assert needed in privacy
    assert "agree to be bound" in terms and "https://www.youtube.com/t/terms" in terms


def test_the_date_moves_only_with_the_words(project, pages):
    project.make("channel-app")
    wait(days=3)
    assert "unchanged" in project.make("channel-app")

    project.configure(channel_app=CHANNEL_APP | {"kept": "Nothing."})
    project.make("channel-app")

    assert f"Last updated {clock.stamp()[:10]}" in pages.read("privacy.html")


def test_the_two_sites_do_not_overwrite_each_other(project, pages):
    project.make("channel-app")
    message = project.refusal("publish", EEEBOT_DASHBOARD_REPO=str(pages.root))
    assert "holds the eeebot channel app" in message


def test_a_missing_value_is_an_error_for_this_job_alone(project, pages):
    project.configure(channel_app={"name": "Shelf Publisher", "contact": None, "kept": ""})

    message = project.refusal("channel-app")

    assert all(f"channel_app.{key}" in message for key in ("operator", "contact", "scopes", "kept"))
    assert pages.refs() == ""
    assert project.cycle() is None


def test_it_needs_a_repository(project, pages):
    del os.environ[channel_app.VARIABLE]
    assert "EEEBOT_CHANNEL_REPO is not set" in project.refusal("channel-app")


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        *(
            ({"operator": x}, "placeholder")
            for x in ("TODO", "TBD: ask", "Your App Name", "<your name>", " ", "…")
        ),
        ({"contact": "ask the operator"}, "no email address"),
        ({"scopes": ["youtube.uplaod"]}, "channel_app.uses"),
    ],
)
def test_a_value_that_is_no_value_is_refused(change, problem):
    with pytest.raises(EeebotError, match=problem):
        channel_app.checked(CHANNEL_APP | change)


def test_scopes_are_read_as_people_paste_them():
    block = {
        "name": "Todo Videos",
        "contact": "The Shelf <privacy@example.org>",
        "scopes": ["openid email, .../auth/drive.file"],
        "uses": {"drive.file": "Reads the videos that you pick."},
    }

    app = channel_app.checked(CHANNEL_APP | block)

    assert [scope.rpartition("/")[2] for scope in app.scopes] == [
        "openid",
        "userinfo.email",
        "drive.file",
    ]
    assert app.contact == "privacy@example.org" and not app.uses_youtube


@pytest.mark.parametrize(
    "line",
    ["name: [Your App]", "name: {{app}}", "contact: TODO: ask", "site_verification: <token>"],
)
def test_a_placeholder_that_is_not_even_text_stops_only_this_job(project, pages, line):
    project.commit({"eeebot.yaml": f"channel_app:\n  {line}\n\n  kept: x\nsurface: [scripts/]\n"})

    assert "line 2" in project.refusal("channel-app")
    assert project.cycle() is None and project.said[0].startswith("idle")


def test_a_persons_own_privacy_policy_stays(project, pages):
    pages.commit({"privacy.html": "Mine"})

    assert "privacy.html that eeebot did not write" in project.refusal("channel-app")
    assert pages.git("ls-files") == "privacy.html"
