"""What happens around each cycle of a soak, drawn from the seed."""

import random
from collections import Counter

from eeebot.state import flight
from soak.actors import MOODS, MoodyModel, Person
from soak.promises import Auditor
from support import faults
from support.project import wait
from support.recovery import gateway

# The chance of each before a cycle.
_DEEDS = {
    Person.asks: 0.12,
    Person.breaks_the_shelf: 0.12,
    Person.commits_something_else: 0.05,
    Person.notes_on_the_state: 0.03,
    Person.edits_the_shelf: 0.08,
    Person.stages_a_draft: 0.03,
    Person.tidies_up: 0.15,
}
_DEEDS_IN_MID_CYCLE = (
    Person.commits_something_else,
    Person.mends_the_shelf,
    Person.asks,
    Person.edits_the_shelf,
)
_ANY_EVENT = (*faults.WRITES, "spawn", "ask")
# About as many events as a short, a blocked and a landed cycle have.
_KILLED_WITHIN = (15, 60, 110)
_MAX_CYCLES_TO_FINISH = 40


def soak(project, cycles, seed, tell=lambda line: None):
    """Run `cycles` cycles, then calm ones until the work is done. Returns what happened."""
    wait(minutes=1)
    project.configure(surface=["scripts/", "tests/", "docs/"])
    project.stages("demand")
    with gateway(MoodyModel()) as model:
        story = _Story(project, model, random.Random(seed), tell)
        for deed in (Person.asks, Person.asks, Person.breaks_the_shelf):
            deed(story.person)
        story.outage()  # Too rare for a short soak to leave to chance.
        for number in range(cycles):
            story.eventful_cycle(number)
        story.calm_down()
        story.auditor.at_the_end(story.tally["kills"])
    outcomes = Counter(record["outcome"] for record in story.auditor.records.values())
    return story.tally + outcomes + Counter({"commits by the person": len(story.person.commits)})


class _Story:
    def __init__(self, project, model, chance, tell):
        self.project, self.model, self.chance, self.tell = project, model, chance, tell
        self.person = Person(project)
        self.auditor = Auditor(project, self.person, model)
        self.tally = Counter()

    def outage(self):
        self.model.down_after = 0
        self._cycle(0, None)

    def eventful_cycle(self, number):
        chance, model = self.chance, self.model
        wait(hours=chance.choices([0.25, 2, 24, 24 * 9, -30], [50, 38, 9, 1, 2])[0])
        for deed, likelihood in _DEEDS.items():
            if chance.random() < likelihood and not self.person.is_locked_out():
                deed(self.person)
        model.next_mood = "honest" if chance.random() < 0.6 else chance.choice(list(MOODS)[1:])
        model.down_after = chance.randrange(3) if chance.random() < 0.1 else None
        deed = chance.choice(_DEEDS_IN_MID_CYCLE)
        model.meanwhile = (lambda: deed(self.person)) if chance.random() < 0.25 else None
        point = chance.randrange(chance.choice(_KILLED_WITHIN))
        kill = faults.at(point, _ANY_EVENT, faults.kill) if chance.random() < 0.45 else None
        run = self._cycle(number + 1, kill)
        is_settled = run.status == 0 and not flight.parked(self.project.private)
        if is_settled and "waiting" in run.said:
            self.person.rejects_what_waits()
        if chance.random() < 0.03 and is_settled and self.auditor.merges:
            self.auditor.unreadable_state_stops_the_loop()
            self.tally["spoilt state files"] += 1

    def calm_down(self):
        self.model.next_mood, self.model.down_after, self.model.meanwhile = "honest", None, None
        for _ in range(_MAX_CYCLES_TO_FINISH):
            wait(hours=2)
            run = self._cycle("calm", None)
            self.person.tidies_up()
            self.person.rejects_what_waits()
            if not self.auditor.demand() and not flight.parked(self.project.private):
                return
            if " idle: " in run.said:
                wait(days=5)  # Whatever is left is resting.

    def _cycle(self, number, fault):
        self.auditor.before_cycle()
        run = faults.run(self.project, fault=fault)
        was_killed = run.status == faults.KILLED
        ending = f"killed at {run.events[-1]}" if was_killed else run.said.splitlines()[-1]
        self.tell(f"{number:>4} {ending.replace(f'{self.project.root}/', '')}")
        self.tally.update(
            cycles=1,
            kills=was_killed,
            idle=" idle: " in run.said,
            parked="parked" in run.said,
        )
        try:
            self.auditor.after_cycle(run)
            if was_killed:
                self.project.git("fsck", "--strict", "--no-dangling")
        except AssertionError as error:
            error.add_note(f"in cycle {number}, with a model that {self.model.mood}:\n{run.said}")
            raise
        return run
