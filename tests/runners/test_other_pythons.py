"""A cycle, the choice of tests and the survey, for a project whose Python is not eeebot's own."""

import os
import sys

import pytest

from eeebot.adopt.init import init
from eeebot.checks.running import Checks
from eeebot.checks.suite import Run
from eeebot.runners import table
from eeebot.state.instance import open_instance
from support import pythons
from support.project import Project, run
from support.scripted_model import finish, propose, write
from support.shop import code, gate_of
from support.surveying import found, only, survey

CODE, TEST = "till/prices.py", "tests/test_prices.py"
FILES = {
    "pytest.ini": "[pytest]\naddopts = --cov=till --cov-fail-under=100\n",
    "till/__init__.py": "",
    CODE: code("""
        def net(cents):
            if cents < 0:
                raise ValueError(cents)
            return cents * 5 // 6
        def refund(cents):
            return -cents
        """),
    TEST: code("""
        import subprocess, sys
        from concurrent.futures import ThreadPoolExecutor
        from till import prices
        def test_net():
            assert [prices.net(n) for n in (0, 6, 601)] == [0, 5, 500]
        """),
}
NEW_CODE = "def half(cents):\n    return cents // 2\ndef twice(cents):\n    return cents * 2\n"
NEW_TESTS = code("""
    def test_in_a_thread():
        with ThreadPoolExecutor() as pool:
            assert pool.submit(prices.half, 4).result() == 2
    def test_in_a_process():
        script = "from till import prices; print(prices.twice(4))"
        assert subprocess.check_output([sys.executable, "-c", script]) == b"8\\n"
    """)


@pytest.mark.parametrize("python", pythons.OTHERS)
def test_work_is_proven_tests_are_selected_and_gaps_are_found(python, tmp_path, model):
    os.environ["EEEBOT_PYTHON"] = str(pythons.with_pytest(python, tmp_path / "venv"))
    project = Project.create(tmp_path / "till", FILES)
    init(project.root)
    project.eeebot("ask", "Add half and twice")
    edits = write(CODE, FILES[CODE] + NEW_CODE), write(TEST, FILES[TEST] + NEW_TESTS)
    model.will(propose("Add half and twice", [CODE]), *edits, finish())

    record = project.cycle()

    proof = record["gate"]["proof"]
    assert (record["outcome"], proof["kind"], proof.get("not_run")) == (
        "integrated",
        "new_test",
        None,
    )
    assert proof["tests"] == [f"{TEST}::test_in_a_process", f"{TEST}::test_in_a_thread"]

    with open_instance(project.root) as instance:
        repository, tip = instance.repository, instance.tip()
        edited = project.read(CODE).replace("// 2", ">> 1").encode()
        tree = repository.edit_tree(tip, {CODE: repository.add_file(edited)})
        report = Run(Checks(instance), tip).recall()
        chosen = table.of_file(CODE).select(repository, instance.cache, tip, tree, report, False)
    assert chosen == set(proof["tests"])  # A test that starts a process is chosen by its imports.

    only(project, "mutants")
    survey(project)
    assert set(found(project)) == {"net", "refund"}
    assert project.state("findings.yaml")["faults"]["caught"] > 3


@pytest.mark.parametrize("python", pythons.OTHERS)
def test_syntax_that_only_the_projects_python_knows_waits_for_a_person(python, tmp_path):
    newer = "type Cents = int\n"
    if sys.version_info >= (3, 12) or run(python, "-c", newer, status=None).returncode:
        pytest.skip("This needs eeebot on Python 3.11, and the project on a later one.")
    os.environ["EEEBOT_PYTHON"] = str(pythons.with_pytest(python, tmp_path / "venv"))

    with gate_of(tmp_path / "till", FILES | {"eeebot.yaml": "surface: [till/]"}) as gate:
        said = gate.says({CODE: FILES[CODE] + newer})

    assert f"needs a person.\n- py_compile: {CODE} compiles" in said
