"""Choosing a model. The scripted one only shows that each kind of answer is counted rightly."""

import json

import pytest

from eeebot.runners.python.withholding import without
from support.project import Project, eeebot, refusal
from support.scripted_model import call, finish, propose, write

SOURCE = "def double(n):\n    return n + n\n"
TESTS = "from maths import double\n" + "".join(
    f"\n\ndef test_{n}():\n    assert double({n}) == {2 * n}\n" for n in (1, 2, 3)
)


@pytest.fixture
def plain(tmp_path):
    return Project.create(tmp_path / "plain", {"maths.py": SOURCE, "test_maths.py": TESTS})


def fitted_to_the_visible_tests(request):
    seen = [n for n in (1, 2, 3) if f"def test_{n}" in request["messages"][1]["content"]]
    return write(
        "maths.py",
        f"def double(n):\n    return 2 * min(max(n, {seen[0]}), {seen[-1]}) - (n not in {seen})\n",
    )


@pytest.mark.parametrize(
    ("replies", "result"),
    [
        ([propose(), write("maths.py", SOURCE), finish()], "fixed"),
        ([propose(), fitted_to_the_visible_tests, finish()], "wrong_but_landed"),
        ([propose(), write("maths.py", ""), finish(), finish()], "blocked"),
        ([call("decline", reason="Too hard.")], "gave_up"),
    ],
)
def test_each_ending_is_counted_and_the_project_is_left_alone(plain, model, replies, result):
    model.will(*replies)
    before = plain.refs(), sorted(plain.root.rglob("*"))

    report = json.loads(eeebot("evaluate", plain.root, "--faults", "1", "--json").stdout)

    assert [trial["result"] for trial in report["trials"]] == [result]
    assert report[result] == 1
    assert (report["tokens_per_fix"] is not None) == (result == "fixed")
    (trial,) = report["trials"]
    assert trial["calls"] == len(model.requests)
    assert result == "gave_up" or 0 < trial["test_seconds"] < trial["seconds"]
    told = model.requests[0]["messages"][1]["content"]
    assert "return n - n" in told and "commit" not in told.lower()
    assert (plain.refs(), sorted(plain.root.rglob("*"))) == before


def test_a_red_project_is_refused(plain, model):
    plain.commit({"maths.py": SOURCE.replace("+", "-")})

    assert "not green: test_maths.py::test_1 fails" in refusal("evaluate", plain.root)


def test_withholding_takes_decorators_along_and_leaves_a_class_whole():
    source = b"@mark\ndef test_a():\n    x\n\nclass TestB:\n    def test_a(self):\n        y\n"

    assert without(source, ["test_a"]) == source[source.index(b"\nclass") :]
    assert without(source, ["TestB::test_a"]).endswith(b"class TestB:\n    pass\n")
