"""Instances that share a bare repository, and work that is ready to land."""

import os
import shutil
from unittest.mock import patch

from eeebot.cli.controls import caught_up
from eeebot.demand import ask
from eeebot.landing import sync
from eeebot.state.instance import open_instance
from support.project import Project, run
from support.scripted_model import ScriptedModel, finish, propose, write

WISH = "Write down the opening hours"
HOURS = "scripts/hours.md"
STATE = "eeebot/state"
_prepared = {}


def writing(path=HOURS, title="Add the opening hours"):
    """The replies of a cycle that adds one file."""
    return propose(title, [path]), write(path, "9 to 5\n"), finish()


def share(project, **integrate):
    """Give a project the remote `origin`, beside it, with both branches on it."""
    bare = project.root.with_name("origin.git")
    run("git", "init", "-q", "--bare", "-b", project.git("branch", "--show-current"), bare)
    project.git("remote", "add", "origin", "../origin.git")
    project.configure(integrate={"remote": "origin"} | integrate)
    project.git("push", "-q", "origin", "HEAD", STATE)
    return Project(bare)


def origin_of(project):
    return Project(project.root.with_name("origin.git"))


def clone(project, name, *options):
    folder = project.root.with_name(name)
    run("git", "clone", "-q", *options, origin_of(project).root.as_uri(), folder)
    return Project(folder)


def pushed_by_a_person(project, files, branch="main"):
    folder = project.root.with_name("laptop")
    person = Project(folder) if folder.exists() else clone(project, "laptop")
    person.git("fetch", "-q")
    person.git("checkout", "-qB", branch, f"origin/{branch}")
    person.commit(files)
    person.git("push", "-q", "origin", branch)
    return person.tip()


def catch_up(project):
    with open_instance(project.root) as instance:
        return sync.catch_up(instance)


def wish(project, text=WISH):
    with caught_up(project.root) as instance:
        ask.ask(instance, {"text": text})
        return instance.remote and sync.share_ask(instance, instance.remote)


def up_to_the_gate(project, model, *replies):
    model.will(*replies or writing())
    assert project.stages("demand", "propose", "dedup", "execute", "gate")[-1].startswith("green")


def gated(template, tmp_path, **integrate):
    """An instance whose cycle on `WISH` has a green gate. Each kind is made once, and copied."""
    kind = repr(integrate)
    if kind not in _prepared:
        folder = template.with_name(f"gated-{len(_prepared)}")
        project = Project(shutil.copytree(template, folder / "thé $helf's", symlinks=True))
        wish(project)
        if "remote" in integrate:
            share(project, **integrate)
        elif integrate:
            project.configure(integrate=integrate)
        with ScriptedModel() as model, patch.dict(os.environ):
            os.environ.update(EEEBOT_GATEWAY_URL=model.url, EEEBOT_MODEL="scripted")
            up_to_the_gate(project, model)
        _prepared[kind] = folder
    shutil.copytree(_prepared[kind], tmp_path, symlinks=True, dirs_exist_ok=True)
    return Project(tmp_path / "thé $helf's")


def protect_main(origin):
    hook = '#!/bin/sh\nif grep -q " refs/heads/main$"; then echo "main is protected"; exit 1; fi\n'
    origin.write({"hooks/pre-receive": hook})
    (origin.root / "hooks/pre-receive").chmod(0o755)


def merges(project, branch="main"):
    return project.git("log", "--format=%H", "--grep=^Merge cycle-", branch).split()


def standing(project):
    (only,) = project.state("demand.yaml")["standings"].values()
    return only
