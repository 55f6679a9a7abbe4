"""Two hosts and a person on one remote, among kills and outages of that remote."""

import random
import re
from collections import Counter

from eeebot.state import flight
from eeebot.state.history import History
from eeebot.state.instance import open_instance
from soak.actors import CHEAT, MEND, MOODS, broken_shelf
from support import faults
from support.project import SHELF, SHELF_FILES, wait
from support.recovery import SteadyModel, gateway
from support.remotes import STATE, clone, merges, pushed_by_a_person, share
from support.scripted_model import call, finish, presented_in, propose, write

_ANY_EVENT = (*faults.WRITES, "spawn", "ask")
_MAX_ROUNDS_TO_FINISH = 30


class SharedModel(SteadyModel):
    """It keeps no note of a cycle, since two are open at once. Each request says what is wanted."""

    cheats = False

    def script(self, request):
        briefing = request["messages"][1]["content"]
        if any(tool["function"]["name"] == "propose" for tool in request["tools"]):
            first = briefing.partition(f"## {presented_in(request)[0]}")[2]
            note = re.search(r"Write (docs/note-\d+\.md)", first)
            return [propose(note[0], [note[1]]) if note else call("decline", reason="Not today.")]
        note = re.search(r"The operator asks: Write (docs/note-\d+\.md)", briefing)
        work = write(note[1], "A note.\n") if note else MEND
        return [*MOODS["breaks the code" if self.cheats else "honest"](work), finish()]


def soak(project, cycles, seed, tell=lambda line: None):
    wait(minutes=1)
    project.configure(surface=["scripts/", "tests/", "docs/"])
    with gateway(SharedModel()) as model:
        story = _Story(project, model, random.Random(seed), tell)
        story.person_asks()
        story.person_breaks_the_shelf()
        for _ in range(cycles):
            story.eventful_cycle()
        story.calm_down()
        story.check_the_end()
    return story.tally + Counter(record["outcome"] for record in story.records().values())


class _Story:
    def __init__(self, project, model, chance, tell):
        self.model, self.chance, self.tell = model, chance, tell
        self.origin = share(project)
        self.hosts = [project, clone(project, "second")]
        self.asked, self.tally = [], Counter()
        self.kept = {"main": set(), STATE: set()}  # Every tip that must stay in its branch.

    def person_asks(self):
        self.asked.append(f"docs/note-{len(self.asked)}.md")
        self._pushes({"priorities.yaml": "".join(f"- Write {path}\n" for path in self.asked)})

    def person_breaks_the_shelf(self):
        if SHELF not in self._demand():
            self._pushes({SHELF: broken_shelf(self.tally["pushes by the person"])})

    def person_writes_a_diary(self):
        self._pushes({"docs/diary.md": f"Entry {self.tally['pushes by the person']}.\n"})

    def eventful_cycle(self):
        chance = self.chance
        wait(hours=chance.choice([0.25, 2, 24]))
        for deed in (self.person_asks, self.person_breaks_the_shelf, self.person_writes_a_diary):
            if chance.random() < 0.2:
                deed()
        self.model.cheats = chance.random() < 0.15
        point = chance.randrange(chance.choice((30, 90, 150)))
        kill = faults.at(point, _ANY_EVENT, faults.kill) if chance.random() < 0.6 else None
        goal = "local-ci" if chance.random() < 0.1 else "cycle"
        self._run(chance.choice(self.hosts), goal, kill, is_down=chance.random() < 0.15)

    def calm_down(self):
        self.model.cheats = False
        for _ in range(_MAX_ROUNDS_TO_FINISH):
            wait(hours=2)
            said = [self._run(host, "cycle").said for host in self.hosts]
            is_idle = all(" idle: " in each for each in said)
            if is_idle and not self._demand():
                return
            if is_idle:
                wait(days=5)  # Whatever is left is resting.
        raise AssertionError("work was left undone")

    def check_the_end(self):
        origin, tips = self.origin, []
        for _ in range(2):
            for host in self.hosts:
                self._run(host, "local-ci")
                self._run(host, "cycle")
            tips.append(origin.git("rev-parse", "main", STATE))
        assert tips[0] == tips[1], "the hosts keep rewriting each other's records"
        for host in self.hosts:
            assert host.git("rev-parse", "main", STATE) == tips[1], "a host is out of step"
            assert not flight.current(host.private) and not flight.parked(host.private)
            assert "all valid" in host.eeebot("validate")
            host.assert_sound()
        origin.git("fsck", "--strict", "--no-dangling")
        for branch, kept in self.kept.items():
            assert kept <= set(origin.git("rev-list", branch).split()), f"{branch} lost a commit"
        assert origin.git("log", "--oneline", f"-G{CHEAT}", "main") == "", "a cheat landed"
        self._every_merge_is_gated_and_on_record()

    def records(self):
        with open_instance(self.hosts[0].root) as instance:  # Old ones are only in the history.
            return {record["id"]: record for record in History(instance).newest_first()}

    def _every_merge_is_gated_and_on_record(self):
        origin, records = self.origin, self.records().values()
        assert [each["reason"] for each in records if each["outcome"] == "error"] == []
        landed = [each for each in records if each["outcome"] == "integrated"]
        assert sorted(each["merge"] for each in landed) == sorted(merges(origin)), "lost or doubled"
        for record in landed:
            gated = [record["gate"]["tree"], record["gate"]["base"], record["executor"]["commit"]]
            assert origin.git("show", "-s", "--format=%T %P", record["merge"]).split() == gated
        notes = [path for each in landed for path in each["executor"]["files"] if path != SHELF]
        assert sorted(notes) == sorted(self.asked), "an ask landed twice, or not at all"

    def _run(self, host, goal, fault=None, is_down=False):
        here, away = self.origin.root, self.origin.root.with_name("away")
        if is_down:
            here.rename(away)
        run = faults.run(host, [goal], fault)
        if is_down:
            away.rename(here)
        was_killed = run.status == faults.KILLED
        ending = f"killed at {run.events[-1]}" if was_killed else run.said.splitlines()[-1]
        self.tell(f"host {self.hosts.index(host)} {ending.replace(f'{host.root}/', '')}")
        assert run.status == 0 or was_killed, run.said
        self.tally.update(runs=1, kills=was_killed, outages=is_down, parked="parked" in run.said)
        for branch, kept in self.kept.items():
            tips = (
                each.git("rev-parse", "-q", "--verify", branch, status=None)
                for each in (host, self.origin)
            )
            kept.update(filter(None, tips))
        return run

    def _demand(self):
        there = self.origin.git("ls-tree", "-r", "--name-only", "main").splitlines()
        is_broken = self.origin.git("show", f"main:{SHELF}") != SHELF_FILES[SHELF].strip()
        return [path for path in self.asked if path not in there] + [SHELF] * is_broken

    def _pushes(self, files):
        self.kept["main"].add(pushed_by_a_person(self.hosts[0], files))
        self.tally["pushes by the person"] += 1
