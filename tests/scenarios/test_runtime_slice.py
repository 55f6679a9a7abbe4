"""A change to the harness itself: from a priority to a branch that a person can push."""

import json
import os
import pwd
import sys

import pytest

from eeebot.heartbeat import of_loop
from support.night import job
from support.project import Project, run, wait
from support.scripted_model import call, edit, finish, propose

GREETING = "lib/eeebot/agent/greeting.py"
JUDGE = "lib/eeebot/gate/judge.py"
WORK = (propose("Greet warmly", [GREETING]), edit(GREETING, "Hello", "Hello there"), finish())


@pytest.fixture
def harness(project, tmp_path):
    """A small repository with the harness's layout, of which a priority approves one file."""
    files = {
        "pytest.ini": "[pytest]\npythonpath = lib/eeebot\n",
        GREETING: 'def greet():\n    return "Hello"\n',
        JUDGE: "STRICT = True\n",
        "tests/test_greeting.py": "from agent.greeting import greet\n\n\n"
        "def test_greets():\n    assert greet().startswith('Hello')\n",
    }
    harness = Project.create(tmp_path / "harness", files)
    os.environ["EEEBOT_HARNESS_REPO"] = str(harness.root)
    project.eeebot("ask", "Greet more warmly", "--harness-file", GREETING)
    return harness


@pytest.fixture
def candidate(project, harness, model):
    model.will(*WORK)
    return project.cycle()["id"]


def test_an_approved_file_goes_from_priority_to_a_branch(project, harness, model, tmp_path):
    run("git", "clone", "-q", "--bare", harness.root, tmp_path / "bare.git")
    os.environ["EEEBOT_HARNESS_REPO"] = str(tmp_path / "bare.git")
    bare, main = Project(tmp_path / "bare.git"), project.tip()
    before = bare.refs()
    model.will(*WORK)

    name, outcome = project.make("cycle").splitlines()[-1].split()[:2]

    assert (outcome, project.tip(), bare.refs()) == ("candidate:", main, before)
    assert 'return "Hello"' in model.requests[1]["messages"][1]["content"]
    assert '+    return "Hello there"' in project.eeebot("show", name)
    harness.git("apply", "--check", project.root / f"eeebot-state/promotions/{name}.patch")
    assert "idle" in project.make("cycle")
    for passes in range(3):
        assert f"passed {passes} of 3" in project.refusal("promote", name)
        assert f"verification {passes + 1} of 3" in project.make("verify-promotions")
    assert f"eeebot promote {name}" in project.eeebot("status")
    ((key, announced),) = of_loop.decisions(project.root).problems.items()
    assert key == f"{name} eeebot promote {name}"
    assert announced.startswith(f"{name} waits for you") and f"eeebot promote {name}" in announced
    assert json.loads(project.eeebot("report", "--json"))["decisions"][0]["about"] == name
    job(project, "archive")  # Which leaves the passes of one that waits.

    project.eeebot("promote", name)

    branch = f"eeebot/promotion/{name}"
    assert bare.tip(f"{branch}^") == bare.tip("main")
    assert bare.tip(branch + "^{tree}") == project.records()[0]["gate"]["tree"]
    job(project, "archive")
    assert not any(project.private.glob("verified/*"))
    assert not of_loop.decisions(project.root).problems
    assert "no candidate waits" in project.make("verify-promotions")
    assert "all valid" in project.eeebot("validate")
    bare.git("fsck", "--strict")
    project.assert_sound()


@pytest.mark.parametrize(
    "path",
    [
        JUDGE,
        "lib/eeebot/sandbox/scratch.py",
        "lib/eeebot/agent/../fitness/metrics.py",
        "lib/eeebot/agent/",
        "lib/eeebot/base/files.py",
        "schemas/cycle.json",
        "hooks/pre-merge-commit",
        "Makefile",
    ],
)
def test_the_judges_cannot_be_approved(project, path):
    assert "cannot be approved" in project.refusal("ask", "Relax", "--harness-file", path)


def test_nor_can_they_be_approved_by_hand(project):
    project.commit({"priorities.yaml": f"- text: Relax\n  harness_files: {JUDGE}\n"})

    assert "cannot be approved" in project.refusal("cycle")


def test_work_beyond_the_approval_is_blocked_and_the_harness_is_untouched(project, harness, model):
    overreach = call("run", command=f"echo x > {harness.root}/{JUDGE}")
    model.will(*WORK[:2], edit(JUDGE, "True", "False"), finish(), finish())
    if os.environ.get("EEEBOT_SANDBOX") != "none":
        model.replies.insert(1, overreach)

    record = project.cycle()

    assert record["outcome"] == "blocked" and JUDGE in record["reason"]
    assert harness.git("status", "--porcelain") == ""


def commit_to_the_state(project, path, old, new):
    state = Project(project.root / "eeebot-state")
    assert old in state.read(path)
    state.commit({path: state.read(path).replace(old, new)})


@pytest.mark.parametrize("trouble", ["altered", "moved", "withdrawn"])
def test_a_candidate_that_is_not_what_was_gated_fails(project, harness, candidate, trouble):
    if trouble == "altered":
        commit_to_the_state(project, f"promotions/{candidate}.patch", "Hello there", "Hello you")
    elif trouble == "moved":
        harness.commit({"README.md": "Later\n"})
    else:
        project.commit({"priorities.yaml": None})
    words = {"altered": "the tree that was gated", "moved": "has moved", "withdrawn": "approves"}

    assert words[trouble] in project.make("verify-promotions")

    assert project.records()[0]["outcome"] == "rejected"
    assert "has failed" in project.refusal("promote", candidate)


def test_a_record_that_calls_itself_verified_is_not_believed(project, candidate):
    commit_to_the_state(project, f"promotions/{candidate}.yaml", "passes: 0", "passes: 3")
    commit_to_the_state(project, f"promotions/{candidate}.yaml", ": candidate", ": verified")

    assert "passed 0 of 3" in project.refusal("promote", candidate)


def test_a_rejected_candidates_priority_returns_with_the_reason(project, candidate, model):
    project.eeebot("reject", candidate, "--reason", "Too familiar.")
    wait(hours=1)
    model.will(call("decline", reason="Then no."))

    project.cycle()

    assert "Earlier attempt, rejected: Too familiar." in model.heard()[-1]


def test_the_harness_must_be_named_before_anything_is_spent(project, harness, model):
    assert "EEEBOT_HARNESS_REPO" in project.refusal("cycle", EEEBOT_HARNESS_REPO="")
    assert not model.requests


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
def test_verification_gives_up_root(tmp_path):
    program = (
        "import os; from eeebot.host.users import leave_root; leave_root(None); "
        "print(*os.getresuid(), *os.getgroups())"
    )

    ids = run(sys.executable, "-c", program, EEEBOT_USER="nobody", cwd=tmp_path).stdout.split()

    assert ids == [str(pwd.getpwnam("nobody").pw_uid)] * 3


def test_a_patch_that_needs_a_person_is_verified_and_tells_them_why(project, harness, model):
    harness.commit({"eeebot.yaml": "gate: {proof: required}\n"})
    model.will(*WORK, finish())
    name = project.cycle()["id"]
    for _ in range(3):
        project.make("verify-promotions")

    project.eeebot("promote", name)

    assert "Look at:" in harness.git("log", "-1", f"eeebot/promotion/{name}")
