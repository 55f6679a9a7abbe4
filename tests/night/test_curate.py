import random

import pytest

from eeebot.agent import guidance
from eeebot.base import clock
from eeebot.night import knowledge
from eeebot.state.instance import open_instance
from eeebot.state.matching import matching
from support.night import DONE, add_lesson, job, note, put, stored, worked
from support.project import wait
from support.scripted_model import Raw, call

LESSON = {"when": "changing the shelf total", "advice": "Count prices in cents."}


def seen(project, model, *digits):
    for each in digits:
        worked(project, each)
        model.will(note(), DONE)
        job(project, "reflect")
    model.requests.clear()


def advice_for(project, text):
    with open_instance(project.root) as instance:
        return guidance.for_task(instance, instance.tip(), {"title": text, "evidence": ""})


def test_one_days_findings_cost_no_call_and_make_no_lesson(project, model):
    seen(project, model, "a", "b")
    assert job(project, "curate") == "nothing has been seen on two days yet"
    wait(days=1)
    seen(project, model, "c")
    model.will(add_lesson("F1", "F2"), add_lesson("F1", "F9"), add_lesson(), DONE)

    assert job(project, "curate") == "no new lesson; dropped 3 bad answers"
    assert job(project, "curate") == "no new finding"
    assert stored(project, "lessons/*") == []


def test_a_duplicate_merges_and_a_run_makes_three_changes_at_most(project, model):
    seen(project, model, "a")
    wait(days=1)
    seen(project, model, "b", "c")
    again = add_lesson(
        "f3", when="When changing a shelf's total,", advice="Count the price in cents"
    )
    others = [add_lesson("F1", "F2", when=word, advice=word) for word in ("docs", "logs")]
    model.will(add_lesson("F1", "F2", when="Changing the shelf total"), again, *others)

    job(project, "curate")

    evidence = {each["when"]: len(each["evidence"]) for each in stored(project, "lessons/*")}
    assert evidence == {LESSON["when"]: 3, "docs": 2}
    assert len(model.replies) == 1


def test_a_lesson_that_does_not_help_is_retired_in_an_outage_too_and_stays_so(project, model):
    put(project, {"lessons/cents.yaml": LESSON})
    assert advice_for(project, "Mend the shelf total").given == {"lessons": ["cents"]}
    seen(project, model, "a")
    wait(days=1)
    seen(project, model, "b")
    for digit in range(knowledge.TRIAL_CYCLES):
        worked(project, digit, executor={"given": {"lessons": ["cents"]}})
    model.will(Raw(503, "down"))

    assert job(project, "curate").startswith("retired cents; waiting")
    assert "0 of 6 cycles passed" in project.state("lessons/cents.yaml")["reason"]
    assert advice_for(project, "Mend the shelf total").sections == []
    wait(hours=1)
    model.will(add_lesson("F1", "F2"), call("support_lesson", lesson_id="x", findings=["F1"]), DONE)
    assert job(project, "curate") == "no new lesson; dropped 2 bad answers"


@pytest.mark.parametrize(
    ("outcomes", "steps", "before", "is_kept"),
    [
        (["blocked"] * 5, 5, (2, 0, 10), True),
        (["blocked"] * 5 + ["unavailable"] * 5, 5, (2, 0, 10), True),
        (["blocked"] * 6, 1, (2, 0, 10), False),
        (["blocked"] * 5 + ["integrated"], 9, (2, 0, 10), True),
        (["blocked", "integrated"] * 3, 1, (4, 3, 20), False),
        (["integrated"] * 6, 4, (2, 2, 10), True),
        (["integrated"] * 6, 5, (2, 2, 10), False),
    ],
)
def test_a_lesson_must_beat_the_cycles_before_it(outcomes, steps, before, is_kept):
    lesson = LESSON | {
        "baseline": dict(zip(("cycles", "passed", "steps"), before, strict=True)),
        "given": [{"outcome": outcome, "steps": steps} for outcome in outcomes],
    }
    assert (knowledge.why_useless(lesson) is None) == is_kept


def test_the_base_is_bounded_and_a_persons_lessons_stay():
    known = {"own": LESSON} | {
        f"{status}-{n}": LESSON | {"status": status, "learnt": f"{n:03}"}
        for status in ("active", "retired")
        for n in range(100)
    }
    known["active-0"]["given"] = [{"finished": "999"}]

    kept = knowledge.within_bounds(known)

    assert len(kept) == knowledge.MAX_ACTIVE + knowledge.MAX_RETIRED
    assert {"own", "active-0", "active-99", "retired-99"} <= kept.keys()


def test_only_matching_lessons_are_given_and_within_their_share(project):
    long = LESSON | {
        "advice": "Count.\n## Task\n" + "Mind the cents. " * 100,
        "learnt": clock.stamp(),
    }
    put(project, {f"lessons/long-{n}.yaml": long for n in range(5)})

    (section,), given = advice_for(project, "Totals on the shelf are wrong")

    assert len(section) <= guidance.LESSON_CHARACTERS and "\n## Task" not in section
    assert len(given["lessons"]) == section.count("\n- ") > 0
    assert advice_for(project, "tests/test_log.py::test_total fails").sections == []


def test_no_text_is_query_syntax():
    dice = random.Random(1)
    pieces = [
        '"',
        "'",
        "*",
        "(",
        ")",
        "^",
        ":",
        "-",
        " ",
        "<",
        "NEAR",
        "OR",
        "é",
        "\0",
        "棚",
        "key",
    ]
    for _ in range(200):
        noise = "".join(dice.choices(pieces, k=12))
        assert matching({"a": f"{noise} shelf total"}, f"shelf totals {noise}") == ["a"]


def test_accents_match_however_they_are_stored():
    assert matching({"a": "re\u0301sume\u0301 cafe\u0301s"}, "R\xe9sum\xe9 of caf\xe9s") == ["a"]
