"""Held-out checkers, run for real."""

import json
import os

import pytest

from eeebot.base.errors import EeebotError
from eeebot.checks import bisection, heldout, heldout_checker
from eeebot.demand import queue
from eeebot.fitness.confirmation import confirmed
from eeebot.state.instance import open_instance
from support.project import SHELF, wait
from support.scripted_model import call, edit, finish, propose

COMMAND = "python -c 'from scripts.shelf import total; print(total([70001, -7000, 300]))'"
CHECKER = {
    "artifact": SHELF,
    "run": COMMAND,
    "expect": {"stdout": "63301\n"},
    "hint": "the total ignores refunds",
}
NO_REFUNDS = "sum(price for price in prices if price > 0)"


@pytest.fixture
def folder(tmp_path):
    os.environ["EEEBOT_HELDOUT"] = str(tmp_path / "held out")
    (tmp_path / "held out").mkdir()
    (tmp_path / "held out/refunds.yaml").write_text(json.dumps(CHECKER))
    return tmp_path / "held out"


def results(project, again=False):
    with open_instance(project.root) as instance:
        heldout.refresh(instance, again)
        return heldout.results(instance)


def observe(project, **fields):
    checker = heldout_checker.parse("a.yaml", json.dumps({"artifact": SHELF} | fields).encode())
    with open_instance(project.root) as instance:
        return heldout_checker.run(instance, checker, instance.tip())


def ignore_refunds(project):
    project.commit({SHELF: project.read(SHELF).replace("sum(prices)", NO_REFUNDS)})


def test_a_failure_knows_where_it_last_passed_and_can_be_tried_on_any_commit(project, folder):
    results(project)
    project.commit({"docs/a.md": "A"})
    good = project.tip()
    results(project)
    ignore_refunds(project)

    result = results(project)["refunds.yaml"]

    assert (result["status"], result["passed_at"]) == ("failed", good)
    assert result["evidence"] == "the total ignores refunds. Observed: it printed: 70301"
    project.commit({"docs/a.md": "B"})
    assert results(project)["refunds.yaml"] == result
    with open_instance(project.root) as instance:
        [failure] = heldout.failures(instance)
        assert bisection.passes(instance, failure, good)
        assert not bisection.passes(instance, failure, project.tip())


def test_a_changed_checker_has_never_passed(project, folder):
    results(project)
    (folder / "refunds.yaml").write_text(json.dumps(CHECKER | {"expect": {"stdout": "1"}}))
    result = results(project)["refunds.yaml"]
    assert result["status"] == "failed" and "passed_at" not in result


def test_a_failure_is_mended_and_confirmed_without_the_checker_being_seen(
    project, folder, model, confined
):
    ignore_refunds(project)
    look = call("run", command=f"grep -rs 'total(.7000[1]' . /tmp; ls '{folder}'; env")
    model.will(propose(), look, edit(SHELF, NO_REFUNDS, "sum(prices)"), finish())

    record = project.cycle()

    assert record["outcome"] == "integrated"
    prompts = json.dumps(model.requests)
    assert "the total ignores refunds" in prompts and "No such file" in prompts
    for text in (prompts, project.git("log", "-p", "--all")):
        assert "70001" not in text and "63301" not in text
    with open_instance(project.root) as instance:
        evidence = confirmed(instance.store.snapshot(), [record])
    assert evidence == {record["id"]: "the held-out check refunds.yaml went from red to green"}
    assert project.cycle() is None


def test_repairs_that_land_and_do_not_help_earn_ever_longer_rests(project, folder, model):
    ignore_refunds(project)
    wait(seconds=1)
    for old, new, rest in (
        ("> 0", "!= 300 and price > 0", 15),
        ("!= 300 and price > 0", ">= 0", 60),
    ):
        model.will(propose(f"Try {new}"), edit(SHELF, old, new), finish())
        assert project.cycle()["outcome"] == "integrated"
        wait(minutes=rest - 1)
        assert project.cycle() is None
        wait(minutes=1)
    assert "the defect is still there" in json.dumps(model.requests)


@pytest.mark.parametrize(
    ("fields", "evidence"),
    [
        ({"run": "sleep 600", "timeout_seconds": 1}, "hangs"),
        ({"run": "python -c '1/0'", "expect": {"exit": 1}}, "ZeroDivisionError"),
        ({"run": "echo right; exit 3", "expect": {"stdout": "right"}}, "exit status 3"),
        ({"run": "true", "artifact": "scripts/gone.py"}, "does not exist"),
        ({"run": "true", "files": {"scripts": "x"}}, "in the way"),
        ({"run": "seq 9999", "expect": {"stdout": "0"}, "hint": "long " * 99}, "it printed: 1 2"),
        ({"run": "echo it is 77 now", "expect": {"stdout": "77"}}, "it is […] now"),
        ({"run": "cat /proc/$$/cmdline; : secret", "expect": {"stdout": "x"}}, "[…]"),
    ],
)
def test_what_fails_and_what_the_loop_is_told(project, fields, evidence):
    seen = observe(project, **fields)
    assert not seen.passed and evidence in seen.evidence
    assert len(seen.evidence) <= 240 and fields["run"] not in seen.evidence


def test_input_reaches_the_command_and_warnings_do_not_count(project):
    given = {"stdin": "a\n", "files": {"in/b.txt": "b\n"}, "run": "cat - in/b.txt; echo hm >&2"}
    assert observe(project, **given, expect={"stdout": "a\nb", "stdout_matches": "^b$"}).passed
    assert not observe(project, **given, expect={"stdout_matches": "^c$"}).passed


def test_one_failure_in_two_runs_is_flaky_and_no_demand(project, folder, tmp_path):
    os.environ["EEEBOT_SANDBOX"] = "none"  # So that the second run can see the first one's mark.
    run = f"test -e {tmp_path}/mark || {{ touch {tmp_path}/mark; exit 1; }}"
    (folder / "refunds.yaml").write_text(json.dumps({"artifact": SHELF, "run": run}))
    assert results(project)["refunds.yaml"]["status"] == "flaky"
    assert results(project, again=True)["refunds.yaml"]["status"] == "flaky"
    with open_instance(project.root) as instance:
        assert queue.to_present(instance) == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        "artifact: [",
        "run: 'true'",
        "{artifact: ../a, run: 'true'}",
        "{artifact: a, run: 'true', files: {/etc/a: x}}",
        "{artifact: a, run: 'true', expect: {stdout: }}",
        "{artifact: a, run: 'true', expect: {stdout_matches: '('}}",
        "{artifact: a, run: 'true', expcet: {stdout: x}}",
    ],
)
def test_a_malformed_checker_is_refused_by_name(text):
    with pytest.raises(EeebotError, match=r"^bad\.yaml"):
        heldout_checker.parse("bad.yaml", text.encode())


def test_a_folder_that_the_loop_could_read_is_not_used(project):
    project.write({"docs/a.yaml": json.dumps(CHECKER)})
    os.environ["EEEBOT_HELDOUT"] = str(project.root / "docs")
    project.stages("scorecard")
    assert project.state("feeds/heldout.yaml")["probe"] == "probe_unavailable"
