"""Which pages there are, how each is drawn, and which of them a change of the state touches."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.text import digest
from eeebot.git.ancestry import apart
from eeebot.git.repository import LOOP_IDENTITY
from eeebot.site import paths
from eeebot.site.chronicle import neighbours
from eeebot.site.frame import GENERATOR, Page, framed
from eeebot.site.markup import generator_of
from eeebot.site.view import View
from eeebot.state import findings

# Each is a module of `pages` and its function. A child of the server imports only the one it draws.
_PAGES = {
    "index.html": "now.page",
    "cycles.html": "cycles.latest",
    "lineage.html": "lineage.latest",
    "scorecard.html": "scorecard.page",
    "survey.html": "survey.page",
    "lessons.html": "lessons.page",
    "hypotheses.html": "hypotheses.page",
    "agent.html": "agent.page",
    "jobs.html": "jobs.page",
    "about.html": "about.page",
}
# These show the present, so they are drawn every time.
CURRENT = (*_PAGES, *paths.ASSETS)


def draw(view: View, path: str) -> bytes | None:
    """None if the site has no such file."""
    if path in paths.ASSETS:
        return paths.asset(path)
    page = _page(_PAGES[path], view) if path in _PAGES else _past(view, path)
    return page and framed(view, path, page)


def current(view: View) -> list[str]:
    try:
        return [*CURRENT, *map(paths.objective_path, findings.objectives(view.state))]
    except EeebotError:  # The survey's page says so.
        return list(CURRENT)


def of_day(view: View, day: str) -> list[str]:
    """The pages that show a day's cycles."""
    own = (paths.cycle_path(day, name) for name in view.chronicle.ids_on(day))
    return [paths.month_path(day[:7]), paths.day_path(day), *own]


def touched_since(view: View, commit: str) -> set[str]:
    """The pages about the past that may differ from those of an earlier state."""
    chronicle, touched = view.chronicle, set()
    written = set(_records_written(view, commit))
    names = written | set(_undone_by(view, written))
    for name, day in [(each, day) for each in names for day in chronicle.days_of(each)]:
        touched |= {paths.cycle_path(day, name), paths.day_path(day), paths.month_path(day[:7])}
        # A new day, or a new month, is linked from those beside it.
        if set(chronicle.ids_on(day)) <= written:
            for other in filter(None, neighbours(chronicle.days, day)):
                touched |= {paths.day_path(other), paths.month_path(other[:7])}
    return touched


def layout(view: View) -> str:
    """A digest of all that a page about the past depends on, other than the state."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return digest([file.read_text("utf-8") for file in sources], view.name, view.transcripts)


def write(view: View, folder: Path) -> int:
    """The whole site, as files. Returns how many pages it has."""
    _require_ours(folder)
    past = (path for day in view.chronicle.days for path in of_day(view, day))
    wanted = dict.fromkeys((*current(view), *past))
    for path in wanted:
        file, content = folder / path, draw(view, path) or b""
        if not file.is_file() or file.read_bytes() != content:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
    return len(wanted) - len(paths.ASSETS)


def _page(name: str, view: View, *arguments: str) -> Page | None:
    module, function = name.split(".")
    draw = getattr(import_module(f"eeebot.site.pages.{module}"), function)
    page: Page | None = draw(view, *arguments)
    return page


def _past(view: View, path: str) -> Page | None:
    if paths.OBJECTIVE.fullmatch(path):
        return _page("survey.objective", view, path)
    if not (found := paths.PAST.fullmatch(path)):
        return None
    day, name, month = found.group("day", "cycle", "month")
    if name:
        return _page("cycle.page", view, day, name) if day in view.chronicle.days_of(name) else None
    if day:
        return _page("cycles.on_day", view, day) if day in view.chronicle.days else None
    return _page("lineage.in_month", view, month) if month in view.chronicle.months else None


def _records_written(view: View, since: str) -> Iterator[str]:
    repository = view.instance.repository

    def folder(commit: str) -> str | None:
        entry = repository.entry(commit, "cycles")
        return entry.id if entry and entry.is_folder else None

    for commit in apart(repository, view.state.commit or since, [since]).ours:
        for parent in filter(repository.has, commit.parents):
            for path, change in repository.changes(folder(parent), folder(commit.id)).items():
                # The loop only drops what is old. A person may be removing a damaged version.
                if change.new or commit.author != LOOP_IDENTITY:
                    yield Path(path).stem


def _undone_by(view: View, names: set[str]) -> Iterator[str]:
    days = set(filter(None, map(view.chronicle.day_of, names)))
    rows = (row for day in days for row in view.chronicle.rows_on(day) if row["id"] in names)
    return filter(None, (row["undoes"] for row in rows))


def _require_ours(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise EeebotError(f"{folder} is not a folder", "Name a new or an empty one.")
    front = folder / "index.html"
    is_ours = front.is_file() and generator_of(front.read_bytes()) == GENERATOR
    if not is_ours and any(folder.glob("[!.]*")):
        raise EeebotError(f"{folder} holds other files", "Name a new or an empty folder.")
