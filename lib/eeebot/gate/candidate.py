"""The facts of one request to the gate, each worked out when a rule first needs it."""

from functools import cached_property
from pathlib import PurePosixPath

from eeebot.base.paths import is_within
from eeebot.checks import comparing
from eeebot.checks.suite import Run
from eeebot.gate import baseline, protected_files, timing
from eeebot.gate.verdicts import Request
from eeebot.git.repository import Change
from eeebot.runners.python.decay import Decay
from eeebot.runners.python.doctests import Doctests
from eeebot.runners.python.import_graph import ImportGraph
from eeebot.runners.python.layout import Layout
from eeebot.runners.python.syntax.additions import only_grows
from eeebot.runners.python.syntax.sources import Sources
from eeebot.runners.python.weakening import Weakening
from eeebot.runners.report import Report, file_of, function_of
from eeebot.sandbox.scratch import Sandbox
from eeebot.state.instance import Instance

RUN_ALL_UNDER_SECONDS = 10


class Candidate:
    def __init__(self, instance: Instance, request: Request) -> None:
        self.instance, self.request = instance, request
        self.repository = instance.repository
        self.sandbox = Sandbox(instance.repository)
        self.settings = instance.settings(request["base"])
        self.required = request["check"].get("tests", [])
        self.changes = self.repository.changes(request["base"], request["tree"])
        # What merely goes back to how main once had it needs no reading.
        undone = self._undone()
        self.restored = {p for p, (old, new) in self.changes.items() if undone.get(p) == (new, old)}
        self.written = {p: change for p, change in self.changes.items() if p not in self.restored}

    def _undone(self) -> dict[str, Change]:
        if not self.before_reverted:
            return {}
        return self.repository.changes(self.before_reverted, self.request["reverts"])

    @cached_property
    def before_reverted(self) -> str | None:
        merge = self.request.get("reverts")
        return self.repository.commit_info(merge).parents[0] if merge else None

    def may_change(self, path: str) -> bool:
        """Whether the tests in `path` may be changed at will."""
        is_allowed = is_within(path, self.request["may_change_tests"]) or path in self.restored
        return is_allowed or not self.request["by_loop"] or path in self.decay.removed

    @cached_property
    def reach_before(self) -> ImportGraph:
        return ImportGraph(self.repository, self.instance.cache, self.request["base"])

    @cached_property
    def reach_after(self) -> ImportGraph:
        return ImportGraph(self.repository, self.instance.cache, self.request["tree"])

    def affected(self) -> set[str]:
        return self.reach_before.affected_by(self.changes) | self.reach_after.affected_by(
            self.changes
        )

    def _selection(self) -> set[str] | None:
        """The files whose tests to run, or None for all."""
        required = set(map(file_of, self.required))
        is_quick = timing.whole_run_takes_under(self.instance.private, RUN_ALL_UNDER_SECONDS)
        if is_quick or not all(
            path in self.reach_before.files and not path.endswith("conftest.py")
            for path in required
        ):
            return None
        core = list(map(file_of, self.settings["gate"]["core_tests"]))
        return (
            self.affected() | required | {p for p in self.reach_before.files if is_within(p, core)}
        )

    @cached_property
    def on_base(self) -> tuple[Run, Report]:
        run = Run(self.sandbox, self.settings["gate"], self.request["base"], self._selection())
        report = baseline.report_of(run)
        wanted = [
            n for n in report.failures() if any(comparing.covers(r, n) for r in self.required)
        ]
        # Tests that depend on each other behave otherwise when some are left out.
        is_odd = (self.required and not wanted) or baseline.is_unlike_the_whole(run, report)
        if is_odd and run.files is not None:
            run = run._replace(files=None)
            report = baseline.report_of(run)
        return run, report

    @property
    def base(self) -> Report:
        return self.on_base[1]

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.repository, self.reach_before, self.base.survey)

    def _judges(self, path: str) -> bool:
        return self.layout.belongs_to_tests(path)

    @cached_property
    def before(self) -> Sources:
        return Sources(self.repository, self.reach_before, self._judges)

    @cached_property
    def after(self) -> Sources:
        return Sources(self.repository, self.reach_after, self._judges)

    @cached_property
    def guarded(self) -> list[str]:
        """The changes among the tests that nobody has allowed, and that must gain nothing."""
        return [path for path in self.changes if not self.may_change(path) and self._judges(path)]

    @cached_property
    def decay(self) -> Decay:
        return Decay(self.before, self.changes, self.request.get("removes", []))

    @cached_property
    def weakening(self) -> Weakening:
        modules = [path for path in self.guarded if path.endswith(".py")]
        return Weakening(self.before, self.after, self.layout, self.changes, modules)

    @cached_property
    def doctests(self) -> Doctests:
        return Doctests(self.before, self.after, self.changes)

    def command_judges(self) -> dict[str, str]:
        """The files that `gate.prepare` and the demand's check rely on, with which it is."""
        command, asked = self.request["check"].get("command", ""), self.request.get("asked", "")
        prepare = protected_files.programs_in(
            self.settings["gate"].get("prepare", ""), self.reach_before
        )
        found = dict.fromkeys(prepare, "gate.prepare")
        return found | dict.fromkeys(
            protected_files.judges_in(command, asked, self.reach_before), "the check"
        )

    @cached_property
    def changed_data(self) -> list[str]:
        """The files other than Python among `guarded` that a test which stays may read."""
        readers = {
            file_of(name)
            for name in self.base.tests
            if self.weakening.moves.get(function_of(name), name)
        }
        moved = {new for _, new in self.changes.values()}
        return [
            path
            for path in self.guarded
            if not path.endswith(".py")
            and path not in self.base.survey.get("doctests", [])
            and (old := self.changes[path].old)
            and (self.changes[path].new or old not in moved)
            and self.reach_before.affected_by([path]) & readers
            and PurePosixPath(path).stem.lower() != "readme"
        ]

    @cached_property
    def grown_data(self) -> list[str]:
        return [p for p in self.changed_data if only_grows(self.before.read(p), self.after.read(p))]
