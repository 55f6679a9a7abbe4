"""An instance on a forge, and the work that the forge's tests have it do."""

import os

from eeebot.forge import stages
from eeebot.landing import sync
from eeebot.state.instance import open_instance
from support.project import SHELF, Project, run
from support.scripted_model import edit, finish, propose, together, write

NOTES = "scripts/notes.md"
EMPTY_TEST = "tests/test_empty_shelf.py"
REPORT = ("total() crashes on None", "`total(None)` raises TypeError. It should give 0.")
# The replies that mend what `REPORT` tells of, with the test that shows it.
MEND = (
    propose("Let total take None", [SHELF]),
    together(
        write(
            EMPTY_TEST,
            "from scripts.shelf import total\n\n\ndef test_none():\n    assert total(None) == 0\n",
        ),
        edit(SHELF, "sum(prices)", "sum(prices or [])"),
    ),
    finish("Give 0 for a shelf of None. A new test shows it."),
)
REVISE = (edit(SHELF, "prices or []", "prices or ()"), finish("Use an empty tuple"))


def noting(text="9 to 5\n", summary="Add the notes", path=NOTES):
    """The replies of a cycle that is cheap to gate."""
    return propose(summary, [path]), write(path, text), finish(summary)


def pushable(forge, user="owner"):
    return forge.remote.replace("://", f"://{user}:{forge.tokens[user]}@")


def put_on(forge, project, **settings):
    project.git("remote", "add", "origin", forge.remote)
    project.configure(forge=forge.settings, **settings)
    project.git("push", "-q", pushable(forge), "main")
    token = forge.tokens["eeebot"]
    os.environ.update(EEEBOT_FORGE_TOKEN=token, EEEBOT_GIT_TOKEN=token)
    return project


def commit_as_owner(forge, folder, branch, files):
    if not folder.exists():
        run("git", "clone", "-q", pushable(forge), folder)
    laptop = Project(folder)
    laptop.git("fetch", "-q")
    laptop.git("checkout", "-qB", branch, f"origin/{branch}")
    laptop.commit(files)
    laptop.git("push", "-q", "origin", branch)
    return laptop.tip()


def asked(forge, title="Write the notes", body="", user="owner"):
    number = forge.open_issue(user, title, body)
    forge.label(number)
    return number


def poll(project):
    with open_instance(project.root) as instance:
        sync.catch_up(instance)
        return "\n".join(stages.poll(instance))


def record_of(project, cycle):
    (record,) = (each for each in project.records() if each["id"] == cycle["id"])
    return record


def head_of(project, cycle):
    return project.tip(f"origin/{cycle['review']['branch']}")
