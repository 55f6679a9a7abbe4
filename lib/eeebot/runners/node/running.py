"""Runs one package's tests, and reads the report. All three tools write it in Jest's shape."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eeebot.runners import projects
from eeebot.runners.node.tools import Tool
from eeebot.runners.projects import Project
from eeebot.runners.report import COLOUR, Report, TestResult, by_name, file_of, outcome

_NOT_FOUND = 127
_FOREIGN_FRAME = re.compile(r"^ +at .*(node_modules/|\bnode:|<anonymous>\)).*\n?", re.MULTILINE)
_HOLE = re.compile(r"\$\{[^}]*\}")
_TEMPLATE = re.compile(r"\b(?:it|test|describe|suite)\(\s*`(?=[^`]*\$\{[^`}]*\})([^`]*)`")


def run(project: Project, tool: Tool, records: bool = True) -> Report:
    report, files = Report(), None
    if project.wanted is not None:
        files = sorted({file_of(name) for name in project.wanted})
    reporter = {"reporter.mjs": Path(__file__).with_name("reporter.mjs").read_bytes()}
    result, text = project.shell(_command(project, tool, files, records), report, reporter)
    try:
        written = json.loads(text)
        for file in written["testResults"]:
            if files is None or file["name"] in files:
                report.tests |= by_name(_results(file, project.read(file["name"])))
                report.seconds_by_file[file["name"]] = (file["endTime"] - file["startTime"]) / 1000
        report.lines = written.get("lines")
        is_explained = not result.status or any(map(_has_failed, written["testResults"]))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        is_explained = False
    if result.status == _NOT_FOUND or "Cannot find module 'node_modules/" in result.output:
        where = f" in {project.folder}" if project.folder else ""
        report.could_not_run = projects.no_tool(f"{tool.start[-1]} is not installed{where}")
    elif result.stopped or not is_explained:
        report.could_not_run = projects.broke_off(tool.title, result)
    return report


def _command(project: Project, tool: Tool, files: list[str] | None, records: bool) -> str:
    """One file runs at a time, since a small host has memory for no more."""
    chosen = [shlex.quote(f"./{path.removeprefix(project.folder)}") for path in files or ()]
    start, settings = list(tool.start), project.settings
    if tool.name == "node":
        limit = settings.get("test_timeout_seconds", settings["timeout_seconds"] / 3)
        start[:0] = [
            f"EEEBOT_FILE_SECONDS={limit}",
            *['NODE_V8_COVERAGE="$TMPDIR/lines"'] * records,
        ]
        ours = (
            "--test --test-concurrency=1 "
            '--test-reporter="$TMPDIR/reporter.mjs" --test-reporter-destination="$TMPDIR/report"'
        )
    elif tool.name == "jest":
        cache = shlex.quote(str(project.scratch.caches_seen_at / "node"))
        ours = (
            '--ci --json --outputFile="$TMPDIR/report" --runInBand --forceExit --passWithNoTests '
            f"--coverage=false --watchman=false --cacheDirectory={cache}"
        ) + " --runTestsByPath" * bool(chosen)
    else:
        start.append("run")
        ours = (
            '--reporter=json --outputFile="$TMPDIR/report" --no-file-parallelism '
            "--passWithNoTests --coverage.enabled=false"
        )
    # As npm does, look for programs in this package and in each one above it.
    above = ("../" * depth for depth in range(project.folder.count("/") + 1))
    path = "".join(f"$PWD/{each}node_modules/.bin:" for each in above)
    top = shlex.quote(str(project.scratch.seen_at))
    words = [*start, *tool.options, ours, *(chosen or tool.files)]
    return f'export PATH="{path}$PATH" EEEBOT_TREE={top}; {" ".join(words)}'


def _results(file: dict[str, Any], source: str) -> Iterator[tuple[str, TestResult]]:
    path, tests = file["name"], file["assertionResults"]
    templates = sorted(set(_TEMPLATE.findall(source)), key=lambda t: (-len(_HOLE.sub("", t)), t))
    for test in tests:
        given = [*filter(None, test["ancestorTitles"]), test["title"]]
        titles = [_as_written(each, source, templates) for each in given]
        title = " > ".join(titles)
        status = test["status"] if test["status"] in ("passed", "failed") else "skipped"
        detail = _plain("\n".join(test.get("failureMessages") or ()))
        detail = detail if titles == given else f"{' > '.join(given)}\n{detail}"
        yield f"{path}::{' '.join(title.split())}", outcome(status, detail)
    # It does not load, or a hook fails, or it never ends.
    if _has_failed(file) and ("ending" in file or all(t["status"] != "failed" for t in tests)):
        status = file.get("ending") or ("crashed" if tests else "uncollectable")
        yield path, outcome(status, _plain(file.get("message") or ""))


def _as_written(title: str, source: str, templates: list[str]) -> str:
    """A title may hold what the code under test gives, and a fix must not rename its test."""
    is_literal = any(f"{quote}{title}{quote}" in source for quote in "'\"`")
    return title if is_literal else next((t for t in templates if _fits(title, t)), title)


def _fits(title: str, template: str) -> bool:
    first, *middle, last = _HOLE.split(template)
    rest, is_found = title.removeprefix(first), title.startswith(first)
    for part in middle:
        is_found, rest = is_found and part in rest, rest.partition(part)[2] if part else rest
    return is_found and rest.endswith(last)


def _has_failed(file: dict[str, Any]) -> bool:
    return bool(file["status"] == "failed")


def _plain(message: str) -> str:
    return _FOREIGN_FRAME.sub("", COLOUR.sub("", message))
