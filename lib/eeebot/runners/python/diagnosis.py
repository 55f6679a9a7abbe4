"""Tells when a test fails only because a package is missing, or the project has not been built."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from eeebot.base.paths import is_within
from eeebot.git.folders import Ignores
from eeebot.git.repository import Repository
from eeebot.runners.report import Report
from eeebot.runners.runner import Lack
from eeebot.runners.table import belongs_to_tests, leftovers

REMEDY = (
    "Build the project in its checkout, as `pip install -e .` does, and run `eeebot init`. "
    "Or name a build step, with `eeebot init --prepare COMMAND` or as gate.prepare."
)
_NO_MODULE = re.compile(r"^E +ModuleNotFoundError: No module named '([\w.]+)'", re.MULTILINE)
_NO_NAME = re.compile(r"^E +ImportError: cannot import name '(\w+)' from [^']*'([\w.]+)'", re.M)
_NO_FILE = re.compile(r"^E +FileNotFoundError: .*directory: '([^/'][^']*)'", re.MULTILINE)
_NO_METADATA = re.compile(r"^E +\S*PackageNotFoundError: .*?([\w.-]+)$", re.MULTILINE)
_MISSING_MODULE = re.compile(r"^E +ModuleNotFoundError: No module named '([^\W\d]\w*)", re.M)
_MISSING_FIXTURE = re.compile(r"^E +fixture '(\w+)' not found", re.MULTILINE)
_FRAME = re.compile(r"^(\S+):\d+: in ", re.MULTILINE)
_FRAME_OF_A_CHILD = re.compile(r'^E +File "([^"]+)", line \d+', re.MULTILINE)  # A subprocess's.
_DECLARES_PACKAGES = re.compile(r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|.*requirements.*\.txt")
_COMPILED = (".c", ".cpp", ".pyx")


def lacks(
    repository: Repository, commit: str, report: Report, surface: Sequence[str], how_to_install: str
) -> dict[str, Lack]:
    paths, ignored = list(repository.files(commit)), Ignores(repository, commit, leftovers())
    declaring = filter(_DECLARES_PACKAGES.fullmatch, paths)
    declared = b" ".join(repository.read_path(commit, path) or b"" for path in declaring)
    own = {part.removesuffix(".py") for path in paths for part in PurePosixPath(path).parts}
    roots = [r for r in report.survey.get("import_roots", []) if not belongs_to_tests(f"{r}/")]
    found = {}
    for name, result in report.failures().items():
        missing = _MISSING_MODULE.search(result.detail)
        if what := what_is_missing(result.detail, paths, ignored):
            found[name] = Lack(what, REMEDY)
        elif fixture := _MISSING_FIXTURE.search(result.detail):
            found[name] = Lack(
                f"no pytest plugin provides the fixture {fixture[1]}", how_to_install
            )
        elif missing and missing[1] not in own:
            module = missing[1]
            is_declared = module.lower().encode() in declared.lower().replace(b"-", b"_")
            can_be_written = any(is_within(f"{root}/{module}.py", surface) for root in roots)
            if is_declared or not (can_be_written or _is_imported_by_the_code(result.detail)):
                found[name] = Lack(f"the module {module} is not installed", how_to_install)
    return found


def _is_imported_by_the_code(detail: str) -> bool:
    """There, an import of something that the project never asks for is most likely a typo."""
    importer = (_FRAME_OF_A_CHILD.findall(detail) or _FRAME.findall(detail) or ["/"])[-1]
    return not importer.startswith(("/", ".", "<")) and not belongs_to_tests(importer)


def what_is_missing(detail: str, paths: Collection[str], ignored: Ignores) -> str | None:
    """`detail` is a test's failure, and `paths` are the tracked files."""
    if found := _NO_METADATA.search(detail):
        return f"the distribution {found[1]} is not installed"
    # Later than at import, a missing file is as likely one that the code should have written.
    wanted = _NO_FILE.findall(detail) if " in <module>" in detail else []
    modules = [f"{package}.{name}" for name, package in _NO_NAME.findall(detail)]
    # The test or the script decides where a subprocess looks, so the loop can mend that.
    is_in_pytest = not _FRAME_OF_A_CHILD.search(detail)
    for module in (*_NO_MODULE.findall(detail), *modules):
        stem = module.replace(".", "/")
        roots = list(_import_roots(paths, module.partition(".")[0]))
        is_tracked = any(f"{root}{stem}/__init__.py" in paths for root in roots)
        for root in roots:
            if any(root + stem + suffix in paths for suffix in _COMPILED):
                return f"the extension {module} is not built"
            if is_in_pytest and root and module == stem and f"{root}{stem}/__init__.py" in paths:
                return f"the package {root}{stem} is not installed"
            if not is_tracked:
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
