"""Working beside people: their edits, their branches, their commits, and what they move."""

import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from eeebot.base.errors import EeebotError
from eeebot.base.home import HOME
from support.project import SHELF, SHELF_FILES, Project, set_clock, wait
from support.remotes import (
    HOURS,
    STATE,
    catch_up,
    clone,
    gated,
    merges,
    origin_of,
    share,
    wish,
    writing,
)
from support.scripted_model import edit, finish, propose


@pytest.fixture
def ready(adopted_shelf, tmp_path):
    return gated(adopted_shelf, tmp_path)


def test_other_uncommitted_work_is_left_as_it_is(ready):
    ready.write({"staged.md": "Staged\n", "intended.md": "Intended\n", "new.md": "New\n"})
    ready.git("add", "staged.md")
    ready.git("add", "--intent-to-add", "intended.md")
    ready.write({SHELF: "half an edit"})
    before = ready.git("status", "--porcelain"), ready.git("diff"), ready.git("diff", "--cached")

    assert ready.cycle()["outcome"] == "integrated"

    after = ready.git("status", "--porcelain"), ready.git("diff"), ready.git("diff", "--cached")
    assert after == before and ready.git("diff", "--name-only", "main^", "main") == HOURS


def test_work_that_needs_an_edited_file_waits_and_lands_later_with_no_model_call(ready, model):
    ready.write({HOURS: "Mine\n"})
    assert ready.cycle() is None
    assert f"passed the gate, but {HOURS} has uncommitted changes" in ready.eeebot("status")
    assert ready.cycle() is None and ready.read(HOURS) == "Mine\n"

    ready.write({HOURS: None})
    ready.commit({"other.md": "Meanwhile\n"})
    wait(days=60)

    assert ready.cycle()["outcome"] == "integrated" and model.requests == []
    ready.assert_sound()


def test_a_checkout_of_another_branch_is_untouched_and_one_of_main_elsewhere_follows(ready):
    ready.git("switch", "-qc", "feature")
    ready.write({HOURS: "Mine\n"})
    ready.git("worktree", "add", "-q", "../elsewhere", "main")

    assert ready.cycle()["merge"] == ready.tip("main") != ready.tip()

    assert ready.read(HOURS) == "Mine\n" and ready.read(f"../elsewhere/{HOURS}") == "9 to 5\n"
    assert ready.git("-C", "../elsewhere", "status", "--porcelain") == ""


def test_main_stands_still_during_a_rebase(ready):
    base = ready.tip()
    ready.git("rebase", "--exec", "false", "HEAD^", status=1)

    assert ready.cycle() is None

    assert ready.tip("main") == base and any("a rebase is under way" in s for s in ready.said)
    ready.git("rebase", "--abort")
    assert ready.cycle()["outcome"] == "integrated"


def test_a_record_waits_for_a_rebase_of_the_state_which_would_drop_it(ready):
    state = Project(ready.root / "eeebot-state")
    state.commit({"README.md": "About\n"})
    state.git("rebase", "--exec", "false", "HEAD^", status=1)
    with pytest.raises(EeebotError, match="a rebase of eeebot/state is under way"):
        ready.cycle()
    state.git("rebase", "--abort")
    assert ready.cycle()["outcome"] == "integrated" and len(merges(ready)) == 1


def test_a_commit_during_the_cycle_is_gated_together_with_it(ready):
    ready.commit({"theirs.md": "Theirs\n"})
    theirs = ready.tip()

    record = ready.cycle()

    assert record["gate"]["base"] == ready.tip("main^1") == theirs
    assert record["gate"]["tree"] == ready.tip("main^{tree}") and ready.read("theirs.md")


def test_a_commit_that_the_work_would_break_or_overwrite_stops_it(ready, adopted_shelf, tmp_path):
    test = f"import os\n\n\ndef test_closed():\n    assert not os.path.exists({HOURS!r})\n"
    ready.commit({"tests/test_closed.py": test})
    other = gated(adopted_shelf, tmp_path / "other")
    other.commit({HOURS: "Mine\n"})

    assert [each.cycle()["outcome"] for each in (ready, other)] == ["blocked", "interrupted"]

    assert merges(ready) == merges(other) == [] and other.read(HOURS) == "Mine\n"


def test_a_parked_cycle_that_a_person_merges_is_on_record_as_landed(ready):
    ready.write({HOURS: "Mine\n"})
    ready.cycle()
    ready.write({HOURS: None})
    (branch,) = ready.git("branch", "--format=%(refname:short)", "--list", "cycle/*").split()
    ready.git("merge", "--no-ff", "--no-edit", branch)
    tip = ready.tip()
    assert ready.cycle()["outcome"] == "integrated" and ready.tip() == tip


def test_edits_in_the_state_are_kept_whether_committed_or_not(ready):
    state = Project(ready.root / "eeebot-state")
    state.commit({"README.md": "About\n"})
    unsaved = state.read("demand.yaml") + "# A note.\n"
    state.write({"demand.yaml": unsaved})

    ready.cycle()

    assert (state.read("demand.yaml"), state.git("show", "HEAD:README.md")) == (unsaved, "About")
    assert "done" in state.git("show", "HEAD:demand.yaml")
    assert "eeebot-state/demand.yaml has an edit" in ready.eeebot("status")


def test_a_deleted_state_folder_comes_back(ready):
    shutil.rmtree(ready.root / "eeebot-state")
    ready.git("worktree", "prune")
    assert ready.cycle()["outcome"] == "integrated"
    ready.assert_sound()


def test_a_copy_never_writes_to_the_original_and_a_move_keeps_staged_work(ready):
    def everything():
        return {file: file.read_bytes() for file in ready.root.rglob("*") if file.is_file()}

    state = Project(ready.root / "eeebot-state")
    ready.git("worktree", "repair")
    state.write({".git": f"gitdir: {ready.root}/.git/worktrees/eeebot-state\n", "note.md": "A\n"})
    state.git("add", "note.md")
    state.write({"note.md": "B\n"})
    before = everything()

    copy = Project(shutil.copytree(ready.root, ready.root.with_name("copy"), symlinks=True))
    assert copy.cycle()["outcome"] == "integrated" and everything() == before

    moved = Project(ready.root.rename(ready.root.with_name("moved")))
    assert moved.cycle()["outcome"] == "integrated"
    for each in (copy, moved):
        assert each.git("-C", "eeebot-state", "status", "--porcelain") == "AM note.md"


def test_bytes_and_modes_are_kept_on_a_trunk_with_no_identity(tmp_path, model):
    tool, content = "scripts/café tool.sh", b"#!/bin/sh\r\necho old\r\n"
    project = Project.create(tmp_path / "project", SHELF_FILES | {tool: content}, "trunk")
    (project.root / tool).chmod(0o755)
    project.commit({tool: content, "scripts/logo.bin": bytes(range(256))})
    project.adopt()
    origin = share(project)
    wish(project)
    model.will(propose("Say new", [tool]), edit(tool, "old", "new"), finish())

    assert project.cycle()["merge"] == origin.tip("trunk")

    for each in (project, clone(project, "fresh")):
        assert (each.root / tool).read_bytes() == content.replace(b"old", b"new")
        assert (each.root / "scripts/logo.bin").read_bytes() == bytes(range(256))
        assert os.access(each.root / tool, os.X_OK)
    project.assert_sound()


def test_the_checkout_follows_every_kind_of_change_that_a_person_pushes(project):
    share(project)
    person = clone(project, "person")

    def pushed():
        person.git("add", "-A")
        person.git("commit", "-qm", "Rearrange")
        person.git("push", "-q")
        assert catch_up(project) is None and project.tip() == person.tip()
        project.assert_sound()

    def submodule(commit):
        (person.root / "vendor").mkdir(exist_ok=True)
        person.git("update-index", "--add", "--cacheinfo", f"160000,{commit},vendor")

    person.write({"a": "A\n", "b/c": "C\n", "d": "D\n"})
    (person.root / "link").symlink_to("a")
    submodule("1" * 40)
    pushed()
    for name in ("a", "d", "link"):
        (person.root / name).unlink()
    shutil.rmtree(person.root / "b")
    person.write({"a/inside": "A\n", "b": "B\n", "link": "Now a file\n"})
    (person.root / "d").symlink_to("a")
    (person.root / SHELF).chmod(0o755)
    submodule("2" * 40)
    pushed()
    (person.root / "d").unlink()
    (person.root / "vendor").rmdir()
    pushed()
    assert not os.path.lexists(project.root / "d") and not (project.root / "vendor").exists()


def test_a_fetched_path_that_leaves_the_checkout_is_not_written(project):
    origin = share(project)

    def git(*arguments, text):
        command = ["git", "-C", origin.root, *arguments]
        return subprocess.check_output(command, input=text, text=True).strip()

    blob = git("hash-object", "-w", "--stdin", text="Stray\n")
    folder = git("mktree", text=f"100644 blob {blob}\tstray\n")
    odd = "".join(f"\n040000 tree {folder}\t{name}" for name in ("..", ".git"))
    tree = git("mktree", text=origin.git("ls-tree", "main") + odd + "\n")
    origin.git("update-ref", "HEAD", origin.git("commit-tree", tree, "-p", "main", "-m", "Odd"))

    catch_up(project)

    assert not list(project.root.parent.rglob("stray"))


def test_a_cycle_across_midnight_and_a_clock_set_back_lose_and_double_nothing(project, model):
    share(project)
    set_clock(datetime(2031, 3, 1, 23, 59, tzinfo=UTC))
    wish(project)
    model.will(*writing())
    project.stages("demand", "propose", "dedup", "execute", "gate")
    wait(minutes=2)
    project.cycle()
    set_clock(datetime(2001, 1, 1, tzinfo=UTC))
    wish(project, "List the holidays")
    model.will(*writing("scripts/holidays.md", "Add the holidays"))
    project.cycle()
    set_clock(datetime(2031, 3, 2, 1, tzinfo=UTC))

    assert "idle" in project.stages("demand")[0]

    assert [record["outcome"] for record in project.records()] == ["integrated"] * 2
    assert len(merges(origin_of(project))) == 2 and origin_of(project).tip(STATE) == project.tip(
        STATE
    )


def test_of_ten_cycles_at_once_beside_a_job_one_lands_and_none_fails(ready, model):
    share(ready)
    make = ["make", "--no-print-directory", "-j4", "-C", HOME, f"INSTANCE={ready.root}"]
    environment = os.environ | {"EEEBOT_RUNTIME": sys.executable}
    runs = [
        subprocess.Popen([*make, goal], env=environment, stdout=subprocess.PIPE, text=True)
        for goal in ["local-ci", *["cycle"] * 10]
    ]
    said = [each.communicate()[0] for each in runs]

    assert [each.returncode for each in runs] == [0] * 11
    assert sum(" integrated: " in text for text in said) == 1
    assert sum("busy" in text or "idle" in text for text in said) == 9
    assert len(ready.records()) == len(merges(origin_of(ready))) == 1
    ready.assert_sound()


def test_a_parked_cycle_ends_the_run_on_that_and_can_be_rejected(ready, model):
    ready.write({HOURS: "Mine\n"})
    ready.cycle()
    name, _, rest = ready.said[-1].splitlines()[-1].partition(" ")
    assert rest == "parked: Add the opening hours"

    said = ready.eeebot("reject", name[:10], "--reason", "I wrote it myself")

    assert said.splitlines()[-1] == f"{name} rejected: I wrote it myself"
    assert ready.read(HOURS) == "Mine\n"
    ready.write({HOURS: None})
    assert ready.cycle() is None and "1 resting" in ready.said[0]
    assert merges(ready) == [] and model.requests == []
