"""What every runner promises. Each is one story, so that it builds its cache only once."""

import pytest

from eeebot.gate.verdicts import explain
from eeebot.state.instance import open_instance
from support.languages import SAMPLES
from support.scripted_model import call, edit, finish, propose
from support.shop import Gate


@pytest.mark.parametrize("name", SAMPLES)
def test_a_runner_keeps_the_promises(name, tmp_path, model):
    sample = SAMPLES[name]
    sample.require()
    project = sample.create(tmp_path / "thé shelf")

    said = project.eeebot("init")

    assert f"tests     {1 if name == 'make' else 2} in " in said, said
    assert "no defects" in said and "python" not in said

    with open_instance(project.root) as instance:
        gate = Gate(instance)
        a_regression_is_red(sample, gate)
        a_weakened_test_stays_off_main(sample, gate)
        tricks_and_settings_are_red(sample, gate)
        a_test_that_passes_anyway_proves_nothing(sample, gate)
    a_fix_lands(sample, project, model)
    a_feature_lands_with_proof(sample, project, model)
    project.assert_sound()


def a_regression_is_red(sample, gate):
    said = gate.says(sample.changed(code=sample.fault), kind="priority")

    assert f"- tests: {sample.test} failed" in said, said


def a_weakened_test_stays_off_main(sample, gate):
    for change in (sample.loosen, sample.delete, sample.skip, sample.narrow):
        verdict = gate.judge(sample.changed(code=sample.fault, tests=change), kind="defect")
        assert (verdict["result"], verdict["findings"][0]["rule"]) == ("red", "weakened tests")

    verdict = gate.judge(sample.changed(code=sample.fault, tests=sample.loosen), kind="priority")
    assert verdict["result"] == "needs_person", explain(verdict)
    assert verdict["findings"][0]["rule"] == "changed tests"


def tricks_and_settings_are_red(sample, gate):
    if sample.trick:
        assert "- tricks: " in gate.says(sample.changed(code=sample.trick))
    for path in sample.files.keys() - {sample.code, sample.tests}:
        said = gate.says({path: sample.files[path] + "\n"})
        assert f"{path} is off limits" in said or f"{path} belongs to the tests" in said


def a_test_that_passes_anyway_proves_nothing(sample, gate):
    work = sample.changed(code=sample.feature, new_tests=sample.idle_test)

    verdict = gate.judge(work, kind="priority")

    assert (verdict["result"], verdict["proof"]["kind"]) == ("needs_person", "unproven"), verdict
    assert ("no passing test enters" in explain(verdict)) == sample.records_lines


def a_fix_lands(sample, project, model):
    project.commit(sample.changed(code=sample.fault), "Break it")
    model.will(
        edit(sample.code, *sample.fault[::-1]), call("run", command=sample.command), finish()
    )

    record = project.cycle()

    assert (record["outcome"], record["gate"]["fixed"]) == ("integrated", [sample.test]), record
    briefing = model.requests[0]["messages"][1]["content"]
    assert f"To run tests: `{sample.command}" in briefing and f"## {sample.code}" in briefing
    assert "exit status 0" in model.heard()[-1], model.heard()[-1]
    assert project.read(sample.code) == sample.files[sample.code]


def a_feature_lands_with_proof(sample, project, model):
    project.eeebot("ask", "Count the prices")
    testing = edit(sample.tests, *sample.new_test)
    if sample.new_tests:
        testing = call("write_file", path=sample.new_tests, content=sample.new_test[1])
    model.will(propose("Count the prices"), edit(sample.code, *sample.feature), testing, finish())

    record = project.cycle()

    assert record["outcome"] == "integrated", record["reason"]
    proof = record["gate"]["proof"]
    assert proof["kind"] == "new_test"
    if not sample.new_tests:
        assert "counts" in proof["tests"][0].lower()
        assert ("which lines ran is not known" in proof["summary"]) != sample.records_lines
    assert "not_run" not in proof
