"""The Python that runs a project's tests, and what the sandbox needs for it."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from eeebot.base.errors import EeebotError
from eeebot.sandbox.confinement import Toolchain
from eeebot.sandbox.scratch import Scratch


class Interpreter(NamedTuple):
    program: Path
    folders: list[Path]  # Its installation and its virtual environment.

    def package_folders(self) -> list[Path]:
        return sorted(self.folders[-1].glob("lib*/python3*/*-packages"))


def inspect_interpreter(python: Path) -> Interpreter:
    is_ours = python == Path(sys.executable)
    program, installation = (python, Path(sys.base_prefix)) if is_ours else _ask(python)
    environment = program.parent.parent
    is_virtual = (environment / "pyvenv.cfg").is_file()
    return Interpreter(program, [installation, environment] if is_virtual else [installation])


def _ask(python: Path) -> tuple[Path, Path]:
    # -I and -S keep every file of the instance out of this one unconfined run.
    question = "import sys; print(sys.executable); print(sys.base_prefix)"
    try:
        answer = subprocess.run(
            [python, "-I", "-S", "-c", question], capture_output=True, check=True, timeout=60
        )
        program, installation = (Path(os.fsdecode(line)) for line in answer.stdout.splitlines())
    except (OSError, ValueError, subprocess.SubprocessError):
        raise EeebotError(
            f"{python} does not run as a Python interpreter",
            "Make the instance's .venv again, or set EEEBOT_PYTHON to a Python that has pytest.",
        ) from None
    return program, installation


def toolchain(python: Path) -> Toolchain:
    found = inspect_interpreter(python)
    program = shlex.quote(str(found.program))
    return Toolchain(
        program=found.program,
        folders=found.folders,
        packages=found.package_folders(),
        # Whatever the interpreter is called, these names lead to it.
        launchers={"python": program, "python3": program, "pytest": f"{program} -m pytest"},
        environment=_environment,
    )


def _environment(scratch: Scratch) -> dict[str, str]:
    # An editable install leads to the checkout, and a plain one to an old copy.
    sources = [scratch.seen_at / "src"] if (scratch.tree / "src").is_dir() else []
    if not scratch.sandbox.confined:
        sources.append(scratch.tree)
    return {
        "PYTHONPATH": ":".join(map(str, sources)),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": "0",
    }
