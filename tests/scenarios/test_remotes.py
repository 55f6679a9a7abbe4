"""An instance with a remote: following it, sharing the state, other hosts, fresh clones."""

import sys

import pytest
import yaml

from eeebot.base.errors import EeebotError
from eeebot.fitness import local_ci, stocktake
from eeebot.landing import decisions
from eeebot.state import feeds, flight
from eeebot.state.instance import open_instance
from support import faults
from support.project import Project, eeebot, run, wait
from support.remotes import (
    HOURS,
    STATE,
    WISH,
    catch_up,
    clone,
    gated,
    merges,
    origin_of,
    protect_main,
    pushed_by_a_person,
    share,
    standing,
    up_to_the_gate,
    wish,
    writing,
)
from support.scripted_model import finish, propose, write

ORIGIN = {"remote": "origin"}


@pytest.fixture
def origin(project):
    return share(project)


@pytest.fixture
def ready(adopted_shelf, tmp_path):
    return gated(adopted_shelf, tmp_path, **ORIGIN)


def unplug(project):
    """Takes the remote away, and returns what brings it back."""
    folder = origin_of(project).root
    away = folder.rename(folder.with_name("away"))
    return lambda: away.rename(folder)


def wishes(project):
    return [each["text"] for each in yaml.safe_load(project.read("priorities.yaml"))["priorities"]]


def test_a_cycle_pushes_both_branches_and_an_idle_one_nothing(ready, model):
    origin = origin_of(ready)

    said = ready.make("cycle")

    assert "and pushed to origin" in said
    assert [origin.tip(b) for b in ("main", STATE)] == [ready.tip(b) for b in ("main", STATE)]
    assert ready.tip("origin/main") == ready.records()[0]["merge"]
    before = origin.refs(), ready.refs()
    assert "idle" in ready.stages("demand")[0]
    assert (origin.refs(), ready.refs()) == before
    assert "remote    origin: in step" in ready.eeebot("status")
    origin.git("fsck", "--strict")


def test_with_no_remote_nothing_that_talks_to_one_is_imported(adopted_shelf, tmp_path):
    project = gated(adopted_shelf, tmp_path)
    script = (
        "import sys; from support.project import Project; Project(sys.argv[1]).cycle();"
        "print(*sys.modules)"
    )
    loaded = run(sys.executable, "-c", script, project.root, PYTHONPATH=":".join(sys.path)).stdout

    assert merges(project)
    slow = {"dulwich.client", "urllib3", "eeebot.git.remote", "eeebot.state.sharing"}
    assert not slow & set(loaded.split())


def test_an_empty_remote_is_filled(project):
    run("git", "init", "-q", "--bare", origin_of(project).root)
    project.git("remote", "add", "origin", origin_of(project).root.as_uri())
    project.configure(integrate=ORIGIN)

    catch_up(project)

    assert origin_of(project).tip("main") == project.tip()
    assert origin_of(project).tip(STATE) == project.tip(STATE)
    origin_of(project).git("fsck", "--strict")


def test_while_the_remote_is_down_work_is_parked_and_other_demand_is_served(ready, model):
    base, plug_in = ready.tip(), unplug(ready)
    assert ready.cycle() is None
    assert "not pushed" in wish(ready, "List the holidays")
    model.will(*writing("scripts/holidays.md", "Add the holidays"))
    assert ready.cycle() is None
    status = ready.eeebot("status")
    assert "origin: failing since" in status and status.count("but origin is failing") == 2
    assert (merges(ready), ready.tip("main^")) == ([], base)

    plug_in()
    wait(days=30)
    ready.cycle()
    ready.cycle()

    assert len(merges(origin_of(ready))) == 2 and len(model.requests) == 3
    assert "origin: in step" in ready.eeebot("status")
    ready.assert_sound()


@pytest.mark.parametrize("command", [("pause",), ("local-ci",)])
def test_the_commits_of_controls_and_jobs_reach_the_remote(project, origin, command):
    project.break_the_shelf()
    before = origin.tip(STATE)
    project.eeebot(*command)
    assert before != origin.tip(STATE) == project.tip(STATE)


def test_the_loop_is_paused_and_asked_from_another_clone(project, origin):
    laptop = clone(project, "laptop")

    assert "Pushed to origin" in laptop.eeebot("ask", WISH)
    laptop.eeebot("pause", "--reason", "holiday")

    assert "paused" in project.stages("demand")[0] and wishes(project) == [WISH]
    project.assert_sound()


def test_a_persons_own_commits_are_not_published_by_an_idle_cycle_or_an_ask(project, origin):
    base = origin.tip()
    project.commit({"draft.md": "Not yet.\n"})

    assert "when you push main" in wish(project)
    catch_up(project)

    assert origin.tip() == base
    assert "main has 2 commits not pushed" in project.eeebot("status")


def test_asks_made_apart_are_all_kept(project, origin):
    laptop, plug_in = clone(project, "laptop"), unplug(project)
    wish(project, "One")
    wish(project, "Two")
    plug_in()
    wish(laptop, "Three")
    wish(laptop, "One")

    catch_up(project)

    assert wishes(project) == ["Three", "One", "Two"] and origin.tip() == project.tip()
    project.assert_sound()


def test_a_diverged_main_is_merged_unless_both_changed_one_file(project, origin):
    project.commit({"a.md": "Ours\n"})
    ours, theirs = project.tip(), pushed_by_a_person(project, {"b.md": "Theirs\n"})
    catch_up(project)
    assert (project.tip("main^1"), project.tip("main^2"), origin.tip()) == (theirs, ours, theirs)

    merged = project.tip()
    pushed_by_a_person(project, {"a.md": "Theirs\n"})
    assert "both changed a.md. Run `git merge origin/main`" in project.refusal("demand")
    assert project.tip() == merged
    project.assert_sound()


@pytest.mark.parametrize("paths", [("x", "x/y"), ("x/y", "x")])
def test_a_file_and_a_folder_of_one_name_are_a_clash(project, origin, paths):
    project.commit({paths[0]: "Ours\n"})
    pushed_by_a_person(project, {paths[1]: "Theirs\n"})
    with pytest.raises(EeebotError, match="both changed x"):
        catch_up(project)


def test_main_waits_for_an_edit_that_following_would_overwrite(project, origin, model):
    pushed_by_a_person(project, {"a.md": "Theirs\n", "priorities.yaml": f"- {WISH}\n"})
    project.write({"a.md": "Unsaved\n"})

    (said,) = project.stages("demand")

    assert said == "waiting: main cannot follow origin, as a.md has uncommitted changes."
    assert project.read("a.md") == "Unsaved\n"
    status = project.eeebot("status")
    assert "main is behind, and a.md has uncommitted" in status
    assert "health    stopped: main cannot follow origin" in status


def test_commits_that_were_removed_from_the_remote_are_not_brought_back(project, origin):
    base = origin.tip()
    pushed_by_a_person(project, {"secret.txt": "Oops\n"})
    catch_up(project)
    origin.git("update-ref", "refs/heads/main", base)
    theirs = pushed_by_a_person(project, {"a.md": "A\n"})

    message = project.refusal("demand")

    assert "origin/main was rewritten" in message and origin.tip() == theirs
    project.git(*message.split("`")[1].split()[1:])
    assert catch_up(project) is None and project.tip() == theirs


def test_a_branch_that_was_renamed_on_the_remote_is_not_made_again(project, origin):
    catch_up(project)
    origin.git("branch", "-m", "main", "trunk")
    with pytest.raises(EeebotError, match="no longer has the branch main"):
        catch_up(project)
    assert "main" not in origin.refs()


@pytest.mark.parametrize(("branch", "path"), [("main", "eeebot.yaml"), (STATE, "instance.yaml")])
def test_a_broken_file_on_the_remote_can_be_mended_there(project, origin, branch, path):
    good = project.git("show", f"{branch}:{path}") + "\n"
    pushed_by_a_person(project, {path: "a: [\n"}, branch)
    with pytest.raises(EeebotError, match=f"on origin, .*{path}"):
        catch_up(project)

    mended = pushed_by_a_person(project, {path: good}, branch)

    catch_up(project)
    assert project.tip(branch) == mended


def test_a_pull_request_on_the_state_is_merged_by_record(ready):
    text = ready.read("eeebot-state/demand.yaml")
    theirs = yaml.safe_load(text)
    theirs["standings"]["priority-0123456789ab"] = {
        "title": "By hand",
        "status": "done",
        "failures": 0,
        "fingerprint": "0123456789ab",
        "attempts": [],
    }
    ready.stages("integrate")
    files = {"demand.yaml": yaml.safe_dump(theirs), "README.md": "About\n"}
    commit = pushed_by_a_person(ready, files, STATE)

    ready.stages("scorecard")

    assert origin_of(ready).tip(STATE) == ready.tip(STATE) and ready.tip(f"{STATE}^1") == commit
    titles = {each["title"] for each in ready.state("demand.yaml")["standings"].values()}
    assert titles == {"By hand", WISH} and len(ready.records()) == 1
    assert "all valid" in ready.eeebot("validate")
    ready.assert_sound()


def test_a_state_file_that_is_no_record_is_left_for_a_person_to_merge(project, origin):
    Project(project.root / "eeebot-state").commit({"README.md": "Ours\n"})
    theirs = pushed_by_a_person(project, {"README.md": "Theirs\n"}, STATE)
    with pytest.raises(EeebotError, match="git -C eeebot-state merge origin/eeebot/state"):
        catch_up(project)
    assert (origin.tip(STATE), project.read("eeebot-state/README.md")) == (theirs, "Ours\n")


@pytest.mark.parametrize(
    "ref", ["origin.git/refs/heads/main", "refs/remotes/origin/main", "s/.git/refs/heads/main"]
)
def test_after_a_kill_as_a_ref_moves_the_change_lands_once(ready, ref):
    def fault(kind, path):
        if kind == "change" and str(path).endswith(ref):
            faults.kill(kind, path)

    assert faults.run(ready, ["integrate"], fault).status == faults.KILLED
    wait(minutes=1)  # A second merge would be another commit.

    merge = ready.cycle()["merge"]

    assert merges(origin_of(ready)) == merges(ready) == [merge]
    assert not list(ready.root.parent.rglob("*.lock"))
    ready.assert_sound()


def test_two_hosts_do_not_land_one_demand_twice(ready, model):
    other = clone(ready, "other")
    up_to_the_gate(other, model, *writing("scripts/open.md", "Say when it is open"))
    ready.cycle()

    record = other.cycle()

    assert record["outcome"] == "interrupted" and "landed the same demand" in record["reason"]
    catch_up(ready)
    assert len(merges(other)) == 1 and ready.refs().count(other.tip(STATE)) == 2
    assert standing(ready)["status"] == "done" and len(ready.records()) == 2


@pytest.mark.parametrize("hears_first", [False, True])
def test_one_hosts_failure_does_not_reopen_what_another_landed(ready, model, hears_first):
    other = clone(ready, "other")
    model.will(propose(), write(HOURS, ""), write("scripts/x.py", "def ("), finish(), finish())
    other.stages("demand", "propose", "dedup", "execute", "gate")
    ready.cycle()
    wait(minutes=1)
    if hears_first:
        catch_up(other)

    other.stages("scorecard")

    assert standing(other)["status"] == "done"
    assert [each["outcome"] for each in standing(other)["attempts"]] == ["integrated", "blocked"]


def test_a_host_that_died_before_it_pushed_its_record_has_still_landed(ready, model):
    ready.stages("integrate")
    other = clone(ready, "other")

    (said,) = other.stages("demand")

    assert "another host landed" in said and "idle" in said and model.requests == []
    ready.cycle()
    assert len(standing(ready)["attempts"]) == len(ready.records()) == 1


@pytest.mark.parametrize(
    ("options", "init"), [((), False), ((), True), (("--single-branch",), False)]
)
def test_a_fresh_clone_carries_on(ready, model, options, init):
    ready.cycle()
    wish(ready, "List the holidays")
    fresh = clone(ready, "new host", *options)
    if init:
        eeebot("init", fresh.root)
    model.will(*writing("scripts/holidays.md", "Add the holidays"))

    fresh.cycle() if options or init else fresh.make("cycle")

    assert [record["outcome"] for record in fresh.records()] == ["integrated"] * 2
    assert len(origin_of(ready).git("rev-list", "--max-parents=0", STATE).split()) == 1
    assert origin_of(ready).tip(STATE) == fresh.tip(STATE)
    fresh.assert_sound()


def test_a_clone_never_moves_a_branch_under_the_originals_checkout(ready):
    ready.git("remote", "set-url", "origin", clone(ready, "colleague").root)
    with pytest.raises(EeebotError, match="checked out there"):
        ready.cycle()
    assert flight.current(ready.private) and not merges(ready)


def test_a_shallow_clone_and_an_unknown_remote_are_refused(project, origin):
    shallow = clone(project, "shallow", "--depth=1", "--no-single-branch")
    assert "git fetch --unshallow" in shallow.refusal("demand")
    project.configure(integrate={"remote": "upstream"})
    assert "git remote add upstream URL" in project.refusal("demand")


def test_a_rejection_waits_for_the_remote_which_may_have_taken_the_work(ready):
    plug_in = unplug(ready)
    ready.cycle()
    with open_instance(ready.root) as instance:
        (name,) = flight.ids(instance.private)
        decisions.reject(instance, name, "Not wanted")
    assert "records it as rejected" in ready.stages("integrate")[0]

    plug_in()

    assert ready.cycle()["outcome"] == "rejected" and merges(origin_of(ready)) == []


def test_work_that_the_remote_refuses_can_be_rejected(ready):
    protect_main(origin_of(ready))
    with pytest.raises(EeebotError, match="`eeebot reject` drops it"):
        ready.cycle()
    with open_instance(ready.root) as instance:
        decisions.reject(instance, *flight.ids(instance.private), "It holds a large file")

    assert ready.cycle()["outcome"] == "rejected" and standing(ready)["status"] == "resting"


def test_two_hosts_that_find_different_things_each_say_so_once(broken):
    share(broken)
    broken.eeebot("local-ci")
    other = clone(broken, "other")
    pushed_by_a_person(broken, {"docs/a.md": "The other host first sees the failure here.\n"})

    def take_turns():
        for host, gauge in ((other, "load"), (broken, "disk")):
            catch_up(host)
            with open_instance(host.root) as instance:
                local_ci.run(instance)
                record = {"probe": "present", "gauges": {gauge: "present"}}
                feeds.note(host.private, "host-metrics", record)
                stocktake.commit(instance, "host-metrics", gauge)
        return origin_of(broken).tip(STATE)

    assert take_turns() == take_turns()
    assert broken.state("feeds/host-metrics.yaml")["gauges"] == {"disk": "present"}
