"""Runs `go test` on one module, and reads its events and its profile of the lines that ran."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator

from eeebot.base.text import clip
from eeebot.runners import projects
from eeebot.runners.projects import Project
from eeebot.runners.report import OUTSIDE, CouldNotRun, Lines, Report, TestResult, file_of, outcome
from eeebot.sandbox.process import Result

_TEST = re.compile(r"^func +((?:Test|Fuzz|Example)\w*) *\(", re.MULTILINE)
_RUNS = re.compile(r"^func +(Test(?!Main\b)|Fuzz)|^\s*// (Unordered o|O)utput:", re.MULTILINE)
_TAG = re.compile(r"^//(go:build| \+build) ", re.MULTILINE)
_FOR_A_SYSTEM = re.compile(
    r"_(aix|android|darwin|dragonfly|\w+bsd|illumos|ios|js|plan9|solaris|wasip1|windows|zos"
    r"|386|amd64|arm(64)?|loong64|mips\w*|ppc64(le)?|riscv64|s390x|wasm)_test\.go$"
)
_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_IGNORED = re.compile(r"(^|/)([._]|testdata/|vendor/)")
_BLOCK = re.compile(r"^(\S+\.go):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$", re.MULTILINE)
_NOISE = re.compile(r"\s*(=== [A-Z]+ |--- (PASS|FAIL|SKIP):)")
_LACKING = re.compile(
    r".*(module lookup disabled by GOPROXY=off|go\.mod requires go >=|mkdir .*: read-only file"
    r'|C compiler ".*" not found|missing go\.sum entry|inconsistent vendoring'
    r"|\.h: No such file|pkg-config.*(not found|exit status)).*"
)
_STATUS = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_MAX_PATTERN = 100_000  # Linux takes no longer argument than 128 KiB.


class _Module:
    """Go names a test by its package, and the gate by its file."""

    def __init__(self, project: Project) -> None:
        self.project, folder = project, project.folder
        found = _MODULE.search(project.read(f"{folder}go.mod"))
        self._name = found[1] if found else ""
        modules = [p.removesuffix("go.mod") for p in project.paths if f"/{p}".endswith("/go.mod")]
        self.sources = [
            path
            for path in project.paths
            if path.endswith(".go")
            and projects.innermost(path, modules) == folder
            and not _IGNORED.search(path.removeprefix(folder))
        ]
        self.tests: dict[tuple[str, str], str] = {}  # By package and function.
        for path in (each for each in self.sources if each.endswith("_test.go")):
            package = f"{self._name}/{path.removeprefix(folder)}".rpartition("/")[0]
            for function in set(_TEST.findall(project.read(path))) - {"TestMain"}:
                self.tests.setdefault((package, function), f"{path}::{function}")

    def path_of(self, imported: str) -> str:
        return self.project.folder + imported.removeprefix(self._name).lstrip("/")

    def name_of(self, package: str, test: str) -> str:
        function, _, case = test.partition("/")
        unknown = f"{self.path_of(f'{package}/_test.go')}::{function}"
        return self.tests.get((package, function), unknown) + (f"[{case}]" if case else "")

    def answering_for(self, package: str) -> list[str]:
        """The files that a package's failure goes by. Once it is mended, their tests must pass.

        So each must have a test that is sure to be built. With none, it is a file of the code.
        """
        folder = self.path_of(package).rstrip("/")
        files = [path for path in self.sources if path.rpartition("/")[0] == folder]
        tests = [path for path in files if path.endswith("_test.go")]
        texts = {path: self.project.read(path) for path in tests if not _FOR_A_SYSTEM.search(path)}
        sure = [p for p, text in texts.items() if _RUNS.search(text) and not _TAG.search(text)]
        return sure or [*(path for path in files if path not in tests), *tests][:1]

    def arguments_for(self, keys: Collection[tuple[str, str]]) -> str:
        packages = sorted({package for package, _ in keys})
        pattern = f"^({'|'.join(sorted({function for _, function in keys}))})$"
        return shlex.join([*(["-run", pattern] if len(pattern) < _MAX_PATTERN else []), *packages])


class _Events:
    def __init__(self, module: _Module, text: str) -> None:
        self.results: list[tuple[str, TestResult]] = []
        self.packages: dict[str, str] = {}  # How each ended.
        self.started: set[tuple[str, str]] = set()
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self.said: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._module = module
        running: dict[tuple[str, str], None] = {}
        for event in map(_event, text.split("\n")):
            action, key = event.get("Action"), (event.get("Package", ""), event.get("Test", ""))
            if "Output" in event and not _NOISE.match(event["Output"]):
                self.said[key].append(event["Output"])
            elif action == "run":
                running[key] = None
                self.started.add(key)
            elif action in _STATUS and key[1]:
                running.pop(key, None)
                self._end(key, _STATUS[action], float(event.get("Elapsed", 0)))
            elif action in _STATUS:
                self.packages[key[0]] = action
        for key in running:
            words = self.words(key[0], *(test for package, test in running if package == key[0]))
            status = "hung" if "panic: test timed out" in words else "crashed"
            self.results.append((module.name_of(*key), outcome(status, words)))

    def words(self, package: str, *tests: str) -> str:
        return "".join(line for test in (*tests, "") for line in self.said[package, test])

    def _end(self, key: tuple[str, str], status: str, seconds: float) -> None:
        name, (package, test) = self._module.name_of(*key), key
        detail = ""
        if status == "failed":  # What its cases said is often all there is.
            own = (k for k in self.said if k[0] == package and f"{k[1]}/".startswith(f"{test}/"))
            detail = "".join(line for each in own for line in self.said[each])
        self.results.append((name, outcome(status, detail)))
        if "/" not in test:
            self.seconds[file_of(name)] += seconds


def run(project: Project) -> Report:
    module, report = _Module(project), Report()
    waiting = {key for key, name in module.tests.items() if project.wants(name)}
    is_whole = project.wanted is None and not project.skip
    arguments, profile = "./..." if is_whole else module.arguments_for(waiting), ""
    for _ in range(projects.MAX_RESTARTS if waiting or is_whole else 0):
        events, text = _start(module, report, f'-coverprofile="$TMPDIR/lines" {arguments}')
        profile += text
        # A panic ends its package's run, so the tests after it need another.
        broken = {
            package for package, _ in events.started if events.packages.get(package) != "pass"
        }
        waiting = {key for key in waiting - events.started if key[0] in broken}
        if report.could_not_run or not waiting:
            break
        arguments = module.arguments_for(waiting)
    else:
        if waiting:
            why = f"more than {projects.MAX_RESTARTS} tests hung or crashed"
            report.could_not_run = CouldNotRun("broken", why)
    report.lines = _lines(module, profile, set(map(file_of, report.tests)))
    return report


def repeat(project: Project) -> list[dict[str, TestResult]]:
    module, functions = _Module(project), {name.partition("[")[0] for name in project.wanted or ()}
    if not (keys := [key for key, name in module.tests.items() if name in functions]):
        return []
    arguments = f'-vet=off -exec "sh $TMPDIR/rounds" {module.arguments_for(keys)}'
    return projects.as_rounds(_start(module, Report(), arguments)[0].results)


def _start(module: _Module, report: Report, arguments: str) -> tuple[_Events, str]:
    """One run, whose results go into `report`. Gives its events and its profile.

    A repeat is instrumented too, since it can then use what the first run compiled.
    """
    result, events, profile = _go_test(module, report, f"-coverpkg=./... {arguments}")
    if not events.started and not result.stopped:
        # To record all packages, older versions link them all into each test program. That
        # fails if one does not compile, or if two commands define the same flag.
        result, events, profile = _go_test(module, report, f"-cover {arguments}")
    tests = dict(events.results)
    build = events.words("")
    report.output = clip(build, 3000) or report.output
    if lack := _LACKING.search(build):
        report.could_not_run = module.project.lacks("go test", lack[0])
        return events, ""
    if not result.stopped:
        tests |= _failed_packages(module, events, tests)
    if result.stopped or (result.status and not any(each.is_failure for each in tests.values())):
        report.could_not_run = projects.broke_off("go test", result)
    report.tests |= tests
    report.seconds_by_file |= events.seconds
    return events, profile


def _go_test(module: _Module, report: Report, arguments: str) -> tuple[Result, _Events, str]:
    limit = module.project.settings["timeout_seconds"] // 2 or 1
    result, text = module.project.shell(
        f'go test -json -count=1 -timeout {limit}s {arguments} > "$TMPDIR/report" 2>&1; status=$?; '
        '{ echo; echo "{}"; cat "$TMPDIR/lines"; } >> "$TMPDIR/report" 2> /dev/null; exit $status',
        report,
        {"rounds": projects.ROUNDS_SCRIPT},
    )
    text, _, profile = text.rpartition("\n{}\n") if not result.stopped else (text, "", "")
    return result, _Events(module, text), profile


def _failed_packages(
    module: _Module, events: _Events, tests: dict[str, TestResult]
) -> dict[str, TestResult]:
    """A package that fails though none of its tests did. Most often it does not compile."""
    build = events.words("")
    failed = {package for package, end in events.packages.items() if end == "fail"}
    failed.update(re.findall(r"^FAIL\s+(\S+) \[\w+ failed\]", build, re.MULTILINE))
    # Of a package with no tests, older versions print only the compiler's words.
    failed.update(re.findall(r"^# (\S+)\n\S+\.go:\d+(?!.*warning)", build, re.MULTILINE))
    failed.update(re.findall(r"^# (\S+)$", build, re.MULTILINE) if not failed else ())
    blamed = {file_of(name).rpartition("/")[0] for name, each in tests.items() if each.is_failure}
    found = {}
    for package in (each for each in failed if module.path_of(each).rstrip("/") not in blamed):
        for path in module.answering_for(package):
            found[path] = outcome("uncollectable", build + events.words(package))
    return found


def _event(line: str) -> dict[str, str]:
    """Older versions print the compiler's complaints as they are."""
    try:
        event = json.loads(line)
    except ValueError:
        event = None
    return event if isinstance(event, dict) else {"Output": f"{line}\n" if line else ""}


def _lines(module: _Module, profile: str, test_files: Collection[str]) -> Lines | None:
    """Go keeps one profile for all the tests, so each file of tests gets the same lines."""
    if not (blocks := _BLOCK.findall(profile)):
        return None
    ran: defaultdict[str, set[int]] = defaultdict(set)
    for imported, first, last, count in set(blocks):
        if int(count):
            ran[module.path_of(imported)].update(range(int(first), int(last) + 1))
    code = (path for path in module.sources if not path.endswith("_test.go"))
    declared = {path: list(_outside_functions(module.project.read(path))) for path in code}
    in_tests = {path: sorted(numbers) for path, numbers in ran.items()}
    return dict.fromkeys(test_files, in_tests) | {OUTSIDE: declared}


def _outside_functions(source: str) -> Iterator[int]:
    """The profile leaves declarations out, and they always take effect."""
    is_inside = False
    for number, line in enumerate(source.split("\n"), 1):
        if line.startswith("func"):
            is_inside = not line.rstrip().endswith("}")
        elif not is_inside and line.strip():
            yield number
        elif line.startswith("}"):
            is_inside = False
