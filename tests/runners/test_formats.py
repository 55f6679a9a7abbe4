"""TAP and JUnit reports. The tools that they are named after wrote those in `reports/`."""

import random
from collections import Counter
from pathlib import Path

import pytest

from eeebot.runners.formats import cases, junit, tap

REPORTS = Path(__file__).with_name("reports")
REAL = {
    "node-20.tap": {"passed": 6, "failed": 3, "skipped": 2, "crashed": 2},
    "node-20.xml": {"passed": 6, "failed": 3, "skipped": 2},
    "jest-junit.xml": {"passed": 5, "failed": 2, "skipped": 1},
    "vitest-3.xml": {"passed": 4, "failed": 3, "skipped": 2},
    "vitest-3.tap": {"passed": 4, "failed": 3, "skipped": 2},
}


def parsed(content, kind):
    content = content.encode() if isinstance(content, str) else content
    return cases.report_of((tap if kind.endswith("tap") else junit).read, [content], "/".join)


def statuses(content, kind):
    report = parsed(content, kind)
    assert report.problem is None
    return {name: result.status for name, result in report.tests.items()}


@pytest.mark.parametrize("name", REAL)
def test_a_real_report_gives_each_test_its_result(name):
    content = (REPORTS / name).read_bytes()
    report = parsed(content, name)

    assert Counter(result.status for result in report.tests.values()) == REAL[name]
    assert all(result.detail for result in report.failures().values())
    assert any(test.endswith("adds # hash") or "adds # hash \\" in test for test in report.passes())
    as_saved = b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")
    assert statuses(as_saved, name) == statuses(content, name)


@pytest.mark.parametrize("name", REAL)
def test_a_report_that_is_cut_off_never_hides_a_result(name):
    content = (REPORTS / name).read_bytes()
    whole = statuses(content, name)

    for end in random.Random(0).sample(range(len(content)), 150):
        report = parsed(content[:end], name)
        assert report.problem or statuses(content[:end], name) == whole, end


@pytest.mark.parametrize("name", REAL)
def test_a_garbled_report_is_read_or_refused(name):
    chance, lines = random.Random(1), (REPORTS / name).read_bytes().split(b"\n")
    for _ in range(60):
        garbled = [line for line in lines if chance.random() > 0.05]
        garbled[chance.randrange(len(garbled))] = chance.randbytes(8)
        report = parsed(b"\n".join(garbled), name)
        assert not (report.problem and report.tests)


def test_tap_as_shell_scripts_write_it():
    text = "1..4\nok 1 one\nnot ok 2 two\n# wanted 3\nok\nok 4 # skip no network\n1..1\nok - one\n"

    assert statuses(text, "tap") == {
        "one": "passed",
        "two": "failed",
        "test 3": "passed",
        "test 4": "skipped",
        "one[2]": "passed",
    }
    assert parsed(text, "tap").tests["two"].detail == "wanted 3"


def test_tapes_assertions_go_by_the_name_of_their_test():
    """Otherwise a new test would renumber every assertion after it."""
    same = "should be strictly equal"
    points = f"# total\nok 1 {same}\nnot ok 2 {same}\n# count\n# of none\nok 3 {same}\n"

    assert statuses(f"TAP version 13\n{points}\n1..3\n# tests 3\n# pass  2\n", "tap") == {
        f"total/{same}": "passed",
        f"total/{same}[2]": "failed",
        f"of none/{same}": "passed",
    }


def test_junit_behind_a_banner_and_with_colours():
    failure = '<failure message="no">\x1b[31mno\x1b[0m, 3</failure>'
    text = f'> test\n<testsuite name="s"><testcase name="t">{failure}</testcase></testsuite>\nDone'

    assert parsed(text, "xml").tests["s/t"][:2] == ("failed", "no, 3")


@pytest.mark.parametrize(
    ("kind", "content", "why"),
    [
        ("tap", " \n", "is empty"),
        ("tap", "ok 1\n", "has no plan"),
        ("tap", "1..2\nok 1\n", "plans 2 tests, and has 1"),
        ("tap", "1..1\nok 1\nBail out! no database\n", "no database"),
        ("tap", " " * 400 + "ok 1\n1..1\n", "nested more than 50"),
        ("tap", "ok\n" * (cases.MAX_CASES + 1), "more than 100,000 tests"),
        ("xml", "x" * (cases.MAX_BYTES + 1), "larger than"),
        ("xml", "<html></html>", "not JUnit"),
        ("xml", "<testsuite>" * 10_000, "nested more than 50"),
        ("xml", '<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>', "entities"),
        ("xml", "<testsuite></testsuite><testsuite><testcase", "cut off"),
    ],
    ids=range(11),
)
def test_what_cannot_be_trusted_has_no_results(kind, content, why):
    report = parsed(content, kind)

    assert why in report.problem and not report.tests
