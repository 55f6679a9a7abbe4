"""What the pages say, and what damage does to them."""

from typing import get_args

import pytest

from eeebot.base import clock
from eeebot.heartbeat import results
from eeebot.host import schedule
from eeebot.site.paths import MENU, cycle_path
from eeebot.state.records import Outcome
from support.dashboard import page, panels_of, text_of
from support.night import put, worked
from support.project import FIX, wait
from support.records import a_cycle, record
from support.scripted_model import completion, finish, propose, write

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def own_page(project, cycle):
    return page(project, cycle_path(cycle["finished"][:10], cycle["id"]))


def unreadable(project):
    states = (panels_of(page(project, path)) for path in MENU)
    return {title for each in states for title, p in each.items() if p == "probe_unavailable"}


def commit_to_the_state(project, path, text):
    project.write({f"eeebot-state/{path}": text})
    project.git("-C", "eeebot-state", "add", "-A")
    project.git("-C", "eeebot-state", "commit", "-qm", "An edit")


def test_a_cycle_is_shown_while_it_runs_and_then_stage_by_stage(broken, model):
    model.will(*FIX[:-1], lambda request: completion(finish(), request, model="another"))
    broken.stages("demand", "propose")
    assert "is at dedup" in text_of(page(broken, "index.html"))

    broken.stages("dedup", "execute", "gate", "integrate", "scorecard")

    told = text_of(own_page(broken, *broken.records()))
    for fact in (
        "PASS integrated : ",
        "Dedup new",
        "Fixed tests/test_shelf.py::test_total",
        "- return max(prices) + return sum(prices)",
        "2 calls",
        "Asked for Served by",
        "executor scripted another fallback",
        "System prompt",
        "edit_file scripts/shelf.py",
    ):
        assert fact in told
    flag = "Another model served the executor: another served in place of scripted."
    assert flag in told and flag in text_of(page(broken, "index.html"))
    assert "scripted another fallback 1 0" in text_of(page(broken, "agent.html"))


def test_a_cycles_page_keeps_the_strip_of_its_time(broken, model):
    model.will(*FIX)
    cycle = broken.cycle()
    before = own_page(broken, cycle)
    wait(days=20)
    broken.stages("scorecard")
    record(broken, a_cycle("ab"))

    assert own_page(broken, cycle) == before
    assert "Integrated 1 " in text_of(before)
    assert "Integrated 0 " in text_of(page(broken, "index.html"))


def test_work_that_held_a_secret_is_withheld(project, model):
    project.eeebot("ask", "Write a page")
    model.will(propose(), write("docs/a.md", TOKEN), finish(), finish())

    html = own_page(project, project.cycle())

    assert "Withheld" in html and TOKEN not in html


@pytest.mark.parametrize(
    ("path", "marked"),
    [
        ("lessons/bad.yaml", {"Lessons"}),
        ("reflections/2026-01-01/cycle-ab.yaml", {"Reflections"}),
        ("promotions/cycle-ab.yaml", {"Promotions"}),
        ("actions/2026-01-01.yaml", {"Action index"}),
        ("feeds/validators.yaml", {"Validators"}),
        ("tech-tree.yaml", {"Direction", "Tech tree"}),
    ],
)
def test_a_corrupt_record_marks_its_own_panels(project, path, marked):
    commit_to_the_state(project, path, "{{{")

    assert unreadable(project) == marked


def test_sound_records_are_shown_beside_a_corrupt_one(project):
    put(project, {"lessons/good.yaml": {"when": "adding", "advice": "Count in cents."}})
    commit_to_the_state(project, "lessons/bad.yaml", "advice: [")
    record(project, bad := a_cycle("bad"), good := a_cycle("900d"))
    commit_to_the_state(project, f"cycles/{bad['finished'][:10]}/cycle-bad.yaml", "outcome: 7")

    lessons, cycles = (text_of(page(project, f"{name}.html")) for name in ("lessons", "cycles"))

    assert "Count in cents." in lessons and "lessons/bad.yaml" in lessons
    assert "unknown cycle-bad unreadable" in cycles and "BLOCK Do it" in cycles
    assert panels_of(own_page(project, bad)) == {"Record": "probe_unavailable"}
    assert "probe_unavailable" not in own_page(project, good)
    assert panels_of(page(project, "index.html"))["Last cycle"] == "present"


def test_a_time_that_never_was_spoils_only_its_own_record(project):
    record(project, odd := a_cycle("ab"))
    path = f"cycles/{odd['finished'][:10]}/cycle-ab.yaml"
    text = project.read(f"eeebot-state/{path}").replace(odd["started"], "2026-02-30T10:00:00Z", 1)
    commit_to_the_state(project, path, text)

    assert panels_of(own_page(project, odd)) == {"Record": "probe_unavailable"}


def test_the_heartbeat_goes_stale_and_keeps_the_gateways_address_to_itself(project):
    found = {"name": "gateway", "probe": "present", "at": clock.stamp(), "problems": {}}
    results.save(project.private, found := found | {"summary": "http://gpu.lan:81/v1 answers"})
    results.close(project.private, results.Report(clock.stamp(), [found], {}))
    wait(hours=2)

    told = text_of(page(project, "index.html"))

    assert "Heartbeat stale" in told and "the server answers" in told and "gpu.lan" not in told


def test_the_heartbeat_shows_its_problems_first(project):
    sound = {"probe": "present", "at": clock.stamp(), "problems": {}, "summary": "fine"}
    found = [sound | {"name": f"c{number}"} for number in range(32)]
    found[-1]["problems"] = {"alert": "late"}
    for each in found:
        results.save(project.private, each)
    results.close(project.private, results.Report(clock.stamp(), found, {}))

    told = text_of(page(project, "index.html"))

    assert "problem c31 fine late ok c0" in told and "ok c30" in told


def test_a_damaged_private_file_marks_its_own_panel(project):
    name = worked(project, "ab")
    for file in (f"transcripts/{name}.json", "heartbeat/run.json", "flight/demand.json"):
        project.write({f".git/eeebot/{file}": '{"cut": '})

    assert unreadable(project) == {"Current cycle", "Heartbeat"}
    states = panels_of(own_page(project, *project.records()))
    assert states["Prompts and steps"] == "probe_unavailable"


def test_broken_settings_leave_the_cycles_to_be_seen(project):
    record(project, a_cycle("ab"))
    project.commit({"eeebot.yaml": "vectors: ["})

    assert "Charter and vectors" in unreadable(project)
    assert set(panels_of(page(project, "cycles.html")).values()) == {"present"}


def test_what_waits_for_a_person_comes_with_its_command(project):
    project.eeebot("pause", "--reason", "A holiday")
    assert "A holiday" in (told := text_of(page(project, "index.html")))
    assert "eeebot resume" in told


def test_about_names_every_job_and_outcome(project):
    told = text_of(page(project, "about.html"))

    assert all(f"{job.name} {job.cadence}" in told for job in schedule.jobs())
    assert all(outcome.replace("_", " ") in told for outcome in get_args(Outcome))


def test_site_leaves_a_folder_of_other_files_alone(project):
    before = sorted(project.root.iterdir())
    assert "holds other files" in project.refusal("site", "--out", project.root)
    assert sorted(project.root.iterdir()) == before
