"""From failing tests to the first request: one defect for each cause, and where to look for it."""

from eeebot.agent import briefing, suspects
from eeebot.checks import failing_tests
from eeebot.checks.defects import with_the_same_cause
from eeebot.demand import defects
from eeebot.state.instance import open_instance
from support.project import SHELF

FILLER = "".join(f"def filler_{n}(x):\n    return x + {n}\n\n\n" for n in range(200))
CHAIN = {
    "scripts/front.py": "from scripts import middle\ndef show(n):\n    return str(middle.net(n))\n",
    "scripts/middle.py": "from scripts import back\ndef net(n):\n    return n and back.tax(n)\n",
    "scripts/back.py": f"RATE = 2\n\n\n{FILLER}def tax(n):\n    return n * RATE\n",
    "tests/test_front.py": "import pytest\nfrom scripts.front import show\n"
    "def test_nothing():\n    assert show(0) == '0'\n"
    + "".join(
        f"@pytest.mark.parametrize('n', range(1, 17))\n"
        f"def test_{n}(n):\n    assert {'len(show(n * 5)) and ' * (n % 2)}show(n) == str(n * 2)\n"
        for n in range(10)
    ),
}


def test_one_wrong_line_is_one_defect_and_is_shown_though_it_is_three_calls_away(project):
    project.commit(CHAIN)
    wrong = project.read("scripts/back.py").replace("n * RATE", "n - RATE")
    project.commit({"scripts/back.py": wrong}, "Tidy the tax")
    project.break_the_shelf()

    with open_instance(project.root) as instance:
        failing_tests.recheck(instance)
        many, shelf = defects.gather(instance)
        plan = {"title": "", "plan": "", "paths": []}
        section = briefing.for_executor(instance, instance, instance.tip(), many, plan)[1]
        assert len(failing_tests.latest(instance)["defects"]) == 11

    assert "160 tests in 10 functions fail" in many["evidence"]
    assert shelf["check"] == {"tests": ["tests/test_shelf.py::test_total"]}
    assert "back.py, lines 804-805 (likeliest: 805)" in section
    assert "def tax(n):\n    return n - RATE" in section
    assert "RATE = 2" in section and '"Tidy the tax", changed scripts/back.py:805' in section
    assert "filler_100" not in section and SHELF not in section


def test_a_wrong_entry_of_a_long_table_is_shown_though_only_the_import_runs_it(project):
    entries = "".join(f'    "size{n}": dict(\n        wide={n},\n    ),\n' for n in range(300))
    table = f"SIZES = {{\n{entries}}}\ndef wide(size):\n    return SIZES[size]['wide']\n"
    test = "from scripts.sizes import wide\ndef test_it():\n    assert wide('size200') == 7\n"
    project.commit({"scripts/sizes.py": table, "tests/test_wide.py": test})

    with open_instance(project.root) as instance:
        failing_tests.recheck(instance)
        section = suspects.section(instance, instance.tip(), *defects.gather(instance))

    assert "wide=200," in section and "wide=199," not in section


def test_what_sets_a_wrong_condition_is_shown_though_every_test_runs_it(project):
    steps = "".join(f"    total += len(words) * 0 * {n}  # {'.' * 60}\n" for n in range(100))
    code = (
        f"def count(words):\n    total = 0\n{steps}    is_long = len(words) > 1\n{steps}"
        "    if is_long:\n        total = -1\n    return total\n"
    )
    tests = "from scripts.words import count\n"
    tests += "".join(f"def test_{n}():\n    assert count('a' * {n}) == 0\n" for n in range(3))
    project.commit({"scripts/words.py": code, "tests/test_words.py": tests})

    with open_instance(project.root) as instance:
        failing_tests.recheck(instance)
        section = suspects.section(instance, instance.tip(), *defects.gather(instance))

    assert "is_long = len(words) > 1" in section and "* 0 * 99 " not in section


def test_one_error_in_the_set_up_of_many_tests_is_one_cause_past_the_feeds_limit_too(project):
    tests = "".join(f"def test_{n}(): ...\n" for n in range(60))
    project.commit({"tests/many/__init__.py": "pytest_plugins = ['1']\n"})
    project.commit({"tests/many/test_many.py": tests})

    with open_instance(project.root) as instance:
        report = failing_tests.run(instance, "local-ci")
        (demand,) = defects.gather(instance)
        listed = failing_tests.latest(instance)["defects"]

    assert len(listed) == 50
    assert len(with_the_same_cause(report, listed, demand["check"]["tests"])) == 60


def test_failures_that_share_only_a_helper_stay_apart(project):
    files = {"scripts/common.py": "def same(x):\n    return x\n"}
    for name in "ab":
        files[f"scripts/{name}.py"] = (
            "from scripts.common import same\ndef f():\n    return same(0)\n"
        )
        files[f"tests/test_{name}.py"] = (
            f"from scripts.{name} import f\ndef test():\n    assert f()\n"
        )
    project.commit(files)

    with open_instance(project.root) as instance:
        failing_tests.recheck(instance)
        assert len(defects.gather(instance)) == 2


def test_local_ci_counts_what_the_selection_missed_and_it_is_not_missed_again(project):
    hidden = f"    assert os.stat({SHELF[::-1]!r}[::-1]).st_size < 100\n"
    project.commit({"tests/test_size.py": f"import os\ndef test_size():\n{hidden}"})
    short = project.read(SHELF)

    def failing_after(text, look):
        project.pretend_the_suite_takes(600)
        if text != project.read(SHELF):
            project.commit({SHELF: text})
        with open_instance(project.root) as instance:
            look(instance)
            return failing_tests.summary(instance)

    def run_all(instance):
        failing_tests.run(instance, "local-ci")

    long = short.replace("sum(prices)", f"sum(prices) + 0 * {'1' * 50}")
    assert failing_after(short, run_all) == "no defects"
    assert failing_after(long, failing_tests.recheck) == "no defects"
    missed = "the selection of tests has missed 1 failure"
    assert failing_after(long, run_all) == f"1 defect, but {missed}"
    assert failing_after(short, failing_tests.recheck) == f"no defects, but {missed}"
