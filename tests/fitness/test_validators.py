"""The job `validators`, and what becomes of its findings."""

import os
from unittest.mock import patch

from eeebot.base.home import HOME
from eeebot.checks import validators
from eeebot.fitness import validator_job as job
from eeebot.state.instance import open_instance
from support.month import VALIDATOR, module
from support.project import Project, eeebot, wait
from support.scripted_model import call, finish, propose

SCRIPT = "scripts/validate_pages.py"


def run_job(project):
    with open_instance(project.root) as instance:
        return job.run(instance)


def feed(project):
    return project.state("feeds/validators.yaml")["validators"]


def test_five_take_their_turn_in_each_run(project):
    project.commit({f"scripts/validate_{n}.py": "" for n in range(7)})
    assert run_job(project) == "ran 5; 5 scripts: 5 clean"
    assert run_job(project) == "ran 5; 7 scripts: 7 clean"
    before = project.refs()
    run_job(project)
    assert project.refs() == before


def test_one_that_only_crashes_or_hangs_is_set_aside_until_it_changes(project, model):
    hang = "import time\ntime.sleep(600)\n"
    project.commit({SCRIPT: "raise KeyError('x')\n", "scripts/validate_slow.py": hang})
    with patch.object(validators, "SECONDS", 1):
        said = [run_job(project) for _ in range(4)]
    assert said[1:] == [
        "ran 2; 2 scripts: 2 crashed",
        "ran 2; 2 scripts: 2 set aside",
        "ran 0; 2 scripts: 2 set aside",
    ]
    assert project.cycle() is None
    assert f"{SCRIPT} is set aside until it changes" in project.eeebot("status")
    project.commit({SCRIPT: VALIDATOR})
    assert run_job(project) == "ran 1; 2 scripts: 1 clean, 1 set aside"


def test_one_that_cries_wolf_is_set_aside_and_silencing_it_is_no_repair(project, model):
    project.commit({SCRIPT: "exit('all is wrong')\n"})
    run_job(project)
    silenced = module("validate_pages", "def validate_pages():\n    return 1\n", "validate_pages()")
    model.will(propose(), *silenced, finish(), finish())
    assert SCRIPT in project.cycle()["gate"]["findings"][0]["problem"]
    for _ in range(2):
        wait(hours=2)
        model.will(call("decline", reason="Nothing is wrong."))
        assert project.cycle()["outcome"] == "declined"

    run_job(project)

    wait(days=1)
    assert "could not mend" in feed(project)[SCRIPT]["set_aside"]
    assert project.cycle() is None


def test_a_finding_that_a_person_mends_costs_no_model_call(project, model):
    project.commit({SCRIPT: VALIDATOR})
    run_job(project)
    project.commit({"docs/a.md": "Bare.\n"})
    run_job(project)
    assert feed(project)[SCRIPT]["evidence"] == "docs/a.md: it has no heading"
    project.commit({"docs/a.md": "# Headed\n"})
    assert project.cycle() is None and model.requests == []
    run_job(project)
    assert feed(project)[SCRIPT]["caught"]


def test_the_starter_passes_its_validator_and_the_example_checkers_bite(tmp_path):
    eeebot("init", tmp_path / "starter")
    starter = Project(tmp_path / "starter")
    os.environ["EEEBOT_HELDOUT"] = str(HOME / "host/heldout")

    def statuses():
        return [each["status"] for each in starter.state("feeds/heldout.yaml")["checkers"].values()]

    assert "1 clean" in starter.make("validators")
    assert statuses() == ["passed"] * 3
    faults = {
        "scripts/broken_links.py": ("unquote(link.path)", "link.path"),
        "scripts/disk_usage.py": ("size_of(child) for child in path", "1 for child in path"),
        "scripts/log_digest.py": (r'fatal)\b.*"', 'fatal).*"'),
    }
    starter.commit({path: starter.read(path).replace(*fault) for path, fault in faults.items()})
    starter.eeebot("scorecard")
    assert statuses() == ["failed"] * 3
