import os

from eeebot.fitness import capabilities
from eeebot.host import gauges, host_capabilities, host_metrics
from eeebot.state.instance import open_instance
from support.project import FIX, wait


def run(project, job):
    with open_instance(project.root) as instance:
        return job.run(instance)


def test_samples_stay_private_and_only_a_gauges_change_is_committed(project, monkeypatch, tmp_path):
    (sensor := tmp_path / "thermal/thermal_zone0/temp").parent.mkdir(parents=True)
    monkeypatch.setattr(gauges, "SENSORS", tmp_path)
    sensor.write_text("54500\n")
    run(project, host_metrics)
    refs = project.refs()
    sensor.write_text("61000\n")
    wait(hours=6)
    run(project, host_metrics)
    assert project.refs() == refs

    sensor.write_text("")
    run(project, host_metrics)

    assert project.state("feeds/host-metrics.yaml")["gauges"]["celsius"] == "probe_unavailable"
    taken = [sample["values"]["celsius"] for sample in host_metrics.samples(project.private)]
    assert taken == [54.5, 61.0, None]


def test_the_executor_is_told_what_the_sandbox_can_run(broken, model):
    line = run(broken, host_capabilities)
    refs = broken.refs()
    assert run(broken, host_capabilities) == line and broken.refs() == refs
    assert "make" in broken.state("feeds/host-capabilities.yaml")["programs"]
    model.will(*FIX)

    broken.cycle()

    assert f"This host: {line}." in model.requests[0]["messages"][1]["content"]


def test_a_host_that_cannot_be_asked_is_unknown_and_the_executor_hears_nothing(project):
    os.environ["EEEBOT_PYTHON"] = "/bin/false"
    assert run(project, host_capabilities).startswith("unknown, as /bin/false")
    assert project.state("feeds/host-capabilities.yaml")["probe"] == "probe_unavailable"
    with open_instance(project.root) as instance:
        assert capabilities.for_executor(instance) == []
