"""Each mistake gets one message with its cause and its remedy, and changes nothing."""

import shutil

import pytest

from support.project import Project, refusal
from support.scripted_model import Raw


@pytest.fixture
def asked(project):
    project.commit({"priorities.yaml": "- Describe the shelf\n"})
    return project


@pytest.mark.parametrize("command", ["cycle", "status", "local-ci", "pause"])
def test_a_folder_that_is_no_instance(tmp_path, command):
    plain = Project.create(tmp_path / "plain", {"a.py": ""})

    assert "eeebot init" in refusal("-C", tmp_path / "absent", command)
    assert "eeebot init" in refusal("-C", tmp_path, command)
    assert "eeebot init" in plain.refusal(command)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EEEBOT_GATEWAY_URL", ""),
        ("EEEBOT_GATEWAY_URL", "localhost:11434"),
        ("EEEBOT_MODEL", " "),
        ("EEEBOT_API_KEY", "“pasted”"),
        ("EEEBOT_SANDBOX", "off"),
        ("EEEBOT_PYTHON", "/no/such/python"),
    ],
)
def test_a_wrong_setting_of_the_host(asked, model, name, value):
    before = asked.refs()

    assert name in asked.refusal("cycle", **{name: value})
    assert (asked.refs(), model.requests) == (before, [])


@pytest.mark.parametrize(
    ("status", "words", "setting"),
    [(401, "Unknown key", "EEEBOT_API_KEY"), (404, "No such model", "models.proposer")],
)
def test_a_wrong_key_or_model(asked, model, status, words, setting):
    before = asked.refs()
    model.will(Raw(status, {"error": {"message": words}}))

    assert setting in asked.refusal("cycle")
    assert (asked.refs(), len(model.requests)) == (before, 1)
    assert setting in asked.eeebot("status")


def test_a_misspelt_key(asked, model):
    asked.commit({"eeebot.yaml": "budget:\n  step_per_cycle: 5\n"})

    message = asked.refusal("cycle")

    assert "eeebot.yaml, line 2" in message and "`steps_per_cycle`" in message


def test_no_bubblewrap(asked, model, tmp_path):
    (tmp_path / "make").symlink_to(shutil.which("make"))

    message = asked.refusal("cycle", PATH=str(tmp_path), EEEBOT_SANDBOX="")

    assert "apt install bubblewrap" in message and not model.requests
