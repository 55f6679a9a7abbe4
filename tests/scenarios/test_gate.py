"""The gate as an operator meets it."""

import os

import pytest

from support.project import MEND, SHELF, SHELF_TEST
from support.scripted_model import edit, finish, propose, write

ADD_TAX = (
    edit(SHELF, "sum(prices)", "2 * sum(prices)"),
    edit(SHELF_TEST, "== 3", "== 6"),
    edit(SHELF_TEST, "== 5", "== 10"),
)
EVERY_THIRD_RUN = """
def test_dice():
    with open("runs", "a") as runs:
        runs.write("x")
        assert runs.tell() % 3 != 1
"""


def test_leave_to_change_a_test_lets_work_land_that_would_wait(project, model):
    project.eeebot("ask", "Double the total")
    model.will(propose("Double it", [SHELF]), *ADD_TAX, finish(), finish())
    waiting = project.cycle()
    assert waiting["outcome"] == "in_review"
    project.eeebot("reject", waiting["id"], "--reason", "Ask with leave instead")

    said = project.eeebot("ask", "Double the total", "--may-change-tests", f"./{SHELF_TEST}")
    model.will(propose("Double it", [SHELF]), *ADD_TAX, finish())

    assert "Updated" in said
    assert project.cycle()["outcome"] == "integrated"
    assert "== 10" in project.read(SHELF_TEST)
    project.assert_sound()


@pytest.mark.parametrize("path", ["tests/test_shelve.py", f"{SHELF_TEST}::test_one"])
def test_leave_to_change_what_is_not_there_is_refused(project, path):
    assert SHELF_TEST in project.refusal("ask", "Do it", "--may-change-tests", path)


def test_ask_says_which_files_a_check_locks(project):
    project.commit({"scripts/verify.sh": "exit 1\n"})

    assert "scripts/verify.sh" in project.eeebot("ask", "Do it", "--check", "sh scripts/verify.sh")


def test_a_leaked_key_is_in_no_record_log_or_branch(broken, model):
    os.environ["EEEBOT_API_KEY"] = key = "made-up-key-for-this-test"
    leak = write("scripts/settings.txt", f"key: {key}\n")
    model.will(propose(f"Use {key}"), MEND, leak, finish(f"Used {key}."), finish(key))

    record = broken.cycle()

    assert record["outcome"] == "blocked"
    assert record["reason"] == "scripts/settings.txt:1 holds one of this host's secrets"
    assert key not in broken.git("log", "--all", "--patch") + broken.eeebot("log", "--json")
    files = (file for file in broken.root.rglob("*") if file.is_file())
    assert [file for file in files if key.encode() in file.read_bytes()] == []


def test_a_flaky_test_is_reported_and_is_no_demand(project, model):
    project.commit({"tests/test_dice.py": EVERY_THIRD_RUN})

    said = project.make("local-ci")

    assert "no defects, but tests/test_dice.py::test_dice is flaky" in said
    assert project.state("feeds/local-ci.yaml")["flaky"] == ["tests/test_dice.py::test_dice"]
    project.commit({"notes.md": "Main moves.\n"})
    assert project.cycle() is None and model.requests == []
    project.commit({"tests/test_dice.py": "def test_dice():\n    assert False\n"})
    assert "1 defect" in project.make("local-ci")
