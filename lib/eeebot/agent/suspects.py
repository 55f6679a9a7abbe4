"""The lines that are likeliest to hold a defect, for a model's first request."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import groupby, islice
from pathlib import PurePosixPath

from eeebot.base.text import fenced, one_line, printable
from eeebot.checks import comparing, defects, failing_tests, results, spectrum
from eeebot.checks.running import Checks
from eeebot.git.repository import CommitInfo, Repository
from eeebot.runners import table
from eeebot.runners.report import OUTSIDE, Report, file_of, function_of
from eeebot.state.instance import Instance
from eeebot.state.records import Demand

MAX_CHARACTERS = 5000
MAX_COMMITS = 3
_COMMITS_SEARCHED = 30
_MAX_RANKED = 400
_MAX_WHOLE_STATEMENT = 25
_MAX_GAP = 2
_MAX_FOLLOWED = 10
_LINES_BEFORE_A_RAISE = 10
_FRAME = re.compile(r"([\w./-]+)(?::|\", line )(\d+)")
_ASSIGNMENT = re.compile(r"\s*(\w+)\s*(?::[^=]+)?=(?!=)")
_CONDITION = re.compile(r"[\s}]*(if|elif|else if|while)\b")
_DEFINITION = re.compile(r"\b(?:def|fn|func|function) (\w+)")
_KEY = re.compile(r"""\s*["']([\w-]+)["']:""")
_INERT = re.compile(r"""\s*(def|async|class|import|from)\b|\s*[ru]?["']{3}""")

Place = tuple[str, int]


def section(instance: Instance, base: str, demand: Demand) -> str | None:
    """It runs nothing, so it has less to say if the lines that each test ran are not known."""
    wanted = demand.get("check", {}).get("tests", [])
    if not wanted or "harness_files" in demand:
        return None
    checks = Checks(instance, instance.settings(base)["gate"])
    report = results.latest_known(checks, base)
    feed = failing_tests.latest(instance)
    alike = defects.with_the_same_cause(report, feed["defects"] if feed else [], wanted)
    failing = [
        name
        for name in report.failures()
        if function_of(name) in alike or any(comparing.covers(each, name) for each in wanted)
    ]
    return describe(instance.repository, base, report, failing, demand.get("failing_since"))


def describe(
    repository: Repository,
    base: str,
    report: Report,
    failing: Collection[str],
    culprit: str | None = None,
) -> str | None:
    code = _Code(repository, base)
    scores = _scores(code, report, failing, culprit)
    shown = _within_the_budget(code, scores)
    if not shown:
        return None
    best = max(scores.values())
    marked = {place for place, score in scores.items() if score >= best * 0.95}
    parts = ["## Where the fault probably is, going by which tests run which lines"]
    for path, numbers in shown.items():
        for _, run in groupby(enumerate(sorted(numbers)), key=lambda each: each[1] - each[0]):
            span = [number for _, number in run]
            first = [number for number in span if (path, number) in marked]
            note = f" (likeliest: {', '.join(map(str, first))})" if 0 < len(first) <= 6 else ""
            text = "\n".join(code.lines(path)[span[0] - 1 : span[-1]])
            parts.append(f"{path}, lines {span[0]}-{span[-1]}{note}\n{fenced(text)}")
    parts += islice(_recent_commits(code, shown), MAX_COMMITS)
    return "\n".join(parts)


class _Code:
    def __init__(self, repository: Repository, base: str) -> None:
        self.repository, self.base = repository, base
        self._lines: dict[tuple[str, str], list[str]] = {}

    def lines(self, path: str, commit: str | None = None) -> list[str]:
        key = (commit or self.base, path)
        if key not in self._lines:
            content = self.repository.read_path(*key) or b""
            rows = content.removeprefix(b"\xef\xbb\xbf").splitlines()
            self._lines[key] = [printable(row.decode(errors="replace")) for row in rows]
        return self._lines[key]

    def has(self, place: Place) -> bool:
        path, line = place
        is_code = table.of_file(path) and not table.belongs_to_tests(path)
        files = self.repository.files(self.base)
        return bool(is_code and path in files and 0 < line <= len(self.lines(path)))

    def written_by(self, commit: CommitInfo, path: str) -> set[int]:
        """The lines that the commit wrote, and that are still there."""
        return self._new_since(commit.parents[0], path) - self._new_since(commit.id, path)

    def _new_since(self, commit: str, path: str) -> set[int]:
        steps = SequenceMatcher(None, self.lines(path, commit), self.lines(path)).get_opcodes()
        spans = (range(a, max(b, a + 1)) for kind, _, _, a, b in steps if kind != "equal")
        return {index + 1 for span in spans for index in span}

    def statement(self, path: str, line: int) -> range:
        """A line with those that continue it, going by their brackets."""
        depth, lines = 0, self.lines(path)
        for last in range(line, min(line + _MAX_WHOLE_STATEMENT, len(lines)) + 1):
            depth += sum(map(lines[last - 1].count, "([{")) - sum(map(lines[last - 1].count, ")]}"))
            if depth <= 0:
                break
        return range(line, last + 1)

    def heads(self, path: str, line: int) -> Iterator[int]:
        """The lines that open the blocks around a line, with their decorators."""
        lines = self.lines(path)
        depth = _indent(lines[line - 1])
        for number in range(line - 1, 0, -1):
            text = lines[number - 1].strip()
            if depth == 0:
                return
            if text[:1].isidentifier() and _indent(lines[number - 1]) < depth:
                depth = _indent(lines[number - 1])
                yield from self.statement(path, number)
                above = number - 1
                while above and lines[above - 1].lstrip().startswith("@"):
                    yield above
                    above -= 1


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _scores(
    code: _Code, report: Report, failing: Collection[str], culprit: str | None
) -> dict[Place, float]:
    ranked = spectrum.ranked(report, failing)[:_MAX_RANKED]
    scores = {(each.path, each.line): each.score for each in ranked}
    for each in spectrum.ranked(report, failing, by_jumps=True)[:_MAX_RANKED]:
        scores[each.path, each.line] = max(scores.get((each.path, each.line), 0), each.score)
    scores = {place: score for place, score in scores.items() if code.has(place)}
    best = max(scores.values(), default=1)
    others = [*_at_import(code, report, failing, scores), *_frames(code, report, failing, best)]
    others += _leading_to_the_best(code, scores)
    for place, score in others:
        scores[place] = max(scores.get(place, 0), score)
    commit = code.repository.commit_info(culprit) if culprit else None
    for path in code.repository.changes(commit.parents[0], commit.id) if commit else ():
        written = code.written_by(commit, path) if commit and code.has((path, 1)) else set()
        for place in filter(code.has, ((path, line) for line in written)):
            if place in scores or len(written) <= _MAX_WHOLE_STATEMENT:
                scores[place] = scores.get(place, 0) + 1
    return scores


def _leading_to_the_best(
    code: _Code, scores: Mapping[Place, float]
) -> Iterator[tuple[Place, float]]:
    """Passing tests run these too: what sets the best lines' conditions, and what calls them."""
    best = max(scores.values(), default=1)
    tested, functions = set[str](), set[str]()
    for path, line in islice((each for each in scores if scores[each] == best), _MAX_FOLLOWED):
        for text in (code.lines(path)[each - 1] for each in (line, *code.heads(path, line))):
            tested.update(re.findall(r"\w+", text) if _CONDITION.match(text) else ())
            functions.update(_DEFINITION.findall(text))
    for path, line in scores:
        text = code.lines(path)[line - 1]
        assigned = _ASSIGNMENT.match(text)
        if (assigned and assigned[1] in tested) or functions & set(re.findall(r"(\w+)\(", text)):
            yield (path, line), 0.8 * best


def _frames(
    code: _Code, report: Report, failing: Collection[str], best: float
) -> Iterator[tuple[Place, float]]:
    """With the lines that lead up to the one that raised."""
    for name in islice(failing, 3):
        frames = [(path, int(line)) for path, line in _FRAME.findall(report.of(name).detail)]
        frames = list(filter(code.has, frames))
        yield from ((place, 0.9 * best) for place in frames)
        innermost = frames[:1] if report.of(name).status == "hung" else frames[-1:]
        for path, line in innermost:
            before = range(max(line - _LINES_BEFORE_A_RAISE, 1), line)
            yield from (((path, each), 0.6 * best) for each in before)


def _at_import(
    code: _Code, report: Report, failing: Collection[str], scores: Mapping[Place, float]
) -> Iterator[tuple[Place, float]]:
    """No test runs these lines, so they are suspect by their names.

    A constant is as suspect as the lines that use it, and so is the entry of a table whose key
    the failing tests give. Last comes the rest of a module that those tests are named after.
    """
    best = max(scores.values(), default=1)
    words: defaultdict[str, float] = defaultdict(float)
    for (path, line), score in scores.items():
        for word in re.findall(r"\w+", code.lines(path)[line - 1]):
            words[word] = max(words[word], score)
    tests = list(islice(failing, 20))
    keys = Counter(key for name in tests for key in _quoted_by(code, report, name))
    named = {word for name in tests for word in re.findall(r"[^\W_]+", name)}
    at_import = (report.lines or {}).get(OUTSIDE, {})
    for path in dict.fromkeys([*(path for path, _ in scores), *islice(at_import, 50)]):
        for line in (each for each in at_import.get(path, ()) if code.has((path, each))):
            text = code.lines(path)[line - 1]
            found = _ASSIGNMENT.match(text)
            if found and found[1] in words and _indent(text) <= 4 and not text.endswith(","):
                yield (path, line), words[found[1]] * 0.99
            elif (key := _KEY.match(text)) and key[1] in keys:
                yield (path, line), 0.9 * best * keys[key[1]] / len(tests)
            elif PurePosixPath(path).stem.strip("_") in named and not _INERT.match(text):
                yield (path, line), 0.3 * best


def _quoted_by(code: _Code, report: Report, test: str) -> set[str]:
    """The words that a test has in quotes or among its parameters."""
    rows = code.lines(file_of(test))
    ran = spectrum.lines_of(report, test).get(file_of(test), ())
    text = "\n".join(rows[line - 1] for line in ran if line <= len(rows))
    parameters = re.findall(r"\w+", test.removeprefix(function_of(test)))
    return {*re.findall(r"""["']([\w-]+)["']""", text), *parameters}


def _within_the_budget(code: _Code, scores: Mapping[Place, float]) -> dict[str, set[int]]:
    """By path, the best lines and enough around them to be read and edited."""
    shown: dict[str, set[int]] = {}
    room = MAX_CHARACTERS
    for path, line in sorted(scores, key=lambda place: -scores[place]):
        known = shown.get(path, set())
        more = {*code.statement(path, line), *code.heads(path, line)} - known
        for number in list(more):
            for step in (-1, 1):
                near = (number + step * gap for gap in range(1, _MAX_GAP + 2))
                end = next((each for each in near if each in known or each in more), number)
                more.update(range(number, end, step))
        size = sum(len(code.lines(path)[number - 1]) + 1 for number in more - known)
        joined = known | more
        size += (len(path) + 25) * (_pieces(joined) - _pieces(known))
        if size <= room:
            shown[path], room = joined, room - size
    return shown


def _pieces(numbers: set[int]) -> int:
    return sum(number - 1 not in numbers for number in numbers)


def _recent_commits(code: _Code, shown: Mapping[str, set[int]]) -> Iterator[str]:
    repository = code.repository
    for commit in islice(repository.first_parents(code.base), _COMMITS_SEARCHED):
        if not commit.parents or not repository.has(commit.parents[0]):
            return
        changed = repository.changes(commit.parents[0], commit.id)
        for path in (path for path in shown if path in changed and changed[path].old):
            if numbers := sorted(code.written_by(commit, path) & shown[path]):
                subject = one_line(commit.message.partition("\n")[0], 80)
                where = f"{path}:{','.join(map(str, numbers[:6]))}"
                yield f'Commit {commit.id[:7]}, "{subject}", changed {where}'
                break
