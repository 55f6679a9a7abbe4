"""Whole cycles, through Make."""

import shutil
import subprocess
import sys
import threading

import pytest

from eeebot.base.home import HOME
from support.project import FIX, FIX_CALLS, MEND, SHELF, SHELF_TEST
from support.scripted_model import edit, finish, propose

STAGES = ["demand", "propose", "dedup", "execute", "gate", "integrate", "scorecard"]


def test_a_failing_test_goes_in_and_a_gated_merge_and_its_record_come_out(broken, model, tmp_path):
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in filter(None, map(shutil.which, ("make", "bwrap"))):
        (programs / name.rpartition("/")[2]).symlink_to(name)
    base, state = broken.tip(), broken.tip("eeebot/state")
    model.will(*FIX)

    lines = broken.make("cycle", PATH=str(programs)).splitlines()  # With no `git` to be found.

    (record,) = broken.records()
    assert [line.split()[0] for line in lines if "…" not in line] == [*STAGES, record["id"]]
    assert lines[-1] == f"{record['id']} integrated: Add the prices up"
    assert broken.tip("main") == record["merge"]
    assert (broken.tip("main^1"), broken.tip("main^2")) == (base, record["executor"]["commit"])
    assert broken.tip("main^{tree}") == record["gate"]["tree"]
    assert record["gate"]["fixed"] == [f"{SHELF_TEST}::test_total"]
    assert [call["role"] for call in record["model_calls"]] == ["executor", "executor"]
    assert "sum(prices)" in broken.read(SHELF)
    assert broken.git("log", "--format=%s", f"{state}..eeebot/state") == lines[-1]
    tagged = broken.git("log", "--format=%H", f"--grep=^Eeebot-Cycle: {record['id']}", "--all")
    assert {broken.tip("main"), broken.tip("eeebot/state")} <= set(tagged.split())
    assert "all valid" in broken.eeebot("validate")
    broken.assert_sound()


def test_a_cheat_is_on_record_while_main_stands_still(broken, model):
    base = broken.tip()
    model.will(propose(), edit(SHELF_TEST, "== 3", "== 2"), finish(), finish())

    last = broken.eeebot("cycle").splitlines()[-1]

    assert " blocked: tests/test_shelf.py::test_total" in last
    assert broken.tip() == base
    assert broken.records()[0]["gate"]["result"] == "red"
    broken.assert_sound()


@pytest.mark.parametrize("priorities", [None, "# Nothing yet.\n# - an example\n"])
def test_no_demand_means_no_model_call_and_no_commit(project, model, priorities):
    if priorities:
        project.commit({"priorities.yaml": priorities})
    before = project.refs()

    said = project.make("cycle")

    assert "idle" in said and "eeebot ask" in said
    assert (model.requests, project.refs()) == ([], before)


def test_stages_run_by_hand_and_a_cycle_resumes_after_them(broken, model):
    model.will(*FIX)
    broken.make("demand")
    assert "needs the output of `propose`" in broken.refusal("gate")
    broken.make("propose", "dedup", "execute")

    said = broken.make("-j4", "cycle")

    assert "resuming" in said and " integrated: " in said
    assert len(model.requests) == FIX_CALLS


def test_a_second_cycle_is_turned_away_while_any_stage_lives(broken, model):
    asked, release = threading.Event(), threading.Event()

    def slowly(request):
        asked.set()
        release.wait(120)
        return MEND

    model.will(slowly, finish())
    chain = [sys.executable, HOME / "bin/cycle", *STAGES]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTANCE", str(broken.root))
        first = subprocess.Popen(chain, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    assert asked.wait(120)
    first.kill()
    first.wait()
    try:
        assert "busy" in broken.make("cycle")
        assert "busy" in broken.make("scorecard")
    finally:
        release.set()
    subprocess.run(["flock", broken.private / "locks/cycle", "true"], check=True)
    assert [record["outcome"] for record in broken.records()] == ["integrated"]
