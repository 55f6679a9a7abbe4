"""What can be told about a change by reading its Rust, in which one file is both code and tests."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from eeebot.git.repository import Entry
from eeebot.runners.braces import tokens
from eeebot.runners.braces.inspection import BracesInspection, Source
from eeebot.runners.braces.tokens import Lexer, Statement, Token
from eeebot.runners.inspection import weakened
from eeebot.runners.report import file_of
from eeebot.runners.rust.runner import module_of
from eeebot.runners.rust.running import DOC
from eeebot.state.records import Finding

_STRINGS = (
    r'[bc]?r(?P<hashes>#*)".*?"(?P=hashes)|[bc]?"(?:[^"\\]|\\.)*+"'
    r"|b?'(?:[^'\\\n]|\\.[^'\n]{0,9})'"
)
_ATTRIBUTES = r"(?:# \[ [^#]*\] )*?"
_IS_A_TEST = r"# \[ (?:\w+ : : )*(?:test|rstest|test_case)\b"
_FOR_TESTS = re.compile(rf"{_IS_A_TEST}|# \[ cfg \( (?:all \( (?:[^()]* , )?)?test [,)]")
_BOUND = re.compile(r"(\w+|\*) (?=[,};])")
_DOC_LINE = re.compile(r"^[ \t]*//[/!] ?(.*?)\r?$", re.MULTILINE)
_FENCED = re.compile(r"^ *(```|~~~)([^\n]*).*?^ *\1", re.MULTILINE | re.DOTALL)
_IS_RUN = re.compile(r"\s*($|rust|should_panic|no_run|compile_fail|edition)")

Place = tuple[str, ...]  # The modules around a statement, within its file.


class RustInspection(BracesInspection):
    lexer = Lexer(_STRINGS, directives=r"(?!)")
    a_test = re.compile(rf"{_ATTRIBUTES}{_IS_A_TEST}")
    an_import = re.compile(r"(# \[ cfg \( test \) \] )?use .*")
    a_declaration = re.compile(
        r"(?:# \[ [^\]]* \] )*(?:pub )?(?:async )?(?:fn|mod|struct|enum|const|static|type) (\w+) "
    )
    narrowing = re.compile(r"macro_rules ! (assert\w*|panic)\b|process : : exit")
    knowing = re.compile(
        r"cfg(_attr| !)? \( (\w+ \( )*([^()]* , )?(doc)?test\b"
        r"|macro_rules ! assert\w*|RUST_TEST_\w+"
    )
    public = re.compile(r"\bpub (?:(?:const|async|unsafe) )*(?:fn|struct|enum|trait|type) (\w+) ")

    def belongs_to_tests(self, path: str) -> bool:
        """A module of the crate that is merely called `testing` is code."""
        if not self.can_read(path):
            return super().belongs_to_tests(path)
        return self.runner.is_test_module(path) or self._is_for_tests(path)

    def _is_for_tests(self, path: str) -> bool:
        """Whether the base compiles this module only for its tests."""
        name = re.escape(module_of(path))
        declared = re.compile(rf"#\[cfg\(test\)\]\s*(#\[.*\]\s*)*(pub\S* )?mod {name};")
        texts = map(self.on_base, self.work.graph_before.users_of(path))
        return "#![cfg(test)]" in self.on_base(path) or any(map(declared.search, texts))

    def holds_tests(self, path: str) -> bool:
        if not self._is_mixed(path):
            return self.belongs_to_tests(path)
        old, new = map(self.source, self.work.changes[path])
        if not (old and new):
            return any(
                each and _FOR_TESTS.search(tokens.spelled(each.tokens)) for each in (old, new)
            )
        had, has = ([each.words_of(s) for s in self.tests_of(path, each)] for each in (old, new))
        return had != has

    def with_old_tests(self, path: str) -> Entry | None:
        old, new = self.work.changes[path]
        return self._graft(new, old) if self._is_mixed(path) else old

    def with_new_tests(self, path: str) -> Entry | None:
        old, new = self.work.changes[path]
        return self._graft(old, new) if self._is_mixed(path) else new

    def tests_of(self, path: str, source: Source) -> list[Statement]:
        if not self._is_mixed(path):
            return super().tests_of(path, source)
        return [statement for _, statement in _tests_in(source.tokens)]

    def code_of(self, path: str, source: Source) -> str:
        spans = [range(each[0].start, each[-1].end) for each in self.tests_of(path, source)]
        code = (t for t in tokens.flat(source.tokens) if not any(t.start in s for s in spans))
        return " ".join(token.text for token in code) if self._is_mixed(path) else ""

    def suite_in(self, statement: Statement) -> Token | None:
        return statement[-1] if _module_of(statement) else None

    def imported_by(self, statement: Statement) -> set[str]:
        """What a glob brings in yields to every other name, or does not compile."""
        return set(_BOUND.findall(tokens.spelled(statement))) - {"*", "self"}

    def weakened_tests(self) -> Iterator[Finding]:
        yield from super().weakened_tests()
        examples = {path: self._examples(path) for path in self.work.changes}
        kept = sum((has for _, has in examples.values()), Counter[str]())
        for path, (had, _) in examples.items():
            if had - kept and not self.work.may_change(path):
                yield weakened(f"an example in {path} is a test, and was changed or removed", path)
            kept -= had

    def is_only_words(self, path: str) -> bool:
        had, has = self._examples(path)
        return had == has and super().is_only_words(path)

    def fails_if_missing(self, name: str) -> bool:
        """An example cannot be put on the base's code. It counts only for an item that is new."""
        if DOC not in name:
            return True
        item = name.partition(DOC)[2].partition("[")[0].rpartition("::")[2]
        change = self.work.changes.get(file_of(name))
        old, new = (self._text(each) for each in change or (None, None))
        had, has = (self.runner.definitions(text, nested=True) for text in (old, new))
        return item in has and item not in had

    def _is_mixed(self, path: str) -> bool:
        return self.can_read(path) and not self.belongs_to_tests(path)

    def _text(self, entry: Entry | None) -> str:
        return self.work.repository.read(entry.id).decode(errors="replace") if entry else ""

    def _examples(self, path: str) -> list[Counter[str]]:
        """Those that run as tests, before and after."""
        docs = ["", ""]
        if self.can_read(path):
            docs = ["\n".join(_DOC_LINE.findall(self._text(e))) for e in self.work.changes[path]]
        elif path.endswith(".md") and self._is_included(path):
            docs = list(map(self._text, self.work.changes[path]))
        return [Counter(m[0] for m in _FENCED.finditer(d) if _IS_RUN.match(m[2])) for d in docs]

    def _is_included(self, page: str) -> bool:
        """As a README often is, in a crate's documentation."""
        name = re.escape(page.rpartition("/")[2])
        included = re.compile(rf'doc *= *include_str! *\([^)]*\b{name}"')
        sources = filter(self.can_read, self.work.graph_before.files)
        return any(included.search(self.on_base(path)) for path in sources)

    def _graft(self, code_from: Entry | None, tests_from: Entry | None) -> Entry | None:
        """One version of a file, with the tests of another in place of its own."""
        code, tests = self.source(code_from), self.source(tests_from)
        if not (code_from and code and tests):
            return code_from
        edits = [(each[0].start, each[-1].end, "") for _, each in _tests_in(code.tokens)]
        ends = {(): len(code.text), **dict(_ends_of_modules(code.tokens))}
        for place, each in _tests_in(tests.tokens):
            if place in ends:
                text = tests.text[each[0].start : each[-1].end]
                edits.append((ends[place], ends[place], f"\n{text}\n"))
        parts, at = [], 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            parts += [code.text[at:start], text]
            at = end
        content = "".join([*parts, code.text[at:]]).encode(errors="surrogateescape")
        return self.work.repository.add_file(content, code_from.mode)


def _tests_in(code: Sequence[Token], place: Place = ()) -> Iterator[tuple[Place, Statement]]:
    for statement in tokens.statements(code):
        attributes = [t for t in statement if t.text in ("#", "[")]
        if statement[0].text == "#" and _FOR_TESTS.search(tokens.spelled(attributes)):
            yield place, statement
        elif name := _module_of(statement):
            yield from _tests_in(statement[-1].inner, (*place, name))


def _ends_of_modules(code: Sequence[Token], place: Place = ()) -> Iterator[tuple[Place, int]]:
    for statement in tokens.statements(code):
        is_for_tests = any(not where for where, _ in _tests_in(statement))
        if (name := _module_of(statement)) and not is_for_tests:
            yield (*place, name), statement[-1].end - 1
            yield from _ends_of_modules(statement[-1].inner, (*place, name))


def _module_of(statement: Statement) -> str | None:
    is_module = len(statement) > 2 and statement[-3].text == "mod" and statement[-1].text == "{"
    return statement[-2].text if is_module else None
