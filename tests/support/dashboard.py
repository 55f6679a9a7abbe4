"""For the dashboard's tests: an instance with something for every panel, and ways to read it."""

import http.client
import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from html import unescape

from eeebot.heartbeat import beat
from eeebot.host import host_capabilities, host_metrics
from eeebot.site import build, publish
from eeebot.site.view import View
from eeebot.state.instance import open_instance
from support.night import CASES, CASES_TEXT, DONE, SKILL, SKILL_TEXT, add_lesson, job, note, put
from support.project import SHELF, SHELF_TEST, Project, run, wait
from support.scripted_model import ScriptedModel, call, edit, write

CHANNEL_APP = {
    "name": "Shelf Publisher",
    "operator": "The Shelf Project",
    "contact": "privacy@example.org",
    "scopes": ["youtube.upload", "https://www.googleapis.com/auth/youtube.readonly"],
    "kept": "One refresh token, on the operator's own computer, until access is revoked.",
}


def live_the_last_days(month):
    """After `live_a_month`: the night's jobs, the host's, and work that is left to do."""
    project = month.project
    (month.heldout / "typo.yaml").unlink()
    charter = "Keep the shop's scripts right, small and tested."
    project.configure(charter=charter, dashboard={"title": "simulated shop"})
    project.commit({SKILL: SKILL_TEXT, CASES: CASES_TEXT})
    with ScriptedModel() as month.model:
        os.environ["EEEBOT_GATEWAY_URL"] = month.model.url
        model = month.model
        model.will(*[DONE] * 20)
        while "no new" not in job(project, "reflect") and len(model.replies) > 1:
            pass
        month.ask("Round the total to whole cents")
        for _ in range(2):
            month.serve("Round the sum", edit(SHELF, "sum(prices)", "round(sum(prices), -1)"))
            model.will(note(1, "It rounded to tens.", "Round total to two places."), DONE)
            job(project, "reflect")
            _measure_the_host(project)
            wait(days=1)
        model.will(
            add_lesson("F1", "F2", advice="Round total to two places, and run its tests."), DONE
        )
        job(project, "curate")
        month.withdraw("Round the total to whole cents")
        month.ask("Explain discounts", check="test -s docs/discounts.md")
        page = write("docs/discounts.md", "# Discounts\n\nA discount is a negative price.\n")
        month.serve("Explain discounts", call("read_file", path=SHELF), page)
        month.ask("Expect any total")
        month.serve("Loosen the test of the total", edit(SHELF_TEST, "== 3", "> 0"))
        month.ask("Print a receipt for a shelf")
        idea = {"title": "Keep one example for each script", "reason": "Cycles reread the scripts."}
        lever = "cost.tokens_per_integration"
        model.will(call("suggest", **idea, lever=lever, evidence=[SHELF], goal=2), DONE)
        for name in ("strategize", "action-index", "archive"):
            job(project, name)
        _record_a_skill_and_a_promotion(month)
        _record_a_survey(project)
        month.jobs()
        _measure_the_host(project)
        list(beat.run(project.root))
    return project


def _measure_the_host(project):
    with open_instance(project.root) as instance:
        host_metrics.run(instance)
        host_capabilities.run(instance)


def _record_a_skill_and_a_promotion(month):
    """Written straight into the state, since their real jobs are slow."""
    project, cycle = month.project, month.records["Explain discounts"]
    result = {
        "verdict": "helps",
        "reason": "5 of 5 passed with it, and 1 of 5 without",
        "folder": project.tip("HEAD:skills/shelf-prices"),
        "evaluated": cycle["finished"],
    }
    promotion = {
        "cycle": "cycle-0123456789",
        "demand": cycle["demand"]["id"],
        "title": "Shorten the executor's briefing",
        "status": "candidate",
        "base": project.tip(),
        "files": ["lib/eeebot/agent/briefing.py"],
        "passes": 1,
    }
    records = {"skills.yaml": {"skills": {"shelf-prices": result}}}
    put(project, records | {"promotions/cycle-0123456789.yaml": promotion})


def _record_a_survey(project):
    target = {"source": "mutants", "subject": "total", "path": SHELF, "items": ["0" * 12]}
    title, fault = "Test total against 1 fault that no test catches", "- sum(prices)\n+ None"
    found = {
        "sources": {"mutants": {"probe": "present", "found": 1}},
        "faults": {"total": 12, "tried": 12, "caught": 11},
        "lines": {"total": 20, "run": 19},
        "findings": [
            {"id": f"goal-gap-{'0' * 12}", "title": title, "target": target, "evidence": fault}
        ],
    }
    merges = [each for each in project.records() if "merge" in each][-3:]
    results = [
        {"at": each["finished"], "commit": each["merge"], "value": value, "noise": 0.04}
        for each, value in zip(merges, (0.52, 0.51, 0.33), strict=True)
    ]
    series = {"run": "python bench/report.py", "better": "lower", "results": results}
    put(
        project,
        {"findings.yaml": found, "objectives.yaml": {"objectives": {"report-time": series}}},
    )


def page(project, path):
    with open_instance(project.root) as instance:
        return build.draw(View(instance, transcripts=True), path).decode()


def panels_of(html):
    """The probe state of each panel, by its title."""
    found = re.findall(r'<section class="panel (\w+)"[^>]*><header><h2>(.*?)</h2>', html)
    return {unescape(title): probe for probe, title in found}


def text_of(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def outlet(folder, variable=publish.VARIABLE, bare=True):
    """A new repository for pages, which the variable then names."""
    run("git", "init", "-q", "-b", "pages", *["--bare"] * bare, folder)
    os.environ[variable] = str(folder)
    return Project(folder)


def published(project):
    """What `make publish` prints, from this process."""
    with open_instance(project.root) as instance:
        return publish.run(instance)


@contextmanager
def served(project, *arguments, python=sys.executable, **environment):
    """The process of `eeebot serve` on a free port, which is its `port`."""
    command = [python, "-m", "eeebot", "-C", project.root, "serve", "--port", "0"]
    options = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | environment}
    with subprocess.Popen([*command, *arguments], **options) as server:
        try:
            server.port = int(re.search(r"127\.0\.0\.1:(\d+)/", server.stdout.readline())[1])
            yield server
        finally:
            server.terminate()


def fetch(server, path, method="GET", **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=600)) as connection:
        connection.request(method, path, headers=headers)
        answer = connection.getresponse()
        answer.text = answer.read().decode()
        return answer
