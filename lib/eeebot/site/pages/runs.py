"""The panel for a job that asks a model."""

from functools import partial

from eeebot.base.text import count
from eeebot.llm.calls import tokens
from eeebot.site import words
from eeebot.site.markup import Html
from eeebot.site.panels import Reading
from eeebot.site.view import View
from eeebot.site.widgets import item, items
from eeebot.state.runs import Run

_MAX_RUNS = 5


def panel_of(view: View, title: str, job: str) -> Html:
    return view.panel_of(job, title, partial(_runs, job=job))


def _runs(view: View, job: str) -> Reading:
    known, problems = view.folder(f"runs/{job}")
    if not known:
        return view.none_from(job, "It has had nothing to ask a model.")._replace(problems=problems)
    runs: list[Run] = sorted(known.values(), key=lambda run: run["finished"])[::-1]
    return Reading(items(map(_run, runs), _MAX_RUNS), runs[0]["finished"], problems=problems)


def _run(run: Run) -> Html:
    made = run["model_calls"]
    meta = words.time(run["finished"]), count(len(made), "call"), count(tokens(made), "token")
    return item(None, words.sentence(run["summary"]), meta)
