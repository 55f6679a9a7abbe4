"""Tells when a test fails only because a package is missing, or the project has not been built."""

import re
from pathlib import PurePosixPath

from eeebot.git.folders import Ignores
from eeebot.git.repository import Repository
from eeebot.runners.node import tools
from eeebot.runners.projects import ProjectRunner
from eeebot.runners.report import Report, file_of
from eeebot.runners.runner import Lack, reader

_MISSING = re.compile(
    r"""(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) ['"]?([@\w./-]+)"""
)
_PACKAGE = re.compile(r"(@[^/]+/)?[^/]*")
_BUILD = 'Name the build step, with `eeebot init --prepare "npm run build"` or as gate.prepare.'


def lacks(
    runner: ProjectRunner, repository: Repository, commit: str, report: Report
) -> dict[str, Lack]:
    paths, ignored = repository.files(commit), Ignores(repository, commit)
    read, found = reader(repository, paths), {}
    for test, result in report.failures().items():
        if not (missing := _MISSING.search(result.detail)):
            continue
        package = (_PACKAGE.match(missing[1]) or missing)[0]
        for folder in (each for each in runner.folders(paths) if file_of(test).startswith(each)):
            # Who imported it is not always said, so it is looked for from the package's top.
            file = PurePosixPath(folder, re.sub(r"^[./]*/", "", missing[1].removeprefix(folder)))
            places = (f"{file}", f"{file}.js", *(f"{each}/" for each in (file, *file.parents[:-1])))
            if package in tools.dependencies(tools.manifest(read(folder + runner.manifest))):
                remedy = f"Run `npm install` in {folder.rstrip('/') or 'the project'}."
                found[test] = Lack(f"the package {package} is not installed", remedy)
            elif any(each in ignored for each in places):
                found[test] = Lack(f"the generated file {file} is missing", _BUILD)
    return found
