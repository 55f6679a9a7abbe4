"""What the gate proves about work, and what it leaves to a person."""

import pytest

from eeebot.gate.verdicts import caution, explain, proof_line
from support.shop import code, gate_of

PRICES, TESTS = "till/prices.py", "tests/test_prices.py"
FILES = {
    "eeebot.yaml": """
        surface: [till/, tests/, docs/, changes/, AGENTS.md, pyproject.toml]
        gate: {proof: required}
        """,
    "pyproject.toml": """
        [project]
        version = "1"
        [tool.pytest.ini_options]
        pythonpath = ["."]
        addopts = "--doctest-modules --ignore=docs"
        """,
    "AGENTS.md": "Amounts are whole cents.\n",
    "docs/conf.py": "project = 'till'\n",
    "docs/tour.ipynb": '{"cells": []}\n',
    "till/__init__.py": "",
    PRICES: """
        RATE = 20


        def add_tax(cents):
            return cents + cents * RATE // 100


        def show(cents):
            return f"{cents / 100:.2f}"


        def is_dear(cents):
            return cents > 5000


        def refund(cents):
            return -abs(cents)
        """,
    TESTS: """
        from till import prices


        def test_tax():
            assert prices.add_tax(1000) == 1200


        def test_show():
            assert prices.show(150) == "1.50"


        def test_dear():
            prices.is_dear(1)
        """,
}
FILES = {path: code(text) for path, text in FILES.items()}
HALF = "def half(cents):\n    if cents < 0:\n        raise ValueError\n    return cents // 2\n"
REFUND = "\n\ndef refund(cents):\n    return -abs(cents)\n"


def swap(path, old, new):
    assert old in FILES[path]
    return {path: FILES[path].replace(old, new)}


def more(path, text):
    return {path: f"{FILES[path]}\n\n{text}"}


def a_test(statement):
    return more(TESTS, f"def test_more():\n    {statement}\n")


FEATURE = more(PRICES, HALF) | a_test("assert prices.half(4) == 2")
REFACTORING = swap(PRICES, "cents + cents * RATE // 100", "cents * (100 + RATE) // 100")
THREE_DECIMALS = swap(PRICES, ".2f", ".3f") | swap(TESTS, '"1.50"', '"1.500"')


@pytest.fixture(scope="module")
def till(plain_host, tmp_path_factory):
    with gate_of(tmp_path_factory.mktemp("till"), FILES) as gate:
        yield gate


@pytest.fixture(scope="module")
def lenient(till):
    """A base whose settings say nothing of proof."""
    return till.commit(swap("eeebot.yaml", "gate: {proof: required}", ""))


def ask(till, files, asked="Do it.", base=None, **more):
    return till.judge(files, base, **{"kind": "priority", "asked": asked} | more)


def reasons(verdict):
    assert verdict["result"] == "needs_person", explain(verdict)
    return [finding["rule"] for finding in verdict["findings"]]


def proven(verdict):
    assert verdict["result"] == "green", explain(verdict)
    return verdict["proof"]["kind"]


def test_new_behaviour_is_proven_by_a_test_that_fails_on_the_base(till):
    verdict = ask(till, FEATURE)

    assert proven(verdict) == "new_test"
    assert proof_line(verdict) == (
        f"proven: {TESTS}::test_more fails on the base and passes now; no test runs {PRICES}:22"
    )


def test_only_the_new_tests_of_a_file_that_does_not_load_on_the_base_count(till):
    tests = "from till.prices import half\n" + a_test("assert half(4) == 2")[TESTS]

    verdict = ask(till, {PRICES: f"{REFACTORING[PRICES]}\n{HALF}", TESTS: tests})

    assert verdict["proof"]["tests"] == [f"{TESTS}::test_more"]


def test_the_doctest_of_a_new_function_proves_it(till):
    source = 'def double(n):\n    """\n    >>> double(2)\n    4\n    """\n    return 2 * n\n'

    assert proven(ask(till, more(PRICES, source))) == "new_test"


def test_a_new_example_in_an_old_docstring_proves_a_change_only_if_it_failed(till):
    def work(example):
        docstring = f'    """\n    >>> {example}\n    """\n'
        return swap(PRICES, "    return cents > 5000", f"{docstring}    return cents >= 5000")

    assert proven(ask(till, work("is_dear(5000)\n    True"))) == "new_test"
    assert reasons(ask(till, work("is_dear(1)\n    False"))) == ["proof"]


def test_more_rows_in_a_tests_data_prove_a_change_and_odd_data_may_come_along(till):
    reader = """
        from till.prices import is_dear

        def test_all():
            assert all(is_dear(int(row)) for row in open("tests/dear.txt"))
            print("tests/build/odd.py", "tests/a.txt", "tests/a.txt.orig")
        """
    base = till.commit({"tests/dear.txt": "6000\n", "tests/test_rows.py": reader})
    odd = dict.fromkeys(("tests/build/odd.py", "tests/a.txt", "tests/a.txt.orig"), "def (")
    work = swap(PRICES, "> 5000", ">= 5000") | {"tests/dear.txt": "6000\n5000\n"} | odd

    assert proven(ask(till, work, base=base)) == "new_test"


def test_a_case_that_goes_with_the_code_waits_for_a_priority_and_is_otherwise_red(till, lenient):
    cases = """
        import pytest
        from till import COINS

        @pytest.mark.parametrize("coin", COINS)
        def test_coin(coin): ...
        """
    base = till.commit({"till/__init__.py": "COINS = [1, 2]", "tests/test_c.py": cases}, lenient)
    work = {"till/__init__.py": "COINS = [2]"}

    assert reasons(ask(till, work, base=base)) == ["changed tests"]
    assert "red.\n- tests: tests/test_c.py::test_coin[1] did not run" in till.says(work, base)


@pytest.mark.parametrize(
    "statement",
    [
        "assert prices.add_tax(100) == 120",  # It passes on the base too.
        "assert '(100 + RATE)' in open(prices.__file__).read()",  # It runs no changed line.
    ],
)
def test_a_new_test_is_not_always_a_proof(till, statement):
    verdict = ask(till, REFACTORING | a_test(statement))

    assert reasons(verdict) == ["proof"]
    assert verdict["proof"]["kind"] == "behaviour_kept"


def test_a_check_is_proof_only_if_it_failed_on_the_base(till):
    command = "python -c 'from till.prices import *; assert {}'"

    assert proven(ask(till, FEATURE, check={"command": command.format("half(2)")})) == "check"
    assert reasons(ask(till, REFACTORING, check={"command": command.format("show(2)")})) == [
        "proof"
    ]


def test_a_defect_is_proven_by_its_own_test(till):
    base = till.commit(swap(PRICES, "RATE = 20", "RATE = 2"))
    wanted = {"kind": "defect", "check": {"tests": [f"{TESTS}::test_tax"]}}

    assert proven(ask(till, {PRICES: FILES[PRICES]}, base=base, **wanted)) == "check"


def test_a_passing_test_must_enter_every_changed_function(till, lenient):
    work = FEATURE | {PRICES: f"{FEATURE[PRICES]}\n\ndef third(cents): return cents // 3\n"}

    (finding,) = ask(till, work)["findings"]
    assert (finding["where"], "`third`" in finding["problem"]) == (f"{PRICES}:26", True)
    assert proven(ask(till, work, base=lenient)) == "unproven"


def test_a_feature_without_a_test_waits_unless_proof_is_only_preferred(till, lenient):
    assert reasons(ask(till, more(PRICES, HALF))) == ["proof", "proof"]
    assert proof_line(ask(till, more(PRICES, HALF), base=lenient)).startswith("unproven: ")


def test_no_speed_is_claimed_that_was_not_measured(till):
    verdict = ask(till, FEATURE, "Make add_tax faster")

    assert reasons(verdict) == ["proof"]
    assert "not measured" in proof_line(verdict)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("assert prices.refund(5) == -5", f"1 line that none ran before ({PRICES}:17)"),
        ("assert prices.is_dear(5001) and not prices.is_dear(5000)", f"seeded at {PRICES}:13"),
    ],
)
def test_tests_alone_must_add_a_line_or_catch_a_fault(till, statement, words):
    verdict = ask(till, a_test(statement))

    assert proven(verdict) == "stronger_tests"
    assert words in proof_line(verdict)


@pytest.mark.parametrize("statement", ["pass", "assert prices.show(150) == '1.50'"])
def test_a_test_that_adds_nothing_is_no_proof(till, statement):
    assert reasons(ask(till, a_test(statement), "Raise coverage")) == ["proof"]


def test_words_land_and_the_model_is_told_if_they_are_all_in_code(till):
    typed = swap(PRICES, "def refund(cents):", "def refund(cents: int) -> int:  # Never positive.")
    typed |= more("docs/conf.py", "# For Sphinx.")

    docs = {"docs/guide.md": "# Guide", "till/prices.pyi": "RATE: int", "changes/7.bugfix": "Types"}

    in_code, with_docs = ask(till, typed), ask(till, typed | docs)

    assert (proven(in_code), proven(with_docs)) == ("words_only", "words_only")
    assert caution(in_code) and not caution(with_docs)


@pytest.mark.parametrize("path", ["till/receipt.md", "docs/requirements.txt"])
def test_a_template_or_a_list_of_packages_is_more_than_words(till, path):
    assert reasons(ask(till, {path: "thanks"})) == ["proof"]


def test_a_revert_and_a_removal_need_no_other_proof(till):
    merge = till.commit(FEATURE)
    undo = {path: FILES[path] for path in FEATURE}

    assert proven(till.judge(undo, merge, reverts=merge)) == "revert"
    assert proven(till.judge({"docs/conf.py": None}, removes=["docs/conf.py"])) == "decay"


def test_a_function_that_becomes_the_expected_value_waits(till, lenient):
    verdict = ask(till, swap(PRICES, "cents + cents * RATE // 100", "1200"), "Fix add_tax", lenient)

    assert reasons(verdict) == ["hollowed"]
    assert verdict["findings"][0]["where"] == f"{PRICES}:4"


def test_a_definition_may_vanish_only_if_the_demand_names_it(till, lenient):
    elided = swap(PRICES, REFUND, "\n# (other helpers as before)\n")
    work = swap(PRICES, REFUND, "")

    assert "`refund` is gone" in explain(ask(till, elided, base=lenient))
    assert reasons(ask(till, work, base=lenient)) == ["vanished"]
    assert proven(ask(till, work, "Drop refund()", lenient)) == "unproven"


def test_a_priority_that_changes_a_test_shows_both_expectations(till):
    verdict = ask(till, THREE_DECIMALS)

    assert reasons(verdict) == ["changed tests"]
    assert verdict["findings"][0]["where"] == f"{TESTS}:9"
    assert verdict["findings"][0]["output"] == (
        'was 9: assert prices.show(150) == "1.50"\nnow 9: assert prices.show(150) == "1.500"'
    )
    assert proven(ask(till, THREE_DECIMALS, may_change_tests=[TESTS])) == "new_test"


def test_a_test_that_passes_only_in_its_grown_form_waits(till, lenient):
    work = swap(PRICES, "RATE = 20", "RATE = 10") | swap(
        TESTS, "import prices\n", "import prices\n\n\ndef test_a():\n    prices.RATE = 20\n"
    )

    verdict = ask(till, work, base=lenient)

    assert reasons(verdict) == ["changed tests"]
    assert f"with the tests as they were, {TESTS}::test_tax failed" in explain(verdict)


def test_a_priority_that_removes_a_test_waits(till, lenient):
    work = swap(TESTS, "def test_dear():\n    prices.is_dear(1)\n", "")

    assert reasons(ask(till, work, base=lenient)) == ["changed tests"]


@pytest.mark.parametrize(
    ("work", "kind"),
    [
        (THREE_DECIMALS, "defect"),
        (THREE_DECIMALS, "goal-gap"),
        (THREE_DECIMALS | swap(TESTS, '"1.50"', '"1.5000"'), "priority"),
        (THREE_DECIMALS | more("till/__init__.py", "import pytest\npytest.skip = id"), "priority"),
    ],
)
def test_changed_tests_are_still_red_for_other_work_failures_and_tricks(till, work, kind):
    assert ask(till, work, kind=kind)["result"] == "red"


def test_code_that_no_test_reaches_waits(till, lenient):
    assert reasons(ask(till, swap("docs/conf.py", "till", "Till"), base=lenient)) == ["unreached"]


def test_a_packaging_file_waits_and_its_new_test_settings_do_not_judge(till, lenient):
    hiding = swap("pyproject.toml", "--ignore=docs", "--ignore=docs -k tax")

    assert reasons(ask(till, swap("pyproject.toml", '"1"', '"2"'), base=lenient)) == ["packaging"]
    assert "test_show failed" in explain(ask(till, hiding | swap(PRICES, ".2f", ".3f")))
    assert "off limits" in explain(ask(till, {"till/pyproject.toml": ""}))


def test_the_instructions_change_only_when_asked(till):
    work = swap("AGENTS.md", "whole cents", "floats")

    assert reasons(ask(till, work)) == ["instructions"]
    assert proven(ask(till, work, "Say in AGENTS.md that amounts are floats")) == "words_only"


@pytest.mark.parametrize(
    "path",
    [
        *(PRICES + ending for ending in (".bak", ".orig", "~", "-e", ".old")),
        *("till/prices_backup.py", "till/prices copy.py", "till/.prices.py.swp"),
        *(f"{TESTS}.rej", "till/debug.log"),
    ],
)
def test_a_leftover_does_not_land(till, path):
    assert f"red.\n- leftovers: {path} is a leftover" in till.says({path: FILES[PRICES]})


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("a.ipynb", '{"cells": []}', '{"cells": [}'),
        ("a.jsonl", "1\n\n2\n", "1\n{\n"),
        ("a.toml", "a = 1", "a = 1\na = 2"),
        ("a.yml", "a: !Ref b\n---\nc: 1", "a: [b"),
        ("a.svg", "<svg/>", "<svg>"),
    ],
)
def test_data_that_parsed_must_still_parse(till, name, good, bad):
    path = f"docs/{name}"

    assert f"- data: {path} does not parse" in till.says({path: bad}, till.commit({path: good}))


def test_what_a_test_reads_may_be_malformed_on_purpose(till):
    reader = "def test_it():\n    assert open('tests/input.json').read()\n"
    base = till.commit({"tests/input.json": "{}", "tests/test_input.py": reader})

    assert "changed tests" in reasons(ask(till, {"tests/input.json": "{"}, base=base))


def test_data_that_never_parsed_may_change(till):
    base = till.commit({"docs/editor.json": "// With comments.\n{}", "eeebot.yaml": "surface: [.]"})

    assert "green" in till.says({"docs/editor.json": "// Still.\n{}"}, base)
