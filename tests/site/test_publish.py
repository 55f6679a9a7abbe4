import json
import os
from contextlib import closing

import pytest

from eeebot.adopt.init import init
from eeebot.base.errors import EeebotError
from eeebot.git.external import ExternalRepository
from eeebot.site import build, publish
from eeebot.site.paths import cycle_path, day_path
from support.dashboard import outlet, published
from support.night import worked
from support.project import FIX, Project, run, wait
from support.records import a_cycle, record
from support.scripted_model import call

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture
def pages(tmp_path):
    return outlet(tmp_path / "pages.git")


@pytest.fixture
def drawn(monkeypatch):
    """The paths that are drawn, other than those of the present."""
    paths, draw = [], build.draw

    def noting(view, path):
        paths.extend({path} - set(build.CURRENT))
        return draw(view, path)

    monkeypatch.setattr(build, "draw", noting)
    return paths


def path_of(cycle):
    return cycle_path(cycle["finished"][:10], cycle["id"])


def assert_as_if_drawn_afresh(project, pages, tmp_path):
    afresh = outlet(tmp_path / "afresh.git")
    published(project)
    assert files_in(pages) == files_in(afresh)


def files_in(pages):
    return [line for line in pages.git("ls-tree", "-r", "HEAD").splitlines() if ".json" not in line]


def test_without_a_repository_it_says_so_and_succeeds(project):
    assert "EEEBOT_DASHBOARD_REPO names no dashboard repository" in project.make("publish")


def test_it_commits_only_when_a_page_has_changed(project, tmp_path):
    pages = outlet(tmp_path / "pages", bare=False)
    pages.commit({"CNAME": "example.org\n"})
    assert "12 files changed" in project.make("publish")
    tip = pages.tip()
    wait(minutes=45)
    project.cycle()

    assert project.make("publish").split() == ["publish", "unchanged"]
    assert pages.tip() == tip
    assert pages.read("CNAME") == "example.org\n" and "<h1>Now</h1>" in pages.read("index.html")
    assert pages.git("status", "--porcelain") == ""


def test_the_pages_are_packed_as_they_pile_up(project, pages, monkeypatch):
    monkeypatch.setattr("eeebot.git.packing.MIN_LOOSE", 10)
    published(project)
    assert pages.git("count-objects").startswith("0 objects")
    assert published(project) == "unchanged" and not pages.git("fsck")


def test_one_more_cycle_draws_only_its_own_pages(project, pages, drawn, tmp_path):
    for day in range(18):  # Past what the state's tip keeps.
        wait(days=1)
        record(project, last := a_cycle(f"{day:02}"))
    published(project)
    drawn.clear()
    wait(days=1)
    record(project, new := a_cycle("ff"))

    published(project)

    days = {day_path(cycle["finished"][:10]) for cycle in (last, new)}
    assert {path for path in drawn if path.startswith("cycles/")} == {path_of(new), *days}
    assert_as_if_drawn_afresh(project, pages, tmp_path)


def test_a_revert_reaches_the_page_of_the_cycle_that_it_undoes(broken, model, pages, tmp_path):
    model.will(*FIX)
    cycle = broken.cycle()
    published(broken)
    wait(days=40)
    broken.eeebot("revert", cycle["id"])

    published(broken)

    assert "Undone by" in pages.git("show", f"HEAD:{path_of(cycle)}")
    assert_as_if_drawn_afresh(broken, pages, tmp_path)


def test_a_review_that_is_decided_on_a_later_day_no_longer_waits_on_any_page(broken, model, pages):
    broken.configure(integrate={"mode": "review"})
    model.will(*FIX)
    cycle = broken.cycle()
    published(broken)
    wait(days=3)
    broken.eeebot("reject", cycle["id"], "--reason", "Not now")

    published(broken)

    assert "rejected" in pages.git("show", f"HEAD:{path_of(cycle)}")
    assert cycle["id"] not in pages.git("show", f"HEAD:{day_path(cycle['finished'][:10])}")


def test_a_long_history_is_drawn_over_several_runs(project, pages, monkeypatch, tmp_path):
    for day in range(3):
        wait(days=1)
        record(project, a_cycle(f"{day:02}"))
    with monkeypatch.context() as patch:
        patch.setattr(publish, "MAX_OLD_PAGES", 1)
        said = [published(project) for _ in range(4)]

    assert ["next runs" in each for each in said] == [True, True, False, False]
    assert said[-1] == "unchanged"
    assert_as_if_drawn_afresh(project, pages, tmp_path)


def test_transcripts_are_published_only_while_the_operator_wants_that(project, pages):
    worked(project, "ab", (call("run", command="ls"), "a private answer"))
    seen = []
    for settings in ({}, {"transcripts": True}, {"transcripts": False}):
        project.configure(dashboard=settings)
        published(project)
        seen.append(bool(pages.git("grep", "-l", "a private answer", "HEAD", status=None)))

    assert seen == [False, True, False]


@pytest.mark.parametrize("secret", [TOKEN, "the <host's> own & only key"])
def test_a_secret_stops_the_publish_until_it_is_masked(project, pages, secret):
    project.configure(charter=f"It printed {secret} there")
    os.environ["SOME_KEY"] = "the <host's> own & only key"

    message = project.refusal("publish")

    assert "nothing was published" in message and secret not in message
    assert pages.refs() == ""
    project.configure(dashboard={"secrets": "mask"})
    published(project)
    assert "It printed [secret] there" in pages.git("show", "HEAD:agent.html")
    everything = pages.git("cat-file", "--batch-all-objects", "--batch")
    assert TOKEN not in everything and "only key" not in everything


def test_it_pushes_catches_up_and_outlasts_an_outage(project, pages, tmp_path):
    remote = tmp_path / "remote.git"
    run("git", "init", "-q", "--bare", "-b", "pages", remote)
    pages.git("remote", "add", "origin", remote)
    assert "pushed to origin" in published(project)

    remote.rename(away := tmp_path / "away")
    record(project, a_cycle("ab"))
    assert "not pushed: origin cannot be reached" in published(project)
    away.rename(remote)
    run("git", "clone", "-q", remote, tmp_path / "theirs")
    (theirs := Project(tmp_path / "theirs")).commit({"CNAME": "example.org\n"})
    theirs.git("push", "-q")

    assert "pushed to origin" in published(project)
    theirs.git("pull", "-q", "--ff-only")
    assert theirs.read("CNAME") and "cycle-ab" in theirs.read("cycles.html")
    assert published(project) == "unchanged"
    pages.git("fsck", "--strict")


def test_it_never_writes_pages_into_the_instance(project, tmp_path):
    before = project.refs()
    for folder, problem in ((project.root, "is an instance"), (tmp_path, "not a Git repository")):
        os.environ[publish.VARIABLE] = str(folder)
        with pytest.raises(EeebotError, match=problem):
            published(project)
    assert project.refs() == before


@pytest.mark.parametrize("name", ["index.html", "style.css", "site.json"])
def test_a_persons_own_file_is_never_replaced(project, tmp_path, name):
    pages = outlet(tmp_path / "pages", bare=False)
    pages.commit({name: "Mine"})
    before = pages.refs()

    with pytest.raises(EeebotError, match=f"a {name} that eeebot did not write.*Rename or delete"):
        published(project)

    assert (pages.refs(), pages.read(name)) == (before, "Mine")


def test_a_file_that_a_person_has_yet_to_commit_is_not_replaced_either(project, tmp_path):
    pages = outlet(tmp_path / "pages", bare=False)
    pages.write({"index.html": "Mine"})

    with pytest.raises(EeebotError, match="cannot take the pages"):
        published(project)

    assert (pages.refs(), pages.read("index.html")) == ("", "Mine")


@pytest.mark.parametrize("by_the_first_release", [False, True])
def test_a_site_belongs_to_one_instance(project, pages, tmp_path, by_the_first_release):
    published(project)
    if by_the_first_release:
        with closing(ExternalRepository(pages.root, "")) as site:
            notes = json.loads(site.read_path(pages.tip(), "site.json"))
            old = site.add_file(json.dumps({"state": notes["state"], "layout": "0"}).encode())
            tree = site.edit_tree(pages.tip(), {"site.json": old})
            site.swap("pages", pages.tip(), site.add_commit(tree, [pages.tip()], "Publish\n"))
    other = Project.create(tmp_path / "other", {"docs/a.md": "# A\n"})
    init(other.root)

    with pytest.raises(EeebotError, match="another instance"):
        published(other)
    record(project, a_cycle("ab"))
    assert "files changed" in published(project)


def test_a_page_that_was_deleted_comes_back(project, tmp_path):
    pages = outlet(tmp_path / "pages", bare=False)
    record(project, cycle := a_cycle("ab"))
    published(project)
    pages.commit({path_of(cycle): None})

    published(project)

    assert "cycle-ab" in pages.read(path_of(cycle))
