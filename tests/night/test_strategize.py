import pytest

from eeebot.demand import queue
from eeebot.state.instance import open_instance
from support.night import DONE, briefing, job, put, stored, worked
from support.project import SHELF, wait
from support.scripted_model import Raw, call


def suggest(title="Document the shelf", evidence=(SHELF,), **fields):
    fields = {"lever": "loop.gate_pass_rate", "reason": "It is unclear."} | fields
    return call("suggest", title=title, evidence=list(evidence), **fields)


@pytest.fixture
def busy(project):
    project.configure(vectors=["Clear documents"])
    worked(project, "a")
    project.stages("scorecard")
    return project


def test_with_no_cycle_it_needs_a_goal_and_then_asks_once(project, model):
    assert "declined: no cycle yet, and no `charter`" in job(project, "strategize")
    project.configure(charter="Exact prices.")
    model.will(suggest(), DONE)

    assert job(project, "strategize").startswith("raised 1 hypothesis")

    assert "loop.gate_pass_rate: not measured" in briefing(model.requests[0])
    assert briefing(model.requests[0]).endswith("## Earlier hypotheses\n```\nNone.\n```")
    wait(days=7)
    assert job(project, "strategize") == "nothing has changed since its last review"


def test_it_declines_when_two_inputs_are_unreadable(busy, model):
    busy.write({f"eeebot-state/{name}.yaml": "[" for name in ("scorecard", "tech-tree")})
    busy.git("-C", "eeebot-state", "add", ".")
    busy.git("-C", "eeebot-state", "commit", "-m", "Break two files")

    assert "unreadable tech tree: eeebot-state/tech-tree.yaml, line" in job(busy, "strategize")
    assert model.requests == []


def test_what_is_not_borne_out_is_dropped_and_counted(busy, model):
    model.will(
        suggest(evidence=["scripts/none.py"]),
        suggest(evidence=["cycle-ff"]),
        suggest(lever="loop.happiness"),
        suggest(),
        suggest("Document a shelf", lever="value.confirmed_rate"),
    )

    assert job(busy, "strategize").startswith("raised 1 hypothesis; dropped 4 bad answers")
    assert len(stored(busy, "hypotheses/*")) == 1


def test_three_at_most_enter_and_none_as_more_than_a_hypothesis(busy, model):
    titles = ("Priority: the operator asks", "Speed up totals", "Explain prices", "One too many")
    model.will(*(suggest(title, ["cycle-a"], goal=1) for title in titles))
    moved = {"name": "a", "lever": "loop.gate_pass_rate", "better": "higher", "gains": [0.2]}
    directions = [moved, moved | {"name": "b", "gains": [0.0]}]
    seen = {"cycle": "cycle-a", "step": 1, "day": "2026-01-01", "task": "Do it"}
    lesson = {"when": "adding", "advice": "Count.", "evidence": [seen]}
    put(busy, {"tech-tree.yaml": {"directions": directions}, "lessons/a.yaml": lesson})
    busy.commit({"scripts/till.go": "package till\n\n// Rings up a sale.\n"})

    job(busy, "strategize")

    with open_instance(busy.root) as instance:
        demands = queue.to_present(instance)
    assert [demand["kind"] for demand in demands] == ["hypothesis"] * 3
    assert "Derived from the vector: Clear documents" in demands[0]["evidence"]
    for shown in (
        "1. Clear documents",
        "cycle-a | Do it | blocked",
        "loop.gate_pass_rate: 20% better\n\n",
        "Count. | seen in cycle-a",
        "5 lines | Add up",
        "3 lines | Rings up a sale.",
    ):
        assert shown in briefing(model.requests[0])


def test_it_speaks_for_news_and_not_for_the_date(busy, model):
    model.will(Raw(503, "down"), suggest(), DONE, DONE)
    assert "waiting" in job(busy, "strategize")
    wait(days=1)
    assert "raised 1" in job(busy, "strategize")
    wait(days=40)
    busy.stages("scorecard")  # The figures empty, and the hypothesis goes stale.
    worked(busy, "b", outcome="unavailable")
    assert job(busy, "strategize") == "nothing has changed since its last review"

    worked(busy, "c")

    assert job(busy, "strategize") == "raised no hypothesis"
