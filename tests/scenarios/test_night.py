"""The night jobs together, through Make."""

from datetime import UTC, datetime

from eeebot.cli.make import targets
from support.night import (
    DONE,
    SKILL,
    SKILL_TEXT,
    SURFACE,
    add_lesson,
    briefing,
    fixed_bytes,
    job,
    note,
    stored,
)
from support.project import FIX, SHELF, SHELF_TEST, set_clock, wait
from support.scripted_model import call, edit, finish, propose, write

NIGHT = ("reflect", "curate", "strategize", "action-index", "skill-evals", "archive")


def test_a_repeated_failure_becomes_a_lesson_and_a_hypothesis_gets_its_verdict(broken, model):
    set_clock(datetime.now(UTC))
    broken.configure(vectors=["Keep the code sound"], surface=SURFACE)
    for _ in range(2):
        model.will(propose(), edit(SHELF_TEST, "== 3", "== 2"), finish(), finish())
        assert " blocked: " in broken.make("cycle")
        model.will(note(1, "It changed test_total.", "Mend total in the shelf."), DONE)
        assert "1 finding in 1 transcript" in broken.make("reflect")
        wait(days=1)
    model.will(add_lesson("F1", "F2", advice="Mend total, and leave its test alone."), DONE)
    assert "added lesson-" in broken.make("curate")

    model.will(*FIX)
    assert " integrated: " in broken.make("cycle")
    assert "Mend total, and leave its test alone." in briefing(model.requests[-1])
    assert fixed_bytes(model.requests[-1]) < 4000
    broken.make("curate")
    (lesson,) = stored(broken, "lessons/*")
    assert [use["outcome"] for use in lesson["given"]] == ["integrated"]
    assert lesson["baseline"] == {"cycles": 2, "passed": 0, "steps": 6}

    broken.commit({"scripts/older.py": "LEGACY = 1\n"})
    suggestion = call(
        "suggest",
        title="Remove scripts/older.py",
        lever="cost.tokens_per_integration",
        reason="It is dead, and only costs reading.",
        evidence=["scripts/older.py", broken.records()[0]["id"]],
        goal=1,
    )
    model.will(suggestion, DONE)
    main = broken.tip()
    assert "raised 1 hypothesis" in broken.make("strategize")
    assert broken.tip() == main
    model.will(propose("Remove it"), call("run", command="rm scripts/older.py"), finish())
    wait(minutes=15)
    assert "hypothesis: Remove scripts/older.py" in broken.make("cycle")
    for page in ("a", "b", "c"):
        wait(minutes=15)
        broken.eeebot("ask", f"Write docs/{page}.md")
        model.will(propose(f"Write {page}"), write(f"docs/{page}.md", "Text.\n"), finish())
        assert broken.cycle()["outcome"] == "integrated"
    wait(days=3)
    broken.make("scorecard")

    (hypothesis,) = stored(broken, "hypotheses/*")
    assert hypothesis["status"] == "supported"
    assert 0 < hypothesis["result"] < hypothesis["baseline"]
    assert "all valid" in broken.eeebot("validate")
    broken.assert_sound()


def test_a_quiet_week_costs_no_model_call_and_few_commits(broken, model):
    set_clock(datetime.now(UTC))
    broken.configure(vectors=["Keep the code sound"], surface=SURFACE)
    broken.commit({SKILL: SKILL_TEXT})
    model.will(*FIX, DONE)
    broken.cycle()
    broken.make(*NIGHT)
    assert model.replies == []  # The strategist has had its say. A smooth cycle teaches nothing.
    asked, state = len(model.requests), broken.tip("eeebot/state")

    for _ in range(7):
        wait(days=1)
        assert broken.cycle() is None
        broken.stages("scorecard")
        for name in NIGHT:
            job(broken, name)

    assert len(model.requests) == asked
    subjects = broken.git("log", "--format=%s", f"{state}..eeebot/state").splitlines()
    assert [each for each in subjects if each.startswith(NIGHT)] == []
    assert len(subjects) <= 5, subjects

    broken.commit({SHELF: broken.read(SHELF) + "\n\nUNIT = 'cents'\n"})
    model.will(DONE)
    assert job(broken, "strategize") == "raised no hypothesis"


def test_a_new_instance_needs_no_gateway_for_any_of_them(project):
    before = project.refs()

    lines = project.make(*NIGHT).splitlines()

    assert set(NIGHT) <= set(targets())
    assert [line.split()[0] for line in lines] == list(NIGHT)
    assert project.refs() == before
