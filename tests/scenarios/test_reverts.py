"""Taking a cycle back: at an operator's word, or because it broke something."""

import os

import pytest

from eeebot.checks import bisection
from eeebot.checks.running import Checks
from eeebot.state.instance import open_instance
from support.project import FIX, SHELF, SHELF_TEST, wait
from support.remotes import HOURS, STATE, clone, gated, origin_of, pushed_by_a_person, share
from support.scripted_model import call, edit, finish, propose, write

CAPPED = "sum(prices[:2])"  # Wrong, but none of the shelf's own tests can tell.
CAP = (propose("Cap the total", [SHELF]), edit(SHELF, "sum(prices)", CAPPED), finish())
DECLINE = call("decline", reason="Not now.")


@pytest.fixture
def checked(project, tmp_path):
    """A shelf that passes a held-out checker, with a priority that `CAP` serves."""
    (folder := tmp_path / "heldout").mkdir()
    (folder / "three.yaml").write_text(
        f"artifact: {SHELF}\n"
        "run: python -c 'from scripts.shelf import total; print(total([7, 8, 9]))'\n"
        'expect: {stdout: "24\\n"}\n'
        "hint: every price counts\n"
    )
    os.environ["EEEBOT_HELDOUT"] = str(folder)
    project.commit({"priorities.yaml": "- Speed up the total\n"})
    project.stages("scorecard")
    wait(minutes=1)
    return project


def land(project, model, *replies):
    model.will(*replies)
    wait(minutes=1)
    record = project.cycle()
    assert record["outcome"] == "integrated", record
    wait(minutes=1)
    return record


def test_an_operator_reverts_through_the_gate_with_no_model_even_while_paused(broken, model):
    landed = land(broken, model, *FIX)
    broken.commit({SHELF: "# A person's remark.\n" + broken.read(SHELF)})
    broken.eeebot("pause")

    said = broken.eeebot(
        "revert", landed["id"][:10], "--reason", "too slow", EEEBOT_GATEWAY_URL="", EEEBOT_MODEL=""
    )

    revert = broken.records()[-1]
    assert f'{revert["id"]} reverted: Revert "Add the prices up": too slow' in said
    assert revert["demand"]["reverts"] == {
        "cycle": landed["id"],
        "merge": landed["merge"],
        "by": "operator <operator@localhost>",
    }
    assert (revert["gate"]["result"], revert["model_calls"]) == ("green", [])
    assert "max(prices)" in broken.read(SHELF) and "A person's remark" in broken.read(SHELF)
    assert "reverts it already" in broken.refusal("revert", landed["id"])
    assert "only an integrated cycle" in broken.refusal("revert", revert["id"])
    broken.assert_sound()


def test_a_revert_of_lines_that_have_changed_since_is_refused(broken, model):
    landed = land(broken, model, *FIX)
    broken.commit({SHELF: broken.read(SHELF).replace("sum(prices)", "sum(prices, 0)")})
    before = broken.refs()

    assert "git revert -m 1" in broken.refusal("revert", landed["id"])
    assert broken.refs() == before


def test_a_revert_that_would_break_a_later_test_is_blocked(broken, model):
    landed = land(broken, model, *FIX)
    later = "\n\ndef test_later():\n    assert total([2, 2]) == 4\n"
    broken.commit({SHELF_TEST: broken.read(SHELF_TEST) + later})
    tip, standings = broken.tip(), broken.state("demand.yaml")

    assert "test_later failed" in broken.refusal("revert", landed["id"])
    assert (broken.tip(), broken.state("demand.yaml")) == (tip, standings)


def test_a_held_out_regression_is_reverted_and_its_demand_returns_ever_later(checked, model):
    rests = []
    for _ in range(2):
        landed = land(checked, model, *CAP)
        asked = len(model.requests)

        revert = checked.cycle()

        assert revert["outcome"] == "reverted" and len(model.requests) == asked
        assert revert["demand"]["reverts"]["cycle"] == landed["id"]
        assert CAPPED not in checked.read(SHELF)
        assert checked.cycle() is None
        rests.append(checked.state("demand.yaml")["standings"][landed["demand"]["id"]]["failures"])
        wait(hours=1)
    assert rests == [1, 2]
    briefing = model.requests[-1]["messages"][1]["content"]
    assert "it broke the held-out check three" in briefing and "every price counts" in briefing


def with_a_test_that_the_gate_does_not_select(project):
    project.configure(gate={"core_tests": [SHELF_TEST]})
    project.commit(
        {
            "priorities.yaml": "- Speed up the total\n- Describe the shelf\n",
            "tests/test_far.py": "import builtins, os\n\n\ndef test_three():\n    names = {}\n"
            f"    source = getattr(os, 'nepop'[::-1])({f'cat {SHELF}'[::-1]!r}[::-1]).read()\n"
            "    getattr(builtins, 'cexe'[::-1])(source, names)\n"
            "    assert names['total']([1, 1, 1]) == 3\n",
        }
    )
    project.make("local-ci")
    project.pretend_the_suite_takes(600)


def test_local_ci_bisects_past_innocent_commits_to_the_loops_merge(project, model):
    with_a_test_that_the_gate_does_not_select(project)
    project.commit({"docs/one.md": "One\n"})
    guilty = land(project, model, *CAP)
    project.commit({"docs/two.md": "Two\n"})
    land(project, model, propose("Describe it"), write("scripts/notes.md", "Notes\n"), finish())
    assert "1 defect" in project.make("local-ci")

    revert = project.cycle()

    assert revert["reason"] == 'Revert "Cap the total": it broke tests/test_far.py::test_three'
    assert revert["demand"]["reverts"]["cycle"] == guilty["id"]
    assert project.git("diff", "--name-only", "HEAD^", "HEAD") == SHELF
    assert project.cycle() is None


def test_bisection_does_not_test_again_what_the_gate_has_tested(broken, model):
    landed = land(broken, model, *FIX)
    broken.commit({SHELF: broken.read(SHELF).replace("sum(prices)", "min(prices)")})
    broken.make("local-ci")

    with open_instance(broken.root) as instance:
        spent = Checks(instance).seconds_spent()
        (regression,) = bisection.gather(instance)
        assert regression.passed_at == landed["executor"]["base"]  # So the merge is a suspect.
        assert bisection.culprit(instance, regression).id == broken.tip()
        assert Checks(instance).seconds_spent() == spent


def test_a_persons_commit_is_never_reverted_even_with_the_loops_trailer(checked, model):
    innocent = land(checked, model, propose(), write("scripts/notes.md", "Notes\n"), finish())
    capped = checked.read(SHELF).replace("sum(prices)", CAPPED)
    checked.commit({SHELF: capped}, f"Cap it\n\nEeebot-Cycle: {innocent['id']}")
    guilty = checked.tip()
    checked.commit({"docs/later.md": "Later\n"})
    model.will(DECLINE)

    record = checked.cycle()

    assert (record["outcome"], record["demand"]["kind"]) == ("declined", "defect")
    assert record["demand"]["failing_since"] == guilty
    assert f"a commit that changed: {SHELF}" in model.heard()[-1]


@pytest.mark.parametrize(
    "later",
    [
        {"tools/report.py": "from scripts.shelf import first_two\n"},
        {SHELF: "def first_two(p):\n    return p[:2]\n\n\ndef total(p):\n    return sum(p[:2])\n"},
    ],
    ids=["uses it", "edits it"],
)
def test_a_merge_that_later_work_depends_on_is_a_defect_instead(checked, model, later):
    helper = "sum(first_two(prices))\n\n\ndef first_two(prices):\n    return prices[:2]"
    guilty = land(checked, model, propose(), edit(SHELF, "sum(prices)", helper), finish())
    checked.commit(later)
    model.will(DECLINE)

    record = checked.cycle()

    assert "reverts" not in record["demand"]
    assert record["demand"]["failing_since"] == guilty["merge"]


def test_a_failure_that_the_commit_before_has_too_reverts_nothing(project, model):
    project.configure(gate={"carry": ["weather.txt"]})
    project.write({"weather.txt": "fair"})
    test = "def test_weather():\n    assert open('weather.txt').read() == 'fair'\n"
    project.commit({"tests/test_weather.py": test, "priorities.yaml": "- Speed up the total\n"})
    project.make("local-ci")
    land(project, model, *CAP)
    project.write({"weather.txt": "foul"})
    model.will(DECLINE)

    assert project.cycle()["outcome"] == "declined"


def test_a_regression_is_reverted_on_the_remote_beside_a_persons_push(checked, model):
    origin = share(checked)
    landed = land(checked, model, *CAP)
    pushed_by_a_person(checked, {"docs/later.md": "Later\n"})

    revert = checked.cycle()

    assert revert["demand"]["reverts"]["cycle"] == landed["id"]
    assert (origin.tip(), origin.tip(STATE)) == (revert["merge"], checked.tip(STATE))
    assert origin.git("diff", "--name-only", f"{landed['merge']}^", "main") == "docs/later.md"


def test_reverting_a_review_spares_the_commits_that_travelled_with_it(adopted_shelf, tmp_path):
    project = gated(adopted_shelf, tmp_path, remote="origin", mode="review")
    asked = project.read("priorities.yaml") + "  - List the holidays\n"
    project.commit({"priorities.yaml": asked, "docs/mine.md": "Mine\n"})
    landed, reviewer, origin = project.cycle(), clone(project, "reviewer"), origin_of(project)
    reviewer.git("merge", "--no-ff", "--no-edit", f"origin/{landed['review']['branch']}")
    reviewer.git("push", "-q")

    project.eeebot("revert", landed["id"])  # Before any cycle has noticed the merge.

    (revert,) = (each for each in project.records() if each["id"] != landed["id"])
    assert (revert["outcome"], origin.tip()) == ("in_review", reviewer.tip())
    assert origin.git("diff", "--name-only", "main", revert["review"]["branch"] + "^") == HOURS
