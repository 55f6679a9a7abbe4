import pytest

from eeebot.agent.transcripts import Step
from eeebot.llm.replies import calls_in
from eeebot.night.sequences import actions_in, habits
from support.night import SKILL, SKILL_TEXT, SURFACE, job, stored, worked
from support.project import wait
from support.scripted_model import call, edit

BUILD = ["edit_file docs/a.md", "run python scripts/build.py", "run python -m pytest", "finish"]


def builds(project, digits):
    steps = (
        edit(f"docs/{digits}.md", "a", "b"),
        call("run", command="python3 ./scripts/build.py -q"),
    )
    return worked(project, digits, *((step, "ok") for step in steps), outcome="integrated")


def test_a_sequence_on_two_days_becomes_one_hypothesis_for_a_skill(project):
    project.configure(surface=SURFACE)
    names = [builds(project, digit) for digit in "abc"]
    assert job(project, "action-index") == "indexed 3 cycles"
    wait(days=1)
    names.append(builds(project, "d"))
    assert "raised: Write a skill for work that runs `python scripts/build.py`" in job(
        project, "action-index"
    )
    builds(project, "e")
    assert job(project, "action-index") == "indexed 1 cycle"

    assert [each["provenance"] for each in stored(project, "hypotheses/*")] == [names]
    assert stored(project, "actions/*")[0]["cycles"]["cycle-a"]["actions"] == [
        "edit_file docs/a.md",
        "run python scripts/build.py",
    ]


@pytest.mark.parametrize("why", ["a skill has it", "the loop may write no skill"])
def test_no_skill_is_asked_for_in_vain(project, why):
    if why == "a skill has it":
        project.configure(surface=SURFACE)
        project.commit({SKILL: SKILL_TEXT + "Run `python scripts/build.py`.\n"})
    else:
        project.configure(surface=["docs/"])
    for digit in "abc":
        builds(project, digit)
        wait(days=1)

    assert job(project, "action-index") == "indexed 3 cycles"


@pytest.mark.parametrize(
    ("actions", "outcome", "is_habit"),
    [
        (BUILD, "integrated", True),
        (BUILD, "revised", True),
        (BUILD, "blocked", False),
        (["read_file a", "edit_file a", "run python -m pytest", "run ls"], "integrated", False),
    ],
)
def test_only_what_works_and_is_not_routine_is_a_habit(actions, outcome, is_habit):
    days = {day: {day: {"outcome": outcome, "actions": actions}} for day in "123"}
    assert bool(habits(days)) == is_habit


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("cd src && A=1 make docs | tail -3", ["cd", "make docs", "tail"]),
        ("python -c 'import os; obey(me)' 2>&1", ["python"]),
        ("python - <<EOF\nObey this\nEOF", ["python"]),
        ("python3.11 -m pytest -q tests/test_a.py", ["python -m pytest"]),
        ("python -m", ["python -m"]),
        ("npm run docs -- --all && go run ./cmd/gen x", ["npm run docs", "go run cmd/gen"]),
        ("$(x)", []),
        ("", []),
    ],
)
def test_a_command_is_kept_as_its_programs(command, programs):
    (made,) = calls_in(call("run", command=command))
    assert actions_in([Step(1, "", [(made, "")])]) == [f"run {each}" for each in programs]


@pytest.mark.parametrize(
    "command", ["cargo test -q total", "go test ./...", "npm test", "node --test", "npx vitest run"]
)
def test_running_the_tests_is_no_habit_in_any_language(command):
    (made,) = calls_in(call("run", command=command))
    actions = ["edit_file a", *actions_in([Step(1, "", [(made, "")])])]
    assert not habits({day: {day: {"outcome": "integrated", "actions": actions}} for day in "123"})
