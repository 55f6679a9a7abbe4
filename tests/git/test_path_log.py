"""Main's history from the cache, and who wrote what in it."""

import os

from eeebot.checks.authorship import loop_wrote_file
from eeebot.git.path_log import path_log
from eeebot.state.instance import open_instance
from support.project import FIX, SHELF


def log_of(project):
    with open_instance(project.root) as instance:
        steps = path_log(instance.repository, instance.cache, project.tip())
        return [step.paths for step in steps]


def test_it_keeps_odd_names_and_ends_where_a_clone_has_since_been_cut(project):
    odd = os.fsdecode(b"caf\xe9.txt")
    for name in ("one", "two", odd):
        project.commit({name: "text\n"})
    assert log_of(project)[:3] == [[odd], ["two"], ["one"]]

    gone = project.tip("HEAD~2")
    project.write({".git/shallow": project.tip("HEAD~") + "\n"})
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--prune=now")

    assert gone not in project.git("cat-file", "--batch-all-objects", "--batch-check")
    assert log_of(project) == [[odd]]


def test_work_stays_the_loops_behind_a_second_parent(broken, model):
    model.will(*FIX)
    assert broken.cycle()["outcome"] == "integrated"
    landed = broken.tip()
    broken.git("reset", "--hard", "HEAD~")
    broken.commit({"notes.txt": "Meanwhile\n"})
    broken.git("merge", "--no-verify", "--no-edit", landed)

    with open_instance(broken.root) as instance:
        assert loop_wrote_file(instance, broken.tip(), SHELF)
        assert not loop_wrote_file(instance, broken.tip(), "notes.txt")
