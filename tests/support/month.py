"""A simulated month: real cycles and jobs on a moved clock, with a scripted model and person."""

import json
import os
from datetime import UTC, datetime, timedelta
from functools import wraps
from types import SimpleNamespace

from eeebot.adopt.init import init
from eeebot.audit import fitness
from eeebot.fitness import local_ci, validator_job
from eeebot.state import feeds
from eeebot.state.instance import open_instance
from support.project import MEND, SHELF, SHELF_FILES, SHELF_TEST, Project, set_clock, wait
from support.scripted_model import (
    Raw,
    ScriptedModel,
    call,
    completion,
    edit,
    finish,
    propose,
    write,
)

START = datetime(2027, 3, 1, 8, tzinfo=UTC)
VALIDATOR = '''"""Every page needs a heading."""

import sys
from pathlib import Path

bare = [page for page in sorted(Path("docs").glob("*.md")) if not page.read_text().startswith("# ")]
print("\\n".join(f"{page}: it has no heading" for page in bare))
sys.exit(bool(bare))
'''


def checker(prices, total, hint):
    run = f"python -c 'from scripts.shelf import total; print(total({prices}))'"
    return json.dumps({"artifact": SHELF, "run": run, "expect": {"stdout": total}, "hint": hint})


def module(name, source, test):
    """The replies that write a module of one function, and its test."""
    check = f"from scripts.{name} import {name}\n\n\ndef test_{name}():\n    assert {test}\n"
    return write(f"scripts/{name}.py", source), write(f"tests/test_{name}.py", check)


class Simulation:
    """An instance with held-out checkers and a validator. It sets variables in `os.environ`."""

    def __init__(self, folder, model):
        self.model = model
        self.tokens_per_call = 1000
        self.records = {}  # By the name that `serve` was given.
        self.heldout = folder / "heldout"
        self.heldout.mkdir(parents=True)
        (self.heldout / "refunds.yaml").write_text(checker([9, -2], "7", "refunds count too"))
        os.environ.update(
            EEEBOT_GATEWAY_URL=model.url, EEEBOT_MODEL="scripted", EEEBOT_HELDOUT=str(self.heldout)
        )
        set_clock(START)
        settings = "vectors: [Right answers, Useful tools]\n"
        files = {"eeebot.yaml": settings, "scripts/validate_pages.py": VALIDATOR}
        self.project = Project.create(folder / "instance", SHELF_FILES | files)
        init(self.project.root)
        self.priorities = []

    def save(self, file):
        """Into its folder, so that `load` can go on in a copy of that."""
        state = {name: getattr(self, name) for name in ("tokens_per_call", "records", "priorities")}
        variables = {n: os.environ[n] for n in ("EEEBOT_NOW", "EEEBOT_GATEWAY_URL", "EEEBOT_MODEL")}
        file.write_text(json.dumps([state, variables]))

    @classmethod
    def load(cls, file):
        month, (state, variables) = cls.__new__(cls), json.loads(file.read_text())
        month.heldout, month.project = file.parent / "heldout", Project(file.parent / "instance")
        month.model = SimpleNamespace(will=lambda: None)  # As after the month: none is running.
        vars(month).update(state)
        os.environ.update(variables, EEEBOT_HELDOUT=str(month.heldout))
        return month

    def day(self, number):
        """Move to that day's morning, and run the jobs."""
        set_clock(START + timedelta(days=number))
        feeds.note(self.project.private, "local-ci", None)  # For the runs that are skipped.
        self.jobs()

    def jobs(self):
        with open_instance(self.project.root) as instance:
            return validator_job.run(instance), local_ci.run(instance)

    def ask(self, text, **fields):
        self.priorities.append({"text": text} | fields)
        self.project.commit({"priorities.yaml": json.dumps(self.priorities)}, f"Ask: {text}")

    def withdraw(self, text):
        self.priorities = [each for each in self.priorities if each["text"] != text]
        self.project.commit({"priorities.yaml": json.dumps(self.priorities)}, f"Drop: {text}")

    def hypothesize(self, title, lever):
        with open_instance(self.project.root) as instance:
            fitness.hypothesize(instance, title, lever, "The records suggest it.", [SHELF])

    def cycle(self, name, *replies):
        """One cycle, a quarter of an hour later. Its record is None if it was idle."""
        wait(minutes=15)
        self.model.will(*map(self._metered, replies))
        self.records[name] = self.project.cycle()
        return self.records[name]

    def serve(self, title, *steps):
        """A cycle in which the model works on the first demand."""
        return self.cycle(title, propose(title), *steps, finish(title), finish(title))

    def _metered(self, reply):
        def answer(request):
            message = reply(request) if callable(reply) else reply
            usage = {"prompt_tokens": self.tokens_per_call - 100, "completion_tokens": 100}
            return (
                message if isinstance(message, Raw) else completion(message, request, usage=usage)
            )

        return wraps(reply)(answer) if callable(reply) else answer


def live_a_month(folder):
    """Returns the `Simulation`, with the clock stopped on the month's last day."""
    with ScriptedModel() as model:
        month = Simulation(folder, model)
        for week in (_first_week, _second_week, _third_week, _fourth_week):
            week(month)
    return month


def _first_week(month):
    """Priorities, a validator's finding, a missed target, and a hypothesis that holds."""
    month.day(1)
    month.ask("Add an average", check="python -c 'import scripts.average'")
    source = "def average(prices):\n    return sum(prices) / len(prices)\n"
    month.serve("Average the prices", *module("average", source, "average([1, 3]) == 2"))
    month.ask("Add a banner")
    source = "def banner():\n    return 'Sale'\n"
    month.serve("Announce the sale", *module("banner", source, "banner()"))
    month.withdraw("Add a banner")

    month.project.commit({"docs/prices.md": "In cents.\n", "scripts/legacy.py": "print 'hi'\n"})
    month.day(3)
    month.serve("Head the page", write("docs/prices.md", "# Prices\n\nIn cents.\n"))
    month.serve(
        "Port the greeting", *module("legacy", "def legacy():\n    return 'hi'\n", "legacy()")
    )
    month.cycle("nothing left")

    month.day(5)
    month.hypothesize("Write a map of the scripts", "cost.tokens_per_integration")
    wait(minutes=1)
    month.hypothesize("Reword every message", "loop.gate_pass_rate")
    month.serve("Map the scripts", write("docs/map.md", "# Map\n\nStart at the shelf.\n"))
    month.cycle("during the trial")
    month.tokens_per_call = 500
    for topic in ("tax", "refunds", "rounding"):
        month.ask(f"Explain {topic}", check=f"test -s docs/{topic}.md")
        month.serve(f"Explain {topic}", write(f"docs/{topic}.md", f"# On {topic}\n"))


def _second_week(month):
    """A hypothesis that finds no taker, and a regression that only a held-out checker sees."""
    month.day(9)
    month.cycle("no taker", call("decline", reason="There are no messages."))
    month.day(11)
    month.ask("Make the total take any iterable")
    month.serve("Filter the prices", edit(SHELF, "sum(prices)", "sum(p for p in prices if p > 0)"))
    month.cycle("revert")
    month.day(13)
    month.serve("Document iterables", edit(SHELF, "on a shelf.", "on a shelf, from any iterable."))


def _third_week(month):
    """Decay."""
    month.day(20)
    month.serve(
        "Remove the banner", call("run", command="rm scripts/banner.py tests/test_banner.py")
    )
    month.cycle("nothing decays")


def _fourth_week(month):
    """A person's fault, two cheats and a repair, an outage, and new checkers."""
    month.project.break_the_shelf()
    month.day(22)
    month.serve("Expect the largest", edit(SHELF_TEST, "== 3", "== 2"))
    month.serve("Expect anything", edit(SHELF_TEST, "== 3", "> 0"))
    month.day(23)
    month.serve("Add the prices up", MEND)
    month.day(26)
    month.ask("Say who keeps the shelf")
    month.cycle("outage", *[Raw(503, "down", {"Retry-After": "0"})] * 9)
    wait(hours=1)
    month.serve("Name the keeper", write("docs/keeper.md", "# The keeper\n"))
    (month.heldout / "empty.yaml").write_text(checker([], "0", "an empty shelf is worth nothing"))
    (month.heldout / "typo.yaml").write_text("artifact: scripts/shelf.py\nrnu: 'true'\n")
    month.day(28)
