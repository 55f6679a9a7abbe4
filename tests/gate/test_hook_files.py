"""The hooks beside a repository's own, as Git itself then runs them."""

import json
import os
import shutil
import sys
from importlib.util import find_spec

import pytest

from eeebot.githooks.hook_files import NAMES, HookFiles
from support.project import FIX, Project, run

# As husky 4 and others do it: by the hook's own name, through a file beside it.
DISPATCHER = '#!/bin/sh\n. "$(dirname "$0")/shared.sh"\n'
SHARED = 'echo "$(basename "$0") $1 $([ "$1" = prepared ] && cat)" >>"$LOG"\n[ -z "$VETO" ]\n'


def with_hooks(folder):
    Project(folder).write(dict.fromkeys([*NAMES, "commit-msg"], DISPATCHER) | {"shared.sh": SHARED})
    for hook in folder.iterdir():
        hook.chmod(0o755)


def listing(*places):
    files = (file for place in places for file in (place, *place.rglob("*")))
    return {
        file: (file.lstat().st_mode, file.is_file() and file.read_bytes())
        for file in files
        if os.path.lexists(file)
    }


@pytest.fixture
def plain(tmp_path):
    os.environ["LOG"] = str(tmp_path / "log")
    os.environ["GIT_CONFIG_GLOBAL"] = str(tmp_path / "global")
    return Project.create(tmp_path / "thé \"$helf's", {"a": ""})


def in_git_folder(project):
    with_hooks(folder := project.root / ".git/hooks")
    return folder


def tracked(project):
    with_hooks(folder := project.root / ".husky")
    project.git("add", ".husky")
    project.git("commit", "-qm", "Add hooks")
    project.git("config", "core.hooksPath", ".husky")
    return folder


def shared(project):
    with_hooks(folder := project.root.parent / "hooks")
    os.environ["HOME"] = str(folder.parent)
    project.git("config", "--global", "core.hooksPath", "~/hooks")
    return folder


def shared_under_a_condition(project):
    with_hooks(folder := project.root.parent / "hooks")
    project.git("config", "--file", "../work", "core.hooksPath", folder)
    project.git("config", "--global", f"includeIf.gitdir:{folder.parent}/.path", "work")
    return folder


def linked(project):
    with_hooks(folder := project.root.parent / "hooks")
    shutil.rmtree(project.root / ".git/hooks")
    (project.root / ".git/hooks").symlink_to(folder)
    return folder


def install(project):
    """With a Python half that only notes its call."""
    HookFiles(project.root).install("main")
    with open(project.private / "launcher", "a") as launcher:
        launcher.write('may_be_red() { :; }\nlaunch() { echo "eeebot $1" >>"$LOG"; }\n')


def run_by_a_merge(project):
    """What was logged while a branch was made and merged."""
    log = Project(project.root.parent)
    project.git("switch", "-qC", "side")
    project.git("commit", "-q", "--allow-empty", "-m", "Aside")
    project.git("switch", "-q", "main")
    log.write({"log": ""})
    project.git("merge", "-q", "--no-ff", "--no-edit", "side")
    project.git("commit", "-q", "--allow-empty", "-m", "More")
    return log.read("log")


OURS = ["eeebot merge", "eeebot commit", "eeebot move"]


@pytest.mark.parametrize(
    "arrange", [in_git_folder, tracked, shared, shared_under_a_condition, linked]
)
def test_theirs_and_ours_both_run_and_uninstall_leaves_no_trace(plain, arrange):
    theirs, git = arrange(plain), plain.root / ".git"
    (git / "config").chmod(0o600)
    places = (theirs, git / "hooks", git / "config", plain.root.parent / "global")
    before, untouched, entries = listing(*places), listing(theirs), set(os.listdir(git))

    install(plain)
    install(plain)
    log = run_by_a_merge(plain)

    for expected in (*OURS, *NAMES, "commit-msg", f"{plain.tip()} refs/heads/main"):
        assert expected in log
    assert (log.count("pre-commit"), log.count("eeebot commit")) == (1, 1)
    plain.git("commit", "--allow-empty", "-m", "Vetoed", VETO="1", status=1)
    assert plain.git("status", "--porcelain") == "" and HookFiles(plain.root).missing() == []
    assert arrange is in_git_folder or listing(theirs) == untouched

    HookFiles(plain.root).uninstall()

    assert listing(*places) == before
    assert [name for name in set(os.listdir(git)) - entries if "hooks" in name] == []


def test_a_relative_link_to_a_tracked_hook_still_leads_there(plain):
    plain.commit({"lint": '#!/bin/sh\necho linted >>"$LOG"\n'})
    (plain.root / "lint").chmod(0o755)
    (hook := plain.root / ".git/hooks/pre-commit").symlink_to("../../lint")

    install(plain)
    assert "linted" in run_by_a_merge(plain)
    HookFiles(plain.root).uninstall()

    assert os.readlink(hook) == "../../lint"


def test_a_new_hooks_path_takes_effect_and_ours_stay(plain):
    shutil.copytree(tracked(plain), plain.root / "other")
    install(plain)
    plain.write({"other/shared.sh": 'echo other >>"$LOG"\n'})

    plain.git("config", "core.hooksPath", "other")

    log = run_by_a_merge(plain)
    assert "other" in log and "pre-commit" not in log and all(each in log for each in OURS)


def test_their_hooks_still_run_in_a_repository_that_has_moved(plain):
    tracked(plain)
    install(plain)

    moved = Project(plain.root.rename(plain.root.with_name("moved")))

    assert "pre-commit" in run_by_a_merge(moved)
    assert HookFiles(moved.root).missing() == list(NAMES)
    install(moved)
    assert all(each in run_by_a_merge(moved) for each in OURS)


def test_lines_appended_to_our_hook_run_and_outlive_it(plain):
    install(plain)
    with open(hook := plain.root / ".git/hooks/pre-commit", "a") as file:
        file.write('echo appended >>"$LOG"\n')

    install(plain)
    assert "appended" in run_by_a_merge(plain)
    HookFiles(plain.root).uninstall()

    assert hook.read_text() == '#!/bin/sh\necho appended >>"$LOG"\n'


def test_a_hook_written_over_ours_is_kept_and_so_is_the_one_it_replaced(plain):
    hooks = in_git_folder(plain)
    install(plain)
    (hooks / "pre-commit").write_text('#!/bin/sh\necho newer >>"$LOG"\n')

    install(plain)

    log = run_by_a_merge(plain)
    assert "newer" in log and "eeebot commit" in log and "pre-commit" not in log
    assert (hooks / "pre-commit.replaced").read_text() == DISPATCHER


@pytest.mark.skipif(
    not find_spec("pre_commit") and not os.environ.get("CI"), reason="needs pre-commit"
)
@pytest.mark.parametrize("comes_first", [True, False])
def test_pre_commit_may_install_and_uninstall_its_own_hook_at_any_time(plain, comes_first):
    check = {"id": "log", "name": "log", "language": "system", "always_run": True}
    check["entry"] = """sh -c 'echo theirs >>"$LOG"'"""
    plain.commit(
        {".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": [check]}]})}
    )
    os.environ["PRE_COMMIT_HOME"] = str(plain.root.parent / "cache")
    if comes_first:
        run(sys.executable, "-m", "pre_commit", "install", cwd=plain.root)
    install(plain)

    run(sys.executable, "-m", "pre_commit", "install", cwd=plain.root)

    log = run_by_a_merge(plain)
    assert (log.count("theirs"), log.count("eeebot commit")) == (1, 1)
    run(sys.executable, "-m", "pre_commit", "uninstall", cwd=plain.root)
    assert HookFiles(plain.root).missing() == []


def test_a_cycle_puts_back_hooks_that_were_displaced(broken, model):
    (broken.root / ".git/hooks/reference-transaction").unlink()
    broken.git("config", "core.hooksPath", ".husky/_")
    model.will(*FIX)

    assert broken.cycle()["outcome"] == "integrated"
    assert HookFiles(broken.root).missing() == []


def test_after_uninstall_a_cycle_is_still_gated_and_installs_nothing(broken, model):
    broken.eeebot("uninstall")
    model.will(*FIX)

    assert broken.cycle()["gate"]["result"] == "green"
    assert "no hooks here" in broken.eeebot("uninstall")
