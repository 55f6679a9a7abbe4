"""Gives an instance a past of one cycle every 15 minutes, modelled on one real cycle of its own.

Each has a demand of its own, and two in three land. No model and no test runs.
"""

import copy
import random
import re

from eeebot.base import clock, locks
from eeebot.cycle import scorecard
from eeebot.git import branches, messages, packing
from eeebot.night import archive
from eeebot.state import cycles, flight, standings
from eeebot.state.instance import open_instance
from eeebot.state.store import BRANCH, Edit
from support.project import wait

WORDS = re.findall(
    r"\w+",
    "account border column digest export filter header index ledger margin number order parser "
    "price query record refund report shelf sum table total unit value weight",
)


class Past:
    def __init__(self, project):
        self._project = project
        self._model = project.records()[-1]
        for key in ("schema", "version", "direction"):
            del self._model[key]
        self._random = random.Random(1)

    def live(self, count):
        """Closed by the real last stage, with `archive` every hour."""
        for number in range(count):
            with open_instance(self._project.root) as instance:
                cycle = self._next(instance, lands=True)
                flight.begin(instance.private, cycle | {"presented": []})
                flight.current(instance.private).write("scorecard", {"finished": cycle["finished"]})
                scorecard.run(instance)
                if number % 4 == 3:
                    archive.run(instance, scorecard.run)

    def sketch(self, count):
        """Much quicker: only the records, the branches and the standings, and main stands still."""
        with open_instance(self._project.root) as instance:
            repository = instance.repository
            start = tip = repository.tip(BRANCH)
            recorded = standings.read(instance.store.snapshot())
            for number in range(1, count + 1):
                cycle, edit = self._next(instance), Edit(repository, instance.cache, tip)
                cycles.drop_old(edit, clock.now())
                edit.put(cycles.path_of(cycle), cycle)
                recorded[cycle["demand"]["id"]] = standings.after(cycle, None)
                if number > count - 15 * 96:  # `archive` would have dropped the older branches.
                    branch = f"cycle/{cycle['id']}"
                    repository.swap(branch, None, cycle["executor"]["commit"])
                if number == count:
                    standings.write(edit, standings.that_matter(recorded, [], clock.now()))
                tree = repository.edit_tree(tip, edit.files)
                tip = repository.add_commit(tree, [tip], f"{cycle['id']} {cycle['outcome']}\n")
                if number % 48 == 0:
                    packing.pack_loose(repository)
            with locks.hold(instance.private, "state"):
                assert branches.advance(repository, BRANCH, start, tip)

    def _next(self, instance, lands=False):
        wait(minutes=15)
        cycle, title = copy.deepcopy(self._model), self._words(6).capitalize()
        test = f"tests/test_shelf.py::test_{self._words(3).replace(' ', '_')}"
        cycle |= {"id": f"cycle-{self._hex(10)}", "started": clock.stamp(), "reason": title}
        cycle["finished"] = clock.stamp()
        cycle["demand"] |= {
            "id": f"defect-{self._hex(12)}",
            "title": f"{test} fails",
            "evidence": "\n".join(self._words(6) for _ in range(8)),
            "fingerprint": self._hex(12),
            "check": {"tests": [test]},
        }
        cycle["proposal"] |= {"title": title, "plan": self._words(25)}
        cycle["dedup"]["tag"] = self._hex(12)
        cycle["executor"]["summary"] = self._words(15)
        cycle["gate"]["fixed"] = cycle["effect"]["mended_tests"] = [test]
        for call in cycle["model_calls"]:
            call["prompt_tokens"] = self._random.randrange(800, 9000)
            call["completion_tokens"] = self._random.randrange(30, 600)
            call["seconds"] = self._random.randrange(100, 9000) / 100
        if self._random.random() < 1 / 3:
            finding = {"rule": "tests", "problem": f"{test} failed", "remedy": "Change the code."}
            cycle["gate"] |= {"result": "red", "findings": [finding | {"output": self._words(40)}]}
            cycle |= {"outcome": "blocked", "reason": finding["problem"]}
            del cycle["merge"], cycle["effect"], cycle["gate"]["fixed"]
        if lands:
            self._commit(instance, cycle)
        return cycle

    def _commit(self, instance, cycle):
        repository, base = instance.repository, instance.tip()
        path = f"docs/{self._random.choice(WORDS)}.md"
        content = (repository.read_path(base, path) or b"") + f"{self._words(12)}\n".encode()
        tree = repository.edit_tree(base, {path: repository.add_file(content)})
        title, ids = (
            cycle["proposal"]["title"],
            {"cycle": cycle["id"], "demand": cycle["demand"]["id"]},
        )
        message = messages.compose(title, {"Model:": cycle["executor"]["summary"]}, **ids)
        commit = repository.add_commit(tree, [base], message)
        cycle["executor"] |= {"base": base, "commit": commit, "files": [path]}
        cycle["gate"] |= {"base": base, "tree": tree}
        with locks.hold(instance.private, "state"):
            repository.swap(f"cycle/{cycle['id']}", None, commit)
            if "merge" in cycle:
                facts = {"Defect:": cycle["demand"]["title"], "Gate:": "2 tests passed, 1 fixed"}
                message = messages.compose(f"Merge {cycle['id']}: {title}", facts, **ids)
                cycle["merge"] = repository.add_commit(tree, [base, commit], message)
                assert branches.advance(repository, instance.main, base, cycle["merge"])

    def _words(self, count):
        return " ".join(self._random.choices(WORDS, k=count))

    def _hex(self, digits):
        return self._random.randbytes(digits // 2).hex()
