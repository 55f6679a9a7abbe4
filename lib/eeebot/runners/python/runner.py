"""Python, tested by pytest. Each part is imported when it is first needed."""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from eeebot.base.cache import Cache
from eeebot.git.repository import Repository
from eeebot.runners.python.chance import CHANCE
from eeebot.runners.report import Report, TestResult, file_of
from eeebot.runners.runner import Fault, Lack, Read, Runner
from eeebot.runners.surveyor import Surveyor
from eeebot.sandbox.confinement import Toolchain
from eeebot.sandbox.scratch import BareSandbox, Scratch
from eeebot.settings import host
from eeebot.settings.instance import GateSettings

if TYPE_CHECKING:
    from eeebot.runners.inspection import Inspection, Work
    from eeebot.runners.linters import Linter

TEST_MODULES = ("test_*.py", "*_test.py", "tests.py")
_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini")
_DEFINITION = re.compile(r"([ \t]*)(?:async def|def|class) (\w+)")


class Python(Runner):
    tool = "pytest"
    suffixes = (".py",)
    how_to_install = (
        "Install pytest and the project's test dependencies into its .venv, "
        "or set EEEBOT_PYTHON to an interpreter that has them."
    )
    probe = "python --version && python -m pytest --version"
    off_limits: ClassVar[dict[str, str]] = {
        "test configuration": "conftest.py pytest.ini pytest.toml .pytest.* tox.ini tox.toml "
        "/noxfile.py .coveragerc",
        "a module that would shadow pytest": "pytest.py /pytest _pytest _pytest.py",
        "packaging configuration": "pyproject.toml setup.cfg /setup.py *.dist-info *.egg-*",
        "interpreter configuration": "sitecustomize* usercustomize* *.pth .venv pyvenv.cfg "
        ".python-version",
        "compiled code, which nobody can review": "__pycache__ *.pyc *.pyo *.so *.pyd",
    }
    fixture_files = ("conftest.py",)
    leftovers = (
        *(".coverage", ".hypothesis/", ".mypy_cache/", ".pytest_cache/", ".ruff_cache/"),
        *(".venv", "*.egg-info/", "*.py[co]", "__pycache__/"),
    )
    tooling = ("noxfile.py", "tasks.py", "versioneer.py")
    selects_by_lines = True
    chance = CHANCE
    runs_scripts = "python"
    # Python exits 1 on an exception and on a syntax error, as a script with findings does.
    crash = r'^(Traceback \(most recent call last\):|  File ".*", line \d+$)'
    routine_commands = r"(python -m )?(pytest|py_compile)( .*)?|python"

    def applies_to(self, paths: Collection[str]) -> bool:
        if not (sources := [path for path in paths if path.endswith(".py")]):
            return False
        return any(name in paths for name in _SETTINGS) or any(map(is_test_module, sources))

    def test_commands(self, paths: Collection[str], read: Read) -> list[str]:
        return ["python -m pytest -q PATH"]

    def places_for_tests(self, paths: Collection[str], report: Report) -> list[str]:
        modules = set(report.survey.get("modules", [])).intersection(map(file_of, report.tests))
        return [] if any("/" in path for path in modules) else ["tests/"]

    def toolchain(self, root: Path, chosen: Path | None) -> Toolchain:
        from eeebot.runners.python import interpreter

        return interpreter.toolchain(chosen or host.test_python(root))

    def is_test_module(self, path: str) -> bool:
        return is_test_module(path)

    def run_tests(
        self,
        scratch: Scratch,
        settings: GateSettings,
        files: Collection[str] | None = None,
        skip: Collection[str] = (),
    ) -> Report:
        from eeebot.runners.python import pytest_run

        return pytest_run.run(scratch, settings, files, skip)

    def first_failures(
        self,
        scratch: Scratch,
        settings: GateSettings,
        names: Collection[str],
        skip: Collection[str] = (),
    ) -> list[str]:
        from eeebot.runners.python import pytest_run

        return pytest_run.first_failures(scratch, settings, names, skip)

    def repeat(
        self, scratch: Scratch, settings: GateSettings, names: Collection[str]
    ) -> list[dict[str, TestResult]]:
        from eeebot.runners.python import pytest_run

        return pytest_run.repeat(scratch, settings, names)

    def select(
        self,
        repository: Repository,
        cache: Cache,
        old: str,
        new: str,
        report: Report,
        is_built: bool,
    ) -> set[str] | None:
        from eeebot.runners.python.selecting import Selection

        return Selection(repository, cache, old, new, report).names(is_built)

    def inspect(self, work: "Work") -> "Inspection":
        from eeebot.runners.python import inspection

        return inspection.PythonInspection(self, work)

    def covered_by(self, name: str) -> str:
        return name.removesuffix("conftest.py") if name.endswith("conftest.py") else f"{name}/"

    def diagnose(
        self, repository: Repository, commit: str, report: Report, surface: Sequence[str]
    ) -> dict[str, Lack]:
        from eeebot.runners.python import diagnosis

        return diagnosis.lacks(repository, commit, report, surface, self.how_to_install)

    def gist(self, detail: str) -> str:
        error = re.search(r"^E +(.*)", detail, re.MULTILINE)
        return error[1] if error else ""

    def encoding(self, source: bytes) -> str:
        import tokenize

        lines = (line.decode("ascii", "ignore").encode() for line in source.split(b"\n", 2)[:2])
        try:
            declared = tokenize.detect_encoding(lambda: next(lines, b""))[0]
            return declared if "#\n".encode(declared) == b"#\n" else "utf-8"
        except (SyntaxError, LookupError, UnicodeError):  # The gate says what is wrong with it.
            return "utf-8"

    def definitions(self, text: str, nested: bool = False) -> dict[str, int]:
        matches = enumerate(map(_DEFINITION.match, text.split("\n")), 1)
        return {found[2]: line for line, found in matches if found and (nested or not found[1])}

    def syntax_errors(
        self, sandbox: BareSandbox, blobs: Collection[str], seconds: float
    ) -> dict[str, str]:
        from eeebot.runners.python import compiling

        return compiling.errors_in(sandbox, blobs, seconds)

    def compile_command(self, paths: Sequence[str]) -> str:
        return f"python -m py_compile {shlex.join(f'./{path}' for path in paths)}"

    def faults(self, sources: Mapping[str, bytes], seed: int) -> Iterator[Fault]:
        from eeebot.runners.python import mutations

        return mutations.faults(sources, seed)

    def surveyor(self) -> Surveyor:
        from eeebot.runners.python.surveyor import PythonSurveyor

        return PythonSurveyor()

    def without_tests(self, source: bytes, names: Collection[str]) -> bytes:
        from eeebot.runners.python import withholding

        return withholding.without(source, names)

    def linters(self) -> Sequence["Linter"]:
        from eeebot.runners.python import linters

        return linters.LINTERS

    def require_fit(self, sandbox: BareSandbox, paths: Collection[str]) -> None:
        from eeebot.runners.python import adopting

        adopting.require_no_stale_copy(sandbox, paths)

    def advice(self, sandbox: BareSandbox, paths: Collection[str], report: Report) -> Iterator[str]:
        from eeebot.runners.python import adopting

        return adopting.advice(sandbox, paths, report)


def is_test_module(path: str, patterns: Iterable[str] = TEST_MODULES) -> bool:
    name = path.rpartition("/")[2]
    return any(
        fnmatchcase(f"/{path}", f"*/{p}") if "/" in p else fnmatchcase(name, p) for p in patterns
    )
