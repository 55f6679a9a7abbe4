"""What the survey finds, and how a finding lives and ends."""

import json

import pytest

from support.project import eeebot, wait
from support.scripted_model import finish, give_up, write
from support.surveying import (
    FILES,
    NEW_TEST,
    PRICES,
    STEPS,
    TEST,
    TOO_MUCH,
    found,
    only,
    queued,
    survey,
    swap,
)

WARNING = "DeprecationWarning: use this_year"


def test_each_source_finds_its_work_and_a_day_with_no_news_makes_no_commit(till):
    findings, before = found(till), till.refs()

    assert set(findings) == {"discount", "refund", STEPS, "lint", WARNING}
    assert findings["refund"]["title"] == "Test prices.refund, which no test enters"
    evidence = findings["discount"]["evidence"]
    assert '- raise ValueError("more than all of it")\n+ ValueError(' in evidence
    assert "def test_discount():" in evidence and "logging" not in evidence
    assert "search.py:1(repeats)" in findings[STEPS]["evidence"]
    wait(days=1)
    assert "(unchanged)" in till.make("survey") and till.refs() == before
    assert "all valid" in till.eeebot("validate")


def test_a_fault_that_hangs_counts_as_caught(till):
    """`amount += 5` never ends."""
    faults = till.state("findings.yaml")["faults"]

    assert "coins" not in found(till)
    assert faults["total"] == faults["tried"] == faults["caught"] + 2


def test_a_gap_is_closed_with_proof_and_its_lever_moves(till, model):
    only(till, "mutants")
    till.configure(prices={"scripted": {"input": 1_000_000, "output": 1_000_000}})
    before = till.state("scorecard.yaml")["sections"]["quality"]["faults_caught"]["value"]
    model.will(write(NEW_TEST, TOO_MUCH), finish("Test that too much is refused"))

    record = till.cycle()

    assert record["outcome"] == "integrated"
    assert record["gate"]["proof"]["tests"] == [f"{NEW_TEST}::test_too_much"]
    sections = till.state("scorecard.yaml")["sections"]
    assert sections["quality"]["faults_caught"]["value"] > before
    assert sections["value"]["confirmed_rate"]["value"] == 1
    assert sections["objectives"][STEPS]["value"] > 0
    report = json.loads(till.eeebot("report", "--json"))
    assert report["cost_per_landed"] == report["tokens"] > 0
    survey(till)
    assert set(found(till)) == {"refund"} and "set_aside" not in till.state("findings.yaml")


@pytest.mark.parametrize("tries", [[give_up("It changes no behaviour.")], [finish()] * 2])
def test_faults_that_no_test_can_catch_are_set_aside_for_good(till, model, tries):
    only(till, "mutants", per_day=9)
    till.eeebot("drop", found(till)["refund"]["id"])
    for reply in tries:
        model.replies[:] = [reply] * 3
        assert till.cycle()["outcome"] in ("declined", "no_change")
        wait(hours=2)

    assert till.cycle() is None
    survey(till)
    wait(days=30)
    till.commit(swap(PRICES, "import logging\n", '"""Prices."""\n\nimport logging\n'))
    survey(till)
    assert found(till) == {} and till.cycle() is None


def test_a_finding_follows_its_code_or_ends(till, model):
    only(till, "mutants")
    before = {name: each["id"] for name, each in found(till).items()}
    till.eeebot("drop", before["refund"])
    assert f"{PRICES}:7 " in found(till)["discount"]["evidence"]
    till.commit({PRICES: "# Two more\n# lines.\n" + FILES[PRICES]})
    assert f"{PRICES}:9 " in queued(till)[before["discount"]].demand["evidence"]
    moved = FILES[PRICES].replace("def discount", "def rebate")
    tests = FILES[TEST].replace("import dates, prices,", "import dates, money as prices,")
    till.commit({PRICES: None, "till/money.py": moved, TEST: tests.replace(".discount", ".rebate")})

    assert till.cycle() is None and not model.requests  # Its code is not where it was.
    survey(till)
    assert {name: each["id"] for name, each in found(till).items()} == {
        "rebate": before["discount"]
    }

    closed = TOO_MUCH.replace("import prices", "import money").replace(
        "prices.discount", "money.rebate"
    )
    till.commit({NEW_TEST: closed})
    assert till.cycle() is None and not model.requests  # A person was quicker.


def test_the_model_can_ask_instead_of_pinning_a_bug(till, model):
    only(till, "mutants")
    main, question = till.tip(), "Should a discount of 101% really raise?"
    model.will(give_up("This may be a bug.", question=question))

    record = till.cycle()

    assert "do not pin it" in model.requests[0]["messages"][1]["content"]
    assert question in till.eeebot("status") and till.tip() == main
    survey(till)
    assert queued(till)[record["demand"]["id"]].standing["status"] == "waiting"


def test_the_next_attempt_at_an_objective_hears_once_what_was_tried(till, model):
    only(till, "objectives")
    for _ in range(2):
        model.will(give_up("A set is no quicker."))
        till.cycle()
        wait(hours=2)
        survey(till)

    assert len(till.state("objectives.yaml")["objectives"][STEPS]["tried"]) == 2
    assert model.requests[1]["messages"][1]["content"].count("A set is no quicker") == 1


def test_a_survey_that_runs_out_of_time_resumes(till):
    only(till, "mutants", minutes=0.0001)
    whole = till.state("findings.yaml")["faults"]
    (till.private / "cache.sqlite").unlink()
    tried = []
    for _ in range(2):
        assert "The time is up" in survey(till)
        tried.append(till.state("findings.yaml")["faults"]["tried"])

    assert 0 < tried[0] < tried[1] < whole["total"]


def test_a_bad_benchmark_and_an_unknown_source_get_an_error_each_and_the_rest_goes_on(till):
    only(till, "Mutant", "objectives", "warnings")
    commands = {"fails": "echo 12; exit 3", "mute": "echo done", "sound": "echo 1,234.5 ms"}
    till.configure(
        objectives=[{"name": n, "run": c, "better": "lower"} for n, c in commands.items()]
    )

    errors = eeebot("-C", till.root, "survey", status=2).stderr.splitlines()

    assert len(errors) == 3 and "Did you mean `mutants`?" in errors[0]
    assert "fails ended with exit status 3" in errors[1] and "mute printed no number" in errors[2]
    assert set(found(till)) == {"sound", WARNING}
    assert till.state("objectives.yaml")["objectives"]["sound"]["results"][0]["value"] == 1234.5
