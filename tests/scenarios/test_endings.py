"""How a run ends, what the next one starts from, and what the model is told on its way."""

import json
import subprocess
import sys

import pytest

from eeebot.demand import questions
from eeebot.night import reflect
from eeebot.state import standings
from eeebot.state.instance import open_instance
from support.project import MEND, SHELF, SHELF_TEST, wait
from support.scripted_model import (
    Raw,
    call,
    completion,
    edit,
    finish,
    give_up,
    offers,
    propose,
    together,
    write,
)

ASK = "Add mean(prices) to the shelf"
STUB = edit(SHELF, "def total", "def mean(prices):\n    raise NotImplementedError\n\n\ndef total")
BODY = edit(SHELF, "raise NotImplementedError", "return total(prices) / len(prices)")
MEAN_TEST = write(
    "tests/test_mean.py",
    "from scripts import shelf\n\n\ndef test_mean():\n    assert shelf.mean([1, 3]) == 2\n",
)
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def costing(tokens, reply):
    usage = {"prompt_tokens": tokens, "completion_tokens": 10}
    return lambda request: completion(reply, request, usage=usage)


def first_request(model):
    return next(r for r in model.requests[::-1] if offers(r, "finish"))["messages"][1]["content"]


def standing(project):
    (only,) = project.state("demand.yaml")["standings"].values()
    return only


def test_a_plain_defect_takes_one_call_and_none_for_reflection(broken, model):
    broken.commit({"AGENTS.md": "Amounts are whole cents.\n" + "More.\n" * 9000})
    broken.commit({"scripts/AGENTS.md": "Scripts print nothing.\n", "docs/AGENTS.md": "Be brief."})
    fix = together(MEND, finish("Add the prices up. The test wants their sum."))
    usage = {
        "prompt_tokens": 900,
        "completion_tokens": 50,
        "prompt_tokens_details": {"cached_tokens": 700},
    }
    model.will(lambda request: completion(fix, request, usage=usage))

    record = broken.cycle()

    assert (record["outcome"], record["reason"]) == ("integrated", "Add the prices up")
    assert broken.git("log", "-1", "--format=%s").endswith(": Add the prices up")
    assert "1 call, 950 tokens (700 cached)" in broken.git("log", "-1", "eeebot/state")
    told = first_request(model)
    assert "Where the fault probably is" in told
    assert "whole cents" in told and "print nothing" in told and "Be brief" not in told
    assert len(told) < 10_000
    with open_instance(broken.root) as instance:
        assert reflect.run(instance) == "1 cycle went smoothly"
    assert len(model.requests) == 1


def test_work_that_was_cut_off_is_continued_and_not_landed(project, model):
    project.configure(budget={"tokens_per_cycle": 50_000})
    project.eeebot("ask", ASK, "--check", "true")  # A check that passed before shows nothing.
    base = project.tip()
    model.will(costing(20_000, call("list_files")), costing(40_000, STUB))

    cut = project.cycle()

    assert (cut["outcome"], cut["executor"]["ending"]) == ("no_change", "out_of_tokens")
    assert "tokens are nearly spent" in model.heard()[-1]
    assert (project.tip(), standing(project)["status"]) == (base, "resting")

    project.commit({SHELF: project.read(SHELF) + "\n\nCURRENCY = 'EUR'\n"})
    wait(minutes=16)
    model.will(together(BODY, MEAN_TEST, finish("Add mean")))
    record = project.cycle()

    assert "+    raise NotImplementedError" in first_request(model)
    assert (record["outcome"], record["executor"]["continues"]) == ("integrated", cut["id"])
    assert "/ len(prices)" in project.read(SHELF) and "CURRENCY" in project.read(SHELF)


def test_giving_up_lands_nothing_and_a_question_waits_for_its_answer(project, model):
    project.eeebot("ask", ASK)
    base, question = project.tip(), "Should the mean of nothing be 0, or an error?"
    model.will(propose(), STUB, give_up("It is unclear.", question=question))

    record = project.cycle()

    demand = record["demand"]["id"]
    assert (record["outcome"], record["reason"], project.tip()) == (
        "declined",
        "It is unclear.",
        base,
    )
    wait(days=20)
    assert project.cycle() is None
    assert question in project.eeebot("status")
    assert "empty" in project.refusal("answer", demand, " ")

    project.eeebot("answer", demand[:14], "An error.")

    assert "no open question" in project.refusal("answer", demand, "Zero.")
    model.will(propose(), give_up("No.", question="None"))
    assert "question" not in project.cycle()["executor"]
    assert f"{question}\nThe operator answers: An error." in first_request(model)
    assert "NotImplementedError" not in first_request(model)


def test_a_large_ask_lands_in_steps_until_a_person_must_say_go_on(project, model, monkeypatch):
    monkeypatch.setattr(standings, "MAX_STEPS", 2)
    project.eeebot("ask", "Write the manual")

    def step(name, remaining):
        page = write(f"scripts/{name}.md", f"# {name}\n")
        model.will(propose("Write it"), together(page, finish(f"Add {name}", remaining=remaining)))
        assert project.cycle()["outcome"] == "integrated"
        return standing(project)["status"]

    assert step("one", "Page two.") == "open"
    assert step("two", "Page three.") == "waiting"
    assert "Page two." in first_request(model)
    with open_instance(project.root) as instance:
        (asked,) = questions.waiting(instance)
        assert "Page three." in asked["question"]
        questions.answer(instance, asked["demand"], "Yes.")
    assert step("three", "Nothing.") == "done"


def test_the_model_hears_that_a_person_is_needed_and_later_why_they_said_no(project, model):
    project.configure(gate={"proof": "required"})
    project.eeebot("ask", ASK)
    untested = together(STUB, BODY, finish("Add mean"), finish("Add mean"))
    model.will(propose(), untested, finish("Add mean"))

    record = project.cycle()

    heard = model.requests[-1]["messages"][-2]["content"]
    assert "needs a person" in heard and "no further change" in heard
    assert (record["outcome"], record["executor"]["steps"]) == ("in_review", 2)
    assert project.eeebot("status").count("no test fails without this change") == 1

    project.eeebot("reject", record["id"], "--reason", "Use the statistics module")
    wait(minutes=16)
    model.will(propose(), give_up())
    project.cycle()

    told = first_request(model)
    assert "Use the statistics module" in told and "+    return total(prices) / len" in told


def test_a_change_to_comments_alone_is_first_called_that(project, model):
    project.eeebot("ask", "Say what total does")
    comment = edit(SHELF, "    return", "    # In cents.\n    return")
    model.will(propose(), together(comment, finish()), finish())

    assert project.cycle()["outcome"] == "integrated"
    assert "Only comments" in model.heard()[-1]


def test_the_tools_refuse_to_lose_text_and_the_gate_sees_what_run_did(project, model):
    notes, keys = "scripts/notes/todo.txt", "scripts/keys.txt"
    project.commit({notes: "Buy milk.\n", keys: TOKEN, "scripts/notes/AGENTS.md": "No dates."})
    project.eeebot("ask", "Do the chores")
    model.will(
        propose(),
        call("write_file", path=notes, content="Buy tea.\n", append=True),
        write(notes, "Buy tea.\n"),
        call("read_file", path=notes),
        write(notes, "Buy tea.\n"),
        together(call("run", command=f"echo '[secret]' > {keys}"), finish()),
        give_up(),
    )

    project.cycle()

    unknown, unseen, read, wrote, verdict = model.heard()[2:]
    assert "no argument `append`" in unknown and "not been shown" in unseen
    assert "1\tBuy milk." in read and "No dates." in read
    assert wrote == f"Wrote {notes}, 1 line."
    assert "red" in verdict and "[secret] in place of the real text" in verdict


def test_a_rewrite_that_leaves_helpers_out_is_named_and_then_a_person_decides(project, model):
    whole = project.read(SHELF)
    helpers = (
        "\n\ndef _tax(price):\n    return price / 5\n\n\ndef label(price):\n    return f'{price}'\n"
    )
    project.commit({SHELF: whole + helpers})
    project.break_the_shelf()
    model.will(write(SHELF, f"{whole}\n\n# (other helpers as before)\n"), finish(), finish())

    record = project.cycle()

    assert "These definitions are gone: _tax, label." in model.heard()[1]
    assert record["outcome"] == "in_review" and "def label" in project.read(SHELF)


@pytest.mark.parametrize(
    ("review", "outcome"),
    [
        ([call("accept")], "integrated"),
        ([call("object", reason="It ignores refunds."), finish()], "in_review"),
        ([Raw(400, {"error": {"message": "No."}}), finish()], "in_review"),
    ],
)
def test_a_reviewer_can_only_hold_work_back(broken, model, review, outcome):
    broken.configure(models={"reviewer": "second"})
    model.will(together(MEND, finish("Trust me")), *review)

    record = broken.cycle()

    (asked,) = (json.dumps(each) for each in model.requests if each["model"] == "second")
    assert "+    return sum(prices)" in asked and SHELF_TEST in asked and "Trust me" not in asked
    assert record["outcome"] == outcome and not model.replies
    assert [each["rule"] for each in record["gate"].get("findings", [])] == ["reviewer"] * (
        outcome == "in_review"
    )


def test_a_whole_bug_report_is_an_ask_and_the_model_sees_all_of_it(project, model, tmp_path):
    log = "".join(f"\tline {n}: \x1b[31mkey: 'é' #{n}\x1b[0m  \r\n" for n in range(300))
    (report := tmp_path / "report.md").write_bytes(
        f"# Totals are wrong\r\n\r\n{log}End.".encode("utf-16")
    )

    project.eeebot("ask", "--file", report)
    piped = [sys.executable, "-m", "eeebot", "-C", project.root, "ask", "--file", "-"]
    again = subprocess.run(piped, input=report.read_bytes(), capture_output=True)
    model.will(propose(), give_up())

    assert b"already holds this" in again.stderr
    assert project.cycle()["demand"]["title"] == "Totals are wrong"
    assert all(f"\tline {n}: key: 'é' #{n}" in first_request(model) for n in range(300))
    assert "cannot be read" in project.refusal("ask", "--file", tmp_path / "absent")
    report.write_text("word " * 5000)
    assert "20,000" in project.refusal("ask", "--file", report)
