"""Work that nobody asked for waits its turn, and stays within bounds."""

import json
from datetime import UTC, datetime

import pytest
import yaml

from eeebot.demand import queue
from eeebot.state.instance import open_instance
from support.project import set_clock, wait
from support.records import a_cycle, record
from support.scripted_model import call, give_up
from support.surveying import PRICES, STEPS, found, only, queued, survey


@pytest.fixture(autouse=True)
def morning():
    set_clock(datetime.now(UTC).replace(hour=6))


def presented(project):
    with open_instance(project.root) as instance:
        return queue.to_present(instance)


def worked_on(project, subject, *outcomes):
    demand = queued(project)[found(project)[subject]["id"]].demand
    for outcome in outcomes:
        wait(minutes=1)
        number = len(project.records())
        record(project, a_cycle(f"{number:012x}", outcome, demand=demand))


def test_a_persons_ask_comes_before_any_finding(till):
    assert {each["kind"] for each in presented(till)} == {"goal-gap"}

    till.eeebot("ask", "Add a receipt")

    assert [each["title"] for each in presented(till)] == ["Add a receipt"]


def test_no_work_starts_once_the_days_share_is_spent(till, model):
    worked_on(till, "lint", "blocked", "unavailable")
    assert presented(till)[0]["id"] != found(till)["lint"]["id"]  # The sources take turns.
    worked_on(till, "lint", "blocked")

    assert till.cycle() is None and not model.requests
    assert "per_day of 2 is spent" in till.eeebot("status")
    wait(days=1)
    assert presented(till)


def test_a_source_whose_work_is_rejected_backs_off(till):
    worked_on(till, "refund", "rejected", "rejected")
    wait(days=1)

    def sources():
        return {each["check"]["finding"]["source"] for each in presented(till)}

    assert sources() == {"objectives", "checks", "warnings"}
    wait(days=2)
    assert "mutants" in sources()


def test_an_instance_that_has_not_opted_in_stays_quiet_and_says_how(till):
    settings = yaml.safe_load(till.read("eeebot.yaml"))
    del settings["initiative"]
    till.commit({"eeebot.yaml": yaml.safe_dump(settings)})

    assert till.cycle() is None and "`initiative: {per_day: 3}`" in till.said[0]
    assert survey(till).startswith("off.")


def test_priorities_can_be_listed_reordered_and_withdrawn(project):
    typed = "# Mine.\r\n- One  # first\r\n# Later.\r\n- text: Two\r\n  check: 'true'\r\n- Three"
    project.commit({"priorities.yaml": typed})

    project.eeebot("ask", "Four", "--first")
    project.eeebot("ask", "two", "--first")
    asks = json.loads(project.eeebot("asks", "--json"))
    assert [each["text"] for each in asks] == ["Two", "Four", "One", "Three"]
    project.eeebot("drop", asks[1]["id"][:14])

    assert project.eeebot("asks").splitlines()[1] == f"{asks[2]['id']}  open    One"
    assert (project.root / "priorities.yaml").read_bytes() == (
        b"# Mine.\r\n- text: Two\r\n  check: 'true'\r\n- One  # first\r\n# Later.\r\n- Three\r\n"
    )
    assert "is not the id" in project.refusal("drop", asks[1]["id"])


def test_money_is_limited_by_the_day_and_unknown_without_a_price(till, model):
    only(till, "mutants", per_day=9)
    model.will(give_up())
    till.cycle()
    assert "unknown" in till.eeebot("report").partition("\ncost")[2].partition("\n")[0]

    till.configure(budget={"cost_per_day": 0.5})
    assert "scripted has no price" in till.refusal("cycle")

    till.configure(prices={"scripted": {"input": 1000, "output": 1000}})
    model.will(call("list_files"), give_up())
    assert till.cycle()["executor"]["ending"] == "out_of_tokens" and len(model.replies) == 1
    wait(hours=1)
    assert till.cycle() is None and "cost_per_day of 0.50 is spent" in till.said[0]


def test_the_strategist_sees_the_survey_reads_a_file_and_aims_at_an_objective(till, model):
    idea = {"title": "Use a set in till/search.py", "reason": "It is quadratic."}
    model.will(
        call("read_file", path=PRICES, line=4),
        call("read_file", path="../till/.git/config"),
        call("suggest", lever=f"objectives.{STEPS}", evidence=["till/search.py"], **idea),
        call("done"),
    )

    assert "raised 1 hypothesis" in till.make("strategize")

    briefing, read, refused, _ = model.heard()
    assert (
        "Test prices.refund, which no test enters" in briefing
        and f"objectives.{STEPS}: " in briefing
    )
    assert "```\ndef discount" in read and "is no text file" in refused
    levers = {each["lever"] for each in till.state("tech-tree.yaml")["directions"]}
    assert {f"objectives.{STEPS}", "quality.faults_caught"} <= levers
    assert "all valid" in till.eeebot("validate")
