"""A runner for a language whose projects are each marked by a manifest, in any folder."""

import re
import shlex
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from eeebot.base.errors import EeebotError
from eeebot.base.text import clip, one_line
from eeebot.git.repository import Entry
from eeebot.runners import locating
from eeebot.runners.report import COLOUR, CouldNotRun, Report, TestResult, file_of
from eeebot.runners.runner import Read, Runner, reader
from eeebot.sandbox.process import MAX_OUTPUT_BYTES, Result
from eeebot.sandbox.scratch import BareSandbox, Scratch
from eeebot.settings.instance import GateSettings

MAX_RESTARTS = 5  # After a test has taken the others down with it.
# Runs a compiled test program again and again, which spares the build for each round.
ROUNDS_SCRIPT = b"""start=$(date +%s)
for round in 1 2 3 4 5 6 7 8 9 10 11 12; do
    "$@"
    [ "$round" -lt 3 ] || [ $(($(date +%s) - start)) -lt 3 ] || break
done
exit 0
"""
NOT_A_PROJECT = re.compile(
    r"(^|/)([._][^/]*|node_modules|vendor|third_party|testdata|fixtures?|examples?|templates?)/"
)
_PLACE = re.compile(r"(?<![\w./-])[\w./-]++(?=:\d)")
_TIMERS_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


class Project(NamedTuple):
    """One project in a scratch tree, and which of its tests to run."""

    scratch: Scratch
    settings: GateSettings
    folder: str  # Empty for the top, and otherwise ending in a slash.
    wanted: Collection[str] | None  # Files and single tests, or None for all.
    skip: Collection[str] = ()

    @property
    def paths(self) -> Mapping[str, Entry]:
        return self.scratch.paths

    def read(self, path: str) -> str:
        """From the repository, since code that ran may have replaced the file."""
        return reader(self.scratch.sandbox.repository, self.paths)(path)

    def wants(self, test: str) -> bool:
        wanted = self.wanted
        is_named = wanted is None or file_of(test) in wanted or test in wanted
        return is_named and test not in self.skip

    def shell(
        self, command: str, report: Report, give: Mapping[str, bytes] | None = None
    ) -> tuple[Result, str]:
        """Run a command in the project's folder, and read what it wrote to `$TMPDIR/report`."""
        words = ["/bin/sh", "-c", f'cd "./$1" || exit; {command}', "sh", self.folder]
        seconds = self.settings["timeout_seconds"] - report.seconds
        result, written = self.scratch.run(words, seconds, give, "report")
        report.seconds += result.seconds
        if len(written) >= MAX_OUTPUT_BYTES:
            result = result._replace(status=None, stopped="was stopped for printing too much")
        output = self._plain(result.output)
        report.output = clip(output, 3000)
        return result._replace(output=output), self._plain(written.decode(errors="replace"))

    def lacks(self, tool: str, complaint: str) -> CouldNotRun:
        """Beside other projects' results, a complaint alone would not say whose it is."""
        where = f" in {self.folder}" if self.folder else ""
        return no_tool(f"{tool}{where} stops with: {one_line(complaint, 200)}")

    def anchored(self, test: str, result: TestResult) -> TestResult:
        """Tools name a file from the test's folder or the project's, and the model from the top."""
        folders = (self.folder, file_of(test)[: file_of(test).rfind("/") + 1])

        def from_the_top(place: re.Match[str]) -> str:
            paths = (folder + place[0].removeprefix("./") for folder in folders)
            return next((path for path in paths if path in self.paths), place[0])

        return result._replace(detail=_PLACE.sub(from_the_top, result.detail))

    def _plain(self, text: str) -> str:
        root = f"{self.scratch.seen_at}/"
        return COLOUR.sub("", text).replace(f"file://{root}", "").replace(root, "")


class ProjectRunner(Runner):
    program: str
    usual_places: tuple[str, ...] = ()  # Where its installer puts it.
    definition: str  # A pattern, whose groups are the indentation and the name.

    @abstractmethod
    def run_project(self, project: Project) -> Report: ...

    @abstractmethod
    def repeat_project(self, project: Project) -> list[dict[str, TestResult]]: ...

    def marked(self, paths: Collection[str]) -> list[str]:
        """Every folder with a manifest."""
        manifests = (path for path in paths if path.rpartition("/")[2] == self.manifest)
        return sorted(path.removesuffix(self.manifest) for path in manifests)

    def folders(self, paths: Collection[str]) -> list[str]:
        """Those with a manifest, apart from samples and other people's code."""
        return [folder for folder in self.marked(paths) if not NOT_A_PROJECT.search(folder)]

    def projects(self, paths: Collection[str], read: Read) -> list[str]:
        """The folders in which the test tool is started."""
        return self.folders(paths)

    def applies_to(self, paths: Collection[str]) -> bool:
        return bool(self.folders(paths))

    def locate(self) -> Path | None:
        return locating.program(self.program, self.usual_places)

    def why_not_ready(self, root: Path, paths: Collection[str], read: Read) -> str | None:
        return self._why_no_toolchain(root) if self.projects(paths, read) else None

    def reaches(self, path: str, paths: Collection[str], read: Read) -> bool:
        """A sample with a manifest of its own lies outside the project around it."""
        is_own = innermost(path, self.marked(paths)) in self.folders(paths)
        return is_own and path.startswith(tuple(self.projects(paths, read)))

    def run_tests(
        self,
        scratch: Scratch,
        settings: GateSettings,
        files: Collection[str] | None = None,
        skip: Collection[str] = (),
    ) -> Report:
        report, records_lines = Report(), True
        for project in self._each(scratch, settings, files, skip):
            if self.name not in scratch.toolchains:
                why = self._why_no_toolchain(scratch.sandbox.repository.root)
                why = why or f"{self.program} has just changed"
                return Report(could_not_run=CouldNotRun("no_tool", why, self.name))
            own = self.run_project(project)
            own.tests = {name: project.anchored(name, each) for name, each in own.tests.items()}
            own.found = len(own.tests)
            own.survey = {"modules": sorted({file_of(n) for n in own.tests if "::" in n})}
            if own.could_not_run and own.could_not_run.cause == "no_tool":
                own.output = ""  # The cause says it all.
                own.could_not_run = own.could_not_run._replace(runner=self.name)
            records_lines &= own.lines is not None
            report.add(own)
        report.lines = report.lines if records_lines else None
        return report

    def repeat(
        self, scratch: Scratch, settings: GateSettings, names: Collection[str]
    ) -> list[dict[str, TestResult]]:
        found = [self.repeat_project(each) for each in self._each(scratch, settings, names, ())]
        return as_rounds(pair for rounds in found for each in rounds for pair in each.items())

    def definitions(self, text: str, nested: bool = False) -> dict[str, int]:
        matches = enumerate(map(re.compile(self.definition).match, text.split("\n")), 1)
        return {found[2]: line for line, found in matches if found and (nested or not found[1])}

    def advice(self, sandbox: BareSandbox, paths: Collection[str], report: Report) -> Iterator[str]:
        variable = locating.variable_for(self.program)
        found = self.locate() if self.name in sandbox.toolchains else None
        places = (*_TIMERS_PATH, *self.usual_places)
        if found and not any(_matches(found.parent, each) for each in places):
            yield f"Set {variable}={found} wherever cycles run, since a timer will not find it."

    def _why_no_toolchain(self, root: Path) -> str | None:
        try:
            return None if self.toolchain(root, None) else f"{self.program} is not installed"
        except EeebotError as error:
            return error.cause

    def _each(
        self,
        scratch: Scratch,
        settings: GateSettings,
        wanted: Collection[str] | None,
        skip: Collection[str],
    ) -> Iterator[Project]:
        folders = self.projects(scratch.paths, reader(scratch.sandbox.repository, scratch.paths))
        for folder in folders:
            own = None
            if wanted is not None:
                own = {name for name in wanted if self._is_in(file_of(name), folder, folders)}
            if own is None or own:
                yield Project(scratch, settings, folder, own, skip)

    def _is_in(self, path: str, folder: str, folders: Sequence[str]) -> bool:
        is_ours = path.endswith((*self.suffixes, self.manifest))
        return is_ours and innermost(path, folders) == folder


def innermost(path: str, folders: Iterable[str]) -> str | None:
    return max((folder for folder in folders if path.startswith(folder)), key=len, default=None)


def in_folder(folder: str, command: str) -> str:
    return f"cd {shlex.quote(folder.rstrip('/'))} && {command}" if folder else command


def no_tool(why: str) -> CouldNotRun:
    return CouldNotRun("no_tool", why)


def broke_off(tool: str, result: Result) -> CouldNotRun:
    if result.stopped:
        return CouldNotRun("stopped", f"{tool} {result.stopped}")
    return CouldNotRun("broken", f"{tool} {result.ending}, and its report does not say why")


def as_rounds(results: Iterable[tuple[str, TestResult]]) -> list[dict[str, TestResult]]:
    """Round n has each test's nth result, or its last if it ran less often."""
    runs: dict[str, list[TestResult]] = {}
    for name, result in results:
        runs.setdefault(name, []).append(result)
    rounds = range(max([2, *map(len, runs.values())]))
    return [{name: each[min(n, len(each) - 1)] for name, each in runs.items()} for n in rounds]


def _matches(folder: Path, pattern: str) -> bool:
    return folder.match(str(Path(pattern).expanduser()))
