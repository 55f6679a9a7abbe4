import pytest

from eeebot.agent import guidance
from eeebot.base import clock
from eeebot.demand import queue
from eeebot.gate.judge import judge
from eeebot.gate.verdicts import headline, request_for
from eeebot.night.trials import chance
from eeebot.state.instance import open_instance
from support.night import CASES, CASES_TEXT, SKILL, SKILL_TEXT, SURFACE, briefing, job, put, stored
from support.project import SHELF_TEST, wait
from support.scripted_model import Raw, call, edit, finish, propose, write


def attempts(with_skill, without, trials=3):
    """The executor writes one word when its prompt has the skill, and another when not."""

    def reply(request):
        return write("docs/unit.md", with_skill if "## Skill" in briefing(request) else without)

    return [reply, finish()] * 2 * trials


def result(project):
    return project.state("skills.yaml")["skills"]["shelf-prices"]


def offer(project, task="Add up the prices on the shelf"):
    with open_instance(project.root) as instance:
        sections, _ = guidance.for_task(instance, instance.tip(), {"title": task, "evidence": ""})
    return "\n".join(sections)


@pytest.fixture
def skilled(project):
    project.configure(surface=SURFACE)
    project.commit({SKILL: SKILL_TEXT, CASES: CASES_TEXT})
    return project


def test_a_skill_is_measured_once_and_an_outage_repeats_no_finished_attempt(skilled, model):
    replies = attempts("cents", "euros")
    model.will(*replies[:4], Raw(503, "down"), *replies[4:])
    assert "waiting" in job(skilled, "skill-evals")
    wait(days=1)

    said = skilled.make("skill-evals")

    assert "shelf-prices helps: 3 of 3 attempts passed with it, and 0 of 3 without" in said
    assert (result(skilled)["comparison"]["difference"], result(skilled)["cases_by"]) == (
        1,
        "person",
    )
    assert sum(len(run["model_calls"]) for run in stored(skilled, "runs/skill-evals/*")) == 13
    assert job(skilled, "skill-evals") == "no change in 1 skill"
    assert "Prices are whole cents." in offer(skilled)
    assert offer(skilled, "Rotate the logs") == ""


def test_a_harmful_skill_is_withheld_and_a_defect_until_it_measures_better(skilled, model):
    model.will(*attempts("euros", "cents"))
    assert "does harm and is withheld" in job(skilled, "skill-evals")
    assert offer(skilled) == ""

    model.will(propose(), edit(SKILL, "whole cents", "in cents"), finish())
    record = skilled.cycle()
    assert record["demand"]["title"] == "The skill shelf-prices does harm"
    assert record["outcome"] == "integrated" and "grep" not in record["demand"]["evidence"]
    with open_instance(skilled.root) as instance:
        assert queue.to_present(instance) == []
    assert offer(skilled) == ""

    model.will(*attempts("cents", "cents"))
    assert "no clear difference" in job(skilled, "skill-evals")
    assert "Prices are in cents." in offer(skilled)


def test_a_harmful_skill_stays_withheld_under_another_name(project):
    project.commit({SKILL: SKILL_TEXT})
    harm = {"verdict": "harms", "reason": "Worse.", "withheld": True, "evaluated": clock.stamp()}
    harm["folder"] = project.tip("HEAD:skills/shelf-prices")
    put(project, {"skills.yaml": {"skills": {"shelf-prices": harm}}})
    project.commit({SKILL: None})
    job(project, "skill-evals")
    other = "---\nname: other\ndescription: Label shelf prices.\n---\nUse the red printer.\n"
    renamed = SKILL_TEXT.replace("shelf-prices", "sums")
    project.commit({"skills/sums/SKILL.md": renamed, "skills/other/SKILL.md": other})

    assert "cents" not in offer(project) and "red printer" in offer(project)
    assert "sums is untested and is withheld" in job(project, "skill-evals")
    assert "cents" not in offer(project) and "red printer" in offer(project)


def test_an_attempt_sees_no_check_and_gains_nothing_by_editing_a_test(project, model):
    cases = f"trials: 1\ncases:\n- task: Pass\n  check: grep -q cents {SHELF_TEST}\n"
    project.commit({SKILL: SKILL_TEXT, CASES: cases})
    model.will(*[call("run", command=f"ls skills/*; echo cents >> {SHELF_TEST}"), finish()] * 2)

    assert "0 of 1 attempts passed with it, and 0 of 1 without" in job(project, "skill-evals")
    assert ["SKILL.md" in text for text in model.heard()[1::2]] == [True, False]
    assert "evals.yaml" not in str(model.requests)


@pytest.mark.parametrize(
    ("files", "told", "is_offered"),
    [
        ({SKILL: SKILL_TEXT}, "is untested: it has no evals.yaml", True),
        ({SKILL: SKILL_TEXT, CASES: "- {task: Rest, check: 'true'}"}, "no work done: case 1", True),
        ({SKILL: SKILL_TEXT, CASES: "- {task: Rest, chek: x}"}, "Did you mean `check`?", True),
        ({SKILL: "No front matter"}, "is invalid: skills/shelf-prices/SKILL.md does not", False),
    ],
)
def test_what_cannot_be_measured_is_said_and_costs_no_call(project, files, told, is_offered):
    project.commit(files)
    assert told in job(project, "skill-evals")
    assert bool(offer(project)) == is_offered
    project.commit({SKILL: None})
    assert job(project, "skill-evals") == "shelf-prices is gone"


def test_long_skills_are_pointed_to_within_their_share(project):
    for name in ("a", "b", "c"):
        text = SKILL_TEXT.replace("shelf-prices", name) + "Count.\n" * 1000
        project.commit({f"skills/{name}/SKILL.md": text})

    assert offer(project).count("read the file first") == guidance.MAX_SKILLS
    assert len(offer(project)) <= guidance.SKILL_CHARACTERS


def test_chance_is_fishers_exact_test():
    assert chance(3, 0, 3) == chance(0, 3, 3) == pytest.approx(1 / 20)
    assert chance(3, 1, 4) == pytest.approx(17 / 70)  # The lady tasting tea.
    assert chance(0, 0, 3) == chance(3, 3, 3) == 1


@pytest.mark.parametrize(
    ("files", "allowed", "problem"),
    [
        ({CASES: CASES_TEXT.replace("cents", "euros")}, [], "changes the cases"),
        ({CASES: None}, [], "changes the cases"),
        ({CASES.replace("evals.yaml", "Evals.yml"): CASES_TEXT}, [], "changes the cases"),
        ({SKILL: "No front matter"}, [], "front matter"),
        ({CASES: CASES_TEXT.replace("cents", "euros")}, [CASES], None),
        ({"skills/new/evals.yaml": CASES_TEXT, SKILL: None}, [], None),
    ],
)
def test_the_loop_may_write_cases_but_not_change_them(skilled, files, allowed, problem):
    base = skilled.tip()
    skilled.commit(files)
    demand = {"kind": "hypothesis", "evidence": "Improve the skill", "may_change_tests": allowed}
    request = request_for(demand, base, skilled.tip("HEAD^{tree}"))

    with open_instance(skilled.root) as instance:
        verdict = judge(instance, request)

    assert problem in headline(verdict) if problem else verdict["result"] == "green"
