"""The dashboard never looks well when the loop is not."""

import json
import os
import re
import sys

import pytest

from eeebot.base import clock, locks
from eeebot.base.errors import EeebotError
from eeebot.forge import connection
from eeebot.heartbeat import of_host, of_loop, results
from eeebot.llm import calls
from eeebot.site import drawing, leaks
from eeebot.site.paths import cycle_path, objective_path
from eeebot.state.instance import open_instance
from support.dashboard import page, panels_of, text_of
from support.night import put
from support.project import FIX, SHELF, SHELF_TEST, run, wait
from support.records import a_cycle, record
from support.scripted_model import Raw, call, edit, finish, propose, write


def part(html, anchor):
    return text_of(re.search(rf'<section[^>]* id="{anchor}".*?</section>', html, re.DOTALL)[0])


def own_page(project, cycle):
    return page(project, cycle_path(cycle["finished"][:10], cycle["id"]))


def health(project):
    """The front page's line, once `status`, the metrics and the heartbeat have agreed with it."""
    with open_instance(project.root) as instance:
        status, metrics = (drawing.draw(instance, path, True) for path in ("api/status", "metrics"))
    found, line = json.loads(status)["health"], part(page(project, "index.html"), "health")
    collectors = (of_loop.cycle, of_loop.budget, of_loop.feeds, of_host.timers)
    announced = {key for each in collectors for key in each(project.root).problems}
    if not results.latest(project.private):
        assert announced == {each["key"] for each in found["problems"]}
    assert line.startswith(found["state"])
    assert f"eeebot_stopped {found['state'] == 'stopped':d}".encode() in metrics
    assert f"eeebot_healthy {not found['problems']:d}".encode() in metrics
    return line


def timer_ran(project, *jobs):
    now = clock.stamp()
    project.write({f".git/eeebot/exits/{job}": f"{now} success 0 0 {now}\n" for job in jobs})


def test_a_killed_cycle_is_stopped_and_a_living_one_is_running(broken, model):
    broken.stages("demand")

    assert re.match(r"stopped since .* UTC: cycle-\w+ was cut off", health(broken))
    assert "loop      cycle-" in broken.eeebot("status") and "cut off" in broken.eeebot("status")
    with locks.hold_cycle(broken.private):
        assert health(broken).startswith("running")


def test_a_refused_key_is_named_until_a_cycle_gets_through(broken, model):
    wait(minutes=0)
    since = clock.readable(clock.stamp())
    for _ in range(2):
        model.will(Raw(401, {"error": {"message": "bad key"}}))
        broken.refusal("cycle")
        wait(minutes=15)

    line = health(broken)
    assert f"stopped since {since}" in line and "HTTP 401" in line and "EEEBOT_API_KEY" in line
    model.will(*FIX)
    broken.eeebot("cycle")
    assert health(broken).startswith("unscheduled")
    assert broken.records()[-1]["reason"] in part(
        page(broken, "index.html"), "landed-since-yesterday"
    )


def test_an_outage_shows_without_the_gateways_variables_and_keeps_its_address_private(project):
    record(
        project, a_cycle("ab", "unavailable", reason="the gateway is down: http://gpu.lan:81/v1")
    )

    assert "the gateway is down" in health(project)
    for path in ("index.html", "cycles.html", "api/status"):
        command = ("-m", "eeebot.site.drawing", project.root, "shared", path)
        shared = run(sys.executable, *command).stdout
        assert "the gateway is down" in shared and "gpu.lan" not in shared


def test_an_outage_is_over_once_the_timer_has_gone_on_without_meeting_it(project):
    wait(minutes=0)
    record(project, a_cycle("ab", "unavailable", reason="the gateway is down"))
    lines = []
    for _ in range(3):
        wait(minutes=50)
        timer_ran(project, "cycle")
        lines.append(health(project).split()[0])

    assert lines == ["stopped", "stopped", "ok"]


@pytest.mark.parametrize(
    ("gateway", "text", "shared"),
    [
        ("", "Gateway: http://gpu.lan/v1 refuses", "Gateway: the server refuses"),
        ("http://gpu.lan:81/v1", "at gpu.lan:81/v1, it said", "at the server, it said"),
        ("http://main/v1", "<main>main moved; http://main/v1", "<main>main moved; the server"),
        ("http://10.0.0.1", "http://10.0.0.17:3000/a/b/pulls/1", None),
        ("", '<a href="https://example.org/acme/gateway/pull/3">', None),
    ],
)
def test_hiding_the_gateways_address_changes_nothing_else(gateway, text, shared):
    os.environ["EEEBOT_GATEWAY_URL"] = gateway
    assert leaks.without_gateway(text.encode()).decode() == (shared or text)


def test_a_forge_that_fails_is_a_problem_everywhere(project):
    project.configure(forge={"kind": "gitea"}, integrate={"mode": "review", "remote": "origin"})
    with open_instance(project.root) as instance:
        connection.note(instance, EeebotError("the forge refuses the token", "Renew it."))

    assert health(project) == "troubled The forge refuses the token. Renew it."


def test_what_the_heartbeat_could_not_read_or_send_is_a_problem(project):
    now = clock.stamp()
    disk = {"name": "disk", "probe": "probe_unavailable", "at": now, "problems": {}}
    results.save(project.private, disk := disk | {"summary": "no answer"})
    results.close(project.private, results.Report(now, [disk], {"webhook": "HTTP 404"}))

    line = health(project)

    assert "not sent by webhook: HTTP 404" in line and "disk cannot be read: no answer" in line


def test_the_pages_link_to_the_issue_and_the_pull_request(project):
    issue, pull = (f"https://example.org/a/b/{end}" for end in ("issues/7", "pull/8"))
    review = {"branch": "eeebot/review/cycle-ab", "url": pull, "decided": clock.stamp()}
    cycle = a_cycle("ab", "integrated", merge=project.tip(), review=review)
    cycle["demand"] |= {"issue": 7, "url": issue}
    record(project, cycle)

    for html in (
        *(page(project, path) for path in ("index.html", "cycles.html", "lineage.html")),
        own_page(project, cycle),
    ):
        assert (
            f'<a href="{issue}">issue #7<' in html and f'<a href="{pull}">pull request #8<' in html
        )


def test_a_record_that_cannot_be_read_is_not_taken_for_a_quiet_night(project):
    record(project, a_cycle("ab", started=clock.stamp()[:5] + "02-31T00:00:00Z"))

    shown = part(page(project, "index.html"), "landed-since-yesterday")

    assert "cycle-ab is damaged" in shown and "Nothing has landed" not in shown


def test_broken_settings_are_one_problem_and_the_metrics_still_say_so(project):
    project.commit({"eeebot.yaml": "surface: ["})

    with open_instance(project.root) as instance:
        assert b"eeebot_stopped 1" in drawing.draw(instance, "metrics", True)
    line = part(page(project, "index.html"), "health")
    assert line.startswith("stopped eeebot.yaml, line 1") and line.count("eeebot.yaml") == 1


def test_a_spent_budget_is_on_the_front_page(project):
    project.configure(budget={"tokens_per_day": 0})
    assert "budget is spent" in health(project)
    project.configure(budget={"tokens_per_day": 1000})
    calls.charge(project.private, {"prompt_tokens": 900, "completion_tokens": 300}, "cycle-ab")

    assert "budget is spent" in health(project)
    assert "1,200 of 1,000 tokens" in part(page(project, "index.html"), "spent-today")


def test_each_panel_has_the_time_and_the_commit_of_its_own_data(project):
    project.stages("demand")
    tested, settings = (
        project.tip()[:7],
        project.git("log", "-1", "--format=%h", "--abbrev=7", "eeebot.yaml"),
    )
    assert "stale" not in part(page(project, "jobs.html"), "local-ci")
    wait(days=2)
    project.break_the_shelf()
    record(project, a_cycle("ab"))

    shown = part(page(project, "jobs.html"), "local-ci")

    assert tested in shown and "stale" in shown and "main has moved" in shown
    assert clock.stamp()[:10] not in shown
    assert settings in part(page(project, "agent.html"), "limits")


def test_a_job_that_found_nothing_differs_from_one_that_never_ran(project):
    titles = ("Validators", "Action index")
    before = panels_of(page(project, "jobs.html"))
    project.make("validators", "action-index")
    after = panels_of(page(project, "jobs.html"))

    assert [before[title] for title in titles] == ["absent"] * 2
    assert [after[title] for title in titles] == ["present_uninitialized"] * 2


def test_a_damaged_file_of_the_host_marks_only_its_own_entry(project):
    now = clock.stamp()
    timer_ran(project, "curate")
    project.write(
        {".git/eeebot/exits/reflect": f"{now} timeout 1 1 {now}\n", ".git/eeebot/exits/cycle": "?"}
    )
    assert "not a record of an exit" in health(project) and "ran out of time" in health(project)
    found = [
        {"name": n, "probe": "present", "at": now, "problems": {}, "summary": "fine"} for n in "ab"
    ]
    results.save(project.private, found[0])
    results.close(project.private, results.Report(now, found, {}))
    project.write({".git/eeebot/heartbeat/results/b.json": "{"})

    runs, beat = (
        part(page(project, "jobs.html"), "last-runs"),
        part(page(project, "index.html"), "heartbeat"),
    )

    assert "unreadable cycle" in runs and "ok curate" in runs and "failed reflect" in runs
    lessons = page(project, "lessons.html")
    assert "stale" in part(lessons, "reflections") and "stale" not in part(lessons, "lessons")
    assert "Unreadable b its result is damaged" in beat and "ok a fine" in beat


@pytest.mark.parametrize("with_git", [False, True])
def test_a_revert_and_the_cycle_that_it_undoes_are_linked_across_months(broken, model, with_git):
    model.will(*FIX)
    landed = broken.cycle()
    wait(days=40)
    if with_git:
        broken.git("revert", "--no-edit", "-m", "1", landed["merge"])
        broken.stages("demand")
    else:
        broken.eeebot("revert", landed["id"])
    revert = broken.records()[-1]

    month = text_of(page(broken, f"lineage/{landed['finished'][:7]}.html"))
    listed = text_of(page(broken, "cycles.html"))

    assert f"reverted by {revert['id']}" in month and f"undoes {landed['id']}" in listed
    assert f"Revert: {landed['demand']['title']}" in listed
    for one, other in ((landed, revert), (revert, landed)):
        assert cycle_path(other["finished"][:10], other["id"]) in own_page(broken, one)
    assert "changed no file" not in own_page(broken, revert)


def test_a_long_diff_has_its_true_counts_and_the_offending_file_first(broken, model):
    long = write("scripts/a.md", "line\n" * 2000)
    model.will(propose(), long, edit(SHELF_TEST, "== 3", "> 0"), *[finish()] * 5)

    shown = part(own_page(broken, broken.cycle()), "diff")

    assert shown.index(f"{SHELF_TEST} +1 -1") < shown.index("scripts/a.md +2000 -0 cut short")


def test_the_lines_that_no_test_ran_are_marked(broken, model):
    model.will(*FIX)
    cycle = broken.cycle()
    proof = {"kind": "unproven", "summary": "no test runs it", "not_run": {SHELF: [5]}}
    del cycle["schema"], cycle["version"]
    record(broken, cycle | {"gate": cycle["gate"] | {"proof": proof}})

    html = own_page(broken, cycle)

    assert re.findall(r'class="added not-run"[^>]*>(.*)', html) == ["+    return sum(prices)"]
    assert (
        html.index('id="demand"')
        < html.index('id="proof"')
        < html.index('id="diff"')
        < html.index("strip")
    )


@pytest.mark.parametrize(
    ("outcome", "fields", "told"),
    [
        ("declined", {}, "ungated declined : a reason demand : done propose : stopped"),
        (
            "rejected",
            {
                "gate": {"result": "green", "base": "0" * 40, "tree": "0" * 40},
                "review": {"branch": "eeebot/review/cycle-ab"},
            },
            "gate : done integrate : stopped",
        ),
    ],
)
def test_a_cycle_that_did_not_land_shows_where_it_stopped(project, outcome, fields, told):
    record(project, cycle := a_cycle("ab", outcome, **fields))

    assert told in part(own_page(project, cycle), "outcome")


def test_a_narrow_miss_has_enough_digits_and_a_wrong_target_hides_no_metric(project):
    card = project.state("scorecard.yaml")
    card["sections"]["loop"]["repeat_failure_rate"]["value"] = 0.353
    put(project, {"scorecard.yaml": {"at": card["at"], "sections": card["sections"]}})
    missed = part(page(project, "scorecard.html"), "missed-targets")
    assert "is 35.3%, and should be at most 35%" in missed and "Failures after" in missed

    os.environ["EEEBOT_TARGETS"] = "loop.cycels=3"

    html = page(project, "scorecard.html")
    assert "EEEBOT_TARGETS" in part(html, "missed-targets") and "35.3%" in part(html, "figures")
    assert "EEEBOT_TARGETS" in health(project)


def test_reviews_that_hold_up_the_loop_are_not_all_well(broken, model):
    broken.configure(integrate={"mode": "review", "max_waiting": 1})
    model.will(*FIX)
    name = broken.cycle()["id"]

    assert health(broken).startswith("waiting") and "no new work begins" in health(broken)
    assert f"eeebot approve {name}" in part(page(broken, "index.html"), "waits-for-you")


def test_a_question_waits_with_its_command(project, model):
    project.eeebot("ask", "Print the total")
    model.will(propose(), call("give_up", reason="Two formats fit.", question="Cents or euros?"))
    demand = project.cycle()["demand"]["id"]

    shown = part(page(project, "index.html"), "waits-for-you")

    assert "Cents or euros?" in shown and f"eeebot answer {demand}" in shown
    assert "Cents or euros?" in str(of_loop.decisions(project.root).problems)


def test_an_objective_has_a_page_with_the_change_that_moved_it(project):
    for number in range(4):
        project.commit({"docs/a.md": str(number)}, f"Edit {number}")
    first, second, merge, later = (project.tip(f"HEAD~{back}") for back in (3, 2, 1, 0))
    commits = (first, second, later)
    record(project, a_cycle("ab", "integrated", reason="Parse in one pass", merge=merge))
    measured = [
        {"at": clock.stamp(), "commit": commit, "value": value, "noise": 0.05}
        for commit, value in zip(commits, (10, 10.2, 4), strict=True)
    ]
    series = {"run": "python bench.py", "better": "lower", "results": measured}
    put(project, {"objectives.yaml": {"objectives": {"parse <time>": series}}})

    moves = part(page(project, objective_path("parse <time>")), "changes-that-moved-it")

    assert "10.2 → 4" in moves and moves.endswith(f"UTC {later[:7]} Edit 3 Parse in one pass")
    assert "10 → 10.2" not in moves
    assert objective_path("parse <time>") in page(project, "survey.html")
