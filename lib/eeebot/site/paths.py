"""The site's addresses. The live server needs these and nothing else of the pages."""

import hashlib
import re
from pathlib import Path

MENU = {
    "index.html": "Now",
    "cycles.html": "Cycles",
    "lineage.html": "Lineage",
    "scorecard.html": "Scorecard",
    "survey.html": "Survey",
    "lessons.html": "Lessons",
    "hypotheses.html": "Hypotheses",
    "agent.html": "Agent",
    "jobs.html": "Jobs",
    "about.html": "About",
}
ASSETS = ("style.css", "icon.svg")
NO_SUCH_PAGE = 4  # The exit status of a child that was asked to draw one.
PAST = re.compile(
    r"cycles/(?P<day>\d{4}-\d\d-\d\d)/(?:index|(?P<cycle>cycle-[0-9a-f]{1,64}))\.html"
    r"|lineage/(?P<month>\d{4}-\d\d)\.html",
    re.ASCII,
)


OBJECTIVE = re.compile(r"survey/[0-9a-f]{12}\.html")


def cycle_path(day: str, cycle: str) -> str:
    return f"cycles/{day}/{cycle}.html"


def day_path(day: str) -> str:
    return f"cycles/{day}/index.html"


def month_path(month: str) -> str:
    return f"lineage/{month}.html"


def objective_path(name: str) -> str:
    return f"survey/{hashlib.sha256(name.encode()).hexdigest()[:12]}.html"


def is_drawn(path: str) -> bool:
    """Whether it has the form of a page that the menu does not list."""
    return bool(PAST.fullmatch(path) or OBJECTIVE.fullmatch(path))


def page_of_folder(path: str) -> str | None:
    """The page that a person means who shortens an address to a folder."""
    folder = path.removesuffix("/")
    if folder in ("cycles", "lineage", "survey"):
        return f"{folder}.html"
    return f"{folder}/index.html" if PAST.fullmatch(f"{folder}/index.html") else None


def asset(name: str) -> bytes:
    return Path(__file__).with_name(name).read_bytes()
