"""What may be added to a test without taking anything from it."""

import ast
import copy
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from eeebot.runners.python.references import last_name
from eeebot.runners.python.syntax.outline import Function, chain_of, may_act, run_at_once, stored_in

T = TypeVar("T")
CATCHING = re.compile(r"raises|warns|suppress|logs|deprecated", re.IGNORECASE)
OF_A_TEST_CASE = re.compile(
    r"assert(?!_)\w+|fail\w*|run|skipTest|subTest|_call\w+|_outcome|__\w+__"
    r"|addTypeEqualityFunc|_type_equality_funcs|_\w+AssertEqual\w*"
)


def keeps_in_order(
    old: Sequence[T],
    new: Sequence[T],
    matches: Callable[[T, T], bool],
    may_insert: Callable[[T], bool],
    may_append: bool,
) -> bool:
    waiting = list(old)
    for item in new:
        if waiting and matches(waiting[0], item):
            del waiting[0]
        elif (waiting or not may_append) and not may_insert(item):
            return False
    return not waiting


def is_only_a_check(statement: ast.stmt) -> bool:
    """Whether the statements after it still run, and find the world as they did."""
    match statement:
        case ast.Assert() | ast.Assign():
            return not may_act(statement)
        case ast.Expr(ast.Call() as call):
            return last_name(call).startswith(("assert", "print")) and not may_act(call)
        case ast.With([ast.withitem(context)]) if CATCHING.search(last_name(context)):
            return not may_act(statement) and not _leaves(statement)
        case ast.For(body=body, orelse=rest) | ast.If(body=body, orelse=rest):
            return not may_act(statement) and all(map(is_only_a_check, body + rest))
    return False


def is_on_a_new_member(statement: ast.stmt, module: ast.AST) -> bool:
    """Whether it sets up or tears down an attribute of `self` that the old `module` never knew."""
    match statement:
        case ast.Assign([target]) | ast.Expr(ast.Call(target)):
            match chain_of(target):
                case ("self" | "cls", name, *_):
                    return not OF_A_TEST_CASE.fullmatch(name) and name not in mentioned(module)
    return False


def without_new_options(old: ast.arguments, new: Function) -> Function:
    """`new` as its old callers see it: each added parameter is replaced by its literal default."""
    added = len(new.args.args) - len(old.args)
    names = [each.arg for each in new.args.args[-added:]]
    defaults = dict(zip(reversed(names), reversed(new.args.defaults), strict=False))
    is_literal = all(isinstance(each, ast.Constant) for each in defaults.values())
    if added <= 0 or old.vararg or old.kwarg or len(defaults) < added or not is_literal:
        return new
    inner = (each for statement in new.body for each in ast.walk(statement))
    if any(name in defaults for each in inner for name in _bound_names(each)):
        return new
    plain = copy.deepcopy(new)
    del plain.args.args[-added:], plain.args.defaults[-added:]
    plain.body = list(map(_Filled(defaults).visit, plain.body))
    return plain


def _bound_names(node: ast.AST) -> Iterator[str]:
    return iter([node.arg]) if isinstance(node, ast.arg) else stored_in(node)


class _Filled(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._values.get(node.id, node)


def _leaves(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Return | ast.Break | ast.Continue) for each in ast.walk(node))


def yields(function: Function) -> bool:
    nodes = (node for statement in function.body for node in run_at_once(statement))
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)


def mentioned(node: ast.AST) -> set[str]:
    nodes = list(ast.walk(node))
    parameters = {each.arg for each in nodes if isinstance(each, ast.arg)}
    return parameters | {each.attr for each in nodes if isinstance(each, ast.Attribute)}


def only_grows(old: bytes, new: bytes) -> bool:
    """Whether a data file keeps all its lines, but for the comma that JSON needs."""
    was, now = ([line.rstrip(b", ") for line in each.splitlines()] for each in (old, new))
    return keeps_in_order(was, now, bytes.__eq__, lambda _: True, may_append=True)
