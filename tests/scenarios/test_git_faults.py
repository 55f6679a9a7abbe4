"""Ordinary things that people do with Git, at the worst moment."""

import os

import pytest

from eeebot.base.errors import EeebotError
from support.project import FIX, MEND, SHELF
from support.remotes import HOURS, gated
from support.scripted_model import call, finish

LATIN = os.fsdecode("docs/café.md".encode("latin-1"))


def test_the_gated_tree_survives_a_pruning(adopted_shelf, tmp_path):
    ready = gated(adopted_shelf, tmp_path)
    ready.commit({"docs/theirs.md": "Main has moved, so no commit holds the gated tree.\n"})
    assert ready.stages("integrate", "gate")[-1].startswith("green")
    ready.git("gc", "-q", "--prune=now")
    ready.git("fsck", "--strict")
    ready.git("log", "--all")

    assert ready.cycle()["outcome"] == "integrated"

    assert ready.read(HOURS) and "refs/eeebot" not in ready.refs()
    ready.assert_sound()


def test_status_does_not_vouch_for_a_main_that_was_reset(broken, model):
    model.will(*FIX)
    broken.cycle()
    broken.stages("demand")
    assert "no defects" in broken.eeebot("status")

    broken.git("reset", "-q", "--hard", "HEAD^1")

    said = broken.eeebot("status")
    assert "no defects" not in said and "has not looked since main moved" in said


def test_a_file_may_have_a_name_in_latin_1(broken, model, tmp_path):
    script = os.fsdecode("scripts/prix_café.py".encode("latin-1"))
    broken.commit({LATIN: "Add up the prices on a shelf.\n", script: "import os\n"})
    broken.configure(surface=["scripts/", "tests/", "docs/"])
    touching = call("run", command="ls docs; for each in docs/caf*; do echo More. >> $each; done")
    looking = (call("list_files"), call("search", pattern="prices"))
    model.will(*looking, touching, MEND, finish())

    record = broken.cycle()

    assert record["outcome"] == "integrated", record["reason"]
    assert broken.read(LATIN).endswith("More.\n") and "sum(" in broken.read(SHELF)
    assert "caf" in broken.eeebot("show", record["id"])
    assert record["id"] in broken.eeebot("why", broken.root / LATIN)
    broken.eeebot("site", "--out", tmp_path / "site")
    broken.eeebot("validate")
    broken.eeebot("revert", record["id"])
    assert "More." not in broken.read(LATIN)
    broken.assert_sound()


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_branch_called_cycle_is_named_before_anything_is_spent(broken, model, is_packed):
    broken.git("branch", "cycle")
    if is_packed:
        broken.git("pack-refs", "--all")
    model.will(*FIX)
    with pytest.raises(EeebotError) as stopped:
        broken.cycle()
    assert model.requests == []

    broken.git(*stopped.value.remedy.split("`")[1].split()[1:])

    assert broken.cycle()["outcome"] == "integrated"


def test_status_names_a_stale_lock(project):
    project.write({".git/index.lock": ""})
    assert "index.lock. If no Git command is running" in project.eeebot("status")
