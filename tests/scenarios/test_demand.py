"""What gets a turn, what rests, and what is not done twice."""

import json
import os

import pytest

from eeebot.llm import gateway
from support.project import FIX, MEND, SHELF, SHELF_TEST, wait
from support.scripted_model import Raw, call, edit, finish, presented_in, propose, say, write

DECLINE = call("decline", reason="It needs a network.")
NO_CHANGE = (propose("Add the prices up", [SHELF]), say("Done."), say("Done."))


def note(title, path):
    return propose(title, [path]), write(path, f"# {title}\n"), finish()


def prioritise(project, *texts):
    project.commit({"priorities.yaml": json.dumps(texts)})


def status(project):
    return json.loads(project.eeebot("status", "--json"))


def test_a_priority_comes_before_a_defect(broken, model):
    broken.eeebot("ask", "Fetch the prices")
    model.will(DECLINE)

    broken.cycle()

    assert [name.split("-")[0] for name in presented_in(model.requests[0])] == ["priority"]


def test_what_cannot_be_done_rests_and_the_next_item_gets_its_turn(broken, model):
    prioritise(broken, "Fetch the prices")
    model.will(DECLINE, *FIX)

    declined, mended = broken.cycle(), broken.cycle()

    assert (declined["outcome"], mended["outcome"]) == ("declined", "integrated")
    shown = broken.eeebot("status")
    assert "It needs a network." in shown and "rests until" in shown
    assert broken.cycle() is None and "1 resting" in broken.said[0]

    broken.eeebot("retry", declined["demand"]["id"][:14])
    model.will(DECLINE)
    assert broken.cycle()["outcome"] == "declined"
    assert "Earlier attempt, declined: It needs a network." in model.heard()[-1]


def test_an_outage_is_waited_out_ever_longer_and_marks_nothing(broken, model, monkeypatch):
    monkeypatch.setattr(gateway, "RETRY_PAUSES", ())
    model.will(*[Raw(503, "down")] * 9)
    tried = []
    for minute in range(0, 181, 15):
        wait(minutes=15)
        if record := broken.cycle():
            tried.append((minute, record["outcome"]))

    assert tried == [(minute, "unavailable") for minute in (0, 15, 45, 105, 165)]
    now = status(broken)
    assert [entry["status"] for entry in now["demand"]] == ["open"]
    assert now["scorecard"]["sections"]["loop"]["repeat_failure_rate"]["value"] is None

    os.environ["EEEBOT_MODEL"] = "another"
    model.will(*FIX)
    assert broken.cycle()["outcome"] == "integrated"


def test_a_spent_day_waits_for_the_next(broken, model):
    broken.configure(budget={"tokens_per_day": 5000})
    prioritise(broken, "Add the prices up")
    wait(seconds=0)
    model.will(*[say("Hm. " * 6000)], *FIX)

    assert broken.cycle()["outcome"] == "interrupted"
    assert broken.cycle() is None and "budget" in broken.said[0]
    wait(days=1)
    assert broken.cycle()["outcome"] == "integrated"


def test_shared_words_do_not_make_a_duplicate_but_the_same_work_does(project, model):
    project.configure(surface=["docs/"])
    prioritise(project, "Explain prices", "Explain labels", "Explain prices again", "And again")
    model.will(
        *note("Guide to shelf prices", "docs/prices.md"),
        *note("Guide to shelf labels", "docs/labels.md"),
        propose("Guide to shelf prices", ["docs/prices.md"]),
        propose("Shelf price guide", ["docs/costs.md"]),
    )

    records = [project.cycle() for _ in range(4)]

    assert [(each["outcome"], each["dedup"]["result"]) for each in records] == [
        ("integrated", "new"),
        ("integrated", "new"),
        ("duplicate", "replay"),
        ("duplicate", "exists"),
    ]
    assert records[3]["dedup"]["match"] == "docs/prices.md"


def test_work_that_failed_twice_is_held_for_a_day_and_rejections_do_not_cascade(broken, model):
    outcomes = []
    for hours in (0, 1, 2, 5, 17):
        wait(hours=hours)
        model.will(*NO_CHANGE)
        outcomes.append(broken.cycle()["outcome"])

    assert outcomes == ["no_change", "no_change", "duplicate", "duplicate", "no_change"]


def test_a_fixed_defect_that_comes_back_is_demand_again(broken, model):
    model.will(*FIX, edit(SHELF, "min(prices)", "sum(prices)"), finish())
    first = broken.cycle()
    # The same fault again would be a person's revert of the fix.
    broken.commit({SHELF: broken.read(SHELF).replace("sum(prices)", "min(prices)")})

    second = broken.cycle()

    assert (first["outcome"], second["outcome"]) == ("integrated", "integrated")
    assert first["demand"]["id"] == second["demand"]["id"]


def test_nine_cases_are_one_defect_and_a_hang_is_another(project):
    project.configure(gate={"test_timeout_seconds": 5})
    project.commit(
        {
            "tests/test_many.py": "import time\n\nimport pytest\n\n\n"
            "def test_waits():\n    time.sleep(600)\n\n\n"
            "@pytest.mark.parametrize('n', range(9))\ndef test_cases(n):\n    assert n < 0\n"
        }
    )

    said = project.make("local-ci")

    assert "2 tests passed" in said
    assert [entry["title"] for entry in status(project)["demand"]] == [
        "tests/test_many.py::test_cases fails (9 cases)",
        "tests/test_many.py::test_waits hangs",
    ]


@pytest.mark.parametrize("by_a_person", [False, True])
def test_no_call_is_spent_on_a_defect_that_something_else_cured(broken, model, by_a_person):
    second = "\n\ndef test_three():\n    assert total([1, 1, 1]) == 3\n"
    broken.commit({SHELF_TEST: broken.read(SHELF_TEST) + second})
    assert "2 defects" in broken.make("local-ci")
    if by_a_person:
        broken.commit({SHELF: broken.read(SHELF).replace("max(", "sum(")})
    else:
        model.will(propose(), MEND, finish())
        assert len(broken.cycle()["gate"]["fixed"]) == 2
    asked = len(model.requests)

    assert broken.cycle() is None
    assert len(model.requests) == asked


def test_a_paused_loop_starts_nothing_until_it_is_resumed(broken, model):
    model.will(*FIX)
    broken.eeebot("pause", "--reason", "release week")

    assert broken.cycle() is None and "paused" in broken.said[0]
    assert "release week" in broken.eeebot("status")

    broken.eeebot("resume")
    assert broken.cycle()["outcome"] == "integrated"
