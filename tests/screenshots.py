"""`make screenshots`: the pages of a healthy, a broken and a new instance, to be looked at."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from eeebot.base import clock
from eeebot.base.home import HOME
from eeebot.heartbeat import beat
from eeebot.site.paths import MENU, objective_path
from support.browser import PROGRAM, Browser
from support.dashboard import live_the_last_days
from support.month import live_a_month, module
from support.project import SHELF, SHELF_FILES, Project, wait
from support.scripted_model import Raw, ScriptedModel, call, finish, propose

FOLDER = HOME / ".screenshots"
FOR_THE_DOCS = HOME / "docs/dashboard.png"


def keep_well(project):
    """A question, a change that lands, and a timer that has just run."""
    with ScriptedModel() as model:
        os.environ["EEEBOT_GATEWAY_URL"] = model.url
        wait(minutes=15)
        question = "Should a receipt show cents, as the prices do, or euros?"
        model.will(
            propose("Print a receipt"), call("give_up", reason="Both fit.", question=question)
        )
        project.cycle()
        wait(minutes=15)
        asks = [*json.loads(project.read("priorities.yaml")), {"text": "Find the cheapest item"}]
        project.commit({"priorities.yaml": json.dumps(asks)})
        source = "def cheapest(prices):\n    return min(prices)\n"
        work = module("cheapest", source, "cheapest([3, 1]) == 1")
        model.will(propose("Find the cheapest item"), *work, finish("Find the cheapest item"))
        project.cycle()
        now = clock.stamp()
        project.write({".git/eeebot/exits/cycle": f"{now} success 0 0 {now}\n"})
        with patch("eeebot.host.gauges.load", return_value=0.2):  # Not that of this very run.
            list(beat.run(project.root))


def ruin(project):
    """A day later: a person's revert, a refused key, a job out of time, and damaged files."""
    wait(days=1)
    project.git("revert", "--no-edit", "-m", "1", latest(project, "integrated")["merge"])
    project.commit({SHELF: project.read(SHELF).replace("sum(prices)", "min(prices)")})
    with ScriptedModel() as model:
        os.environ["EEEBOT_GATEWAY_URL"] = model.url
        model.will(Raw(401, {"error": {"message": "bad key"}}))
        project.refusal("cycle")
    now = clock.stamp()
    exits = {"curate": f"{now} timeout 1 2 {now}\n", "archive": "?"}
    project.write({f".git/eeebot/exits/{job}": text for job, text in exits.items()})
    Project(project.root / "eeebot-state").commit({"tech-tree.yaml": "directions: ["})
    list(beat.run(project.root))


def latest(project, outcome):
    return [each for each in project.records() if each["outcome"] == outcome][-1]


def page_of(cycle):
    return f"cycles/{cycle['finished'][:10]}/{cycle['id']}.html"


def photograph(browser, project, name, others=()):
    """Returns the address of its front page."""
    site = project.root.with_name(f"{name} site")
    project.eeebot("site", "--out", site)
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
    for path in (*MENU, *others):
        browser.open((site / path).as_uri())
        for width, scheme in ((1280, "light"), (1280, "dark"), (320, "light"), (320, "dark")):
            browser.look(width, scheme)
            file = f"{path.removesuffix('.html').replace('/', '-')}-{width}-{scheme}.png"
            (FOLDER / name / file).write_bytes(browser.screenshot())
    return (site / "index.html").as_uri()


def photograph_all(project):
    shutil.rmtree(FOLDER, ignore_errors=True)
    keep_well(project)
    past = [page_of(latest(project, each)) for each in ("integrated", "in_review", "blocked")]
    past += ["cycles/2027-03-06/index.html", "lineage/2027-03.html", objective_path("report-time")]
    with Browser() as browser:
        front = photograph(browser, project, "healthy", past)
        browser.look()
        browser.open(front)
        bottom = max(browser.each("#last-cycle, #direction", "e.getBoundingClientRect().bottom"))
        FOR_THE_DOCS.write_bytes(browser.screenshot(height=round(bottom) + 14))
        ruin(project)
        photograph(browser, project, "broken", [page_of(latest(project, "reverted"))])
        new = Project.create(project.root.with_name("new"), SHELF_FILES)
        new.eeebot("init", new.root)
        photograph(browser, new, "new")


def main():
    if not PROGRAM:
        sys.exit("eeebot: this needs Chromium. Install it: `apt install chromium`.")
    with tempfile.TemporaryDirectory() as scratch:
        photograph_all(live_the_last_days(live_a_month(Path(scratch))))
    print(f"Wrote {FOR_THE_DOCS}, and every kind of page in {FOLDER}/.")


if __name__ == "__main__":
    main()
