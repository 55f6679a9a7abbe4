"""A forge that is down, slow, refusing or wrong, and runs that are cut off."""

import os
import shutil
import time
from contextlib import suppress

import pytest

from eeebot.demand import queue
from eeebot.forge import api, connection
from eeebot.forge.github import GitHub
from eeebot.forge.thread import Thread
from eeebot.llm import transport
from eeebot.state.instance import open_instance
from support.forges import asked, noting, poll, put_on, record_of
from support.git_servers import HttpsServer, make_certificate
from support.github import GitHubStandIn
from support.project import Project, wait
from support.remotes import wish
from support.scripted_model import call, propose


@pytest.fixture
def shelf(github, project):
    return put_on(github, project)


def titles(project):
    with open_instance(project.root) as instance:
        return [item.demand["title"] for item in queue.everything(instance)]


def test_250_issues_are_paged_and_an_idle_poll_is_two_conditional_requests(github, shelf):
    for number in range(250):
        asked(github, f"Issue {number}")
    github.settle()
    poll(shelf)
    poll(shelf)
    github.requests.clear()
    refs = shelf.refs()

    assert poll(shelf) == ""

    assert titles(shelf) == [f"Issue {number}" for number in range(250)]
    assert [bool(tag) for *_, tag in github.requests] == [True, True] and shelf.refs() == refs


def test_a_deleted_issue_is_worked_on_once_at_most(github, shelf, model, monkeypatch):
    monkeypatch.setattr(api, "FULL_PAGE", 2)
    monkeypatch.setattr(GitHub, "page", {"per_page": 2})
    oldest, _, _ = (asked(github) for _ in range(3))
    github.settle()
    poll(shelf)
    github.delete(oldest)  # An idle poll reads only the first page.
    model.will(*noting())

    assert shelf.cycle()["outcome"] == "interrupted" and len(titles(shelf)) == 2


def test_a_list_that_outgrows_a_full_page_is_read_on(github, shelf):
    number = asked(github)
    for _ in range(100):
        github.comment("stranger", number, "me too")
    poll(shelf)
    github.comment("owner", number, "The last word.")
    poll(shelf)
    assert "The last word." in shelf.state(f"issues/{number}.yaml")["text"]


SPENT = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1767229200"}  # In an hour.


@pytest.mark.parametrize("status, headers", [(429, {"Retry-After": "3600"}), (403, SPENT)])
def test_a_rate_limit_is_waited_out(github, shelf, status, headers):
    wait(seconds=0)
    github.intercept = lambda *_: (status, headers, {"message": "Slow down"})
    assert "asks for a pause" in poll(shelf)
    github.intercept = lambda *_: None
    asked(github)

    wait(minutes=59)
    assert "left alone until" in poll(shelf) and len(github.requests) == 1
    wait(minutes=2)
    assert poll(shelf) == "issues: 1 new"


@pytest.mark.parametrize(
    "answer, told",
    [
        ((502, {}, b"<html>Bad gateway</html>"), "failed on GET issues (502)"),
        ((401, {}, {"message": "Bad credentials"}), "Set EEEBOT_FORGE_TOKEN"),
        ((403, {}, {"message": "Resource not accessible"}), "Give EEEBOT_FORGE_TOKEN the rights"),
        ((404, {}, {"message": "Not Found"}), "forge.api"),
        ((200, {}, b"<html>Sign in</html>"), "Check forge.kind and forge.api"),
        ((200, {}, [{"number": "x"}]), "Check forge.kind and forge.api"),
        ((200, {}, b"[" + b" " * api.MAX_REPLY_BYTES + b"]"), "is over 8,000,000 bytes"),
    ],
    ids=["5xx", "expired", "scope", "missing", "page", "shape", "size"],
)
def test_a_failing_forge_is_shown_and_never_taken_for_empty(github, shelf, answer, told):
    asked(github)
    poll(shelf)
    github.intercept = lambda *_: answer

    assert told in poll(shelf)

    with open_instance(shelf.root) as instance:
        assert connection.trouble(instance) and titles(shelf) == ["Write the notes"]
        github.intercept = lambda *_: None
        assert (poll(shelf), connection.trouble(instance)) == ("", None)


def test_local_work_goes_on_without_the_forge_and_its_pull_request_follows(github, shelf, model):
    token = os.environ.pop("EEEBOT_FORGE_TOKEN")
    wish(shelf)
    model.will(*noting())

    cycle = shelf.cycle()

    assert cycle["outcome"] == "in_review" and github.requests == []
    assert "EEEBOT_FORGE_TOKEN is not set" in shelf.eeebot("status")
    os.environ["EEEBOT_FORGE_TOKEN"] = token
    shelf.cycle()
    assert record_of(shelf, cycle)["review"]["url"] == github.pulls()[0]["html_url"]


def test_a_slow_forge_is_given_up_on(github, shelf, monkeypatch):
    monkeypatch.setattr(api, "SECONDS_PER_REQUEST", 0.05)
    github.intercept = lambda *_: time.sleep(0.3)
    assert "cannot be reached (no whole answer" in poll(shelf) and len(github.requests) == 1


def test_an_unknown_authority_is_sent_no_token(github, shelf, tmp_path):
    with HttpsServer(tmp_path, make_certificate(tmp_path)) as server:
        shelf.configure(forge={"kind": "github", "api": f"https://{server.host}"})
        assert "authority in SSL_CERT_FILE" in poll(shelf)


def test_the_token_follows_no_redirect_and_no_link(github, shelf, tmp_path):
    with GitHubStandIn(tmp_path / "other") as other:
        github.intercept = lambda *_: (301, {"Location": f"{other.api}/issues"}, {})
        assert "No redirect is followed" in poll(shelf)
        link = {"Link": f'<{other.api}/labels>; rel="next"'}
        github.intercept = lambda _, path: path.endswith("labels") and (200, link, [{"name": "a"}])
        assert "over 40 pages" in poll(shelf)
        assert other.requests == []


def test_a_refusal_that_repeats_the_token_is_not_passed_on(github, shelf):
    token = os.environ["EEEBOT_FORGE_TOKEN"]
    github.intercept = lambda *_: (401, {}, {"message": f"{token} has expired"})
    assert "[secret] has expired" in poll(shelf)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("fault", [OSError("the reply was lost"), Killed()], ids=["lost", "killed"])
def test_a_write_whose_reply_never_arrives_is_not_made_twice(
    github, shelf, model, monkeypatch, fault
):
    def lossy(method, *rest):
        answer = send(method, *rest)
        if method != "GET":
            raise fault
        return answer

    send = transport.request
    monkeypatch.setattr(transport, "request", lossy)
    asking, _ = asked(github, "Which?"), asked(github)
    model.will(propose(), call("give_up", reason="Unclear.", question="A or B?"), *noting())

    for _ in range(9):
        with suppress(Killed):
            shelf.cycle()

    (pull,) = github.pulls()
    assert (github.labels(), len(github.comments(asking))) == (["eeebot"], 1)
    assert [r["review"]["url"] for r in shelf.records() if "review" in r] == [pull["html_url"]]
    assert sum(method == "POST" for method, *_ in github.requests) == 4 and poll(shelf) == ""


def test_two_hosts_open_one_pull_request(github, shelf, model, tmp_path, monkeypatch):
    def overtaken(method, url, *rest):
        if method == "POST" and url.endswith("/pulls"):
            monkeypatch.setattr(transport, "request", send)
            second.cycle()  # It learns of the review from its branch.
            second.cycle()
        return send(method, url, *rest)

    send = transport.request
    second = Project(shutil.copytree(shelf.root, tmp_path / "second", symlinks=True))
    asked(github)
    model.will(*noting())
    monkeypatch.setattr(transport, "request", overtaken)

    cycle = shelf.cycle()

    second.cycle()
    (pull,) = github.pulls()
    assert (
        sum(request[:2] == ("POST", "/repos/owner/shelf/pulls") for request in github.requests) == 2
    )
    assert cycle["review"]["url"] == record_of(second, cycle)["review"]["url"] == pull["html_url"]


def test_two_hosts_leave_one_comment_and_a_stranger_cannot_forge_it(github, shelf):
    number = github.open_issue("owner", "Title")
    github.comment("stranger", number, "<!-- eeebot key -->\nforged")
    with open_instance(shelf.root) as instance:
        client = connection.connect(instance)
        threads = [Thread(client, number, client.comments(number)) for _ in range(2)]
        for thread, text in zip(threads, ("first", "second"), strict=True):
            thread.say_once("key", text)
    assert [text.split("\n")[1] for text in github.comments(number)] == ["forged", "first"]
