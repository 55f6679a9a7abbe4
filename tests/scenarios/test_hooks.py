"""A person's own Git commands, against the installed hooks."""

import os
import re
import shutil
import sys

import pytest
import yaml

from support.project import SHELF, SHELF_TEST, Project, run
from support.scripted_model import ScriptedModel, edit, finish, propose

HARM = ("sum(prices)", "sum(prices[1:])")
ROUTES = {
    "merge": ["merge --no-ff --no-edit BRANCH"],
    "fast-forward": ["merge BRANCH"],
    "merge unverified": ["merge --no-ff --no-edit --no-verify BRANCH"],
    "commit after a refused merge": ["merge --no-ff --no-edit BRANCH", "commit --no-edit"],
    "squash": ["merge --squash BRANCH", "commit -m Mine"],
    "squash unverified": ["merge --squash BRANCH", "commit --no-verify -m Mine"],
    "cherry-pick": ["cherry-pick BRANCH"],
    "copy": ["restore --source=BRANCH scripts", "commit -am Mine"],
    "reset": ["reset --hard BRANCH"],
    "rebase": ["rebase BRANCH"],
    "update-ref": ["update-ref refs/heads/main BRANCH"],
}


@pytest.fixture(scope="module")
def with_red_cycle(adopted_shelf, tmp_path_factory):
    root = shutil.copytree(adopted_shelf, tmp_path_factory.mktemp("red") / "shelf", symlinks=True)
    project = Project(root)
    project.git("config", "user.name", "person")
    project.git("config", "user.email", "person@localhost")
    project.commit({"priorities.yaml": "priorities:\n- text: Go faster\n", "notes.txt": "One\n"})
    with ScriptedModel() as model, pytest.MonkeyPatch.context() as patch:
        patch.setenv("EEEBOT_GATEWAY_URL", model.url)
        patch.setenv("EEEBOT_MODEL", "scripted")
        model.will(propose(), edit(SHELF, *HARM), finish(), finish())
        assert project.cycle()["outcome"] == "blocked"
    return root


@pytest.fixture
def red(with_red_cycle, tmp_path):
    project = Project(shutil.copytree(with_red_cycle, tmp_path / "thé $helf's", symlinks=True))
    project.cycle_id = project.records()[0]["id"]
    project.branch = f"cycle/{project.cycle_id}"
    return project


def attempt(project, commands, **environment):
    """Run Git commands whether or not they succeed, and return how the last one ended."""
    for command in commands:
        words = command.replace("BRANCH", getattr(project, "branch", "")).split()
        done = run("git", *words, cwd=project.root, status=None, **environment)
    return done


def tidy_up(project, refusal):
    for command in re.findall(r"^To tidy up: +(.*)", refusal.stderr, re.MULTILINE):
        run("sh", "-c", command, cwd=project.root)


def overrides(project):
    files = project.root.glob("eeebot-state/overrides/*")
    return [yaml.safe_load(file.read_text()) for file in files]


def without_python(project):
    """From now on, any hook that would start Python fails."""
    launcher = project.private / "launcher"
    launcher.write_text(launcher.read_text().replace(sys.executable, "/nowhere/python"))


@pytest.mark.parametrize("route", ROUTES)
def test_a_red_cycle_is_kept_off_main_and_the_advice_tidies_up(red, route):
    base = red.tip()
    edits = {} if route in ("reset", "rebase", "copy") else {"notes.txt": "Unsaved\n"}
    red.write(edits)

    refusal = attempt(red, ROUTES[route])

    assert refusal.returncode and red.tip("main") == base
    for part in (red.cycle_id, "test_shelf.py::test_", "EEEBOT_OVERRIDE="):
        assert part in refusal.stderr
    tidy_up(red, refusal)
    assert red.git("status", "--porcelain") == "".join(f"M {path}" for path in edits)
    assert red.git("branch", "--show-current") == "main"


def test_a_red_cycle_is_known_after_main_has_changed_the_same_file_and_its_branch_is_gone(red):
    red.git("branch", "-m", red.branch, "mine")
    red.commit({SHELF: red.read(SHELF).replace("Add up", "Sum")})
    base = red.tip()

    refusal = attempt(red, ["cherry-pick -n mine", "commit --no-verify -m Mine"])

    assert red.cycle_id in refusal.stderr and red.tip() == base


def test_a_commit_after_a_refused_fast_forward_is_refused_too(red):
    base = red.tip()
    assert attempt(red, ["merge BRANCH", "commit -m Mine"]).returncode
    assert red.tip() == base


def test_main_is_guarded_in_a_linked_worktree_and_from_the_state_checkout(red, tmp_path):
    base = red.tip()
    red.git("switch", "-qc", "elsewhere")
    assert attempt(red, ["-C eeebot-state branch -f main BRANCH"]).returncode
    red.git("worktree", "add", "-q", tmp_path / "linked", "main")
    linked = Project(tmp_path / "linked")

    tidy_up(linked, attempt(linked, [f"merge {red.branch}"]))

    assert red.tip("main") == base and linked.git("status", "--porcelain") == ""


@pytest.mark.parametrize("route", ["merge", "fast-forward", "squash"])
def test_an_override_lands_and_is_recorded_once(red, route):
    base, state = red.tip(), red.tip("eeebot/state")

    done = attempt(red, ROUTES[route], EEEBOT_OVERRIDE="The test is wrong\nEeebot-Outcome: x")

    assert done.returncode == 0 and HARM[1] in red.read(SHELF)
    (record,) = overrides(red)
    assert (record["cycles"], record["base"]) == ([red.cycle_id], base)
    assert record["tree"] == red.tip("main^{tree}")
    assert record["reason"] == "The test is wrong Eeebot-Outcome: x"
    log = red.git("log", "--format=%an %s", f"{state}..eeebot/state")
    assert log == f"person override: {red.cycle_id} let onto main: {record['reason']}"
    assert "all valid" in red.eeebot("validate")
    red.assert_sound()


def test_an_override_needs_a_reason(red):
    assert attempt(red, ROUTES["fast-forward"], EEEBOT_OVERRIDE=" ").returncode
    assert overrides(red) == []


def test_a_red_cycle_lands_once_the_gate_passes_it(red):
    red.commit({SHELF_TEST: red.read(SHELF_TEST).replace("([", "([0, ")})

    assert attempt(red, ROUTES["squash"]).returncode == 0
    assert HARM[1] in red.git("show", f"main:{SHELF}") and overrides(red) == []


def test_what_the_remote_already_has_on_main_can_be_pulled(red, tmp_path):
    run("git", "init", "-q", "--bare", tmp_path / "remote")
    red.git("remote", "add", "origin", tmp_path / "remote")
    red.git("push", "-q", "origin", f"{red.branch}:refs/heads/main")

    red.git("pull", "-q", "origin", "main")

    assert red.tip() == red.tip(red.branch)


def test_ordinary_work_never_starts_python(red):
    without_python(red)
    red.commit({SHELF: red.read(SHELF).replace("Add up", "Sum")})
    red.git("commit", "-q", "--amend", "-m", "Reworded")
    red.git("switch", "-qc", "side", "HEAD~")
    red.git("merge", "-q", "--no-ff", "--no-edit", red.branch)
    red.git("switch", "-qC", "side", "main~")
    red.commit({"notes.txt": "Two\n"})
    red.git("rebase", "-q", "main")
    red.git("switch", "-q", "main")
    red.git("merge", "-q", "side")
    red.git("-C", "eeebot-state", "commit", "-q", "--allow-empty", "-m", "A note")
    red.git("gc", "-q")

    refusal = attempt(red, ROUTES["cherry-pick"])

    assert "/nowhere/python) is gone" in refusal.stderr and red.tip() == red.tip("side")


def test_a_persons_branch_need_only_compile_and_fail_no_test_anew(red):
    for branch, files in {
        "good": {"Makefile": "all:\n"},
        "bad": {SHELF: red.read(SHELF).replace("sum(", "max(")},
    }.items():
        red.git("switch", "-qc", branch, "main")
        red.commit(files)
    red.git("switch", "-q", "main")
    red.git("merge", "--no-ff", "--no-edit", "good")
    base = red.tip()

    refusal = attempt(red, ["merge --no-edit bad", "commit --no-edit"])

    assert "test_total" in refusal.stderr and red.tip() == base


def test_a_review_branch_may_add_its_own_record_and_no_other_file(project, model):
    project.eeebot("ask", "Reword it")
    model.will(propose(), edit(SHELF, "Add up", "Sum"), finish(), finish())
    project.stages("demand", "propose", "dedup", "execute", "gate")
    branch = project.git("branch", "--list", "--format=%(refname:short)", "cycle/*")
    name = branch.removeprefix("cycle/")
    record = {f".eeebot/cycles/{name}.yaml": "id: x\n"}
    for review, files in {"more": record | {".eeebot/other": ""}, "exact": record}.items():
        project.git("switch", "-qc", review, branch)
        project.commit(files, f"Add the record\n\nEeebot-Cycle: {name}")
    project.git("switch", "-q", "main")
    base = project.tip()

    project.git("merge", "--no-ff", "--no-edit", "more", status=1)
    project.git("merge", "--abort")
    project.git("merge", "--no-ff", "--no-edit", "exact")

    assert project.tip("main^1") == base


def test_work_that_has_not_been_gated_yet_meets_the_gate_on_a_fast_forward(project, model):
    project.eeebot("ask", "Go faster")
    model.will(propose(), edit(SHELF, *HARM), finish(), finish())
    project.stages("demand", "propose", "dedup", "execute")
    branch = project.git("branch", "--list", "--format=%(refname:short)", "cycle/*")

    assert "The gate is red" in attempt(project, [f"merge {branch}"]).stderr


@pytest.mark.parametrize(
    ("rewritten", "lands"), [("sum(prices[2:])", False), ("sum(prices[:])", True)]
)
def test_a_branch_built_on_a_red_cycle_lands_only_if_it_mends_it(red, rewritten, lands):
    red.git("switch", "-qc", "mine", red.branch)
    red.commit({SHELF: red.read(SHELF).replace(HARM[1], rewritten)})
    red.git("switch", "-q", "main")

    tidy_up(red, attempt(red, ["merge mine"]))

    assert (red.tip() == red.tip("mine")) == lands
    red.assert_sound()


def test_a_gate_that_cannot_run_refuses_and_can_be_overridden(red):
    red.commit({"notes.txt": "Two\n"})
    broken = {"EEEBOT_PYTHON": "/nowhere"}

    refusal = attempt(red, ROUTES["merge"], **broken)
    done = attempt(red, ["commit --no-edit"], EEEBOT_OVERRIDE="Urgent", **broken)

    assert "which is not a program" in refusal.stderr and done.returncode == 0
    assert "/nowhere" in overrides(red)[0]["problem"]


@pytest.mark.skipif(not os.path.exists("/usr/bin/git"), reason="the sandbox would have no git")
def test_tests_that_use_git_never_reach_the_real_repository(red):
    uses_git = (
        "import subprocess\n\n\ndef test_git(tmp_path):\n"
        "    (tmp_path / 'stray').touch()\n"
        "    for command in ('init', 'add stray', 'config user.name stray'):\n"
        "        subprocess.run(['git', *command.split()], cwd=tmp_path, check=True)\n"
    )
    red.git("switch", "-qc", "side")
    red.commit({"tests/test_git.py": uses_git})
    red.git("switch", "-q", "main")
    git_dir = red.root / ".git"
    config = (git_dir / "config").read_bytes()

    # With no sandbox, only the clean environment stands in the way.
    red.git(
        *("merge", "--no-ff", "--no-edit", "side"),
        GIT_DIR=str(git_dir),
        GIT_INDEX_FILE=str(git_dir / "index"),
        EEEBOT_SANDBOX="none",
    )

    assert red.tip("main^{tree}") == red.tip("side^{tree}")
    assert (git_dir / "config").read_bytes() == config
    red.assert_sound()


def test_init_after_uninstall_knows_the_red_cycles_again(red):
    red.eeebot("uninstall")
    shutil.rmtree(red.private)
    red.eeebot("init")

    assert red.cycle_id in attempt(red, ROUTES["fast-forward"]).stderr
