"""Locks that were left behind, and files that cannot be read."""

import re

import pytest

from support import faults
from support.project import FIX, FIX_CALLS, Project, eeebot, wait
from support.records import a_cycle, record


@pytest.fixture
def state(project):
    project.stages("demand")
    return Project(project.root / "eeebot-state")


@pytest.mark.parametrize("lock", ["index", "refs/heads/main", "refs/heads/eeebot/state"])
def test_another_programs_lock_is_reported_and_left_alone(broken, model, lock):
    model.will(*FIX)
    broken.stages("demand", "propose", "dedup", "execute", "gate")
    (file := broken.root / ".git" / f"{lock}.lock").write_text("theirs")

    refused = faults.run(broken)

    assert refused.status == 2 and f"another program holds {file}" in refused.said
    assert file.read_text() == "theirs"
    file.unlink()
    assert broken.cycle()["outcome"] == "integrated"
    assert len(model.requests) == FIX_CALLS
    broken.assert_sound()


@pytest.mark.parametrize(
    ("path", "spoil", "problem"),
    [
        ("demand.yaml", lambda text: text + "  - [\n", r"line 4: this is not valid YAML"),
        ("demand.yaml", lambda text: "", r"line 1: 'schema' is a required"),
        ("demand.yaml", lambda text: text.replace("1", "2\nnew: 1"), r"line 2: a newer eeebot"),
        ("instance.yaml", lambda text: text + "pased: {}\n", r"line 4: .*Did you mean `paused`"),
    ],
)
def test_an_unreadable_record_stops_the_loop_and_stays(project, state, model, path, spoil, problem):
    project.commit({"priorities.yaml": "- Write a guide\n"})
    state.commit({path: (spoilt := spoil(state.read(path)))})
    before = project.refs()

    for command in ("cycle", "status", "validate"):
        assert re.search(f"eeebot-state/{path}, {problem}", project.refusal(command))

    assert (state.read(path), project.refs(), model.requests) == (spoilt, before, [])


def test_validate_names_every_fault_in_a_checkout_of_the_state_alone(project, state, tmp_path):
    wait(minutes=1)
    record(project, a_cycle("aa"))
    project.git("clone", "-b", "eeebot/state", ".", tmp_path / "pull")
    pull = Project(tmp_path / "pull")
    pull.write({".github/workflows/check.yaml": "on: push\n", "README.md": "Notes.\n"})
    assert "all valid" in pull.eeebot("validate")

    (cycle,) = pull.root.glob("cycles/*/*.yaml")
    pull.write({"cycles/2020-01-01/cycle-aa.yaml": cycle.read_text(), "instance.yaml": None})
    pull.write({"demand.yml": pull.read("demand.yaml"), "feeds/novel.yaml": "a: 1\n"})
    said = eeebot("-C", pull.root, "validate", status=2).stderr.splitlines()

    assert len(said) == 4
    for line, hint in zip(said, ("Move it to", "in .yaml", "no kind of", "missing"), strict=True):
        assert hint in line


@pytest.mark.parametrize("name", ["priorities.yml", "Priorities.YAML", "priorities.yaml.txt"])
def test_settings_under_a_near_name_are_not_passed_over(project, name):
    project.commit({name: "- Write a guide\n"})
    for command in ("status", "validate"):
        assert f"there is {name}, but eeebot reads only priorities.yaml" in project.refusal(command)
