"""`log`, `show`, `why` and `report`, on the month that `stored/make.py` lived through."""

import json
import re
import shutil
from datetime import UTC, datetime

import pytest

from stored import STREAMS, restore
from support.project import FIX, SHELF, SHELF_TEST, Project, set_clock


@pytest.fixture(scope="module")
def restored(plain_host, tmp_path_factory):
    project = restore(STREAMS[0], tmp_path_factory.mktemp("month"))
    project.eeebot("report", "--since", "9999d")  # Fills the cache once, for every copy.
    return project


@pytest.fixture
def month(restored, tmp_path):
    set_clock(datetime(2026, 11, 25, 6, tzinfo=UTC))
    return Project(shutil.copytree(restored.root, tmp_path / "month", symlinks=True))


def cycle_that(project, outcome):
    """Its id, by Git alone."""
    subjects = project.git("log", "--format=%s", "eeebot/state")
    return re.search(rf"^(cycle-\w+) {outcome}", subjects, re.MULTILINE)[1]


def answer(project, *arguments):
    return json.loads(project.eeebot(*arguments, "--json"))


def trail(project, path):
    changes = answer(project, "why", path)["changes"]
    return [(c["what"], c["demand"] and c["demand"]["title"], c["as_gated"]) for c in changes]


def test_log_lists_every_cycle_and_can_be_narrowed(month):
    lines = month.eeebot("log").splitlines()

    assert [line.split()[3] for line in lines] == [
        *("in_review", "rejected", "integrated", "candidate", "reverted", "integrated"),
        *("integrated", "declined", "integrated", "blocked", "unavailable"),
    ]
    assert lines[5].endswith(f"(reverted by {cycle_that(month, 'reverted')})")
    assert month.eeebot("log", "-n", "2").splitlines()[:-1] == lines[:2]
    assert len(answer(month, "log", "--since", "7d")) == 3
    assert month.eeebot("log", "--outcome", "blocked").splitlines() == [lines[9]]


def test_show_has_the_whole_of_a_cycle_that_the_tip_has_dropped(month):
    blocked = cycle_that(month, "blocked")
    assert blocked not in month.git("ls-tree", "-r", "eeebot/state", "cycles")

    shown, entry = month.eeebot("show", blocked[6:13]), answer(month, "show", blocked)

    for part in ("E   assert 2 == 3", "proposal  Add the prices up", "gate      red", "4 calls"):
        assert part in shown
    assert shown.endswith(entry["diff"])
    by_git = month.git("diff", f"cycle/{blocked}^!")
    assert entry["diff"].splitlines()[-6:] == by_git.splitlines()[-6:]


def test_show_says_so_when_a_clone_lacks_the_diff(month):
    blocked = cycle_that(month, "blocked")
    month.git("branch", "-D", f"cycle/{blocked}")
    month.git("reflog", "expire", "--expire=now", "--all")
    month.git("gc", "--prune=now")

    assert "not in this clone" in month.eeebot("show", blocked)
    assert answer(month, "show", blocked)["diff"] is None


def test_a_cycle_in_flight_or_parked_is_shown_with_what_it_has_so_far(broken, model):
    model.will(*FIX)
    broken.stages("demand", "propose")
    (entry,) = answer(broken, "log")
    assert (entry["waits_at"], len(entry["model_calls"])) == ("dedup", 0)
    assert f"in flight: Fix: {SHELF_TEST}::test_total" in broken.eeebot("show", entry["id"])

    broken.write({SHELF: "# A person's edit.\n"})
    broken.stages("dedup", "execute", "gate", "integrate")

    shown = broken.eeebot("show", entry["id"])
    assert " parked: " in shown and "+    return sum(prices)" in shown
    assert [each["about"] for each in answer(broken, "report")["decisions"]] == [entry["id"]]


def test_why_tells_the_loops_changes_from_a_persons(month):
    said = month.eeebot("why", SHELF)

    assert "E   assert 2 == 3" in said and "changed by person\ncommit    Break it" in said
    assert trail(month, SHELF) == [
        ("changed", "tests/test_shelf.py::test_total fails", True),
        ("changed", None, None),
        ("added", None, None),
    ]
    assert month.eeebot("why", "eeebot.yaml").startswith("No cycle has changed eeebot.yaml.")
    assert Project(month.root / "scripts").eeebot("why", "./shelf.py") == said
    assert month.eeebot("why", month.root / SHELF) == said


def test_why_follows_a_revert_a_squashed_review_and_a_rename(month):
    removed, added = answer(month, "why", "docs/prices.md")["changes"]
    assert (removed["what"], removed["cycle"]) == ("removed", added["reverted_by"])
    assert removed["demand"]["reverts"]["cycle"] == added["cycle"]

    month.git("mv", "docs/shelf.md", "docs/guide.md")
    month.git("commit", "-m", "Rename the guide")
    assert trail(month, "docs/guide.md") == [
        ("renamed", None, None),
        ("added", "Write docs/shelf.md", True),
    ]


def test_why_does_not_credit_a_cycle_with_what_a_reviewer_added(month):
    month.git("merge", "--squash", f"eeebot/review/{cycle_that(month, 'in_review')}")
    month.commit({"docs/tax.md": "21%\n", "docs/own.md": "Mine.\n"}, "Take it, amended")

    assert trail(month, "docs/tax.md") == [("added", "Write docs/tax.md", False)]
    assert "a version that the gate did not pass" in month.eeebot("why", "docs/tax.md")
    assert trail(month, "docs/own.md") == [("added", None, None)]


def test_why_sees_through_a_merge_that_put_the_loops_work_on_its_far_side(month):
    before, tip = trail(month, "scripts/tax.py"), month.tip()
    month.git("reset", "--hard", month.git("rev-list", "--max-parents=0", "main"))
    month.commit({"NOTES.md": "From an old clone.\n"})
    month.git("merge", "--no-edit", tip)

    assert trail(month, "scripts/tax.py") == before == [("added", before[0][1], True)]


def test_report_sums_up_the_period(month):
    report = answer(month, "report", "--since", "30d")
    log = month.git("log", "--format=%B", "--grep=^Eeebot-Outcome:", "eeebot/state")
    costs = re.findall(r"^Cost: .*, ([\d,]+) token", log, re.M)
    tokens = sum(int(cost.replace(",", "")) for cost in costs)

    assert (report["landed"], report["reverted"], report["confirmed"]) == (4, 1, 2)
    assert (report["tokens"], report["tokens_per_landed"]) == (tokens, tokens // 4)
    assert [(each["rule"], each["cycles"]) for each in report["blocks"]] == [("weakened tests", 1)]
    assert report["downtime"] == {"gateway_seconds": 75 * 60, "paused_seconds": 20 * 86400}
    waiting = [cycle_that(month, outcome) for outcome in ("candidate", "in_review")]
    assert [each["about"] for each in report["decisions"]] == waiting
    assert f"{tokens // 4:,} per landed change" in month.eeebot("report")
    week = answer(month, "report", "--since", "2026-11-23")
    assert (week["landed"], week["downtime"]["paused_seconds"]) == (1, 36.5 * 3600)


def test_report_shows_unknown_where_it_could_not_tell(month):
    month.git("worktree", "add", "eeebot-state", "eeebot/state")
    Project(month.root / "eeebot-state").commit({"feeds/local-ci.yaml": "probe: [\n"})

    assert "confirmed at least 2, with no reading from local-ci" in month.eeebot("report")
    assert answer(month, "report", "--since", "7d")["confirmed"] is None
    assert answer(month, "report", "--since", "1h")["tokens_per_landed"] is None


def test_a_locale_that_lacks_a_character_does_not_stop_the_output(month):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "? and older ones" in month.eeebot("log", "-n", "1", **ascii_only)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (("show", "nothing"), "eeebot log"),
        (("why", "scripts/none.py"), "never been on main"),
        (("why", "../elsewhere"), "no file or folder in"),
        (("report", "--since", "3m"), "30d"),
        (("log", "-n", "0"), "from 1 up"),
    ],
)
def test_a_question_without_an_answer_gets_one_message(restored, arguments, hint):
    assert hint in restored.refusal(*arguments)
