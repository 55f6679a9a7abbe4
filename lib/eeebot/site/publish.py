"""The job `publish`: commit the pages that changed to the dashboard repository."""

import re
from collections.abc import Mapping

from eeebot.base.text import count
from eeebot.git import messages
from eeebot.settings import host
from eeebot.site import build
from eeebot.site.frame import GENERATOR
from eeebot.site.pages_repository import open_pages_repository
from eeebot.site.view import View, settings_of
from eeebot.state.instance import Instance

VARIABLE = "EEEBOT_DASHBOARD_REPO"
# A long history is drawn over several runs, since one run has a time limit and a slow host.
MAX_OLD_PAGES = 1000
_ALL = "9999-12-31"


def run(instance: Instance) -> str:
    if not host.variable(VARIABLE):
        return f"nothing to do: {VARIABLE} names no dashboard repository"
    with open_pages_repository(instance, VARIABLE, GENERATOR) as target:
        view = View(instance, settings_of(instance)["transcripts"])
        notes, layout = target.notes(), build.layout(view)
        if notes.get("layout") == layout and _continues(view, notes):
            touched, until = build.touched_since(view, notes["state"]), notes.get("undrawn", "")
        else:
            touched, until = set(), _ALL
        old, undrawn = _backlog(view, until)
        for path in (*build.current(view), *sorted(touched | old | set(target.deleted()))):
            if content := build.draw(view, path):
                target.put(path, content)
        state = view.state.commit or ""
        if target.changed or until:
            news = count(len(target.changed), "file")
            message = messages.compose(f"Publish {news}", {}, state=state)
            commit = target.commit(message, {"state": state, "layout": layout, "undrawn": undrawn})
            news = f"{news} changed, in {commit[:7]}"
        else:
            news = "unchanged"
        later = undrawn and f"the days up to {undrawn} follow in the next runs"
        return "; ".join(filter(None, (news, target.push(), later)))


def _continues(view: View, notes: Mapping[str, str]) -> bool:
    """Whether the state has only grown since these pages were drawn."""
    earlier = notes.get("state", "")
    is_commit = re.fullmatch(r"[0-9a-f]{40}", earlier)
    return bool(is_commit) and view.instance.repository.is_ancestor(
        earlier, view.state.commit or ""
    )


def _backlog(view: View, until: str) -> tuple[set[str], str]:
    """The pages of the latest days up to `until`, and the last day that is then left."""
    pages: set[str] = set()
    for day in reversed(view.chronicle.days):
        if day <= until:
            if len(pages) >= MAX_OLD_PAGES:
                return pages, day
            pages.update(build.of_day(view, day))
    return pages, ""
