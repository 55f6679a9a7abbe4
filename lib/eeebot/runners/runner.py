"""What the harness asks of a language.

A runner must find and run tests, and say which files are tests. The rest is optional: where a
runner leaves the default, the gate claims less.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from eeebot.base.cache import Cache
from eeebot.base.errors import EeebotError
from eeebot.git.repository import Entry, Repository
from eeebot.runners.faults import Fault as Fault
from eeebot.runners.report import Report, TestResult, file_of
from eeebot.runners.surveyor import Surveyor
from eeebot.sandbox.confinement import Toolchain
from eeebot.sandbox.scratch import BareSandbox, Scratch
from eeebot.settings.instance import GateSettings

if TYPE_CHECKING:  # These are slow to import, and most stages need none.
    from eeebot.runners.inspection import Inspection, Work
    from eeebot.runners.linters import Linter

_ROUNDS = 4

Read = Callable[[str], str]  # The text of a file of the tree, or "" if there is none.


class CannotCompileError(EeebotError):
    """The compiler itself failed, so nothing is known of the files."""


class Lack(NamedTuple):
    """Something that the host lacks. A test that fails for it is no defect."""

    what: str
    remedy: str


class OtherTool(NamedTuple):
    command: str  # Such as `npm test`.
    script: str  # What that runs in turn.


def reader(repository: Repository, files: Mapping[str, Entry]) -> Read:
    def read(path: str) -> str:
        entry = files.get(path)
        content = repository.read(entry.id) if entry and entry.is_file else b""
        return content.decode("utf-8-sig", errors="replace")

    return read


class Runner(ABC):
    tool: str  # What runs the tests, as people call it.
    suffixes: tuple[str, ...]  # Of its source files.
    manifest = ""  # The file that marks a project. If it has one, no other tree gets its toolchain.
    how_to_install: str
    probe: str  # A command that prints the versions, and fails if the tool is missing.
    # What a cycle may never change, by what it is. See `gate/rules/surface.py` for the patterns.
    off_limits: ClassVar[dict[str, str]] = {}
    fixture_files: tuple[str, ...] = ()  # Off limits, but a priority's change goes to a person.
    leftovers: tuple[str, ...] = ()  # What its tools leave behind, as in `.gitignore`.
    tooling: tuple[str, ...] = ()  # Source files at the top that `init` leaves out of the surface.
    is_transpiled = False  # Whether a build often turns its source files into others of its kind.
    selects_by_lines = False  # Whether it has `select`, and can run single tests.
    chance: str = ""  # A pattern for the lines that can make a result vary. By default, any.
    chance_by_imports = False  # Whether the import graph shows all the code that a test may run.
    runs_scripts = ""  # The command that runs one source file, as a validator is run.
    crash = ""  # A pattern for a line that shows that such a script died.
    routine_commands: str = ""  # A pattern for commands that every task runs.

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def applies_to(self, paths: Collection[str]) -> bool:
        """Whether a tree with these files has tests for this runner."""

    @abstractmethod
    def toolchain(self, root: Path, chosen: Path | None) -> Toolchain | None:
        """None if the host has none. `chosen` is a program to prefer."""

    @abstractmethod
    def is_test_module(self, path: str) -> bool:
        """A guess from the name alone."""

    @abstractmethod
    def run_tests(
        self,
        scratch: Scratch,
        settings: GateSettings,
        files: Collection[str] | None = None,
        skip: Collection[str] = (),
    ) -> Report:
        """Run the tests in `files`, or all. Each is named `path::name`, and a case `…[case]`."""

    def installed(self, toolchain: Toolchain, root: Path, paths: Collection[str]) -> Toolchain:
        """The toolchain, with the packages that lie in the checkout."""
        return toolchain

    def why_not_ready(self, root: Path, paths: Collection[str], read: Read) -> str | None:
        """What the host plainly lacks for these tests, told without running them."""
        return None

    def reaches(self, path: str, paths: Collection[str], read: Read) -> bool:
        """Whether a source file of its language lies where its tests could run it."""
        return True

    def test_commands(self, paths: Collection[str], read: Read) -> list[str]:
        """How a person at the top of the tree would run the tests."""
        return []

    def other_tools(self, paths: Collection[str], read: Read) -> dict[str, OtherTool]:
        """By folder, the command for tests in its language that it cannot run itself."""
        return {}

    def places_for_tests(self, paths: Collection[str], report: Report) -> list[str]:
        """What `init` adds to the surface, so that a cycle can write a new test."""
        return []

    def first_failures(
        self,
        scratch: Scratch,
        settings: GateSettings,
        names: Collection[str],
        skip: Collection[str] = (),
    ) -> list[str]:
        """Which of these tests or files fail. It may stop at the first, so it gives no verdict."""
        return list(self.run_tests(scratch, settings, set(map(file_of, names)), skip).failures())

    def repeat(
        self, scratch: Scratch, settings: GateSettings, names: Collection[str]
    ) -> list[dict[str, TestResult]]:
        """Several runs of these tests, to see whether they vary."""
        files = set(map(file_of, names))
        return [self.run_tests(scratch, settings, files).tests for _ in range(_ROUNDS)]

    def select(
        self,
        repository: Repository,
        cache: Cache,
        old: str,
        new: str,
        report: Report,
        is_built: bool,
    ) -> set[str] | None:
        """The files and tests that a change can reach, by the lines in the `report` on `old`."""
        return None

    def inspect(self, work: "Work") -> "Inspection":
        from eeebot.runners.inspection import Inspection

        return Inspection(self, work)

    def covered_by(self, name: str) -> str:
        """The start of the names of the tests that stand or fall with the file or folder `name`."""
        return f"{name}/"

    def need_only_compile(self, name: str) -> bool:
        """Whether a failure goes by this name since its code has no test that could pass."""
        return False

    def diagnose(
        self, repository: Repository, commit: str, report: Report, surface: Sequence[str]
    ) -> dict[str, Lack]:
        """The failures that are the host's fault, by test."""
        return {}

    def gist(self, detail: str) -> str:
        """The line of a failure that says what went wrong."""
        return detail.strip().partition("\n")[0]

    def encoding(self, source: bytes) -> str:
        """The one that a source file declares."""
        return "utf-8"

    def definitions(self, text: str, nested: bool = False) -> dict[str, int]:
        """The line of each definition in a source file, by name."""
        return {}

    def imported_as(self, path: str) -> list[str]:
        """The names by which `imports` may lead to a source file, for the import graph."""
        return []

    def imports(self, path: str, text: str) -> list[str] | None:
        """What a source file may use. None leaves it to the import graph, which reads Python."""
        return None

    def syntax_errors(
        self, sandbox: BareSandbox, blobs: Collection[str], seconds: float
    ) -> dict[str, str]:
        """What is wrong with each of these blobs that does not compile."""
        return {}

    def compile_command(self, paths: Sequence[str]) -> str:
        """A command that fails unless these files compile."""
        return "true"

    def faults(self, sources: Mapping[str, bytes], seed: int) -> Iterator[Fault]:
        return iter(())

    def surveyor(self) -> Surveyor:
        return Surveyor()

    def without_tests(self, source: bytes, names: Collection[str]) -> bytes:
        """A test file with these tests taken out."""
        return source

    def linters(self) -> Sequence["Linter"]:
        """Those that `init` looks for."""
        return ()

    def require_fit(self, sandbox: BareSandbox, paths: Collection[str]) -> None:
        """Refuse, at `init`, a set-up in which the tests would miss a change."""
        return

    def advice(self, sandbox: BareSandbox, paths: Collection[str], report: Report) -> Iterator[str]:
        """What `init` should tell the maintainer."""
        return iter(())
