"""`eeebot review CYCLE --revise`, which needs no forge."""

import pytest

from eeebot.landing import revisions
from eeebot.state import flight
from eeebot.state.instance import open_instance
from support.forges import record_of
from support.project import SHELF, wait
from support.remotes import HOURS, gated
from support.scripted_model import edit, finish

LONGER = (edit(HOURS, "9 to 5", "9 to 6"), finish("Stay open longer"))


@pytest.fixture
def local(adopted_shelf, tmp_path):
    return gated(adopted_shelf, tmp_path, mode="review")


def revise(project, cycle, text="Until six."):
    with open_instance(project.root) as instance:
        return revisions.ask_as_operator(instance, record_of(project, cycle), text)


def test_a_revision_goes_on_the_same_branch_even_when_no_more_may_wait(local, model):
    cycle = local.cycle()
    branch = cycle["review"]["branch"]
    prices = {"scripted": {"input": 1, "output": 1}}
    local.configure(integrate={"mode": "review", "max_waiting": 1}, prices=prices)
    first = local.tip(branch)
    wait(days=20)
    assert "next cycle" in local.eeebot("review", cycle["id"], "--revise", "Until six.")
    model.will(*LONGER)

    assert local.cycle()["outcome"] == "revised" and "Until six." in model.heard()[0]

    assert first in local.git("rev-list", branch) and local.cycle() is None
    assert "at the set prices, and 1 revision since" in local.eeebot("review", "--body")
    local.eeebot("approve", cycle["id"])
    assert local.read(HOURS) == "9 to 6\n" and record_of(local, cycle)["outcome"] == "integrated"
    assert "is not in review" in local.refusal("review", cycle["id"], "--revise", "More.")
    local.eeebot("validate")


def test_a_red_revision_leaves_the_branch_as_it_was(local, model):
    cycle = local.cycle()
    first = local.tip(cycle["review"]["branch"])
    revise(local, cycle)
    model.will(edit(SHELF, "sum(", "max("), finish(), finish())

    assert local.cycle()["outcome"] == "blocked" and local.cycle() is None

    assert local.tip(cycle["review"]["branch"]) == first
    assert record_of(local, cycle)["gate"] == cycle["gate"]


def test_a_kill_after_the_push_adds_no_second_commit(local, model):
    cycle = local.cycle()
    revise(local, cycle)
    model.will(*LONGER)
    local.stages("demand", "propose", "dedup", "execute", "gate", "integrate")
    pushed = local.tip(cycle["review"]["branch"])
    flight.current(local.private).withdraw("integrate")

    assert local.cycle()["revised"] == {"commit": pushed, "files": [HOURS]}
    assert local.tip(cycle["review"]["branch"]) == pushed


def test_a_commit_made_during_a_revision_is_kept_also_after_a_rejection(local, model):
    cycle = local.cycle()
    branch = cycle["review"]["branch"]
    revise(local, cycle)
    model.will(*LONGER, *LONGER)
    local.stages("demand", "propose", "dedup", "execute", "gate")
    local.git("checkout", "-q", branch)
    local.commit({"scripts/mine.md": "mine\n"})
    local.git("checkout", "-q", "main")

    assert [local.cycle()["outcome"] for _ in range(2)] == ["interrupted", "revised"]

    local.eeebot("reject", cycle["id"], "--reason", "No.")
    assert local.git("show", f"{branch}:scripts/mine.md") == "mine"


def test_revisions_are_bounded(local):
    cycle = local.cycle()
    for number in [*range(revisions.MAX_REVISIONS), 0]:
        revise(local, cycle, f"Request {number}")
    assert "has had the 5 revisions" in local.refusal("review", "--revise", "One more.")
    assert "empty or too long" in local.refusal("review", "--revise", " ")
