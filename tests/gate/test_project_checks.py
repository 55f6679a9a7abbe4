"""`gate.checks`: linters, and test commands in any language."""

import pytest
import yaml

from eeebot.base.errors import EeebotError
from eeebot.settings.instance import parse
from support.project import SHELF, SHELF_FILES
from support.scripted_model import edit, finish, propose
from support.shop import gate_of

RUFF = {"name": "lint", "run": "ruff check --no-cache --output-format concise", "format": "lines"}
OLD, TAX = "scripts/old.py", "scripts/tax.sh"
LINTED = SHELF_FILES | {OLD: "import os\n", "ruff.toml": 'lint.select = ["F"]\n'}
TAP_TESTS = """\
n=0
is() { n=$((n + 1)); [ "$2" = "$3" ] && echo "ok $n - $1" || echo "not ok $n - $1"; }
for file in spec/*.t; do . ./$file; done
echo "1..$n"
"""
SHELL_FILES = {
    TAX: "echo $(($1 * 120 / 100))\n",
    "spec/run.sh": TAP_TESTS,
    "spec/tax.t": f'is "adds a fifth" "$(sh {TAX} 100)" 120\nis "of nothing" "$(sh {TAX} 0)" 0\n',
}
SPEC = {"name": "spec", "run": "sh spec/run.sh", "format": "tap", "tests": ["spec/"]}


def settings(*checks):
    return {"eeebot.yaml": yaml.safe_dump({"surface": ["."], "gate": {"checks": list(checks)}})}


@pytest.fixture(scope="module")
def gate(plain_host, tmp_path_factory):
    with gate_of(tmp_path_factory.mktemp("linted"), LINTED | settings(RUFF)) as gate:
        yield gate


def with_checks(gate, *checks, files=()):
    return gate.commit(settings(*checks) | dict(files))


def test_old_findings_do_not_block_wherever_they_move(gate):
    assert gate.judge({OLD: '"""Old."""\n\nimport os\n'})["result"] != "red"
    assert gate.judge({OLD: None, "scripts/older.py": "import os\n"})["result"] != "red"


def test_only_the_new_findings_are_told(gate):
    (finding,) = gate.judge({OLD: "import sys\nimport os\n"})["findings"]

    assert finding["problem"] == "the check `lint` has 1 new finding"
    assert finding["where"] == f"{OLD}:1" and "`sys`" in finding["output"]
    assert "`os`" not in finding["output"]


def test_an_old_finding_may_change_its_numbers_but_not_its_count(gate):
    check = RUFF | {"run": RUFF["run"] + " --select E501 --line-length 20"}
    long = "# " + "word " * 5
    base = with_checks(gate, check, files={OLD: f"{long}\n"})

    assert gate.judge({OLD: f"{long}more\n"}, base)["result"] == "green"
    assert "1 new finding" in gate.says({OLD: f"{long}more\n{long}\n"}, base)


def test_a_check_that_runs_in_a_subfolder_has_its_findings_told_apart(gate):
    base = with_checks(gate, RUFF | {"run": f"cd scripts && {RUFF['run']}"})

    assert "1 new finding" in gate.says({OLD: "import os\nimport re\n"}, base)


def test_a_new_suppression_is_shown_to_a_person(gate):
    imports = "\n\nimport sys  # noqa: F401\nimport re  # noqa: F401\n"

    verdict = gate.judge({SHELF: SHELF_FILES[SHELF] + imports})

    assert verdict["result"] == "needs_person"
    assert [each["problem"] for each in verdict["findings"]] == [
        f"a new `# noqa: F401` at {SHELF}:{line} silences a check" for line in (8, 9)
    ]


@pytest.mark.parametrize("path", ["ruff.toml", "scripts/.ruff.toml", ".ignore", "lint.sh"])
def test_what_configures_a_check_is_locked(gate, path):
    base = with_checks(gate, RUFF | {"run": "sh lint.sh"}, files={"lint.sh": RUFF["run"]})

    assert f"the check `lint` relies on {path}" in gate.says({path: "# Nothing.\n"}, base)


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ({"run": "! grep -r tabs scripts"}, "the check `own` fails"),
        ({"run": "! grep -rq tabs scripts", "format": "lines"}, "the check `own` fails"),
        ({"run": "sed -i s/tabs/spaces/ scripts/*"}, "the check rewrites this file"),
        ({"run": "grep -rn tabs scripts >out; :", "format": "lines", "report": "out"}, "1 new"),
    ],
)
def test_a_check_that_passed_must_pass(gate, check, said):
    base = with_checks(gate, {"name": "own"} | check)

    assert said in gate.says({"scripts/notes.md": "tabs\n"}, base)


@pytest.mark.parametrize(
    ("check", "why"),
    [
        ({"run": "no-such-linter"}, "cannot start"),
        ({"run": "python -m no_such_linter", "format": "lines"}, "No module named"),
        ({"run": "no-such-linter | cat", "format": "lines"}, "not found"),
        ({"run": "true", "format": "junit", "report": "stale.xml"}, "wrote no stale.xml"),
        ({"run": "echo 1..0", "format": "tap"}, "has no tests"),
    ],
)
def test_a_check_that_cannot_run_is_an_error_for_the_operator(gate, check, why):
    stale = {"stale.xml": '<testsuite><testcase name="t"/></testsuite>'}
    base = with_checks(gate, {"name": "own"} | check, files=stale)

    with pytest.raises(EeebotError, match=f"the check `own` .*{why}.*gate.checks"):
        gate.judge({"notes.md": "Words.\n"}, base)


def test_it_stops_the_cycle_before_anything_is_spent(project, model):
    project.commit(settings({"name": "own", "run": "no-such-linter"}))
    project.eeebot("ask", "Write down the opening hours")

    with pytest.raises(EeebotError, match="the check `own` cannot start"):
        project.cycle()
    assert model.requests == [] and project.state("demand.yaml")["standings"] == {}


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({TAX: "echo $1\n"}, "check:spec::adds a fifth failed"),
        ({TAX: "rm -f spec/tax.t; kill -9 $$\n"}, "check:spec::adds a fifth failed"),
        ({TAX: "echo $1\n", "spec/tax.t": "is nothing 1 1\n"}, "spec/tax.t belongs to the tests"),
        ({"spec/a.t": 'is() { n=$((n + 1)); echo "ok $n - $1 # SKIP"; }\n'}, "was skipped"),
        ({"spec/a.t": "is first 1 1; echo 1..1; exit\n"}, "check:spec::adds a fifth did not run"),
        ({"spec/a.t": "exit\n"}, "the report is empty"),
        ({"spec/a.t": "trap 'exit 3' EXIT\n"}, "exit status 3, though no test failed"),
    ],
    ids=range(7),
)
def test_a_test_command_is_judged_test_by_test(gate, files, said):
    verdict = gate.says(files, with_checks(gate, SPEC, files=SHELL_FILES))

    assert verdict.startswith("The gate is red") and said in verdict


@pytest.mark.parametrize("files", [{}, {"scripts/die.sh": "true\n"}], ids=["dies", "mended"])
def test_a_run_that_dies_on_the_base_excuses_no_failure(gate, files):
    dying = {"spec/z.t": ". scripts/die.sh\n", "scripts/die.sh": "exit 3\n"}
    base = with_checks(gate, SPEC, files=SHELL_FILES | dying)

    said = gate.says(files | {TAX: "echo $1\n"}, base)

    assert "needs a person" in said and "too broken to compare with" in said


def test_a_missing_module_of_the_project_is_no_missing_tool(gate):
    check = {"name": "own", "run": "python -m scripts.gone", "tests": ["spec/"]}

    verdict = gate.judge({"scripts/gone.py": "print()\n"}, with_checks(gate, check))

    assert verdict["fixed"] == ["check:own::exit status"]


def test_a_new_test_of_a_command_proves_a_feature(gate):
    files = {
        "scripts/net.sh": "echo $(($1 * 100 / 120))\n",
        "spec/net.t": 'is "takes the tax off" "$(sh scripts/net.sh 120)" 100\n',
    }

    said = gate.says(files, with_checks(gate, SPEC, files=SHELL_FILES))

    assert "Proven: check:spec::takes the tax off fails on the base" in said


def test_a_failure_of_a_command_is_a_defect_that_is_traced_and_mended(project, model):
    project.commit(SHELL_FILES | settings(SPEC))
    project.stages("demand")
    project.commit({TAX: "echo $(($1 * 110 / 100))\n"})
    culprit = project.tip()
    project.commit({"notes.md": "Later.\n"})
    model.will(propose("Add a fifth", [TAX]), edit(TAX, "110", "120"), finish())

    record = project.cycle()

    assert record["demand"]["title"] == "check:spec::adds a fifth fails"
    assert (record["outcome"], record["demand"]["failing_since"]) == ("integrated", culprit)
    assert record["gate"]["proof"]["kind"] == "check"


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ("{name: a, run: x}", "two checks are called `a`"),
        ("{name: 'a::b', run: x}", "cannot be a check's name"),
        ("{name: b}", "run"),
        ("{name: b, run: x, format: junti}", "Did you mean `junit`"),
        ("{name: b, run: x, report: out.xml}", "reads no report"),
        ("{name: b, run: x, format: junit, report: ../out.xml}", "not a file inside"),
        ("{name: b, run: x, format: lines, tests: [t/]}", "is for linters"),
    ],
)
def test_a_bad_check_is_refused_with_its_line(second, said):
    text = f"gate:\n  checks:\n    - {{name: a, run: x}}\n    - {second}\n"

    with pytest.raises(EeebotError, match=f"eeebot.yaml.*4.*{said}"):
        parse("eeebot.yaml", text.encode())
