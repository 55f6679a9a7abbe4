"""On a slow suite the gate runs only what a change can reach, and knows the rest by the map."""

import os

import pytest

from eeebot.checks import results
from eeebot.checks.running import Checks
from eeebot.checks.suite import Run, note_whole_run
from eeebot.runners.python.edited_lines import edited_lines
from eeebot.runners.report import Report, is_among
from support.shop import gate_of

APP = """import functools, json
LIMIT = 3
def sign(n):
    if n < 0:
        return -1
    return 1
def half(n, by=2):
    return n / by
def broken():
    return 0
def table():
    return json.load(open("rates" + os.extsep + "json"))
def slow_square(n):
    return n * n
@functools.lru_cache
def square(n):
    return slow_square(n)
def first(items):
    return items[0]
import os
"""
TESTS = """import subprocess, sys
import app
SEEN = []
def test_negative():
    assert app.sign(-1) == -1
def test_positive():
    assert app.sign(1) == 1
def test_half():
    assert app.half(4) == 2
def test_broken():
    assert app.broken() == 1
def test_table():
    assert app.table() == [1]
def test_warm():
    app.square(3)
def test_square():
    assert app.square(3) == 9
def test_fills():
    SEEN.append(5)
def test_needs_it_filled():
    assert app.first(SEEN) == 5
"""
FILES = {
    "eeebot.yaml": "surface: [app.py, rates.json, tests/]\ngate: {core_tests: []}",
    "app.py": APP,
    "rates.json": "[1]",
    "tests/test_app.py": TESTS,
    "tests/test_other.py": "def test_other(): ...\n",
}
BROKEN = {"check": {"tests": ["tests/test_app.py::test_broken"]}}
EVERY_TEST_OF_APP = {line[9:-3] for line in TESTS.splitlines() if line.startswith("def ")}


@pytest.fixture(scope="module")
def gate(plain_host, tmp_path_factory):
    with gate_of(tmp_path_factory.mktemp("slow"), FILES) as gate:
        checks = Checks(gate.instance, gate.instance.settings(gate.base)["gate"])
        (gate.run,) = results.runs_of(checks, gate.base)
        gate.whole = gate.run.report()
        note_whole_run(checks.cache, Report(seconds=600, tests=gate.whole.tests))
        yield gate


@pytest.fixture(autouse=True)
def runs(gate, monkeypatch):
    """The tests of each run that is made from here on."""
    results.remember(gate.run, gate.whole)
    made, run = [], Checks.run

    def counted(*arguments):
        report = run(*arguments)
        made.append({name.partition("::test_")[2] for name in report.tests})
        return report

    monkeypatch.setattr(Checks, "run", counted)
    return made


def changed(old, new):
    assert old in APP
    return {"app.py": APP.replace(old, new)}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (changed("return -1", "return -2"), {"negative"}),
        (changed("n < 0", "n <= 0"), {"negative", "positive"}),
        (changed("    return 1", "    print()\n    return 1"), {"positive"}),
        (changed("return -1", "yield -1"), {"negative", "positive"}),
        (changed("LIMIT = 3", "LIMIT = 4"), EVERY_TEST_OF_APP),
        (changed("by=2", "by=3"), EVERY_TEST_OF_APP),
        (changed("@functools.lru_cache\n", ""), EVERY_TEST_OF_APP),
        (changed("n * n", "n + n"), EVERY_TEST_OF_APP),  # `test_square` gets it from the cache.
        ({"rates.json": "[2]"}, {"table"}),
        ({"tests/test_other.py": "def test_other(): 1\n"}, {"other"}),
        ({"README.md": "Words\n"}, set()),
    ],
)
def test_what_a_change_selects(gate, files, expected):
    names = results.selected(gate.run, gate.whole, gate.tree(files))

    assert {n.partition("::test_")[2] for n in gate.whole.tests if is_among(n, names)} == expected


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        ("a()\n  b()", "a()  # Why.\n  b()", set()),
        ("if x:\n    a()\n  b()", "if x:\n    a()\n    c()\n  b()", {3}),
        ("if x:\n    a()\n  b()", "if x:\n    a()\n  else:\n    c()\n  b()", {2, 3}),
        ("if x:\n    a()\n  b()", "if x:\n    b = a()\n  b()", {2, 3, 4}),
        (
            "try:\n    a()\n  except A:\n    b()",
            "try:\n    a()\n  except B:\n    b()",
            {2, 3, 4, 5},
        ),
        ("def g():\n    a()\n  b()", "def g():\n    c()\n  b()", {3}),
        ("'Old.'\n  a()", "'New.'\n  a()", None),
        ("a()", "a(", None),
    ],
)
def test_the_lines_by_which_an_edit_is_reached(before, after, lines):
    assert edited_lines(*(f"def f():\n  {body}\n".encode() for body in (before, after))) == lines


def test_a_fix_runs_its_own_test_and_what_it_ran_is_the_next_base(gate, runs):
    fix = changed("def broken():\n    return 0", "def broken():\n    one = 1\n    return one")

    verdict = gate.judge(fix, **BROKEN)
    landed = results.whole(gate.run.checks, gate.commit(fix))

    assert (verdict["result"], runs) == ("green", [{"broken"}, {"broken"}])
    measured = Run(gate.run.checks, gate.tree(fix)).report()
    assert landed.tests == measured.tests
    assert {t: each for t, each in landed.lines.items() if t} == {
        t: each for t, each in measured.lines.items() if t
    }


def test_a_persons_commit_costs_only_the_tests_that_it_reaches(gate, runs):
    report = results.whole(gate.run.checks, gate.commit(changed("n / by", "n * by")))

    assert runs == [{"half"}]
    assert {name.partition("::")[2] for name in report.failures()} == {"test_half", "test_broken"}


def test_a_wrong_fix_is_red_before_the_other_tests_run(gate, runs):
    slow = dict.fromkeys(gate.whole.tests, 10)
    results.remember(gate.run, Report(**vars(gate.whole) | {"seconds_by_test": slow}))

    said = gate.says(changed("LIMIT = 3", "LIMIT = 5"), **BROKEN)

    assert "test_broken failed" in said and set().union(*runs) == {"broken"}


def test_a_test_that_needs_another_is_neither_blamed_nor_excused(gate):
    assert gate.judge(changed("items[0]", "items[-1]"))["result"] == "green"
    assert "test_needs_it_filled failed" in gate.says(changed("items[0]", "items[0] + 1"))
    by_a_person = results.whole(gate.run.checks, gate.commit(changed("items[0]", "items[+0]")))
    assert list(by_a_person.failures()) == BROKEN["check"]["tests"]


@pytest.mark.parametrize("damage", ["DELETE FROM memo", "UPDATE memo SET value = {}"])
def test_a_missing_or_damaged_map_costs_time_and_changes_no_verdict(gate, runs, damage):
    with gate.instance.cache.database as database:
        wrong = """replace(value, '["passed", ""', '["failed", ""')"""
        database.execute(f"{damage.format(wrong)} WHERE kind = 'map'")

    said = gate.says(changed("return -1", f"return -2  # {os.urandom(4).hex()}"))

    assert "red" in said and "test_negative failed" in said
    assert EVERY_TEST_OF_APP in runs
