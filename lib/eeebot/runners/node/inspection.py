"""What can be told about a change by reading its JavaScript or TypeScript."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from eeebot.runners.braces import tokens
from eeebot.runners.braces.inspection import BracesInspection, Function
from eeebot.runners.braces.tokens import DOUBLE_QUOTED, SINGLE_QUOTED, Lexer, Statement, Token
from eeebot.runners.inspection import weakened
from eeebot.runners.node import tools
from eeebot.state.records import Finding

_TEMPLATE = r"`(?:\\.|\$\{(?:[^{}`]|`[^`]*`|\{[^{}]*\})*+\}|[^\\`])*+`"
_STRING = r"""["'][^ ]*["']"""
_BOUND = re.compile(r"([\w$]+) (?=[,}=]|from )")
_HEAD = re.compile(
    r"(?:^| )([\w$]+) (?:[=:] (?:async )?(?:function (?:\* )?)?)?(?:< [^()]* > )?"
    r"(?:\(|[\w$]+(?= =>))(?: : [^=(;]+)?(?: =>)?$"
)
_NOT_A_NAME = frozenset(("if", "for", "while", "switch", "catch", "with", "function", "async"))
_LONGEST_HEAD = 16  # Tokens.
_EXPORT_LIST = re.compile(r"\b(?:export|module \. exports =) \{ ([^{}]*)\}")
_LISTED = re.compile(r"(?:^|, )(?:[\w$]+ as )?([\w$]+) (?=[,:]|$)")
_REPLACES_ASSERTIONS = r"\b(assert|expect) \. \w+ = (?![=>])"
_SETTINGS = re.compile(r"(.*/)?(package\.json|\.mocharc.*|(jest|vitest|vite)\.config\.\w+)")
_MORE_SETTINGS = re.compile(r"config|jest|vitest|base|shared")  # They may import the code too.
_SET_UP = re.compile(
    r"""(?:\b(?:setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|require)["']?\s*:"""
    r"| --(?:require|import|config)[ =]| -[rc] )\s*(\[[^\]]*\]|\S+)"
)


class NodeInspection(BracesInspection):
    lexer = Lexer(
        rf"{DOUBLE_QUOTED}|{SINGLE_QUOTED}|{_TEMPLATE}",
        r"@(ts-|jest-|vitest-|jsx)|^/// *<reference",
        has_regexes=True,
    )
    a_test = re.compile(r"(await )?(test|it|describe|suite|context) [.(]|exports \[ `")
    an_import = re.compile(
        rf"import .* from {_STRING}( ;)?"
        rf"|(const|let|var) [^=]* = require \( {_STRING} \)( \. \w+)?( ;)?"
    )
    a_declaration = re.compile(r"(?:async )?(?:function|class|const|let|var|type|interface) (\w+) ")
    narrowing = re.compile(
        r"\b(test|it|describe|suite|context)( \. \w+)? (\. only\b|\[ .only. \])|\bonly : true"
        r"|\brunOnly\b|(?<!\. )\b(fit|fdescribe) \(|\bprocess \. exit \(|\bexpect \. extend\b"
        rf"|{_REPLACES_ASSERTIONS}"
    )
    knowing = re.compile(
        r"JEST_WORKER_ID|\bVITEST\w*|NODE_TEST_CONTEXT|NODE_V8_COVERAGE|EEEBOT_\w+|meta \. vitest"
        r"""|NODE_ENV [=! ]+["']test["']|["'](node:test|vitest|@jest/globals)["']"""
        rf"|{_REPLACES_ASSERTIONS}|\b(globalThis|global) \. (expect|test|it|describe)\b"
    )
    public = re.compile(
        r"\bexport(?:s \.| (?:async )?(?:function(?: \*)?|class|const|let)) ([\w$]+) "
    )
    a_test_library = re.compile(
        r"""["'](node:test|vitest|@jest/globals|chai)["']|(?<![.\w])expect\(.*\)\.(to|not)"""
    )

    def is_a_helper(self, path: str) -> bool:
        """Also a file of tests that only the tool's settings make one."""
        is_run = path in self._set_up or path in self.base.survey.get("modules", ())
        return is_run or super().is_a_helper(path)

    @cached_property
    def _set_up(self) -> set[str]:
        """The files that the test tool's settings load."""
        graph, names = self.work.graph_before, list[str]()
        for path in filter(_SETTINGS.fullmatch, graph.files):
            text = self.on_base(path).replace("<rootDir>", ".")
            if path.endswith("package.json"):
                text = tools.about_tests(text)
            for name in re.findall(r"[\w./-]+", " ".join(_SET_UP.findall(text))):
                place = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
                names += self.runner.imported_as(place)[:1]
            names += filter(_MORE_SETTINGS.search, self.runner.imports(path, text) or ())
        return {file for name in names for file in graph.named(name)}

    def exported_by(self, code: str) -> set[str]:
        listed = (name for names in _EXPORT_LIST.findall(code) for name in _LISTED.findall(names))
        return {*super().exported_by(code), *listed}

    def can_read(self, path: str) -> bool:
        return super().can_read(path) or path.endswith(".snap")

    def is_idle(self) -> bool:
        """A package that another tool tests has nothing for this runner, whatever changed."""
        return super().is_idle() or not (self.base.tests or self.base.could_not_run)

    def is_only_words(self, path: str) -> bool:
        """In markup, what looks like a comment is text."""
        return not path.endswith((".jsx", ".tsx")) and super().is_only_words(path)

    def weakened_tests(self) -> Iterator[Finding]:
        yield from super().weakened_tests()
        for path in self.guarded:
            old, new = map(self.source, self.work.changes[path])
            if "__mocks__" in path.split("/"):
                yield weakened(f"{path} may stand in for a module in every test", path)
            elif old and new and old.text and new.text.count(".mock(") > old.text.count(".mock("):
                advice = "Put the test that needs it in a new file"
                yield weakened(f"a new mock in {path} holds for its old tests too", path, advice)

    def suite_in(self, statement: Statement) -> Token | None:
        calls = [token for token in statement if token.text == "(" and token.inner]
        if statement[0].text not in ("describe", "suite", "context") or not calls:
            return None
        return next((each for each in calls[-1].inner[::-1] if each.text == "{"), None)

    def imported_by(self, statement: Statement) -> set[str]:
        return set(_BOUND.findall(tokens.spelled(statement)))

    def functions_in(self, code: Sequence[Token]) -> Iterator[Function]:
        """Those with a name. What an unnamed one does counts for the function around it."""
        for at, token in enumerate(code):
            before = code[max(0, at - _LONGEST_HEAD) : at]
            head = _HEAD.search(" ".join(t.text for t in before)) if token.text == "{" else None
            if head and head[1] not in _NOT_A_NAME:
                line = next((t.line for t in before[::-1] if t.text == head[1]), token.line)
                yield Function(head[1], line, token)
            yield from self.functions_in(token.inner)
