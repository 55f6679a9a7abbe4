import os
from datetime import timedelta

import pytest

from eeebot.audit import waiting
from eeebot.base import clock
from eeebot.heartbeat import beat, of_host, of_loop
from eeebot.host import exits, gauges
from eeebot.llm import transport
from eeebot.state import feeds
from support.project import FIX, wait
from support.scripted_model import ScriptedModel


def note_success(project, job):
    (project.private / "exits").mkdir(exist_ok=True)
    (project.private / "exits" / job).write_text(f"{clock.stamp()} success 0 0 {clock.stamp()}\n")


def test_all_eight_answer_with_no_model_call_and_no_commit(project, model):
    refs = project.refs()
    rows = project.make("heartbeat").split("\n\n")[0].splitlines()
    assert [*dict.fromkeys(row.split()[0] for row in rows)] == list(beat.BUILT_IN)
    assert not [row for row in rows if "probe_unavailable" in row]
    assert (model.requests, project.refs()) == ([], refs)


def test_a_timer_that_has_stopped_is_seen_but_a_power_off_is_excused(project, monkeypatch):
    wait(minutes=0)
    note_success(project, "cycle")
    note_success(project, "curate")
    wait(hours=5)
    monkeypatch.setattr(exits, "_awake", lambda: timedelta(days=9))
    assert list(of_host.timers(project.root).problems) == ["cycle overdue"]
    monkeypatch.setattr(exits, "_awake", lambda: timedelta(minutes=1))
    assert not of_host.timers(project.root).problems


def test_a_cycle_timer_that_never_fires_is_seen(project):
    note_success(project, "heartbeat")
    assert "ever started a cycle" in of_host.timers(project.root).problems["cycle overdue"]


def test_a_gateway_that_has_gone_is_down(project):
    with ScriptedModel() as model:
        os.environ["EEEBOT_GATEWAY_URL"] = model.url
        assert not of_host.gateway(project.root).problems
    assert "does not answer" in of_host.gateway(project.root).problems["down"]


@pytest.mark.parametrize(("status", "problems"), [(404, []), (401, ["key"]), (502, ["down"])])
def test_a_gateways_answer_is_judged_by_its_status(project, model, monkeypatch, status, problems):
    monkeypatch.setattr(transport, "get", lambda *_: transport.Answer(status, {}, b""))
    assert list(of_host.gateway(project.root).problems) == problems


def test_a_disk_that_hovers_at_its_limit_is_announced_once(monitor, monkeypatch):
    monitor.watch(built_in=["disk"])
    sent = []
    for free in (520, 490, 510, 495, 900):
        monkeypatch.setattr(gauges, "disk", lambda _, free=free: gauges.Disk(free, 8000, None))
        sent.append(len(monitor.beat()))
    assert sent == [0, 1, 0, 0, 1]


def test_memory_that_cannot_be_read_is_not_shown_as_fine(monitor, monkeypatch, tmp_path):
    monitor.watch(built_in=["memory"])
    monkeypatch.setattr(gauges, "MEMORY", file := tmp_path / "meminfo")
    file.write_text("MemTotal: 1024000 kB\nMemAvailable: 20480 kB\n")
    assert "only 20 MiB available of 1000 MiB" in monitor.beat()[0]
    file.write_text("MemTotal: 1024000 kB\n")
    assert "memory: probe_unavailable" in monitor.beat()[0]


def test_a_stale_feed_is_seen_though_nothing_commits(project):
    feeds.note(project.private, "local-ci", None)
    assert not of_loop.feeds(project.root).problems
    wait(hours=13)
    assert list(of_loop.feeds(project.root).problems) == ["local-ci stale"]


def test_a_review_that_waits_and_a_spent_budget_are_announced(monitor, model):
    monitor.project.break_the_shelf()
    built_in = ["cycle", "budget", "decisions"]
    monitor.watch(built_in=built_in, integrate={"mode": "review"})
    model.will(*FIX)
    name = monitor.project.cycle()["id"]
    monitor.project.configure(budget={"tokens_per_day": 10})

    [message] = monitor.beat()

    assert f"{name} waits for you (review)" in message and "of 10 tokens" in message
    assert "1 problem (budget); 1 decision for you" in message
    assert monitor.results["cycle"]["summary"].startswith(f"{name} in_review")


def test_a_cycle_is_announced_again_when_it_needs_something_else(monitor, monkeypatch):
    monitor.watch(built_in=["decisions"])
    for kind, command in (("parked", "status"), ("review", "approve"), ("question", "answer")):
        decision = waiting.Decision(kind, "cycle-a", "Add notes", "", f"eeebot {command}")
        monkeypatch.setattr(waiting, "SOURCES", [lambda _, decision=decision: [decision]])
        [message] = monitor.beat()
        assert f"New, decisions: cycle-a waits for you ({kind})" in message
        assert "all is well; 1 decision for you" in message
