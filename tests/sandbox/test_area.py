"""A large tree is kept between runs, and nothing that one run did may reach the next."""

import os
from contextlib import closing

import pytest

from eeebot.git import folders
from eeebot.git.repository import Repository
from eeebot.runners.sandbox import Sandbox
from eeebot.sandbox import area
from support.project import Project

FILES = {f"{folder}/{n}": f"{folder} {n:03}" for folder in ("a", "b", "c/d") for n in range(40)}
IN_PLACE = "open('a/1', 'r+b').write(b'X'); os.utime('a/1', ns=(s.st_atime_ns, s.st_mtime_ns))"
MAPPED = "f = open('a/1', 'r+b'); m = mmap.mmap(f.fileno(), 0); m[0] = m[0] + 1"


@pytest.fixture
def large(tmp_path):
    project = Project.create(tmp_path, FILES)
    with closing(Repository(project.root)) as repository:
        yield Sandbox(repository), project


def contents(tree):
    return {
        str(each.relative_to(tree)): (each.lstat().st_mode, each.is_file() and each.read_text())
        for each in (tree, *tree.rglob("*"))
    }


@pytest.mark.parametrize(
    "damage",
    [
        "echo more >>a/1; rm a/2; mkdir a/2; touch c/new; mkdir -p e/f",
        "mv a x; mv b a; mv x b",
        "mv c/d x; ln -s ../x c/d; chmod +x b/1; ln b/2 y",
        "chmod 500 c/d; chmod 700 .",
        f"python -c \"import os; s = os.stat('a/1'); {IN_PLACE}\"",
        f'python -c "import mmap; {MAPPED}"',
    ],
)
def test_the_next_run_gets_the_tree_and_nothing_else(large, damage):
    sandbox, project = large
    with sandbox.scratch(project.tip()) as scratch:
        clean = contents(scratch.tree)
        assert scratch.shell(damage, 20).status == 0
        assert contents(scratch.tree) != clean

    with sandbox.scratch(project.tip()) as scratch:
        assert contents(scratch.tree) == clean


def test_only_what_differs_is_written_again(large):
    sandbox, project = large
    if not area.sees_every_write(project.root):
        pytest.skip("trees are not kept on this file system")
    with sandbox.scratch(project.tip()) as scratch:
        first = os.stat(scratch.tree / "a/0").st_ctime_ns
    project.git("rm", "-rq", "c")
    project.commit({"b/0": "new", "c": "a file now", **{f"e/{n}": "" for n in range(40)}})

    with sandbox.scratch(base := project.tip()) as scratch:
        assert os.stat(scratch.tree / "a/0").st_ctime_ns == first
        assert [(scratch.tree / path).read_text() for path in ("b/0", "c")] == ["new", "a file now"]
        scratch.shell("echo edited >a/5", 20)
        repository = sandbox.repository
        tree = folders.snapshot(repository, base, scratch.copy, folders.Ignores(repository, base))
    assert list(repository.changes(base, tree)) == ["a/5"]


def test_what_happens_to_a_kept_tree_does_not_reach_the_next_run(large):
    """As by a person's `find . | xargs sed -i`, or by a process that outlived its run."""
    sandbox, project = large
    with sandbox.scratch(project.tip()) as scratch:
        clean = contents(scratch.tree)
    for tree in project.private.glob("scratch/spare-*/tree"):
        (tree / "a/1").write_text("edited")
        (tree / "b/1").unlink()
        (tree / "conftest.py").touch()

    with sandbox.scratch(project.tip()) as scratch:
        assert contents(scratch.tree) == clean
        (scratch.tree.parent / "pytest.ini").touch()  # Code with no sandbox can.

    with sandbox.scratch(project.tip()) as scratch:
        assert not (scratch.tree.parent / "pytest.ini").exists()


def test_no_file_counts_as_untouched_where_a_write_may_go_unseen(large, monkeypatch):
    sandbox, project = large
    monkeypatch.setattr(area, "sees_every_write", lambda _: False)

    with sandbox.scratch(project.tip()) as scratch:
        files = sandbox.repository.files(project.tip())
        assert not any(scratch.copy.is_untouched(*each) for each in files.items())
