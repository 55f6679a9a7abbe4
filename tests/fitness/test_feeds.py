"""Feeds: their freshness, their probes, and how little a quiet instance commits."""

import json

import pytest

from eeebot.base import clock
from eeebot.fitness import local_ci
from eeebot.state import feeds
from eeebot.state.instance import open_instance
from support.month import Simulation
from support.project import FIX, SHELF, wait
from support.scripted_model import write


def run_local_ci(project):
    with open_instance(project.root) as instance:
        local_ci.run(instance)


def health(project):
    with open_instance(project.root) as instance:
        return feeds.health(instance.store.snapshot())


def commits(project):
    return int(project.git("rev-list", "--count", "eeebot/state"))


def test_a_job_that_never_ran_is_neither_healthy_nor_news(project, model):
    project.stages("scorecard")
    before = commits(project)
    wait(days=30)
    project.cycle()
    assert commits(project) == before
    assert health(project)["validators"]["freshness"] == "never_ran"
    status = project.eeebot("status")
    assert "never ran here: local-ci, heldout, validators" in status and "stale" not in status


def test_a_stale_feed_is_for_the_operator_and_costs_no_model_call(project, model):
    wait(seconds=1)
    run_local_ci(project)
    wait(hours=13)
    project.stages("scorecard")

    assert health(project)["local-ci"]["freshness"] == "stale"
    assert project.cycle() is None and model.requests == []
    status = project.eeebot("status")
    assert "feeds.stale is 1, and should be at most 0 (for you to look into)" in status
    assert "`eeebot local-ci` renews it" in status
    run_local_ci(project)
    assert project.state("scorecard.yaml")["sections"]["feeds"]["stale"]["value"] == 0


@pytest.mark.parametrize("name", ["local-ci", "artifacts", "freshness"])
def test_a_malformed_feed_is_named_and_kept_and_stops_nothing(broken, model, name):
    path = f"feeds/{name}.yaml"
    broken.write({f"eeebot-state/{path}": "probe: [\n"})
    broken.git("-C", "eeebot-state", "add", path)
    broken.git("-C", "eeebot-state", "commit", "-qm", "A slip")
    model.will(*FIX)

    assert broken.cycle()["outcome"] == "integrated"

    assert broken.read(f"eeebot-state/{path}") == "probe: [\n"
    assert broken.state("scorecard.yaml")["sections"]["feeds"]["unavailable"]["value"] >= 1
    assert f"probe_unavailable: eeebot-state/{path}, line" in broken.eeebot("status")


def test_a_malformed_checker_is_no_pass_and_the_others_run(tmp_path, model):
    loop = Simulation(tmp_path, model)
    (loop.heldout / "bad.yaml").write_text(json.dumps({"run": "x", "expect": {"exit": "s3cret"}}))
    loop.project.stages("scorecard")
    results = loop.project.state("feeds/heldout.yaml")["checkers"]
    assert [each["status"] for each in results.values()] == ["probe_unavailable", "passed"]
    assert loop.project.state("scorecard.yaml")["sections"]["heldout"]["pass_rate"]["value"] == 0.5
    assert "s3cret" not in loop.project.git("log", "-p", "eeebot/state")
    assert loop.cycle("idle") is None


def test_a_quiet_week_after_a_busy_one_makes_a_handful_of_commits(tmp_path, model):
    loop = Simulation(tmp_path, model)
    for day in range(3):
        loop.day(day * 2)
        loop.ask(f"Write page {day}", check=f"test -s docs/{day}.md")
        loop.serve(f"Write page {day}", write(f"docs/{day}.md", "# A page\n"))
    loop.jobs()
    before, calls = commits(loop.project), len(model.requests)

    for _ in range(15):
        wait(hours=11)
        loop.jobs()
        assert loop.cycle("idle") is None

    assert len(model.requests) == calls
    assert 1 <= commits(loop.project) - before <= 4


@pytest.mark.parametrize("ran_once", [True, False])
def test_a_second_host_that_does_not_run_a_job_says_so_once(project, tmp_path, ran_once):
    def publish(host):
        def change(edit):
            feeds.publish(tmp_path / host, edit, clock.now())
            return "Publish\n"

        wait(minutes=1)
        with open_instance(project.root) as instance:
            return instance.store.update(change)

    def run_job(host, probe):
        feeds.note(tmp_path / host, "validators", {"probe": probe, "validators": {}})
        publish(host)

    if ran_once:
        run_job("laptop", "absent")
    wait(days=2)
    run_job("server", "present")

    flips = [publish(host) for host in ("laptop", "server") * 2]

    assert flips[2:] == [False, False]
    assert health(project)["validators"] == {
        "probe": "present",
        "freshness": "fresh",
        "problem": None,
    }
    wait(days=2)
    assert publish("server") and health(project)["validators"]["freshness"] == "stale"


def test_a_jobs_commit_is_named_after_what_changed(tmp_path, model):
    loop = Simulation(tmp_path, model)
    loop.jobs()
    loop.project.commit(
        {SHELF: loop.project.read(SHELF).replace("prices)\n", "map(abs, prices))\n")}
    )

    loop.jobs()

    subject = loop.project.git("log", "-1", "--format=%s", "eeebot/state")
    assert subject == "scorecard: the held-out check refunds.yaml fails"
