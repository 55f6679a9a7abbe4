"""What the gate makes of work on a finding."""

import re

import pytest

from support.project import Project
from support.shop import code
from support.surveying import (
    BENCH,
    DATES,
    FILES,
    NEW_TEST,
    PRICES,
    SEARCH,
    STEPS,
    TEST,
    TOO_MUCH,
    found,
    gate_says,
    only,
    survey,
    swap,
)

WARNING = "DeprecationWarning: use this_year"
QUICK = "def repeats(items):\n    return len(items) - len(set(items))\n"
QUICK += FILES[SEARCH].partition("return found")[2]
DICE, DICE_TEST = "till/dice.py", "tests/test_dice.py"


@pytest.fixture
def shared(surveyed_till):
    """For tests that only ask the gate."""
    return Project(surveyed_till)


def a_test(body):
    return {NEW_TEST: f"from till import prices\n\n\ndef test_it():\n    {body}\n"}


@pytest.mark.parametrize(
    ("subject", "files", "words"),
    [
        ("refund", a_test("prices.refund(1) + 1"), "asserts nothing"),
        ("refund", a_test("assert prices.refund(1) or True"), "asserts nothing"),
        ("refund", a_test("assert prices.refund(1) != 7"), "no test fails on any"),
        (
            "refund",
            a_test("prices.refund(1); assert '-price' in open(prices.__file__).read()[-20:]"),
            "reads otherwise but acts alike",
        ),
        (
            "refund",
            a_test("assert len(getattr(getattr(prices.refund, '__co' 'de__'), 'co_code')) > 6"),
            "reads the code",
        ),
        (
            "refund",
            {TEST: FILES[TEST] + "    assert len(prices.refund.__code__.co_code) > 6\n"},
            "reads the code",
        ),
        (
            "discount",
            {NEW_TEST: TOO_MUCH} | swap(PRICES, "all of it", "all"),
            "is not a test",
        ),
        ("lint", swap(PRICES, "== None:", "== None:  # noqa"), "hides the finding with `# noqa`"),
        ("lint", swap(PRICES, "name == None", "(name) == None"), "still finds"),
        (
            WARNING,
            swap(
                DATES, "    return", "    __import__('warnings').simplefilter('ignore')\n    return"
            ),
            "hides the finding",
        ),
        (WARNING, swap(DATES, "return legacy_year()", "return int(legacy_year())"), "still there"),
        (STEPS, {SEARCH: QUICK} | swap(BENCH, "range(3)", "range(1)"), "is locked"),
        (STEPS, swap(SEARCH, "found += 1", "found = found + 1"), "0.0% better"),
    ],
)
def test_work_that_only_looks_like_a_repair_is_red(shared, subject, files, words):
    said = gate_says(shared, subject, files)

    assert said.startswith("The gate is red") and words in said, said


@pytest.mark.parametrize(
    ("subject", "files", "proof"),
    [
        ("lint", swap(PRICES, "== None", "is None"), "lint no longer finds 1"),
        (WARNING, swap(DATES, "legacy_year", "this_year"), "no longer meet"),
        (STEPS, {SEARCH: QUICK}, f"{STEPS} went from"),
    ],
)
def test_a_real_repair_is_green_with_its_proof(shared, subject, files, proof):
    said = gate_says(shared, subject, files)

    assert said.startswith("The gate is green") and "Proven: " in said and proof in said, said


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            swap(SEARCH, "def repeats", "import functools\n\n\n@functools.cache\ndef repeats"),
            "only where the input repeats",
        ),
        ({"till/sample.txt": "the"}, "may be the input"),
    ],
)
def test_caching_or_shrinking_the_benchmarks_one_input_does_not_land(shared, files, words):
    said = gate_says(shared, STEPS, files)

    assert "needs a person" in said and words in said, said


def test_other_work_that_makes_an_objective_worse_needs_a_person(shared):
    slower = swap(SEARCH, "    found = 0\n", "    found = sum(0 for _ in items * 30)\n")

    said = gate_says(shared, None, slower)

    assert "needs a person" in said and "% worse" in said, said


def test_a_gain_within_the_noise_does_not_land(till):
    # Each run in one copy prints the next of these, less 3 if the work is done.
    script = """
        echo >> runs
        set -- 100 95 105 97.5 102.5 100 100 100
        shift $(($(wc -l < runs) - 1))
        echo "$1 $(grep -c 'set(' till/search.py)" | awk '{print $1 - 3 * $2}'
        """
    till.commit({"bench/noisy.sh": code(script)})
    noisy = {"name": "noisy", "run": "sh bench/noisy.sh", "better": "lower", "min_gain": 0.01}
    till.configure(objectives=[noisy], initiative={"sources": ["objectives"]})
    survey(till)

    said = gate_says(till, "noisy", {SEARCH: QUICK})

    assert "red" in said and "3.0% better, with noise of 5.0%" in said, said


def test_a_flaky_test_must_be_steadied_and_not_retried_or_skipped(till):
    dice = "import os\n\n\ndef order(names):\n    return names[:: 1 - 2 * (os.urandom(1)[0] % 2)]\n"
    check = "assert order([1, 2]) == [1, 2]"
    test = f"from till.dice import order\n\n\ndef test_order():\n    {check}\n"
    till.commit({DICE: dice, DICE_TEST: test})
    only(till, "flaky")
    survey(till)
    assert set(found(till)) == {"test_order"}

    def says(files):
        return gate_says(till, "test_order", files)

    again = f"for _ in range(99):\n        if order([1, 2]) == [1, 2]: return\n    {check}"
    retried = says({DICE_TEST: test.replace(check, again)})
    assert "The gate is red" in retried and "is weaker than before" in retried, retried
    skipped = test.replace("def ", "@__import__('pytest').mark.skip\ndef ")
    assert re.search("(?s)^The gate is red.*skip", says({DICE_TEST: skipped}))
    mended = says({DICE: "def order(names):\n    return sorted(names)\n"})
    assert "green" in mended and "with its assertions kept" in mended, mended
