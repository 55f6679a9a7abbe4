"""Interpreters other than this one, for a project's tests to run on.

`OTHER_PYTHONS` names them, separated as in `PATH`. Each needs pytest and pytest-cov. Without it,
the newest later Python on the `PATH` or in pyenv is used, with copies of this one's packages.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from support.project import run

_PACKAGES = "pytest _pytest py.py pluggy iniconfig packaging pygments pytest_cov* coverage"


def _later_pythons():
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    folders = [*map(Path, os.get_exec_path()), *pyenv.glob("versions/*/bin")]
    for program in (each for folder in folders for each in folder.glob("python3.*")):
        minor = re.fullmatch(r"python3\.(\d+)", program.name)
        if minor and int(minor[1]) > sys.version_info.minor and program.parent.name != "shims":
            yield int(minor[1]), str(program)


NAMED = list(filter(None, os.environ.get("OTHER_PYTHONS", "").split(os.pathsep)))
OTHERS = NAMED or [program for _, program in sorted(_later_pythons())[-1:]]


def with_pytest(python, folder):
    if python in (sys.executable, *NAMED):
        return Path(python)
    run(python, "-m", "venv", "--without-pip", folder)
    (packages,) = folder.glob("lib/*/site-packages")
    ours = Path(pytest.__file__).parent.parent
    for source in (each for pattern in _PACKAGES.split() for each in ours.glob(pattern)):
        (shutil.copytree if source.is_dir() else shutil.copy)(source, packages / source.name)
    return folder / "bin/python"
