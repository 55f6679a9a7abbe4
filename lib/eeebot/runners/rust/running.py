"""Runs `cargo test` on one workspace, and reads what its test programs print."""

import json
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from eeebot.base.text import clip
from eeebot.runners import projects
from eeebot.runners.projects import Project
from eeebot.runners.report import CouldNotRun, Report, TestResult, by_name, file_of, outcome
from eeebot.sandbox.process import Result

DOC = "::doc "  # In the name of an example in the documentation.
_PROGRAM = re.compile(r"^ +(?:Running .*\((.*)\)|Doc-tests .*)$", re.MULTILINE)
_ROUND = re.compile(r"^running \d+ tests?$", re.MULTILINE)
_TEST = re.compile(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. ", re.MULTILINE)
_ENDING = re.compile(r"(ok|FAILED)$|^(ignored)\b", re.MULTILINE)
_SUMMARY = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed", re.MULTILINE)
_SECTION = re.compile(r"^---- (.+) stdout ----$|^failures:$", re.MULTILINE)
_EXAMPLE = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_LACKING = re.compile(
    r"^error: (no matching package named|failed to (download|get|load source|select a version)"
    r"|failed to run custom build command|linker `.*` not found"
    r"|rustc \S+ is not supported|.*requires rustc).*",
    re.MULTILINE,
)
_STATUS = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_RUNNER = """--config 'target."cfg(all())".runner=["sh", "'"$TMPDIR"'/rounds"]\'"""


def run(project: Project) -> Report:
    report, manifest = Report(), f"{project.folder}Cargo.toml"
    fatal = {name: TestResult("hung") for name in project.skip if DOC not in name}
    for _ in range(projects.MAX_RESTARTS):
        skips = [word for name in fatal for word in ("--skip", name.partition("::")[2])]
        result, text = _start(project, report, f"-- --exact {shlex.join(skips)}" if skips else "")
        results = list(_results(project, text, result))
        # A crash ends its program, so the tests after it need another run.
        crashed = {n: r for n, r in results if r.status == "crashed" and "::" in n}
        report.tests |= by_name(results)
        if result.stopped or not crashed.keys() - fatal.keys():
            break
        fatal |= crashed
    else:
        why = f"more than {projects.MAX_RESTARTS} tests crashed"
        report.could_not_run = CouldNotRun("broken", why)
    if not results and (lack := _LACKING.search(text)):
        report.could_not_run = project.lacks("cargo test", lack[0].removeprefix("error: "))
    elif not result.stopped and '{"reason":"build-finished","success":false}' in text:
        report.tests[manifest] = outcome("uncollectable", _complaints(text))
    elif result.stopped or (result.status and not report.failures()):
        report.could_not_run = projects.broke_off("cargo test", result)
    if project.wanted is not None and manifest not in project.wanted:
        files = {manifest, *map(file_of, project.wanted)}
        report.tests = {n: each for n, each in report.tests.items() if file_of(n) in files}
    return report


def repeat(project: Project) -> list[dict[str, TestResult]]:
    """An example is compiled for each run, so it runs only once."""
    names, results = list(project.wanted or ()), []
    runs = []
    if plain := [name.partition("::")[2] for name in names if DOC not in name]:
        runs.append(f"--tests {_RUNNER} -- --exact {shlex.join(plain)}")
    if items := [name.partition(DOC)[2].partition("[")[0] for name in names if DOC in name]:
        runs.append(f"--doc -- {shlex.join(items) if all(map(str.isidentifier, items)) else ''}")
    for arguments in runs:
        result, text = _start(project, Report(), arguments)
        results += list(_results(project, text, result))
    return projects.as_rounds(results)


def _start(project: Project, report: Report, arguments: str) -> tuple[Result, str]:
    # With one thread, a test's name is printed before it runs, which shows where a run ended.
    result, text = project.shell(
        "RUST_TEST_THREADS=1 cargo test --workspace --no-fail-fast --color never "
        f'--message-format json-render-diagnostics {arguments} > "$TMPDIR/report" 2>&1',
        report,
        {"rounds": projects.ROUNDS_SCRIPT},
    )
    report.output = clip(_complaints(text), 3000)
    return result, text


def _complaints(text: str) -> str:
    plain = re.sub(r'^(\{"reason":| +Compiling ).*\n', "", text, flags=re.MULTILINE)
    first = re.search(r"^error", plain, re.MULTILINE)
    return plain[first.start() :] if first else plain


def _results(project: Project, text: str, result: Result) -> Iterator[tuple[str, TestResult]]:
    build, *rest = _PROGRAM.split(text)
    roots = dict(_programs(build))
    for program, printed in zip(rest[::2], rest[1::2], strict=True):
        root = roots.get(posixpath.basename(program or ""), f"{project.folder}src/lib.rs")
        _, *rounds = _ROUND.split(printed)
        is_cut = bool(result.stopped) and printed is rest[-1]
        if program and not rounds and not is_cut:  # It has a harness of its own.
            status = "failed" if "error: test failed" in printed else "passed"
            yield f"{root}::main", outcome(status, printed)
        tests = [pair for each in rounds for pair in _one_round(each, is_cut)]
        if program:
            yield from ((_name(project, root, test), each) for test, each in tests)
        else:
            yield from _examples(project, root, tests)


def _programs(build: str) -> Iterator[tuple[str, str]]:
    """The name of each test program, with the source file that it starts from."""
    for line in build.split("\n"):
        if line.startswith('{"reason":"compiler-artifact"'):
            with suppress(ValueError, KeyError, TypeError):
                built = json.loads(line)
                yield posixpath.basename(built["executable"]), built["target"]["src_path"]


def _one_round(printed: str, is_cut: bool) -> Iterator[tuple[str, TestResult]]:
    """The name is empty for what befell the program as a whole."""
    listing, marker, failures = printed.partition("\nfailures:\n")
    sections = _SECTION.split(marker + failures)
    details = dict(zip(sections[1::2], sections[2::2], strict=True))
    summaries = _SUMMARY.findall(printed)
    _, *parts = _TEST.split(listing.partition("\ntest result: ")[0])
    counts: Counter[str] = Counter()
    for test, said in zip(parts[::2], parts[1::2], strict=True):
        endings = _ENDING.findall(said)  # A child process may print before the result.
        if endings:
            status = _STATUS["".join(endings[-1 if summaries else 0])]
            yield test, outcome(status, details.get(test, said))
        else:
            status = "hung" if is_cut else "crashed"
            yield test, outcome(status, said)
        counts[status] += 1
    is_explained = is_cut or counts["crashed"]
    if not is_explained and summaries[-1:] != [(str(counts["passed"]), str(counts["failed"]))]:
        yield "", outcome("crashed", f"Its results do not add up.\n{printed[-2000:]}")


def _name(project: Project, root: str, test: str) -> str:
    """The test's file is that of the innermost of its modules that has one."""
    if not test:
        return root
    modules, folder = test.split("::")[:-1], posixpath.dirname(root)
    for depth in range(len(modules), 0, -1):
        stem = posixpath.join(folder, *modules[:depth])
        for path in (f"{stem}.rs", f"{stem}/mod.rs"):
            if path in project.paths:
                return f"{path}::{test}"
    return f"{root}::{test}"


def _examples(
    project: Project, root: str, tests: list[tuple[str, TestResult]]
) -> Iterator[tuple[str, TestResult]]:
    """Without their line numbers, which change with any edit above them."""
    found = []
    for test, result in tests:
        if not (parts := _EXAMPLE.fullmatch(test)):
            yield root, result
            continue
        path, item = posixpath.normpath(project.folder + parts[1]), parts[2]
        if not path.endswith(".rs"):
            path, item = root, path
        found.append((int(parts[3]), f"{path}{DOC}{item or 'crate'}", result))
    yield from by_name((name, result) for _, name, result in sorted(found)).items()
