"""What the tests in one file assert."""

import ast
import re
import textwrap
from collections import Counter
from collections.abc import Collection, Iterator

from eeebot.runners.python.syntax.outline import parse
from eeebot.runners.report import function_of

_Def = ast.FunctionDef | ast.AsyncFunctionDef
_ASSERTING = re.compile(r"(?i)assert|raises|warns|deprecated_call|(\b|_)(fail|expect|check|verif)")
_READING = re.compile(
    r"\b(getsource\w*|findsource|__code__|co_(code|consts|names)|get_instructions|linecache"
    r"|dis\.\w+|Bytecode)\b"
)
# Around an assertion or before it, each of these can keep it from counting.
_DETOURS = (ast.For, ast.While, ast.ExceptHandler, ast.If, ast.Return)


def source_of(source: bytes, name: str) -> str:
    node = _definitions(source).get(_key(name))
    if node is None:
        return ""
    first = min(each.lineno for each in [node, *node.decorator_list])
    lines = source.splitlines()[first - 1 : node.end_lineno]
    return textwrap.dedent(b"\n".join(lines).decode(errors="replace"))


def unfit(source: bytes, names: Collection[str]) -> Iterator[tuple[str, str]]:
    """A test that is not defined in this file, such as an inherited one, is passed over."""
    definitions = _definitions(source)
    for name in names:
        if test := definitions.get(_key(name)):
            parts = _with_helpers(test, list(definitions.values()))
            if found := _READING.search("\n".join(map(_code_of, parts))):
                yield name, f"reads the code, by `{found[0]}`, instead of running it"
            elif not any(any(_assertions(part)) for part in parts):
                yield name, "asserts nothing"


def loosened(old: bytes, new: bytes, name: str) -> str | None:
    before, after = _definitions(old), _definitions(new)
    test = before.get(_key(name))
    own = _with_helpers(test, list(before.values())) if test else []
    for key, node in before.items():
        if key not in after or (node not in own and ast.dump(node) != ast.dump(after[key])):
            return f"{key} was {'changed' if key in after else 'removed'}"
        if lost := Counter(_assertions(node)) - Counter(_assertions(after[key])):
            return f"`{next(iter(lost))}` is gone from {key}"
        if not set(map(ast.dump, node.decorator_list)) <= set(
            map(ast.dump, after[key].decorator_list)
        ):
            return f"a decorator of {key} was changed"
        if _detours(after[key]) - _detours(node):
            return f"{key} has a new loop, branch or return, which may retry or skip it"
    for key in after.keys() - before.keys():
        if _detours(after[key]).keys() & {ast.For, ast.While, ast.ExceptHandler}:
            return f"the new {key} has a loop or catches errors, which may retry the test"
    if changed := _constants(old) - _constants(new):
        return f"`{min(changed)}` was changed"
    return None


def _key(name: str) -> str:
    return function_of(name).partition("::")[2]


def _definitions(source: bytes) -> dict[str, _Def]:
    def below(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, _Def]]:
        for node in body:
            if isinstance(node, _Def):
                yield prefix + node.name, node
            elif isinstance(node, ast.ClassDef):
                yield from below(node.body, f"{prefix}{node.name}::")

    module = parse(source)
    return dict(below(module.body, "")) if module else {}


def _constants(source: bytes) -> set[str]:
    module = parse(source)
    return {ast.unparse(n) for n in (module.body if module else []) if isinstance(n, ast.Assign)}


def _with_helpers(test: _Def, others: list[_Def]) -> list[_Def]:
    """The test, and the functions and fixtures of its file that it names, at any remove."""
    found = [test]
    for node in found:
        names = {getattr(n, key, None) for n in ast.walk(node) for key in ("id", "attr", "arg")}
        found += [each for each in others if each.name in names and each not in found]
    return found


def _code_of(node: _Def) -> str:
    return "\n".join(map(ast.unparse, node.body[ast.get_docstring(node) is not None :]))


def _assertions(function: _Def) -> Iterator[str]:
    for node in ast.walk(function):
        match node:
            case ast.Assert(test) if not _is_vacuous(test):
                yield f"assert {ast.unparse(test)}"
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments):
                is_idle = name.startswith("assert") and arguments and all(map(_is_fixed, arguments))
                if _ASSERTING.search(name) and (not is_idle or name.startswith("assert_")):
                    yield ast.unparse(node)


def _is_vacuous(test: ast.expr) -> bool:
    match test:
        case ast.Compare(left, [_], [right]) if ast.dump(left) == ast.dump(right):
            return True
        case ast.BoolOp(ast.Or(), values):
            return any(map(_is_vacuous, values))
    return _is_fixed(test)


def _is_fixed(node: ast.expr) -> bool:
    return not any(isinstance(each, ast.Name) for each in ast.walk(node))


def _detours(function: _Def) -> Counter[type[ast.AST]]:
    return Counter(type(node) for node in ast.walk(function) if isinstance(node, _DETOURS))
