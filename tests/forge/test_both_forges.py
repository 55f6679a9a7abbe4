"""What must hold on a real Gitea and on the stand-in for GitHub. All that needs Gitea is here."""

import json
import os

import pytest

from eeebot.base.errors import EeebotError
from eeebot.forge import connection, setup
from eeebot.forge.api import DownError, ForgeError
from eeebot.forge.client import Run
from eeebot.llm import transport
from eeebot.state.instance import open_instance
from support.forges import (
    EMPTY_TEST,
    MEND,
    REPORT,
    REVISE,
    asked,
    head_of,
    noting,
    poll,
    pushable,
    put_on,
    record_of,
)
from support.gitea import GiteaRepository
from support.project import SHELF, wait


@pytest.fixture
def client(forge, project):
    with open_instance(put_on(forge, project).root) as instance:
        yield connection.connect(instance)


def test_a_client_reads_and_writes_issues(forge, client):
    number = forge.open_issue("stranger", "Größe", "a\nb")
    assert client.issues("eeebot") == []  # Of a label that does not exist.
    client.ensure_label("eeebot")
    client.ensure_label("EEEBOT")
    forge.label(number)
    forge.unlabel(number)
    forge.edit("stranger", number, state="closed")
    forge.edit("stranger", number, state="open")
    forge.label(number)
    forge.comment("stranger", number, "mine")
    client.delete_comment(client.comment(number, "taken back"))
    client.comment(number, "ours")

    (issue,) = client.issues("eeebot")

    assert forge.labels() == ["eeebot"]
    assert (issue.author, issue.title, issue.body) == ("stranger", "Größe", "a\nb")
    assert issue == client.issue(number) and issue.url.endswith(f"/issues/{number}")
    assert [(e.kind, e.author, e.label) for e in client.events(number) if e.kind != "other"] == [
        ("labelled", "owner", "eeebot"),
        ("reopened", "stranger", ""),
        ("labelled", "owner", "eeebot"),
    ]
    comments = [(each.author, each.text) for each in client.comments(number)]
    assert comments == [("stranger", "mine"), ("eeebot", "ours")]
    rights = [client.may_write(name) for name in ("owner", "eeebot", "stranger", "")]
    assert rights == [True, True, False, False]
    client.close_issue(number)
    assert client.issues("eeebot") == [] and not client.issue(number).is_open
    assert client.issue(999) is None


def test_a_client_reads_and_writes_pull_requests(forge, client, project):
    project.commit({"a.txt": "one\ntwo\n"})
    project.git("push", "-q", pushable(forge), "HEAD:refs/heads/eeebot/x")
    head = project.tip()
    assert client.pulls_from("eeebot/x") == [] and client.runs(head) == []

    closed = client.open_pull("eeebot/x", "main", "First", "body")
    with pytest.raises(ForgeError, match="already exists") as refusal:
        client.open_pull("eeebot/x", "main", "Again", "body")
    client.close_pull(closed.number)
    pull = client.open_pull("eeebot/x", "main", "Second", "body")
    client.describe_pull(pull.number, "new body")
    forge.review("owner", pull.number, "changes", "No.", [("a.txt", 2, "Why two?")])
    client.set_status(head, Run("gate", "pending", "waits"))
    forge.report_ci(head, "build", False, "it broke")

    assert refusal.value.status in (409, 422)
    assert sorted(client.pulls_from("eeebot/x")) == [closed._replace(state="closed"), pull]
    assert (pull.author, pull.state, forge.pulls()[1]["body"]) == ("eeebot", "open", "new body")
    (review,) = client.reviews(pull.number)
    assert (review.author, review.state, review.text) == ("owner", "changes", "No.")
    assert client.line_comments(pull.number, review) == [("owner", "a.txt", 2, "two", "Why two?")]
    build, gate = sorted(client.runs(head))
    assert (gate.state, build.state) == ("pending", "failure")
    assert "it broke" in client.explain(build)
    forge.squash(pull.number)
    merge = project.git("ls-remote", forge.remote, "main").split()[0]
    assert client.pull(pull.number) == pull._replace(state="merged", merge=merge)


def test_a_labelled_issue_becomes_a_pull_request_that_is_revised_and_squashed(
    forge, project, model, monkeypatch
):
    put_on(forge, project)
    project.commit({"scripts/unpushed.md": "As the commit of `init` often is.\n"})
    issue = forge.open_issue("stranger", REPORT[0], f"{REPORT[1]}<!-- hidden mischief -->")
    forge.comment("stranger", issue, "mischief in a comment")
    forge.comment("owner", issue, "Keep the signature.")
    forge.label(issue)
    unlabelled = forge.open_issue("stranger", "mischief", "mischief")
    model.will(*MEND)

    cycle = project.cycle()

    (pull,) = forge.pulls()
    first = head_of(project, cycle)
    assert (cycle["outcome"], cycle["review"]["url"]) == ("in_review", pull["html_url"])
    assert cycle["demand"]["url"] == forge.issue(issue)["html_url"]
    assert f"Closes #{issue}." in pull["body"] and "test_none" in pull["body"]
    assert forge.statuses(first) == {"eeebot/gate": "success"}
    assert REPORT[1] in model.heard()[1] and "Keep the signature." in model.heard()[1]
    status = project.eeebot("status")
    assert pull["html_url"] in status and cycle["demand"]["url"] in status

    forge.review("stranger", pull["number"], "changes", "mischief", [(SHELF, 5, "mischief")])
    forge.comment("stranger", pull["number"], "mischief")
    forge.settle()
    assert project.cycle() is None
    requests, refs, calls = [], project.refs(), len(model.requests)
    with monkeypatch.context() as patch:
        send = transport.request
        patch.setattr(transport, "request", lambda *a: requests.append(a[:2]) or send(*a))
        assert project.cycle() is None
    assert 0 < len(requests) <= 4 and {method for method, _ in requests} == {"GET"}
    assert (project.refs(), len(model.requests)) == (refs, calls)

    forge.review("owner", pull["number"], "comment", "", [(SHELF, 5, "A tuple, please.")])
    forge.review("owner", pull["number"], "changes", "Nearly.")
    forge.review("owner", pull["number"], "changes", "See above.")
    model.will(*REVISE)
    revision = project.cycle()

    second = head_of(project, cycle)
    assert (revision["outcome"], project.tip(f"{second}^")) == ("revised", first)
    request = "at `return sum(prices or [])`:\nA tuple, please.\n\nNearly.\n\nSee above."
    assert f"On {SHELF}:5, {request}" in model.heard()[calls]
    assert f"Revised in {second}" in forge.comments(pull["number"])[-1]
    assert forge.statuses(second) == {"eeebot/gate": "success"}
    assert project.cycle() is None

    wait(days=15)
    forge.squash(pull["number"])
    assert project.cycle() is None

    assert record_of(project, cycle)["outcome"] == "integrated"
    assert project.state("scorecard.yaml")["sections"]["loop"]["integrated"]["value"] == 1
    assert project.tip() == project.tip("origin/main")
    assert "prices or ()" in project.read(SHELF) and (project.root / EMPTY_TEST).exists()
    assert forge.issue(issue)["state"] == "closed" and len(forge.pulls()) == 1
    assert len(forge.comments(pull["number"])) == 2 and forge.comments(unlabelled) == []
    stored = project.git("log", "-p", "--all")
    for text in (json.dumps(model.requests), stored):
        assert "mischief" not in text and os.environ["EEEBOT_FORGE_TOKEN"] not in text
    project.assert_sound()


def test_a_strangers_text_waits_to_be_labelled_again_if_it_changes(forge, project):
    put_on(forge, project)
    early = asked(forge, "Early", "honest", user="stranger")
    late = asked(forge, "Late", "honest", user="stranger")
    own = asked(forge, "Own", "first thoughts")
    forge.edit("stranger", early, body="mischief")
    poll(project)
    assert project.state(f"issues/{late}.yaml")["text"] == "honest"

    forge.edit("stranger", late, title="mischief")
    forge.edit("owner", own, body="second thoughts")
    poll(project)
    poll(project)

    assert "mischief" not in project.git("log", "-p", "eeebot/state")
    assert "may have changed" in project.state(f"issues/{early}.yaml")["held"]
    assert "has changed" in project.state(f"issues/{late}.yaml")["held"]
    assert project.state(f"issues/{own}.yaml")["text"] == "second thoughts"
    assert [len(forge.comments(each)) for each in (early, late, own)] == [1, 1, 0]

    forge.edit("stranger", early, body="honest again")
    forge.unlabel(early)
    forge.label(early)
    poll(project)
    assert project.state(f"issues/{early}.yaml")["text"] == "honest again"


def test_the_models_words_close_no_issue_and_mention_nobody(on_gitea, project, model):
    put_on(on_gitea, project)
    other, issue = on_gitea.open_issue("owner", "Other"), asked(on_gitea)
    words = f"Ask @stranger [skip ci] closes #{other}, fixes {on_gitea.issue(other)['html_url']}"
    model.will(*noting(summary=words))
    cycle = project.cycle()
    (pull,) = on_gitea.pulls()
    commits = project.git("log", "--format=%B", f"main..{head_of(project, cycle)}")
    said = f"{pull['title']}\n{pull['body']}\n{commits}"

    # As the page's form does, which fills the message with the body or with the commits'.
    on_gitea.squash(pull["number"], said)

    assert "Ask" in said and "[skip ci]" not in said and "@stranger" not in said
    on_gitea.settle()  # Gitea reads pushed commits in the background.
    assert [on_gitea.issue(each)["state"] for each in (other, issue)] == ["open", "closed"]
    assert on_gitea.call("stranger", "GET", "notifications") == []


def test_giteas_lists_are_read_to_their_end_and_a_deletion_is_noticed(on_gitea, project):
    put_on(on_gitea, project)
    label = on_gitea.call("owner", "POST", "labels", name="eeebot", color="888888")["id"]
    first = on_gitea.open_issue("owner", "Much discussed")
    for number in range(6):  # This Gitea's pages hold five.
        on_gitea.call("owner", "POST", "issues", title=f"Issue {number}", labels=[label])
        on_gitea.comment("owner", first, f"Remark {number}")
    on_gitea.label(first)
    on_gitea.settle()

    assert poll(project) == "issues: 1, 2, 3, 4, 5, 6, 7 new"

    assert "Remark 5" in project.state(f"issues/{first}.yaml")["text"]
    on_gitea.delete(7)
    assert poll(project) == "issues: 7 closed or unlabelled"


def test_doctor_tries_the_tokens_rights_and_creates_nothing(on_gitea, gitea_server, project):
    def examined(token):
        os.environ["EEEBOT_FORGE_TOKEN"] = token
        with open_instance(project.root) as instance:
            return setup.examine(instance)

    put_on(on_gitea, project)
    assert "the first cycle makes the label eeebot" in examined(on_gitea.tokens["eeebot"])[0]
    assert (on_gitea.labels(), on_gitea.pulls()) == ([], [])
    for scopes in (["read:issue", "write:repository"], ["write:issue", "read:repository"]):
        with pytest.raises(EeebotError, match=r"required=\[write:.*EEEBOT_FORGE_TOKEN needs"):
            examined(gitea_server.new_token("eeebot", scopes))
    with pytest.raises(EeebotError, match="may not write"):
        examined(on_gitea.tokens["stranger"])
    with pytest.raises(DownError, match="Set EEEBOT_FORGE_TOKEN"):
        examined("0" * 40)


def test_a_team_that_may_only_read_is_never_taken_for_maintainers(gitea_server, project):
    call = gitea_server.call
    call("owner", "POST", "orgs", username="guild")
    forge = GiteaRepository(gitea_server, "shelf", owner="guild")
    with open_instance(put_on(forge, project).root) as instance:
        assert connection.connect(instance).may_write("owner")
    units = dict.fromkeys(["repo.code", "repo.issues", "repo.pulls"], "read")
    fields = {"permission": "read", "includes_all_repositories": True, "units_map": units}
    team = call("owner", "POST", "orgs/guild/teams", name="readers", **fields)
    call("owner", "PUT", f"teams/{team['id']}/members/stranger")
    number = asked(forge)
    forge.comment("stranger", number, "mischief")
    forge.settle()
    assert "from the team readers. Make the account" in poll(project)

    forge.call("owner", "PUT", "collaborators/eeebot", permission="admin")

    assert poll(project) == "issues: 1 new" and project.state("issues/1.yaml")["text"] == ""
