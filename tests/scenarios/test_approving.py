"""Work that needs a person: how it waits, and what a person can do with it."""

import json
import os
import shutil
from unittest.mock import patch

import pytest

from eeebot.checks.authorship import loop_wrote_file
from eeebot.git.messages import trailer
from eeebot.state.instance import open_instance
from support.project import SHELF, SHELF_TEST, Project, wait
from support.remotes import clone, origin_of, protect_main, share, wish, writing
from support.scripted_model import ScriptedModel, edit, finish, propose, together, write

PRICE, PRICE_TEST = "scripts/price.py", "tests/test_price.py"
FILES = {
    PRICE: '"""Prices."""\n\nUNIT = "EUR"\n\n\ndef show(price):\n    return f"{price:.2f}"\n',
    PRICE_TEST: (
        'from scripts.price import show\n\n\ndef test_show():\n    assert show(1) == "1.00"\n'
    ),
}
THREE_DECIMALS = (
    propose("Show three decimals", [PRICE]),
    together(edit(PRICE, ".2f", ".3f"), edit(PRICE_TEST, "1.00", "1.000")),
    finish("Show three decimals."),
    finish("Show three decimals."),
)


@pytest.fixture(scope="module")
def waiting_once(adopted_shelf, tmp_path_factory):
    root = shutil.copytree(adopted_shelf, tmp_path_factory.mktemp("w") / "p", symlinks=True)
    project = Project(root)
    project.git("config", "user.name", "maintainer")
    project.git("config", "user.email", "maintainer@localhost")
    project.commit(FILES)
    wish(project, "Show three decimals")
    with ScriptedModel() as model, patch.dict(os.environ):
        os.environ.update(EEEBOT_GATEWAY_URL=model.url, EEEBOT_MODEL="scripted")
        model.will(*THREE_DECIMALS)
        assert project.cycle()["outcome"] == "in_review"
    return root


@pytest.fixture
def waiting(waiting_once, tmp_path):
    """In merge mode, a change to what a test pins."""
    project = Project(shutil.copytree(waiting_once, tmp_path / "p", symlinks=True))
    (record,) = project.records()
    project.name, project.branch = record["id"], record["review"]["branch"]
    return project


def test_work_stays_the_loops_when_a_person_squashes_it(waiting):
    def is_the_loops():
        with open_instance(waiting.root) as instance:
            return loop_wrote_file(instance, instance.tip(), PRICE)

    waiting.git("merge", "--squash", waiting.branch)
    waiting.git("commit", "--no-verify", "-m", "Three decimals")
    assert is_the_loops()
    waiting.commit({PRICE: FILES[PRICE]})
    assert not is_the_loops()


def test_it_says_why_it_waits_and_approval_lands_it_on_the_tip(waiting):
    name = waiting.name
    head = waiting.git("show", f"{waiting.branch}:.eeebot/cycles/{name}.yaml").split("\n\n")[0]
    shown, status = waiting.eeebot("show", name), waiting.eeebot("status")

    assert ".3f" not in waiting.read(PRICE)
    assert len(head.splitlines()) < 14 and f"eeebot approve {name}" in head
    assert all(f"{PRICE_TEST}" in text and "test_show" in text for text in (head, shown, status))
    assert '"1.00"' in shown.partition("diff --git")[0] and "needs a person" in shown
    waiting.commit({PRICE: FILES[PRICE].replace("EUR", "USD")})
    tip = waiting.tip()

    said = waiting.eeebot("approve", name[:12])

    (record,) = waiting.records()
    message = waiting.git("log", "-1", "--format=%B")
    assert f"Approved {name}" in said and waiting.tip("HEAD^1") == tip
    assert ".3f" in waiting.read(PRICE) and "USD" in waiting.read(PRICE)
    assert (record["outcome"], record["merge"]) == ("integrated", waiting.tip())
    assert record["review"]["by"] == trailer(message, "approver")
    assert record["review"]["by"] == "maintainer <maintainer@localhost>"
    assert record["gate"]["tree"] == waiting.tip("HEAD^{tree}") and "Proof:" in message
    assert waiting.git("branch", "--list", "eeebot/review/*") == ""
    assert "is not in review" in waiting.refusal("approve", name)
    waiting.assert_sound()


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"tests/test_more.py": FILES[PRICE_TEST]}, "the gate is red"),
        ({PRICE: FILES[PRICE].replace(".2f", "0.2f")}, "no longer fits main"),
    ],
)
def test_approval_is_refused_when_main_has_moved_against_it(waiting, files, why):
    waiting.commit(files)
    tip = waiting.tip()

    assert why in waiting.refusal("approve", waiting.name)
    assert (waiting.tip(), waiting.records()[0]["outcome"]) == (tip, "in_review")


def test_approval_keeps_uncommitted_work_and_takes_a_persons_own_along(waiting):
    waiting.git("switch", "-q", waiting.branch)
    waiting.commit({"Makefile": "all:\n"})  # Which no cycle may change.
    waiting.git("switch", "-q", "main")
    waiting.write({PRICE: "mine"})

    assert f"{PRICE} has uncommitted changes" in waiting.refusal("approve", waiting.name)
    assert waiting.read(PRICE) == "mine"

    waiting.git("restore", PRICE)
    waiting.eeebot("approve", waiting.name)
    assert ".3f" in waiting.read(PRICE) and waiting.read("Makefile") == "all:\n"


def test_a_merge_through_the_hooks_approves_it_and_counts_however_late(waiting):
    wait(days=15)
    waiting.git("merge", "--no-ff", "-m", "Take it", waiting.branch)

    waiting.stages("demand", "scorecard")

    (record,) = waiting.records()
    card = waiting.state("scorecard.yaml")["sections"]
    assert (record["outcome"], record["review"]["by"]) == (
        "integrated",
        "person <person@localhost>",
    )
    assert card["loop"]["integrated"]["value"] == 1
    assert card["value"]["accepted_rate"]["value"] == card["loop"]["gate_pass_rate"]["value"] == 1
    assert json.loads(waiting.eeebot("report", "--since", "1d", "--json"))["landed"] == 1


def test_where_main_is_protected_approval_points_to_the_pull_request(waiting):
    share(waiting)
    waiting.git("push", "-q", "origin", waiting.branch)
    protect_main(origin_of(waiting))
    tip = waiting.tip()

    assert f"merge the pull request for {waiting.branch}" in waiting.refusal(
        "approve", waiting.name
    )
    assert waiting.tip() == origin_of(waiting).tip() == tip

    (origin_of(waiting).root / "hooks/pre-receive").unlink()
    assert "pushed to origin" in clone(waiting, "laptop").eeebot("approve", waiting.name)
    assert ".3f" in origin_of(waiting).git("show", f"main:{PRICE}")


def test_the_diff_of_rejected_work_outlives_its_branches(waiting):
    waiting.eeebot("reject", waiting.name, "--reason", "Two are enough")
    share(waiting)
    laptop = clone(waiting, "laptop")

    laptop.write({"rejected.diff": laptop.eeebot("show", waiting.name, "--diff")})
    laptop.git("apply", "rejected.diff")

    assert ".3f" in laptop.read(PRICE)
    assert waiting.state("scorecard.yaml")["sections"]["value"]["accepted_rate"]["value"] == 0


@pytest.mark.parametrize(("mode", "outcome"), [("merge", "integrated"), ("review", None)])
def test_with_enough_waiting_only_merge_mode_goes_on(waiting, model, mode, outcome):
    waiting.configure(integrate={"mode": mode, "max_waiting": 1})
    wish(waiting)
    model.will(*writing() if outcome else ())

    assert (waiting.cycle() or {}).get("outcome") == outcome


MEAN = "\n\ndef mean(prices):\n    count = len(prices)\n    return total(prices) / count\n"
MEAN_TEST = "from scripts.shelf import mean\n\n\ndef test_mean():\n    assert mean([1, 3]) == 2\n"
ADD_MEAN = together(
    edit(SHELF, "sum(prices)\n", f"sum(prices)\n{MEAN}"), write("tests/test_mean.py", MEAN_TEST)
)


@pytest.fixture(scope="module")
def landed_once(adopted_shelf, tmp_path_factory):
    root = shutil.copytree(adopted_shelf, tmp_path_factory.mktemp("l") / "p", symlinks=True)
    project = Project(root)
    wish(project, "Add the mean")
    with ScriptedModel() as model, patch.dict(os.environ):
        os.environ.update(EEEBOT_GATEWAY_URL=model.url, EEEBOT_MODEL="scripted")
        model.will(propose("Add the mean", [SHELF]), ADD_MEAN, finish())
        assert project.cycle()["outcome"] == "integrated"
    return root


@pytest.fixture
def landed(landed_once, tmp_path):
    return Project(shutil.copytree(landed_once, tmp_path / "p", symlinks=True))


def noticed(project):
    project.eeebot("pause")  # So that no tests run.
    project.stages("demand", "demand")
    return [record for record in project.records() if record["outcome"] == "reverted"]


def by_git_revert(project):
    project.git("revert", "--no-edit", "-m", "1", "HEAD")


def by_reset(project):
    project.git("reset", "-q", "--hard", "HEAD^1")


def by_editing_after_other_work(project):
    project.commit({SHELF: project.read(SHELF).replace("Add up", "Sum")})
    project.commit({SHELF: project.read(SHELF).replace(MEAN, "")})
    project.commit({SHELF_TEST: project.read(SHELF_TEST) + "# Later.\n"})


def by_settling_a_conflict(project):
    merge = project.tip()
    project.commit({SHELF: project.read(SHELF).replace("sum(prices)", "sum(prices, 0)")})
    text = project.read(SHELF).replace(MEAN, "")
    project.commit({SHELF: text}, f"Revert\n\nThis reverts commit {merge}, reversing")


@pytest.mark.parametrize("route", [by_reset, by_editing_after_other_work, by_settling_a_conflict])
def test_a_revert_is_noticed_by_any_route(landed, route):
    (merged,) = landed.records()
    route(landed)

    (revert,) = noticed(landed)

    assert revert["demand"]["reverts"]["cycle"] == merged["id"]


@pytest.mark.parametrize(("oldest", "reverts"), [("HEAD^1", 1), ("HEAD", 0)])
def test_a_shallow_clone_notices_a_revert_if_it_has_the_change(landed, oldest, reverts):
    assert noticed(landed) == []
    parent = landed.tip(f"{oldest}^1")
    landed.write({".git/shallow": f"{landed.tip(oldest)}\n"})
    (landed.root / ".git/objects" / parent[:2] / parent[2:]).unlink()
    landed.commit({SHELF: landed.read(SHELF).replace(MEAN, "")})

    assert len(noticed(landed)) == reverts


def test_moving_or_improving_the_work_is_no_revert(landed):
    landed.commit({SHELF: landed.read(SHELF).replace(MEAN, ""), "scripts/stats.py": MEAN})
    assert noticed(landed) == []

    landed.commit({SHELF: landed.read(SHELF) + MEAN.replace("count", "n")})
    assert noticed(landed) == []


def test_what_a_person_reverted_comes_back_only_through_a_person(landed, model):
    (merged,) = landed.records()
    assert landed.state("scorecard.yaml")["sections"]["value"]["proven_rate"]["value"] == 1
    by_git_revert(landed)
    wish(landed, "Work out the average price")
    model.will(propose("Work out the average", [SHELF]), ADD_MEAN, finish(), finish())

    again = landed.cycle()

    assert again["outcome"] == "in_review" and "mean" not in landed.read(SHELF)
    assert f"{merged['id']}, which person reverted" in again["gate"]["findings"][0]["problem"]
    assert "reverted by" in landed.eeebot("show", merged["id"]).partition("\n")[0]
    assert "Should it be done again" in landed.eeebot("status")
    landed.eeebot("site", "--out", landed.root.with_name("site"))


def test_a_new_shared_fixture_is_not_warned_against_and_lands_once_approved(project, model):
    fixture = "import pytest\n\n\n@pytest.fixture\ndef basket():\n    return [1]\n"
    wish(project, "Share a basket among the tests")
    adding = write("tests/conftest.py", fixture)
    model.will(propose("Share a basket", ["tests/conftest.py"]), adding, finish(), finish())

    record = project.cycle()

    assert record["outcome"] == "in_review" and "off limits" not in str(model.requests)
    project.eeebot("approve", record["id"])
    assert project.read("tests/conftest.py") == fixture
