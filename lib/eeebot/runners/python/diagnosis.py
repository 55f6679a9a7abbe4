"""Tells when a test fails only because the project has not been built or installed."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from eeebot.git.folders import Ignores

REMEDY = (
    "Build the project in its checkout, as `pip install -e .` does, and run `eeebot init`. "
    "Or name a build step, with `eeebot init --prepare COMMAND` or as gate.prepare."
)
_NO_MODULE = re.compile(r"^E +ModuleNotFoundError: No module named '([\w.]+)'", re.MULTILINE)
_NO_NAME = re.compile(r"^E +ImportError: cannot import name '(\w+)' from [^']*'([\w.]+)'", re.M)
_NO_FILE = re.compile(r"^E +FileNotFoundError: .*directory: '([^/'][^']*)'", re.MULTILINE)
_NO_METADATA = re.compile(r"^E +\S*PackageNotFoundError: .*?([\w.-]+)$", re.MULTILINE)
_COMPILED = (".c", ".cpp", ".pyx")


def what_is_missing(detail: str, paths: Collection[str], ignored: Ignores) -> str | None:
    """`detail` is a test's failure, and `paths` are the tracked files."""
    if found := _NO_METADATA.search(detail):
        return f"the distribution {found[1]} is not installed"
    # Later than at import, a missing file is as likely one that the code should have written.
    wanted = _NO_FILE.findall(detail) if " in <module>" in detail else []
    modules = [f"{package}.{name}" for name, package in _NO_NAME.findall(detail)]
    for module in (*_NO_MODULE.findall(detail), *modules):
        stem = module.replace(".", "/")
        for root in _import_roots(paths, module.partition(".")[0]):
            if any(root + stem + suffix in paths for suffix in _COMPILED):
                return f"the extension {module} is not built"
            if root and module == stem and f"{root}{stem}/__init__.py" in paths:
                return f"the package {root}{stem} is not installed"
            wanted.append(f"{root}{stem}.py")
    for path in wanted:
        folders = (f"{folder}/" for folder in PurePosixPath(path).parents[:-1])
        if path not in paths and any(each in ignored for each in (path, *folders)):
            return f"the generated file {path} is missing"
    return None


def _import_roots(paths: Collection[str], package: str) -> Iterator[str]:
    """The top, and each folder in which `package` is a top-level one."""
    yield ""
    for path in paths:
        root = path.removesuffix(f"{package}/__init__.py")
        if root != path and root.endswith("/") and f"{root}__init__.py" not in paths:
            yield root
