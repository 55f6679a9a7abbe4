"""What may be added to a test without taking anything from it."""

import ast
import copy
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeVar

from eeebot.runners.python.references import last_name
from eeebot.runners.python.syntax.outline import (
    Function,
    chain_of,
    may_act,
    root_of,
    run_at_once,
    stored_in,
)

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


def is_only_a_check(statement: ast.stmt, spare: Collection[str]) -> bool:
    """Whether the statements after it still run, and find all but the `spare` locals unchanged."""
    if may_act(statement, spare):
        return False
    match statement:
        case ast.Assert() | ast.Assign() | ast.Delete() | ast.FunctionDef() | ast.ClassDef():
            return True
        case ast.Expr(ast.Call() as call) if last_name(call).startswith(("assert", "print")):
            return True
        case ast.Expr(ast.Await(subject) | subject) | ast.AugAssign(subject):
            return root_of(subject) in spare
        case ast.With([ast.withitem(context)]) if CATCHING.search(last_name(context)):
            return not _leaves(statement)
        case ast.For() | ast.If() | ast.With():
            inner = [*statement.body, *getattr(statement, "orelse", ())]
            return all(is_only_a_check(each, spare) for each in inner)
    return False


def needed_by(statements: Sequence[ast.stmt]) -> set[str]:
    """The names whose present values these statements may use."""
    needed: set[str] = set()
    for statement in reversed(statements):
        names = _names_in(statement)
        if isinstance(statement, ast.Assign):
            bound = {each.id for each in statement.targets if isinstance(each, ast.Name)}
            needed -= bound
            names = names - bound | _names_in(statement.value)
        needed |= names
    return needed


def shared_in(function: Function) -> set[str]:
    """The locals whose values others can see: parameters, globals and what inner functions use."""
    shared: set[str] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            shared.add(node.arg)
        elif isinstance(node, ast.Global):
            shared.update(node.names)
        elif isinstance(node, Function | ast.Lambda | ast.GeneratorExp) and node is not function:
            shared |= _names_in(node)
    return shared


def aliases_in(statement: ast.stmt, others: set[str]) -> Iterator[str]:
    """The names that it may bind to a global's object, or to a part of one of the `others`."""
    for node in ast.walk(statement):
        match node:
            case ast.Assign(value=of) | ast.For(iter=of) | ast.withitem(of) | ast.NamedExpr(_, of):
                if _names_in(of) & others if isinstance(of, ast.Call) else _names_in(of):
                    yield from stored_in(node)


def tables_in(function: Function) -> set[str]:
    """The locals that are only ever looped over."""
    nodes = list(ast.walk(function))
    looped = {rows_of(each.iter) for each in nodes if isinstance(each, ast.For)}
    read = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    return {n.id for n in read} - {n.id for n in read if n not in looped}


def rows_of(node: ast.expr) -> ast.expr:
    """The `table` of `table.items()`."""
    match node:
        case ast.Call(ast.Attribute(table, "items"), [], []):
            return table
    return node


def cases_of(call: ast.Call) -> tuple[list[ast.expr], list[ast.AST]]:
    """The argument that lists a decorator's cases, if there is one, and the rest but for ids."""
    named = [each for each in call.keywords if each.arg in ("argvalues", "params")]
    cases = [each.value for each in named] or call.args[1:2]
    options = (each for each in call.keywords if each not in named and each.arg != "ids")
    return cases, [call.func, *(each for each in call.args if each not in cases), *options]


def _names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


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
