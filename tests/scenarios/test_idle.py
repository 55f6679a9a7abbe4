"""An idle cycle leaves a note that spares the next ones the search. It must never hide demand."""

import os

import pytest

from eeebot.checks import failing_tests
from eeebot.demand import queue
from eeebot.state import feeds, idle
from eeebot.state.instance import open_instance
from support.project import wait
from support.remotes import pushed_by_a_person, share
from support.scripted_model import call


def go_idle(project):
    wait(minutes=1)
    for _ in range(2):  # The first may run the tests, which voids its own note.
        (line,) = project.stages("demand")
    assert line.startswith("idle") and idle.still(project.private) == line
    return line


def test_the_note_answers_for_the_next_cycle(project):
    line = go_idle(project)
    (project.private / "cache.sqlite").unlink()

    assert project.make("cycle") == f"demand    {line}\n"
    assert project.eeebot("cycle", PATH="") == f"demand    {line}\n"  # It needs no Make.
    assert not (project.private / "cache.sqlite").exists()


def test_with_a_remote_it_holds_only_after_a_fetch_that_brings_nothing(project, model):
    share(project)
    for _ in range(3):
        (line,) = project.stages("demand")
    assert (idle.still(project.private), idle.still(project.private, has_fetched=True)) == (
        None,
        line,
    )

    pushed_by_a_person(project, {"priorities.yaml": "- Describe the shelf\n"})

    assert project.stages("demand") == ["priority: Describe the shelf"]


@pytest.mark.parametrize(
    "change",
    [
        lambda project, _: project.break_the_shelf(),
        lambda project, _: (project.break_the_shelf(), project.git("pack-refs", "--all")),
        lambda project, _: project.eeebot("pause"),
        lambda project, _: feeds.note(project.private, "validators", None),  # Killed uncommitted.
        lambda project, _: (project.root / "eeebot-state/.git").unlink(),
        lambda _, checkers: (checkers / "new.yaml").write_text("artifact: x"),
        lambda *_: os.environ.update(EEEBOT_TARGETS="feeds.stale=off"),
        lambda *_: wait(hours=4),
        lambda *_: wait(hours=-1),
    ],
)
def test_any_change_voids_it(project, tmp_path, change):
    (checkers := tmp_path / "checkers").mkdir()
    os.environ["EEEBOT_HELDOUT"] = str(checkers)
    go_idle(project)

    change(project, checkers)

    assert idle.still(project.private) is None


def test_it_ends_with_the_first_rest(broken, model):
    wait(minutes=1)
    model.will(call("decline", reason="No."))
    assert broken.cycle()["outcome"] == "declined"
    go_idle(broken)

    wait(minutes=14)

    assert idle.still(broken.private) is None


def test_a_rest_that_ends_during_the_search_leaves_no_note(broken, monkeypatch):
    with open_instance(broken.root) as instance:
        failing_tests.recheck(instance)
    monkeypatch.setattr(queue, "to_present", lambda _: [])  # When it looked, the defect rested.

    broken.stages("demand")

    assert idle.still(broken.private) is None
