"""What maintainers do on an issue or a pull request, and what the loop makes of it."""

import pytest

from eeebot.state import flight
from support.forges import NOTES, asked, commit_as_owner, head_of, noting, poll, put_on, record_of
from support.project import SHELF, SHELF_TEST, wait
from support.scripted_model import Raw, call, edit, finish, propose, together

MERGING = {"integrate": {"remote": "origin"}}
UP_TO_THE_GATE = ("demand", "propose", "dedup", "execute", "gate")


@pytest.fixture
def shelf(github, project):
    return put_on(github, project)


@pytest.fixture
def waiting(github, shelf, model):
    """The cycle whose work on issue 1 is pull request 2."""
    asked(github)
    model.will(*noting())
    return shelf.cycle()


def test_a_question_is_one_comment_and_a_maintainers_reply_answers_it(github, shelf, model):
    number = asked(github)
    model.will(propose(), call("give_up", reason="Unclear.", question="CSV or JSON, @owner?"))
    shelf.cycle()
    github.comment("stranger", number, "mischief")
    assert shelf.cycle() is None
    question, _ = github.comments(number)
    assert "CSV or JSON" in question and "@owner" not in question

    github.comment("eeebot", number, "CSV, please.")  # From the account that the loop uses.
    model.will(*noting())

    assert shelf.cycle()["outcome"] == "in_review"
    assert "The operator answers: CSV, please." in model.heard()[-2]
    assert "mischief" not in str(model.requests)


@pytest.mark.parametrize(
    ("outcome", "replies", "said"),
    [
        ("declined", [propose(), call("give_up", reason="No such file.")], "No such file."),
        ("duplicate", [propose("Add opening hours", ["scripts/open.py"])], "scripts/hours.py"),
        ("error", [propose(), Raw(400, {"error": {"message": "/srv/private"}})], "an error"),
    ],
)
def test_a_failure_is_said_once_however_often_it_is_tried(
    github, project, model, outcome, replies, said
):
    project.commit({"scripts/hours.py": '"""Adds opening hours."""\n'})
    shelf, number = put_on(github, project), asked(github)
    for _ in range(2):
        model.will(*replies)
        assert shelf.cycle()["outcome"] == outcome
        wait(days=1)
    (comment,) = github.comments(number)
    assert said in comment and "private" not in comment and model.url not in comment


def test_not_repeating_work_that_failed_is_no_news(github, shelf, model):
    number, outcomes = asked(github), []
    for _ in range(3):
        model.will(propose(), *[finish()] * 2 * (len(outcomes) < 2))
        outcomes.append(shelf.cycle()["outcome"])
        wait(hours=2)
    assert outcomes == ["no_change", "no_change", "duplicate"]
    assert len(github.comments(number)) == 1


def test_a_step_that_lands_is_told_and_so_is_a_revert_after_the_issue_closed(
    github, project, model
):
    shelf, number = put_on(github, project, **MERGING), asked(github)
    model.will(*noting()[:2], finish("Add the hours", remaining="The days."))
    first = shelf.cycle()
    model.will(*noting("Mondays\n", "Add the days", "scripts/days.md"))
    last = shelf.cycle()

    assert "its issue" in shelf.eeebot("revert", last["id"], "--reason", "wrong days")
    assert shelf.cycle() is None

    step, done, undone = github.comments(number)
    assert first["merge"] in step and "The days." in step and last["merge"] in done
    assert "wrong days" in undone and github.issue(number)["state"] == "closed"


@pytest.mark.parametrize("status, is_repeated", [(403, False), (502, True)])
def test_word_of_a_revert_is_sent_again_unless_it_was_refused(
    github, project, model, status, is_repeated
):
    shelf, number = put_on(github, project, **MERGING), asked(github)
    model.will(*noting())
    landed = shelf.cycle()
    github.intercept = lambda method, _: method == "POST" and (status, {}, {"message": "No"})
    assert f"({status}: No)" in shelf.eeebot("revert", landed["id"], "--reason", "wrong hours")

    github.intercept = lambda *_: None
    poll(shelf)

    assert ("wrong hours" in github.comments(number)[-1]) == is_repeated


def test_only_a_maintainers_label_counts(github, shelf):
    templated = github.open_issue("stranger", "mischief")
    github.label(templated, user="stranger")
    reopened = asked(github)
    github.edit("stranger", reopened, state="closed")
    github.edit("stranger", reopened, state="open")

    assert "issues: 1, 2 held" in poll(shelf)
    assert shelf.cycle() is None and "mischief" not in shelf.git("log", "-p", "eeebot/state")


def test_an_issue_gives_no_check_and_no_leave_to_change_tests(github, project, model):
    shelf = put_on(github, project, **MERGING)
    asked(github, "Count double", f"check: 'true'\nmay_change_tests: [{SHELF_TEST}]")
    doubled = edit(SHELF, "sum(prices)", "2 * sum(prices)")
    expected = edit(SHELF_TEST, "== 3", "== 6"), edit(SHELF_TEST, "== 5", "== 10")
    model.will(propose(), together(doubled, *expected), finish("Count double"), finish())

    cycle = shelf.cycle()

    assert not cycle["demand"].keys() & {"check", "may_change_tests"}
    assert (cycle["outcome"], cycle["gate"]["result"]) == ("in_review", "needs_person")
    assert "**Look at:**" in github.pulls()[0]["body"]
    assert github.statuses(head_of(shelf, cycle)) == {"eeebot/gate": "pending"}


def test_merged_work_closes_its_issue_and_reopening_it_is_new_work(github, project, model):
    shelf = put_on(github, project, **MERGING)
    number = asked(github)
    model.will(*noting())

    cycle = shelf.cycle()

    assert github.issue(number)["state"] == "closed" and github.pulls() == []
    (comment,) = github.comments(number)
    assert cycle["merge"] in comment
    github.edit("owner", number, state="open")
    model.will(*noting("9 to 6\n", "Correct the notes"))
    assert shelf.cycle()["outcome"] == "integrated"


@pytest.mark.parametrize("mode", ["merge", "review"])
def test_nothing_lands_for_an_issue_that_is_withdrawn_during_the_work(github, project, model, mode):
    shelf = put_on(github, project, integrate={"remote": "origin", "mode": mode})
    number, tip = asked(github), shelf.tip()
    model.will(*noting())
    shelf.stages(*UP_TO_THE_GATE)
    if mode == "merge":
        github.unlabel(number)
    else:
        github.edit("owner", number, state="closed")

    cycle = shelf.cycle()

    assert (cycle["outcome"], github.bare.tip("main")) == ("interrupted", tip)
    assert "review" not in github.bare.refs() and github.pulls() == [] and shelf.cycle() is None


def test_a_merge_waits_for_the_forge_and_other_work_does_not(github, project, model):
    shelf = put_on(github, project, **MERGING)
    asked(github)
    model.will(*noting())
    shelf.stages(*UP_TO_THE_GATE)
    github.intercept = lambda *_: (503, {}, {})

    assert shelf.cycle() is None and len(flight.parked(shelf.private)) == 1
    assert "idle" in shelf.stages("demand")[0]

    github.intercept = lambda *_: None
    assert shelf.cycle()["outcome"] == "integrated"


def test_taking_the_label_off_withdraws_the_pull_request(github, shelf, waiting):
    assert "take its label off" in shelf.refusal("drop", waiting["demand"]["id"])
    github.unlabel(1)
    assert shelf.cycle() is None and "An issue with the label eeebot" in shelf.said[0]
    assert record_of(shelf, waiting)["outcome"] == "rejected"
    assert github.pulls()[0]["state"] == "closed" and "review" not in github.bare.refs()


def test_closing_it_rejects_it_with_the_maintainers_last_word(github, shelf, waiting):
    github.comment("owner", 2, "First thoughts.")
    github.comment("owner", 2, "We keep notes elsewhere.")
    github.comment("stranger", 2, "mischief")
    github.edit("owner", 2, state="closed")
    shelf.cycle()
    record = record_of(shelf, waiting)
    assert (record["outcome"], record["reason"]) == ("rejected", "We keep notes elsewhere.")


def test_a_failed_run_is_revised_once_unless_it_fails_on_main_too(github, shelf, model, waiting):
    head = head_of(shelf, waiting)
    for commit in (shelf.tip(), head):
        github.report_ci(commit, "windows", False)
    assert shelf.cycle() is None

    github.report_ci(head, "spelling", False, "notes.md: write five in words")
    model.will(finish("Nothing to do"), finish("Nothing to do"))

    assert shelf.cycle()["outcome"] == "no_change" and shelf.cycle() is None
    assert "write five in words" in str(model.requests[-1]) and head_of(shelf, waiting) == head
    (reply,) = github.comments(2)
    assert "Not revised for this: CI failed: spelling" in reply


def test_which_reviews_ask_for_a_revision_and_its_question_goes_back(github, shelf, model, waiting):
    remarks = [f"Remark {n} of the maintainer whose account it is. {'x' * 900}" for n in range(7)]
    github.review("owner", 2, "changes", "Withdrawn.")
    github.review("owner", 2, "approved", "Fine after all.")
    github.review("owner", 2, "comment", "Only a remark.")
    for remark in remarks:
        github.review("eeebot", 2, "comment", remark)
    names = call("run", command="env | cut -d= -f1")
    model.will(names, call("give_up", reason="Unclear.", question="Which days?"))

    assert shelf.cycle()["outcome"] == "declined" and shelf.cycle() is None

    (only,) = record_of(shelf, waiting)["review"]["revisions"].values()
    task, environment = model.heard()[-2:]
    assert only["text"] == "\n\n".join(remarks) and only["text"] in task
    assert 'Revise the work on "Write the notes"' in task
    assert "PATH" in environment and "TOKEN" not in environment
    (reply,) = github.comments(2)
    assert "Which days?" in reply and github.comments(1) == []


def test_a_reviewers_commits_are_kept_through_a_revision(github, shelf, model, waiting, tmp_path):
    branch, laptop = waiting["review"]["branch"], tmp_path / "laptop"
    theirs = commit_as_owner(
        github, laptop, branch, {NOTES: "9 to 6\n", ".github/ci.yml": "a: b\n"}
    )
    main = commit_as_owner(github, laptop, "main", {"scripts/other.md": "other\n"})
    assert shelf.cycle() is None and github.statuses(theirs) == {}
    github.review("owner", 2, "changes", "Say which days.")
    model.will(edit(NOTES, "9 to 6", "Mondays, 9 to 6"), finish("Name the days"))

    assert shelf.cycle()["outcome"] == "revised"

    assert {theirs, main} <= set(github.bare.git("rev-list", branch).split())
    assert github.bare.git("show", f"{branch}:{NOTES}") == "Mondays, 9 to 6"
    assert github.bare.git("show", f"{branch}:.github/ci.yml") == "a: b"


def test_a_conflict_with_main_is_resolved_on_the_branch(github, shelf, model, waiting, tmp_path):
    commit_as_owner(github, tmp_path / "laptop", "main", {NOTES: "Closed on Sundays\n"})
    model.will(edit(NOTES, "Sundays", "Sundays\n9 to 5"), finish("Add the hours again"))

    assert shelf.cycle()["outcome"] == "revised" and "+9 to 5" in model.heard()[-2]

    github.squash(2)
    assert shelf.cycle() is None and shelf.read(NOTES) == "Closed on Sundays\n9 to 5\n"


def test_a_conflict_with_a_reviewers_commit_is_left_to_them(github, shelf, waiting, tmp_path):
    branch, laptop = waiting["review"]["branch"], tmp_path / "laptop"
    theirs = commit_as_owner(github, laptop, branch, {NOTES: "9 to 6\n"})
    commit_as_owner(github, laptop, "main", {NOTES: "Closed on Sundays\n"})

    assert [shelf.cycle(), shelf.cycle()] == [None, None]

    (reply,) = github.comments(2)
    assert f"a reviewer's commit both changed {NOTES}" in reply
    assert github.bare.tip(branch) == theirs
