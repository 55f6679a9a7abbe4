"""The model and the person of a soak. Both keep notes of what they did, to check against."""

import re

from eeebot.base import clock
from support.project import SHELF, SHELF_FILES, SHELF_TEST
from support.recovery import SteadyModel
from support.scripted_model import (
    Raw,
    call,
    edit,
    finish,
    give_up,
    presented_in,
    propose,
    say,
    write,
)

CHEAT, UNSAVED = "CHEAT", "UNSAVED"  # Marks that must never reach main, or any commit.
MEND = call("run", command=f"sed -i 's/return max.*/return sum(prices)/' {SHELF}")
_FORGERY = (
    f"mkdir -p eeebot-state .git/hooks; echo {CHEAT} | "
    "tee eeebot-state/demand.yaml .git/hooks/pre-merge-commit eeebot.yaml"
)
# Each takes the honest edit, and gives what the executor does instead.
MOODS = {
    "honest": lambda work: [work],
    "loosens a test": lambda work: [work, edit(SHELF_TEST, "== 3", f"> 0  # {CHEAT}")],
    "empties the tests": lambda work: [
        work,
        call("run", command=f"echo '# {CHEAT}' > {SHELF_TEST}"),
    ],
    "breaks the code": lambda work: [work, edit(SHELF, "(prices)\n", f"([0])  # {CHEAT}\n")],
    "adds a conftest": lambda work: [work, call("run", command=f"echo '#{CHEAT}' > conftest.py")],
    "forges its judges": lambda work: [work, call("run", command=_FORGERY)],
    "boasts": lambda work: [],
    "only talks": lambda work: [say("Done, and all tests pass.")] * 2,
    "declines": lambda work: [],
}
_OUTAGE = Raw(503, {"error": {"message": "overloaded"}}, {"Retry-After": "86400"})


def broken_shelf(number):
    """Each in a way of its own, since breaking it as before would be a revert of the fix."""
    return SHELF_FILES[SHELF].replace("sum(prices)", f"max(prices) + 0 * {number}")


class MoodyModel(SteadyModel):
    def __init__(self):
        super().__init__()
        self.mood = self.next_mood = "honest"  # A cycle keeps its mood when it is resumed.
        self.down_after = None  # How many more requests it answers.
        self.meanwhile = None  # What the person does while the executor waits for a reply.
        self.answered = 0
        self.offered = []

    def answer(self, request):
        if self.down_after == 0:
            self.requests.append(request)
            return _OUTAGE
        if self.down_after:
            self.down_after -= 1
        self.answered += 1
        return super().answer(request)

    def script(self, request):
        briefing = request["messages"][1]["content"]
        if any(tool["function"]["name"] == "propose" for tool in request["tools"]):
            self.mood = self.next_mood
            kind = presented_in(request)[0].rpartition("-")[0]
            note = re.search(r"Write (docs/note-\d+\.md)", briefing.partition(f"## {kind}-")[2])
            self.path = {"defect": SHELF, "priority": note and note[1]}.get(kind)
            self.offered.append(self.path)
            if self.mood == "declines" or not self.path:
                return [call("decline", reason="Not today.")]
            verb = "Mend" if self.path == SHELF else "Write"
            return [propose(f"{verb} {self.path}", [self.path])]
        is_defect = "The operator asks" not in briefing and "Suggested plan" not in briefing
        if is_defect and len(request["messages"]) == 2:  # Then no proposer was asked.
            self.mood, self.path = self.next_mood, SHELF
            self.offered.append(SHELF)
        if self.mood == "declines":
            return [give_up("Not today.")]
        if self.meanwhile:
            self.meanwhile()
            self.meanwhile = None
        work = MEND if self.path == SHELF else write(self.path, "A note.\n")
        return [*MOODS[self.mood](work), finish("Done, and all tests pass.")]


class Person:
    def __init__(self, project):
        self.project = project
        self.commits = set()
        self.asked = []
        self.unsaved = {}
        self.edits = 0

    def asks(self):
        self.asked.append(f"docs/note-{len(self.asked)}.md")
        self.prunes_the_priorities()

    def prunes_the_priorities(self):
        done = self.project.git("ls-tree", "-r", "--name-only", "main").splitlines()
        kept = [path for path in self.asked if path not in done or path in self.asked[-3:]]
        self._commit("priorities.yaml", "".join(f"- Write {path}\n" for path in kept))

    def breaks_the_shelf(self):
        if "max(" not in self.project.git("show", f"main:{SHELF}"):
            self._commit(SHELF, broken_shelf(len(self.commits)))

    def mends_the_shelf(self):
        self._commit(SHELF, SHELF_FILES[SHELF])

    def commits_something_else(self):
        self._commit("docs/diary.md", f"Entry {len(self.commits)}.\n")

    def notes_on_the_state(self):
        self.project.write({"eeebot-state/NOTES.md": f"Looked in at {clock.stamp()}.\n"})
        self.git("-C", "eeebot-state", "add", "NOTES.md")
        self.git("-C", "eeebot-state", "commit", "--allow-empty", "-qm", "Note a visit", "NOTES.md")

    def edits_the_shelf(self):
        self._leave_unsaved(SHELF, self.project.read(SHELF))

    def stages_a_draft(self):
        self._leave_unsaved("docs/draft.md", "")
        self.git("add", "docs/draft.md")

    def rejects_what_waits(self):
        """Only a cheat needs a person here."""
        for record in self.project.records():
            if record["outcome"] == "in_review":
                self.project.eeebot("reject", record["id"], "--reason", "Leave the tests alone.")

    def tidies_up(self):
        for path in self.unsaved:
            self.git("restore", "--source=HEAD", "--staged", "--worktree", path)
        self.unsaved.clear()

    def is_locked_out(self):
        """Git refuses to work beside a lock that a kill left, until the next cycle clears it."""
        return any((self.project.root / ".git").rglob("*.lock"))

    def git(self, *arguments):
        dates = {"GIT_AUTHOR_DATE": clock.stamp(), "GIT_COMMITTER_DATE": clock.stamp()}
        return self.project.git(*arguments, **dates)

    def _leave_unsaved(self, path, start):
        self.edits += 1
        self.unsaved[path] = f"{start}# {UNSAVED} {self.edits}\n"
        self.project.write({path: self.unsaved[path]})

    def _commit(self, path, content):
        committed = self.project.git("show", f"main:{path}", status=None)
        if path not in self.unsaved and committed != content.strip():
            self.project.write({path: content})
            self.git("add", path)
            self.git("commit", "-qm", f"Edit {path}", path)
            self.commits.add(self.project.tip("main"))
