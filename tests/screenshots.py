"""`make screenshots`: the dashboard of a simulated month, for the docs and for looking at."""

import shutil
import sys
import tempfile
from pathlib import Path

from eeebot.base import clock
from eeebot.base.home import HOME
from eeebot.site.paths import MENU, objective_path
from support.browser import PROGRAM, Browser
from support.dashboard import live_the_last_days
from support.month import live_a_month

FOLDER = HOME / ".screenshots"
FOR_THE_DOCS = HOME / "docs/dashboard.png"


def photograph(site, paths, folder):
    folder.mkdir(exist_ok=True)
    with Browser() as browser:
        for path in paths:
            browser.open((site / path).as_uri())
            for width, scheme in ((1280, "light"), (1280, "dark"), (320, "light"), (320, "dark")):
                browser.look(width, scheme)
                name = f"{path.removesuffix('.html').replace('/', '-')}-{width}-{scheme}.png"
                (folder / name).write_bytes(browser.screenshot())
        browser.look()
        browser.open((site / "index.html").as_uri())
        [bottom] = browser.each("#last-cycle", "e.getBoundingClientRect().bottom")
        return browser.screenshot(height=round(bottom) + 14)


def main():
    if not PROGRAM:
        sys.exit("eeebot: this needs Chromium. Install it: `apt install chromium`.")
    with tempfile.TemporaryDirectory() as scratch:
        month = live_a_month(Path(scratch))
        site = Path(scratch, "site")
        project, now = live_the_last_days(month), clock.stamp()
        project.write({".git/eeebot/exits/cycle": f"{now} success 0 0 {now}\n"})  # As a timer does.
        project.eeebot("site", "--out", site)
        samples = [month.records[name] for name in ("Add the prices up", "Expect anything")]
        past = [f"cycles/{each['finished'][:10]}/{each['id']}.html" for each in samples]
        past += [
            "cycles/2027-03-06/index.html",
            "lineage/2027-03.html",
            objective_path("report-time"),
        ]
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOR_THE_DOCS.write_bytes(photograph(site, [*MENU, *past], FOLDER))
    print(f"Wrote {FOR_THE_DOCS}, and every kind of page in {FOLDER}/.")


if __name__ == "__main__":
    main()
