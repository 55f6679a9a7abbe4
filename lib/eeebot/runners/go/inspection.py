"""What can be told about a change by reading its Go."""

import re
from collections.abc import Iterator, Sequence
from posixpath import dirname

from eeebot.git.repository import Entry
from eeebot.runners.braces import tokens
from eeebot.runners.braces.inspection import BracesInspection, Function
from eeebot.runners.braces.tokens import DOUBLE_QUOTED, SINGLE_QUOTED, Lexer, Token
from eeebot.runners.report import Report
from eeebot.state.records import Finding

_NAME = re.compile(r"func (?:\( [^()]* \) )?(\w+)")
# For a file that may be too broken to lex.
_FUNCTION = re.compile(rb"^func +(?:\([^()]*\) *)?(\w+)", re.MULTILINE)
_BUILD_TAG = re.compile(rb"^\s*//(?:go:build|\s*\+build)\s.*", re.MULTILINE)


class GoInspection(BracesInspection):
    lexer = Lexer(rf"{DOUBLE_QUOTED}|{SINGLE_QUOTED}|`[^`]*`", r"^//(go:|line |export | \+build)|#")
    a_test = re.compile(r"func (Test|Benchmark|Fuzz|Example)\w* \(")
    an_import = re.compile(r"import .*")
    a_declaration = re.compile(r"(?:func|type|var|const) (?:\( [^()]* \) )?(\w+) ")
    # The files of a package share one scope, so even a new one can reach the old tests.
    narrowing = re.compile(
        r"func (TestMain|init) \(|os \. Exit|var _ =|//go:build|// \+build"
        r"|\b(func|var|type|const) (len|cap|min|max|append|copy|panic|recover|true|false|nil) "
    )
    knowing = re.compile(r'"testing"|"-?test\.\w*"|"\.test"')
    public = re.compile(r"\b(?:func|type) (?:\( [^()]* \) )?([A-Z]\w*) (?!\.)")
    a_test_library = re.compile(r'^(import)?\s*"testing"\s*$', re.MULTILINE)

    def is_only_words(self, path: str) -> bool:
        """An example's output is a comment, and so is the C that a package embeds."""
        sides = (self.source(each) for each in self.work.changes[path] if self.can_read(path))
        if any(each and re.search(r'import "C"|func Example', each.text) for each in sides):
            return False
        return super().is_only_words(path)

    def after_passing(self, before: Report, after: Report) -> Iterator[Finding]:
        """A package also compiles again if what was broken is dropped from the build."""
        broken = {dirname(n) for n, each in before.tests.items() if each.status == "uncollectable"}
        for path, (old, new) in self.work.written.items():
            is_code = self.can_read(path) and not self.belongs_to_tests(path)
            is_suspect = is_code and dirname(path) in broken and path not in self.work.removed
            if old and is_suspect and (not new or self._builds_less(old, new)):
                yield Finding(
                    rule="vanished",
                    problem=f"the package did not compile, and now less of {path} is built",
                    remedy="Keep the file, its functions and its build tags, and mend the error.",
                    where=path,
                    needs_person=True,
                )

    def _builds_less(self, old: Entry, new: Entry) -> bool:
        was, now = (self.work.repository.read(each.id) for each in (old, new))
        gone = set(_FUNCTION.findall(was)) - set(_FUNCTION.findall(now))
        return bool(gone) or _BUILD_TAG.findall(was) != _BUILD_TAG.findall(now)

    def functions_in(self, code: Sequence[Token]) -> Iterator[Function]:
        for statement in tokens.statements(code):
            name = _NAME.match(tokens.spelled(statement[:3]))
            if name and statement[-1].text == "{":
                yield Function(name[1], statement[0].line, statement[-1])
