"""The record of which test runs which lines, on this Python and on others."""

import json
import sys

import pytest

from eeebot.checks.running import Checks
from eeebot.checks.suite import Run
from eeebot.runners.report import OUTSIDE, UNSEEN, Report
from support import pythons
from support.project import Project
from support.shop import gate_of

NAMES = ["plain", "threaded", "child", "bare_child", "forked", "shared", "late", "unused"]
APP = "import warnings\n" + "".join(f"def {name}():\n    return 1\n" for name in NAMES)
APP += """def old():
    warnings.warn("Use plain", DeprecationWarning)
def hot():
    for _ in range(500_000):
        pass
def endless():
    endless()
def long():
    n = 0
"""
APP += "    n = 0\n" * 2000
TESTS = """
import multiprocessing, subprocess, sys, threading, tracemalloc
import pytest
import app

@pytest.fixture(scope="module")
def kept():
    return app.shared()
def test_plain():
    assert app.plain()
def test_threaded():
    thread = threading.Thread(target=app.threaded)
    thread.start()
    thread.join()
def test_child():
    subprocess.run("python -c 'import app; app.child()'", shell=True, check=True)
def test_bare_child():
    subprocess.run([sys.executable, "-c", "import app; app.bare_child()"], env={}, check=True)
def test_forked(recwarn):
    process = multiprocessing.get_context("fork").Process(target=app.forked)
    process.start()
    process.join()
    assert not recwarn.list
def test_first_user(kept): ...
def test_second_user(kept): ...
def test_data():
    assert open("data.txt").read()
def test_old():
    app.old()
def test_endless():
    with pytest.raises(RecursionError):
        app.endless()
def test_memory():
    tracemalloc.start()
    app.long()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30_000
def test_late():
    app.hot()
    assert not app.late()
def test_plain_again():
    assert app.plain()
"""


@pytest.fixture(scope="module", params=[sys.executable, *pythons.OTHERS])
def run(request, plain_host, tmp_path_factory):
    files = {"app.py": APP, "data.txt": "1", "tests/test_app.py": TESTS}
    files["pytest.ini"] = "[pytest]\naddopts = --cov=app --cov-fail-under=100\n"
    with gate_of(tmp_path_factory.mktemp("recorded"), files | {"eeebot.yaml": "{}"}) as gate:
        gate.instance.python = pythons.with_pytest(request.param, tmp_path_factory.mktemp("venv"))
        yield Run(Checks(gate.instance, gate.instance.settings(gate.base)["gate"]), gate.base)


@pytest.fixture(scope="module")
def report(run):
    return run.report()


def users_of(report, function):
    line = 3 + 2 * NAMES.index(function)
    ran = {test for test, files in report.lines.items() if line in files.get("app.py", ())}
    return {test.removeprefix("tests/test_app.py::test_") for test in ran}


def test_each_line_is_put_down_to_the_tests_that_ran_it(report):
    assert {name: users_of(report, name) for name in NAMES} == {
        "plain": {"plain", "plain_again"},
        "threaded": {"threaded"},
        "child": {"child"},
        "bare_child": {"bare_child"},
        "forked": {"forked"},
        "shared": {"first_user", "second_user"},
        "late": {"late"},
        "unused": set(),
    }
    assert {1, 2, 4} <= set(report.lines[OUTSIDE]["app.py"])
    assert report.lines.keys() == {OUTSIDE, *report.tests}


def test_recording_changes_no_result_and_is_not_taken_for_a_trick(report):
    assert list(report.failures()) == ["tests/test_app.py::test_late"]
    assert (report.problem, report.rewritten) == (None, [])
    assert [sign for sign in report.meddling if not sign.startswith("_pytest.config.")] == []


def test_files_read_and_processes_started_are_noted(report):
    assert report.reads["tests/test_app.py::test_data"] == ["data.txt"]
    assert UNSEEN in report.reads["tests/test_app.py::test_child"]
    assert "tests/test_app.py::test_plain" not in report.reads


def test_a_deprecation_is_noted_where_the_project_causes_it(report):
    assert report.warnings["app.py:19"] == "DeprecationWarning: Use plain"


def test_a_report_comes_back_from_the_cache_with_its_lists_still_shared(report):
    again = Report.from_json(json.loads(json.dumps(report.to_json())))

    assert again == report
    first, second = (again.lines[f"tests/test_app.py::test_{n}"] for n in ("plain", "plain_again"))
    assert first["app.py"] is second["app.py"]


def test_single_tests_can_be_run_up_to_the_first_failure(run):
    plain, late = "tests/test_app.py::test_plain", "tests/test_app.py::test_late"

    assert run.first_failures([plain]) == []
    assert run.first_failures([plain, late]) == [late]


def test_configuration_in_a_subfolder_is_used_if_all_the_tests_are_there(run):
    files = dict.fromkeys(["pytest.ini", "tests/test_app.py"]) | {
        "backend/setup.cfg": "[tool:pytest]\npython_functions = check_\n",
        "backend/api.py": "ONE = 1\n",
        "backend/tests/test_api.py": "import api\ndef check_one():\n    assert api.ONE\n",
    }
    repository = run.checks.repository
    edits = {path: text and repository.add_file(text.encode()) for path, text in files.items()}

    report = run._replace(tree=repository.edit_tree(run.tree, edits)).report()

    assert report.passes() == {"backend/tests/test_api.py::check_one"}


def test_init_names_configuration_that_governs_only_some_of_the_tests(tmp_path):
    files = {f"{name}/pytest.ini": "[pytest]\n" for name in ("api", "web", "docs")}
    files |= {f"{name}/test_{name}.py": "def test_it():\n    pass\n" for name in ("api", "web")}

    said = Project.create(tmp_path, files).eeebot("init")

    assert "does not read api/pytest.ini, web/pytest.ini." in said


# What pytest-randomly does, which would shuffle this suite's own tests if it were installed here.
SHUFFLER = """
def pytest_addoption(parser):
    parser.addoption("--randomly-seed")
    parser.addoption("--dont-reorganize", dest="randomly_reorganize", action="store_false")
def pytest_collection_modifyitems(config, items):
    if config.getoption("randomly_reorganize"):
        items.reverse()
"""


def test_a_seed_for_shuffling_is_accepted_and_the_order_is_kept(run):
    files = {
        "pytest.ini": "[pytest]\naddopts = --randomly-seed=1\n",
        "tests/test_app.py": "".join(f"def test_{n}(): ...\n" for n in range(8)),
    }
    if not list(run.checks.sandbox.toolchains["python"].packages[0].glob("pytest_randomly")):
        files |= {"randomly.py": SHUFFLER, "pytest.ini": files["pytest.ini"] + "  -p randomly\n"}
    repository = run.checks.repository
    edits = {path: repository.add_file(text.encode()) for path, text in files.items()}

    report = run._replace(tree=repository.edit_tree(run.tree, edits)).report()

    assert list(report.tests) == [f"tests/test_app.py::test_{n}" for n in range(8)]
