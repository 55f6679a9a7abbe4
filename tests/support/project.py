"""A real repository under test, and the real commands to drive it with."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import yaml

from eeebot.adopt.init import init
from eeebot.base import clock
from eeebot.base.home import HOME
from eeebot.checks.suite import note_whole_run
from eeebot.cli import chain
from eeebot.runners.report import Report
from eeebot.state import flight
from eeebot.state.instance import open_instance
from support.scripted_model import edit, finish, propose

SHELF = "scripts/shelf.py"
SHELF_TEST = "tests/test_shelf.py"
SHELF_FILES = {
    SHELF: '"""Add up the prices on a shelf."""\n\n\ndef total(prices):\n    return sum(prices)\n',
    SHELF_TEST: (
        "from scripts.shelf import total\n\n\n"
        "def test_total():\n    assert total([1, 2]) == 3\n\n\n"
        "def test_one():\n    assert total([5]) == 5\n"
    ),
}
# The replies that mend what `Project.break_the_shelf` did.
MEND = edit(SHELF, "max(prices)", "sum(prices)")
FIX = (propose("Add the prices up", [SHELF]), MEND, finish("Add the prices up"))
FIX_CALLS = 2  # For a defect, the proposer is not asked.


def run(*command, cwd=None, status=0, **environment):
    """Run a command, and insist on its exit status unless that is None."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert status in (None, done.returncode), f"{command}\n{done.stdout}{done.stderr}"
    return done


def eeebot(*arguments, **options):
    return run(sys.executable, "-m", "eeebot", *arguments, **options)


def refusal(*arguments, **environment):
    """The one message with which a command must fail."""
    message = eeebot(*arguments, status=2, **environment).stderr
    assert message.startswith("eeebot: ") and message.count("\n") == 1, message
    return message


def set_clock(moment):
    os.environ["EEEBOT_NOW"] = clock.stamp(moment)


def wait(**duration):
    """Move the clock on, and stop it there."""
    start = clock.now() if "EEEBOT_NOW" in os.environ else datetime.now(UTC)
    set_clock(start + timedelta(**duration))


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.private = self.root / ".git/eeebot"

    @classmethod
    def create(cls, root, files, branch="main"):
        """A plain repository, not yet adopted."""
        run("git", "init", "-q", "-b", branch, root)
        project = cls(root)
        project.commit(files, "Start")
        return project

    def adopt(self):
        """As `init` does, but so that work lands without proof, since most tests bring none."""
        with patch("eeebot.adopt.detection.PROOF", "preferred"):
            init(self.root)

    def git(self, *arguments, **options):
        person = ["-c", "user.name=person", "-c", "user.email=person@localhost"]
        return run("git", *person, *arguments, cwd=self.root, **options).stdout.strip()

    def tip(self, branch="HEAD"):
        return self.git("rev-parse", branch)

    def refs(self):
        return self.git("for-each-ref")

    def read(self, path):
        return (self.root / path).read_text()

    def write(self, files):
        """Text or bytes by path. None removes a file."""
        for path, content in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="A person's change"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-qm", message)

    def configure(self, **settings):
        merged = yaml.safe_load(self.read("eeebot.yaml")) | settings
        self.commit({"eeebot.yaml": yaml.safe_dump(merged)}, "Change the settings")

    def break_the_shelf(self):
        self.commit({SHELF: self.read(SHELF).replace("sum(prices)", "max(prices)")}, "Break it")

    def pretend_the_suite_takes(self, seconds):
        with open_instance(self.root) as instance:
            note_whole_run(instance.cache, Report(seconds=seconds))

    def eeebot(self, *arguments, **options):
        return eeebot("-C", self.root, *arguments, **options).stdout

    def refusal(self, *arguments, **environment):
        return refusal("-C", self.root, *arguments, **environment)

    def make(self, *goals, **options):
        """Through the Makefile, as a timer does it."""
        command = ["make", "--no-print-directory", "-C", HOME, *goals, f"INSTANCE={self.root}"]
        return run(*command, EEEBOT_RUNTIME=sys.executable, **options).stdout

    def stages(self, *names):
        """Stages in this process, which spares the start-up of each script."""
        with open_instance(self.root) as instance:
            return [import_module(f"eeebot.cycle.{name}").run(instance) for name in names]

    def cycle(self):
        """The real chain, with its stages in this process. Returns the new record, if any."""
        self.said, opened = [], []

        def run_stages(names):
            opened.extend(
                each.cycle()["id"] for each in [flight.current(self.private)] if each and self.said
            )
            self.said += self.stages(*names)
            return 0

        chain.in_order(self.private, flight.STAGES, run_stages)
        return next((record for record in self.records() if record["id"] in opened), None)

    def state(self, path):
        return yaml.safe_load(self.read(f"eeebot-state/{path}"))

    def records(self):
        files = self.root.glob("eeebot-state/cycles/*/*.yaml")
        return sorted((yaml.safe_load(f.read_text()) for f in files), key=lambda r: r["finished"])

    def assert_sound(self):
        """Git finds nothing wrong, and both checkouts are in step with their branches."""
        self.git("fsck", "--strict", "--no-dangling")
        assert self.git("status", "--porcelain") == ""
        assert self.git("-C", "eeebot-state", "status", "--porcelain") == ""
