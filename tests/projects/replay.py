"""`make replay`: changes that maintainers really made, each asked for as a priority.

HISTORIES is a folder of Git bundles, in which each tag is one change and its parent is the base.
The project is adopted at the base, with the settings that `init` writes. Files outside that
surface are committed first, as a person's. A scripted model then makes the rest of the change.
"""

import base64
import os
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

from eeebot.adopt.init import init
from eeebot.base.text import digest
from eeebot.gate.rules import surface
from eeebot.gate.verdicts import explain, headline, proof_line
from projects.sources import CACHE
from support.project import Project, run
from support.scripted_model import ScriptedModel, call, finish, propose

FOR_TESTS = ("pytest", "freezegun")
TARGET = 0.95  # The share that must land or reach a person.
ENDINGS = {"integrated": "landed", "in_review": "person"}


def replay(bundle, tag, folder, model):
    """The record of the cycle, or None if the change has nothing that a model may touch."""
    project = checked_out(bundle, f"{tag}^", folder)
    init(project.root)
    settings = yaml.safe_load(project.read("eeebot.yaml"))
    assert settings["gate"]["proof"] == "required"
    paths = project.git("diff", "-z", "--name-only", "--no-renames", f"{tag}^", tag).split("\0")[
        :-1
    ]
    theirs = [path for path in paths if surface.objection(path, settings["surface"], True)]
    ours = [path for path in paths if path not in theirs]
    if not ours:
        return None
    if theirs:
        project.git("restore", f"--source={tag}", "--staged", "--worktree", "--", *theirs)
        project.git("commit", "-qm", "Make the part of the change that no model may")
    subject = project.git("log", "-1", "--format=%s", tag)
    project.eeebot("ask", "--", subject)
    change = call("run", command=command_for(project, tag, ours))
    model.will(propose(subject), change, finish(subject), finish(subject))
    record = project.cycle()
    assert record["demand"]["kind"] == "priority", record["demand"]
    if record["outcome"] == "integrated":
        assert not project.git("diff", "--name-only", tag, "main", "--", *ours)
    return record


def checked_out(bundle, commit, folder):
    run("git", "init", "-q", "-b", "main", folder)
    project = Project(folder)
    project.git("fetch", "-q", bundle, "refs/tags/*:refs/tags/*")
    project.git("reset", "-q", "--hard", commit)
    environment = shutil.copytree(
        installed(), folder / ".venv", symlinks=True, copy_function=os.link
    )
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "project.pth").write_text(f"{folder}/src\n{folder}\n")  # As an editable install.
    return project


def installed():
    environment = CACHE / f"replay-{digest(FOR_TESTS, sys.version)}"
    if not (environment / ".gitignore").exists():
        run(sys.executable, "-m", "venv", "--clear", "--without-pip", environment)
        pip = (sys.executable, "-m", "pip", "--python", environment / "bin/python")
        run(*pip, "install", "--quiet", *FOR_TESTS)
        (environment / ".gitignore").write_text("*\n")
    return environment


def command_for(project, tag, paths):
    """A shell command that makes `paths` what they are in `tag`."""
    kept = project.git("ls-tree", "-rz", "--name-only", tag, "--", *paths).split("\0")[:-1]
    steps = [shlex.join(["rm", "--", path]) for path in paths if path not in kept]
    if kept:
        archive = project.root / ".git/change.tar.gz"
        project.git("archive", "--output", archive, tag, "--", *kept)
        packed = base64.b64encode(archive.read_bytes()).decode()
        steps.append(f"echo {packed} | base64 -d | tar -xzm --no-same-owner")
    return " && ".join(steps)


def changes_in(histories, only):
    for bundle in sorted(histories.glob("*.bundle")):
        for line in run("git", "bundle", "list-heads", bundle).stdout.splitlines():
            tag = line.partition(" refs/tags/")[2]
            name = f"{bundle.stem}/{tag}"
            if tag and (not only or name in only or bundle.stem in only):
                yield name, bundle, tag


def row(name, record):
    ending, verdict = ENDINGS.get(record["outcome"], "RED"), record.get("gate")
    if ending == "landed":
        return f"{name:<24}{ending:<8}{proof_line(verdict)}"
    if ending == "person":
        rules = ", ".join(dict.fromkeys(finding["rule"] for finding in verdict["findings"]))
        return f"{name:<24}{ending:<8}{rules}: {headline(verdict)} [{verdict['proof']['kind']}]"
    return f"{name:<24}{ending:<8}{explain(verdict) if verdict else record['reason']}"


def main(only):
    changes = list(changes_in(Path(os.environ.get("HISTORIES") or ".").resolve(), only))
    if not changes:
        sys.exit("There is no such change. Name a folder of Git bundles with HISTORIES=DIR.")
    for name in [name for name in os.environ if name.startswith(("EEEBOT_", "GIT_", "MAKE"))]:
        if name != "EEEBOT_SANDBOX":
            del os.environ[name]
    endings = Counter()
    CACHE.mkdir(exist_ok=True)
    with ScriptedModel() as model:
        os.environ.update(
            EEEBOT_GATEWAY_URL=model.url, EEEBOT_MODEL="scripted", GIT_CONFIG_GLOBAL=os.devnull
        )
        for name, bundle, tag in changes:
            with tempfile.TemporaryDirectory(dir=CACHE) as folder:
                record = replay(bundle, tag, Path(folder) / "project", model)
            if record:
                endings[ENDINGS.get(record["outcome"], "RED")] += 1
            print(row(name, record) if record else f"{name:<24}all of it is a person's", flush=True)
    landed, person, red = (endings[each] for each in ("landed", "person", "RED"))
    print(f"Of {endings.total()}: {landed} landed, {person} reached a person, {red} did neither.")
    sys.exit(landed + person < TARGET * endings.total())


if __name__ == "__main__":
    main(sys.argv[1:])
