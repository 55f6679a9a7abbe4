"""From failing tests to the first request: one defect for each cause, and where to look for it."""

from eeebot.agent import briefing, suspects
from eeebot.checks import failing_tests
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
