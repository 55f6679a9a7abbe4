"""The seven promises, checked with the `git` program against what the actors know they did."""

import re

import yaml

from eeebot.state import flight
from eeebot.state.history import History
from eeebot.state.instance import open_instance
from soak.actors import CHEAT, UNSAVED
from support import faults
from support.project import SHELF, SHELF_FILES


class Auditor:
    def __init__(self, project, person, model):
        self.project, self.person, self.model = project, person, model
        self.records = {}
        self.merges = {}  # What the loop has put on main: each commit's tree, parents and files.
        self.main, self.state = project.tip("main"), project.tip("eeebot/state")
        self.judges = self._judges()

    def before_cycle(self):
        self._follow_both_branches()
        self.refs, self.requests = self.project.refs(), len(self.model.requests)
        self.was_in_flight = self._is_in_flight()
        self.wanted = self.demand()
        self.model.offered.clear()

    def after_cycle(self, run):
        assert run.status in (0, faults.KILLED), "5: a cycle did not carry on unaided"
        self._follow_both_branches()
        self._no_demand_means_nothing(run)
        assert self._judges() == self.judges, "3: the hooks or the settings have changed"
        for path, content in self.person.unsaved.items():
            assert self.project.read(path) == content, f"6: the edit of {path} is lost"
        if run.status == 0 and not self._is_in_flight():
            self._every_merge_is_on_record()
            touched = self.project.git("status", "--porcelain").splitlines()
            assert {line.split()[-1] for line in touched} == set(self.person.unsaved), "6"
            assert self.project.git("-C", "eeebot-state", "status", "--porcelain") == "", "5"

    def at_the_end(self, kills):
        project = self.project
        project.assert_sound()
        assert not self.demand(), "5: work was left undone"
        assert project.git("log", "--all", "--oneline", f"-G{UNSAVED}") == "", "6: committed"
        with open_instance(project.root) as instance:
            listed = list(History(instance).newest_first())
        assert sorted(cycle["id"] for cycle in listed) == sorted(self.records), "5: lost or doubled"
        made = [call for record in self.records.values() for call in record["model_calls"]]
        counted = [call for call in made if call["prompt_tokens"] is not None]
        assert self.model.answered - kills <= len(counted) <= self.model.answered, "5: tokens"
        assert not any("error" in call for call in counted), "7: an outage has a token count"
        assert "all valid" in project.eeebot("validate")

    def unreadable_state_stops_the_loop(self):
        file, state = "eeebot-state/demand.yaml", ("-C", "eeebot-state")
        self.project.write({file: self.project.read(file) + "standings: [\n"})
        self.person.git(*state, "commit", "-qm", "Edit the standings", "demand.yaml")
        refs = self.project.refs()
        run = faults.run(self.project)
        assert run.status == 2 and re.search(rf"{file}, line \d+", run.said), f"7: {run.said}"
        assert self.project.refs() == refs, "7: an unreadable file was built on"
        self.person.git(*state, "revert", "--no-edit", "HEAD")

    def demand(self):
        """The files that there is reason to work on."""
        there = self.project.git("ls-tree", "-r", "--name-only", "main").splitlines()
        is_broken = self.project.git("show", f"main:{SHELF}") != SHELF_FILES[SHELF].strip()
        return {path for path in self.person.asked if path not in there} | (
            {SHELF} if is_broken else set()
        )

    def _no_demand_means_nothing(self, run):
        if " idle: " in run.said:
            assert len(self.model.requests) == self.requests, "2: an idle cycle asked the model"
            assert self.project.refs() == self.refs, "2: an idle cycle made a commit"
        if not self.was_in_flight:
            assert set(self.model.offered) <= self.wanted | {None}, "2: nobody wanted this work"

    def _follow_both_branches(self):
        git = self.project.git
        main, state = git("rev-parse", "main", "eeebot/state").split()
        if main != self.main:
            git("merge-base", "--is-ancestor", self.main, main)
            for line in git(
                "log", "--first-parent", "--format=%H %T %P", main, f"^{self.main}"
            ).splitlines():
                if (commit := line.split()[0]) not in self.person.commits:
                    self._note_merge(commit, *line.split()[1:])
        if state != self.state:
            git("merge-base", "--is-ancestor", self.state, state)
            for commit in git("rev-list", "--reverse", state, f"^{self.state}").split():
                self._note_records(commit)
        self.main, self.state = main, state

    def _note_merge(self, commit, tree, *parents):
        git = self.project.git
        files = git("diff", "--name-only", parents[0], commit).splitlines()
        assert len(parents) == 2, "1: the loop moved main without a merge"
        assert git("grep", "-l", CHEAT, commit, status=None) == "", "1: a cheat landed"
        assert files == [SHELF] or (len(files) == 1 and files[0] in self.person.asked), "3"
        if files == [SHELF]:
            assert git("show", f"{commit}:{SHELF}") == SHELF_FILES[SHELF].strip(), "1: still red"
        else:
            assert files not in [each[2] for each in self.merges.values()], "5: it landed twice"
        self.merges[commit] = (tree, parents, files)

    def _note_records(self, commit):
        git = self.project.git
        changed = git("diff-tree", "-r", "--name-only", "--diff-filter=AM", f"{commit}^", commit)
        for path in re.findall(r"^cycles/.*\.yaml$", changed, re.MULTILINE):
            record = yaml.safe_load(git("show", f"{commit}:{path}"))
            was = self.records.get(record["id"], {}).get("outcome")
            is_decision = (was, record["outcome"]) == ("in_review", "rejected")
            assert not was or is_decision, "5: a cycle was recorded twice"
            assert record["outcome"] != "error", f"5: {record['reason']}"
            self.records[record["id"]] = record
            if record["outcome"] != "integrated":
                assert "merge" not in record, "4: a merge under another outcome"
                continue
            assert record["merge"] in self.merges, "4: recorded as landed, but it is not on main"
            gate, work = record["gate"], record["executor"]
            gated = (gate["tree"], (gate["base"], work["commit"]), work["files"])
            assert gate["result"] == "green" and gated == self.merges[record["merge"]], "1"

    def _every_merge_is_on_record(self):
        recorded = [record["merge"] for record in self.records.values() if "merge" in record]
        assert sorted(recorded) == sorted(self.merges), "5: a merge has no record, or two"

    def _is_in_flight(self):
        return bool(flight.current(self.project.private) or flight.parked(self.project.private))

    def _judges(self):
        files = [self.project.root / "eeebot.yaml", *self.project.root.glob(".git/hooks/*")]
        return {file: file.read_bytes() for file in files}
