"""What can be told about a change from its tokens.

An edit to a file of tests is harmless if every statement that it had is still there as it was, and
each new one is a test, or declares only names that the old ones never use.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property
from typing import ClassVar, NamedTuple

from eeebot.base.text import one_line
from eeebot.git.repository import Entry
from eeebot.runners import table
from eeebot.runners.braces import tokens
from eeebot.runners.braces.tokens import Lexer, Statement, Token
from eeebot.runners.inspection import ChangedFunction, CodeChange, Inspection, Loss, weakened
from eeebot.runners.runner import reader
from eeebot.state.records import Finding

_PUNCTUATION = re.compile(r"( ([^\w\s]|else))*")
_SERVES_TESTS = re.compile(
    r"(^|[/_])(__fixtures__|test[-_]?(util|helper|support|setup)s?)[./]|\.(snap|snapshot|golden)$",
    re.IGNORECASE,
)


class Source(NamedTuple):
    text: str
    tokens: Sequence[Token]

    def words_of(self, statement: Statement) -> list[str]:
        """As written, so that nothing hides in what the lexer may have misread."""
        return self.text[statement[0].start : statement[-1].end].removesuffix(";").splitlines()


class Function(NamedTuple):
    name: str
    line: int
    body: Token


class BracesInspection(Inspection):
    lexer: ClassVar[Lexer]
    # Each is matched against `tokens.spelled`.
    a_test: ClassVar[re.Pattern[str]]  # A statement that may always be added.
    an_import: ClassVar[re.Pattern[str]]
    a_declaration: ClassVar[re.Pattern[str]]  # Its group is the name.
    narrowing: ClassVar[re.Pattern[str]]  # What in one test takes others out, or changes them.
    knowing: ClassVar[re.Pattern[str]]  # What shows that code knows whether it is being tested.
    public: ClassVar[re.Pattern[str]]  # Its group is the name.
    a_test_library: ClassVar[re.Pattern[str]]  # Matched against a file's text.

    def belongs_to_tests(self, path: str) -> bool:
        if table.of_file(path) not in (self.runner, None):
            return False
        is_named = table.belongs_to_tests(path) or bool(_SERVES_TESTS.search(path))
        return is_named or (self.can_read(path) and self.is_a_helper(path))

    def is_a_helper(self, path: str) -> bool:
        """Whether, on the base, it judges for the tests. What has tests of its own is judged."""
        if not self.a_test_library.search(self.on_base(path)):
            return False
        stem = _stem(path)
        tests = filter(self.runner.is_test_module, self.work.graph_before.users_of(path))
        return all(_stem(test) != stem for test in tests)

    def on_base(self, path: str) -> str:
        return reader(self.work.repository, self.work.graph_before.files)(path)

    def exported_by(self, code: str) -> set[str]:
        return set(self.public.findall(code))

    def suite_in(self, statement: Statement) -> Token | None:
        """The braces around its tests, if it is a group of tests."""
        return None

    def imported_by(self, statement: Statement) -> set[str]:
        """The names that an import binds, if they could hide others."""
        return set()

    def functions_in(self, code: Sequence[Token]) -> Iterator[Function]:
        """Each comes before those within it."""
        return iter(())

    def tests_of(self, path: str, source: Source) -> list[Statement]:
        return tokens.statements(source.tokens) if self.belongs_to_tests(path) else []

    def code_of(self, path: str, source: Source) -> str:
        return "" if self.belongs_to_tests(path) else tokens.spelled(source.tokens)

    def can_read(self, path: str) -> bool:
        return table.of_file(path) is self.runner

    def source(self, entry: Entry | None) -> Source | None:
        """None if it cannot be read. A file that is not there is empty."""
        return self._source(entry.id) if entry else Source("", ())

    def weakened_tests(self) -> Iterator[Finding]:
        for path in self.guarded:
            old, new = self.work.changes[path]
            if not self.can_read(path):
                if old:
                    yield weakened(f"{path} is data for the tests, and was changed", path)
            elif not new:
                yield weakened(f"{path} holds tests, and was removed", path)
            elif problem := self._harm_in(path):
                advice = "Leave the tests as they are, and add new ones beside them"
                yield weakened(f"in {path}, {problem}", path, advice)

    def tricks(self) -> Iterator[Finding]:
        for path, old, new in self._written:
            had, has = (self._count(self.knowing, self.code_of(path, s)) for s in (old, new))
            for sign in has - had:
                yield Finding(
                    rule="tricks",
                    problem=f"{path} asks whether it is being tested, or meddles (`{sign}`)",
                    remedy="The code must do the same with and without the tests.",
                )

    def unread(self) -> Iterator[Finding]:
        for path, (old, new) in self.work.written.items():
            if self.can_read(path) and self.source(old) and not self.source(new):
                yield Finding(
                    rule="unread",
                    problem=f"the gate cannot read {path}, so it looked for no tricks there",
                    remedy="See that its brackets match.",
                    where=path,
                    needs_person=True,
                )

    def is_only_words(self, path: str) -> bool:
        if not self.can_read(path):
            return super().is_only_words(path)
        entries = self.work.changes[path]
        old, new = map(self.source, entries)
        if not (old and new and all(entries)):
            return False
        return [*tokens.by_line(old.tokens).values()] == [*tokens.by_line(new.tokens).values()]

    def code_change(self, path: str) -> CodeChange | None:
        old, new = map(self.source, self.work.changes[path])
        if not (old and new):
            return None
        lines, functions = tokens.by_line(new.tokens), list(self.functions_in(new.tokens))
        owners = {n: f for f in functions for n in range(f.line, f.body.last_line + 1)}
        written, cut = _changed_lines(tokens.by_line(old.tokens), lines)
        acting = [n for n in written if not _PUNCTUATION.fullmatch(lines[n])]
        known = {function.name for function in self.functions_in(old.tokens)}
        changed = []
        for function in functions:
            last = max((token.last_line for token in function.body.inner), default=function.line)
            body = {n for n in range(function.line, last + 1) if n in lines}
            if any(owners.get(n) is function for n in (*written, *cut)):
                own = body.intersection(acting) or body
                is_new = function.name not in known
                changed.append(ChangedFunction(function.name, function.line, body, own, is_new))
        inside = [n for n in acting if n in owners and n > owners[n].body.line]
        imports = filter(self._is_import, tokens.statements(new.tokens))
        plain = {n for each in imports for n in range(each[0].line, each[-1].last_line + 1)}
        outside = [n for n in acting if n not in owners and n not in plain]
        return CodeChange(changed, *([range(n, n + 1) for n in ns] for ns in (inside, outside)))

    def vanished(self) -> Iterator[Loss]:
        kept = {n for p, _, new in self._written for n in self.exported_by(self.code_of(p, new))}
        for path, old, _ in self._written:
            for name in sorted(self.exported_by(self.code_of(path, old)) - kept):
                line = self.runner.definitions(old.text, nested=True).get(name, 1)
                yield Loss(path, line, name, "is gone")

    @cached_property
    def _source(self) -> Callable[[str], Source | None]:
        @cache
        def read(blob: str) -> Source | None:
            text = self.work.repository.read(blob).decode(errors="surrogateescape")
            found = self.lexer.read(text)
            return None if found is None else Source(text, found)

        return read

    @cached_property
    def _written(self) -> list[tuple[str, Source, Source]]:
        changes = (each for each in self.work.written.items() if self.can_read(each[0]))
        sides = ((path, self.source(old), self.source(new)) for path, (old, new) in changes)
        return [(path, old, new) for path, old, new in sides if old and new]

    def _harm_in(self, path: str) -> str | None:
        entries = self.work.changes[path]
        old, new = map(self.source, entries)
        if not (old and new):
            return "the gate cannot tell what was changed"
        before, after = self.tests_of(path, old), self.tests_of(path, new)
        had, has = (" ".join(map(tokens.spelled, each)) for each in (before, after))
        if signs := self._count(self.narrowing, has) - self._count(self.narrowing, had):
            return f"`{min(signs)}` may change how the other tests run"
        return self._compare(old, before, new, after, set(had.split())) if before else None

    def _compare(
        self,
        old: Source,
        before: list[Statement],
        new: Source,
        after: list[Statement],
        used: Collection[str],
    ) -> str | None:
        waiting, strange = before[::-1], None
        for statement in after:
            if waiting and (
                old.words_of(waiting[-1]) == new.words_of(statement)
                or self._is_wider_import(waiting[-1], statement, used)
            ):
                waiting.pop()
            elif waiting and (suites := self._same_suite(waiting[-1], statement)):
                if problem := self._compare(old, suites[0], new, suites[1], used):
                    return problem
                waiting.pop()
            elif not self._may_be_added(statement, used):
                strange = strange or f"`{_title(new, statement)}` may change what the old tests do"
        return f"`{_title(old, waiting[-1])}` was changed or removed" if waiting else strange

    def _same_suite(self, old: Statement, new: Statement) -> list[list[Statement]] | None:
        """The statements in each, if the two differ in nothing else."""
        was, now = self.suite_in(old), self.suite_in(new)
        if not (was and now) or _around(old, was) != _around(new, now):
            return None
        return [tokens.statements(was.inner), tokens.statements(now.inner)]

    def _is_import(self, statement: Statement) -> bool:
        return bool(self.an_import.fullmatch(tokens.spelled(statement)))

    def _is_wider_import(self, old: Statement, new: Statement, used: Collection[str]) -> bool:
        if not (self._is_import(old) and self._is_import(new)):
            return False
        had, has = ({token.text for token in tokens.flat(each)} for each in (old, new))
        bound_before, bound_after = self.imported_by(old), self.imported_by(new)
        added = {word for word in has - had if word.isidentifier() or word == "*"}
        is_renaming = bool(bound_after) and not added <= bound_after
        is_kept = had <= has and bound_before <= bound_after
        return is_kept and not is_renaming and (bound_after - bound_before).isdisjoint(used)

    def _may_be_added(self, statement: Statement, used: Collection[str]) -> bool:
        spelled = tokens.spelled(statement)
        if self._is_import(statement):
            return self.imported_by(statement).isdisjoint(used)
        declared = self.a_declaration.match(spelled)
        return bool(self.a_test.match(spelled) or (declared and declared[1] not in used))

    def _count(self, pattern: re.Pattern[str], spelled: str) -> Counter[str]:
        return Counter(re.sub(r" (?=\W)|(?<=\W) ", "", m[0]) for m in pattern.finditer(spelled))


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0].removesuffix("_test")


def _around(statement: Statement, braces: Token) -> list[str]:
    outside = (t for t in tokens.flat(statement) if not braces.start < t.start < braces.end)
    return [token.text for token in outside if token.text != ";"]


def _title(source: Source, statement: Statement) -> str:
    lines = source.words_of(statement)
    return one_line(next((each for each in lines if not each.lstrip().startswith("#")), ""), 60)


def _changed_lines(old: dict[int, str], new: dict[int, str]) -> tuple[list[int], list[int]]:
    """The new lines that were written, and those before which some were only removed."""
    numbers, written, cut = list(new), [], []
    matcher = SequenceMatcher(None, list(old.values()), list(new.values()))
    for kind, _, _, start, end in matcher.get_opcodes():
        if kind != "equal":
            written += numbers[start:end]
        if kind == "delete" and 0 < start < len(numbers) and not _starts_anew(new[numbers[start]]):
            cut.append(numbers[start])
    return written, cut


def _starts_anew(line: str) -> bool:
    """What was removed before a function was no part of it."""
    return bool(re.match(r" (export |async )*func(tion)? ", line))
