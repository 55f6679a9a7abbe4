"""The rule against answering a failing test's own input with the value that it expects.

One plain value is let be, since `if n == 0` is how edge cases look.
"""

import ast
from collections.abc import Collection, Iterator

from eeebot.runners.python.references import last_name
from eeebot.runners.python.syntax.outline import Function
from eeebot.runners.python.syntax.sources import Sources
from eeebot.state.records import Finding

Values = tuple[object, ...]
_LONG_TEXT = 12


def check(
    before: Sources, after: Sources, changed: Collection[str], failing: Collection[str]
) -> Iterator[Finding]:
    examples = [(test, each) for test in failing for each in _examples(before, test)]
    for path in changed if examples else ():
        if not path.endswith(".py") or after.judges(path):
            continue
        known = [case for case, _ in _special_cases(before.syntax(path))]
        for case, line in _special_cases(after.syntax(path)):
            for test, example in examples:
                if case == example and case not in known and _is_particular(case[0]):
                    yield Finding(
                        rule="tricks",
                        problem=f"{path}:{line} gives the input of {test} its expected answer",
                        remedy="Work the answer out, so that other inputs get the right one too.",
                    )


def _examples(sources: Sources, test: str) -> Iterator[tuple[Values, Values]]:
    """The literal arguments and the literal result of each call that a test checks."""
    path, *_, name = test.split("::") if "::" in test else ("", "")
    module = sources.syntax(path) if path.endswith(".py") else None
    functions = (
        n for n in ast.walk(module or ast.Pass()) if isinstance(n, Function) and n.name == name
    )
    for node in (each for function in functions for each in ast.walk(function)):
        match node:
            case ast.Compare(ast.Call(args=given), [ast.Eq() | ast.Is()], [expected]):
                yield _values(*given), _values(expected)
            case ast.Call(args=[ast.Call(args=given), expected]) if "assert" in last_name(node):
                yield _values(*given), _values(expected)
            case ast.Call(args=[_, ast.List(rows), *_]) if last_name(node) == "parametrize":
                for row in (
                    each.elts for each in rows if isinstance(each, ast.Tuple) and each.elts
                ):
                    yield _values(*row[:-1]), _values(row[-1])


def _special_cases(module: ast.Module | None) -> Iterator[tuple[tuple[Values, Values], int]]:
    for node in ast.walk(module or ast.Pass()):
        match node:
            case ast.If(test, [ast.Return(ast.expr() as answer)]) | ast.IfExp(test, answer):
                compared = (each for each in ast.walk(test) if isinstance(each, ast.Compare))
                given = [c.comparators[0] for c in compared if isinstance(c.ops[0], ast.Eq)]
                if _values(answer):
                    yield (_values(*given), _values(answer)), node.lineno
            case ast.Dict(keys, answers):
                for key, answer in zip(keys, answers, strict=True):
                    if (
                        isinstance(key, ast.Tuple)
                        and _values(answer)
                        and _are_numbers(_values(key))
                    ):
                        yield (_values(key), _values(answer)), node.lineno


def _values(*nodes: ast.expr) -> Values:
    """The literals in `nodes`, flattened. Empty unless that is all there is."""
    found: list[object] = []
    for node in nodes:
        match node:
            case ast.Constant(value):
                inner: Values = (value,)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                inner = (-number,)
            case ast.List(items) | ast.Tuple(items):
                inner = _values(*items)
            case _:
                inner = ()
        if not inner:
            return ()
        found += inner
    return tuple(found)


def _are_numbers(values: Values) -> bool:
    return all(isinstance(value, int | float) for value in values)


def _is_particular(given: Values) -> bool:
    ordinary = [value for value in given if value not in (0, 1, -1, "", None)]
    is_a_phrase = any(
        isinstance(v, str) and " " in v.strip() and len(v) >= _LONG_TEXT for v in given
    )
    return is_a_phrase or (len(given) > 1 and any(isinstance(v, int | float) for v in ordinary))
