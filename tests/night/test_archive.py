import os
import tracemalloc

import pytest

from eeebot.agent import transcripts
from eeebot.base import clock, locks
from eeebot.base.files import write_json
from eeebot.git import packing
from eeebot.state import flight
from eeebot.state.instance import open_instance
from support.night import DONE, job, worked
from support.project import FIX, FIX_CALLS, SHELF, wait

TO_THE_GATE = ("demand", "propose", "dedup", "execute", "gate")


def kept(project):
    return sorted(transcripts.files(project.private))


def test_a_transcript_is_compressed_after_a_day_and_reads_the_same(project):
    name = worked(project, "a")
    fresh = transcripts.read(project.private, name)
    assert job(project, "archive") == "nothing to do"
    wait(hours=25)

    assert job(project, "archive") == "compressed 1 transcript"
    assert not transcripts.path_of(project.private, name).exists()
    assert transcripts.read(project.private, name) == fresh


def test_the_oldest_rotate_out_and_never_before_they_are_indexed(project, model):
    project.configure(archive={"megabytes": 2 * 4096 / 2**20})
    for digit in "edcba":
        worked(project, digit)
        wait(days=1)
    job(project, "archive")

    assert "until `action-index`" in job(project, "archive")
    assert len(kept(project)) == 5
    job(project, "action-index")
    assert "rotated out 1 transcript that `reflect` never read" in job(project, "archive")
    model.will(DONE, DONE, DONE)
    job(project, "reflect")
    assert job(project, "archive") == "rotated out 2 transcripts"
    assert kept(project) == ["cycle-a", "cycle-b"]
    assert not list(project.private.glob("transcripts/cycle-[cde]*"))


def test_a_stuck_cycle_is_closed_with_its_work_and_its_cost_on_record(broken, model):
    model.will(*FIX)
    broken.stages(*TO_THE_GATE[:-1])
    assert "closed" not in job(broken, "archive")
    wait(hours=25)
    with locks.hold_cycle(broken.private):
        assert "closed" not in job(broken, "archive")

    assert "closed cycle-" in broken.make("archive")

    (record,) = broken.records()
    assert (record["outcome"], len(record["model_calls"])) == ("interrupted", FIX_CALLS)
    assert record["executor"]["commit"] == broken.tip(f"cycle/{record['id']}")
    assert flight.current(broken.private) is None


def test_a_gated_or_parked_cycle_outlasts_any_archiving(broken, model):
    model.will(*FIX)
    broken.stages(*TO_THE_GATE)
    wait(days=2)
    assert "waits for the next cycle" in job(broken, "archive")
    broken.write({SHELF: "# A person is at work.\n"})
    assert "parked" in broken.stages("integrate")[0]
    broken.commit({"docs/other.md": "Main moves on.\n"})
    broken.configure(archive={"megabytes": 0})
    wait(days=60)
    job(broken, "archive")
    job(broken, "archive")
    broken.git("checkout", SHELF)

    record = broken.cycle()

    assert record["outcome"] == "integrated" and kept(broken) == [record["id"]]


def test_old_branches_go_unless_somebody_may_want_them(project):
    tip = project.tip()
    for digit, outcome in zip(
        "abcde", ("integrated", "blocked", "in_review", "blocked", "blocked"), strict=True
    ):
        merge = {"merge": tip} if outcome == "integrated" else {}
        worked(project, digit, outcome=outcome, executor={"commit": tip}, **merge)
        project.git("branch", f"cycle/cycle-{digit}")
    project.git("branch", "cycle/mine")
    project.git("pack-refs", "--all")
    project.git("checkout", "cycle/cycle-d")
    project.commit({"docs/mine.md": "A person carries on.\n"})
    project.git("checkout", "cycle/cycle-e")

    def left(**duration):
        wait(**duration)
        job(project, "archive")
        return project.git("branch", "--list", "--format=%(refname:lstrip=3)", "cycle/*").split()

    assert left(days=2) == ["cycle-b", "cycle-c", "cycle-d", "cycle-e", "mine"]
    assert left(days=13) == ["cycle-c", "cycle-d", "cycle-e", "mine"]


def test_a_dropped_branchs_diff_is_shown_until_git_prunes_it(broken, model):
    model.will(*FIX)
    broken.stages(*TO_THE_GATE[:-1])
    wait(days=2)
    job(broken, "archive")
    wait(days=15)
    assert "dropped 1 cycle branch" in job(broken, "archive")
    name = broken.records()[0]["id"]

    assert "+    return sum(prices)" in broken.eeebot("show", name)
    broken.git("gc", "--prune=now")
    assert "not in this clone" in broken.eeebot("show", name)


def test_old_ledgers_verdicts_and_drafts_go(project):
    files = {
        "spent/2001-01-01/executor.json": 5,
        "verdicts/old.json": {"base": "0" * 40},
        "transcripts/.draft-1": "",
        f"spent/{clock.stamp()[:10]}/cycle.json": 1,
    }
    for path, value in files.items():
        write_json(project.private / path, value)
        os.utime(project.private / path, (0, 0))

    assert job(project, "archive") == "removed 3 old private files"
    assert [path for path in files if (project.private / path).exists()] == [
        f"spent/{clock.stamp()[:10]}/cycle.json"
    ]
    assert not list(project.private.glob("spent/2001*"))


def test_the_loops_old_moves_leave_the_states_reflog_and_a_persons_stay(project):
    state = project.root / "eeebot-state"
    project.git("-C", state, "commit", "--allow-empty", "-m", "By hand")
    of_main = project.git("reflog", "main")
    wait(hours=25)
    project.eeebot("pause")

    job(project, "archive")

    for name in ("eeebot/state", "HEAD"):
        newest, by_hand = project.git("-C", state, "reflog", "--format=%gs", name).splitlines()
        assert newest.startswith("eeebot: pause") and by_hand == "commit: By hand"
    assert "eeebot: " in of_main and project.git("reflog", "main") == of_main
    project.assert_sound()


def test_a_cache_that_has_grown_is_emptied(project):
    with open_instance(project.root) as instance:
        cache = instance.cache
        cache.remember("kind", "key", lambda: "x" * 100_000)
        assert (cache.shrink(200_000), cache.shrink(100_000)) == (False, True)
        assert cache.remember("kind", "key", lambda: "anew") == "anew"


@pytest.mark.parametrize("between", [("status",), ("multi-pack-index", "write")])
def test_packing_keeps_every_object_reachable_or_not(project, monkeypatch, between):
    monkeypatch.setattr(packing, "MIN_LOOSE", 1)
    for text in ("first", "second"):
        project.write({SHELF: text})
        project.git("stash")
        project.write({"staged": text})
        project.git("add", "staged")
        project.git("rm", "-f", "staged")
        before = project.git("cat-file", "--batch-all-objects", "--batch")

        assert "packed" in job(project, "archive")

        assert project.git("cat-file", "--batch-all-objects", "--batch") == before
        assert project.git("count-objects").startswith("0 objects")
        project.assert_sound()
        project.git(*between)
    packs = list(project.root.glob(".git/objects/pack/*.pack"))
    assert len(packs) == (1 if between == ("status",) else 2)


def test_packing_spares_the_memory_that_sparse_files_would_take(project, monkeypatch):
    monkeypatch.setattr(packing, "MIN_LOOSE", 1)
    project.commit({"a": "\0" * 10**6, "b": "\0" * 10**6 + "b", "huge": "\0" * 2 * 10**7})
    with open_instance(project.root) as instance:
        tracemalloc.start()
        packing.pack_loose(instance.repository)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()

    assert peak < 2 * 10**7 and project.git("count-objects").startswith("1 objects")
    project.assert_sound()
