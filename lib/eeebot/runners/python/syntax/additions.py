"""What may be added to a test without taking anything from it."""

import ast
import copy
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TypeVar

from eeebot.runners.python.references import last_name
from eeebot.runners.python.syntax.outline import (
    HEEDED,
    Function,
    chain_of,
    may_act,
    root_of,
    run_at_once,
    stored_in,
)
from eeebot.runners.python.syntax.sources import Sources

T = TypeVar("T")
CATCHING = re.compile(r"raises|warns|suppress|logs|deprecated", re.IGNORECASE)
OF_A_TEST_CASE = re.compile(
    r"assert(?!_)\w+|fail(ureException|If\w*|Unless\w*)?|run|skipTest|subTest|_call[A-Z]\w+"
    r"|_outcome|__(?!repr__)\w+__|addTypeEqualityFunc|_type_equality_funcs|_\w+AssertEqual\w*"
    r"|do\w*Cleanups"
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


def is_special(attribute: str) -> bool:
    """Whether Python, pytest or unittest would act on a class's attribute of this name."""
    return bool(OF_A_TEST_CASE.fullmatch(attribute) or HEEDED.fullmatch(attribute))


def is_on_a_new_member(statement: ast.stmt, before: Sources, path: str) -> bool:
    """Whether it sets up or tears down a class's attribute that the old file never knew."""
    scope = before.scope(path)
    classes = [name for name in scope.bindings if isinstance(scope.only(name), ast.ClassDef)]
    match statement:
        case ast.Assign([target]) | ast.AugAssign(target) | ast.Expr(ast.Call(target)):
            match chain_of(target):
                case (owner, name, *_) if owner in ("self", "cls", *classes):
                    return not is_special(name) and name not in attributes_in(before, path)
    return False


def without_new_options(old: ast.arguments, new: Function) -> Function:
    """`new` as its old callers see it: each added parameter is replaced by its literal default."""
    added, named = new.args.args[len(old.args) :], new.args.kwonlyargs[len(old.kwonlyargs) :]
    pairs = (
        *zip(reversed(added), reversed(new.args.defaults), strict=False),
        *zip(reversed(named), reversed(new.args.kw_defaults), strict=False),
    )
    defaults = {each.arg: value for each, value in pairs if isinstance(value, ast.Constant)}
    if not defaults or old.vararg or old.kwarg or len(defaults) < len(added) + len(named):
        return new
    inner = (each for statement in new.body for each in ast.walk(statement))
    if any(name in defaults for each in inner for name in _bound_names(each)):
        return new
    plain = copy.deepcopy(new)
    kept = plain.args
    del kept.args[len(old.args) :], kept.defaults[len(kept.defaults) - len(added) :]
    del kept.kwonlyargs[len(old.kwonlyargs) :], kept.kw_defaults[len(old.kwonlyargs) :]
    plain.body = list(map(_Filled(defaults).visit, plain.body))
    return plain


def _bound_names(node: ast.AST) -> Iterator[str]:
    return iter([node.arg]) if isinstance(node, ast.arg) else stored_in(node)


class _Filled(ast.NodeTransformer):
    def __init__(self, values: Mapping[str, ast.expr]) -> None:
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


def attributes_in(sources: Sources, path: str) -> set[str]:
    """Those that a file uses, and those of its classes and of any that they may inherit from."""
    classes = classes_near(sources, path)
    members = {name for each in classes for part in each.body for name in stored_in(part)}
    nodes = (n for each in (sources.syntax(path) or ast.Pass(), *classes) for n in ast.walk(each))
    return members | {each.attr for each in nodes if isinstance(each, ast.Attribute)}


def classes_near(sources: Sources, path: str) -> list[ast.ClassDef]:
    """Those of a file among the tests, and of the helpers that it imports."""
    files = {path, *filter(sources.judges, sources.reach.needed_by([path]))}
    modules = (sources.syntax(each) for each in files if each.endswith(".py"))
    return [n for each in modules if each for n in ast.walk(each) if isinstance(n, ast.ClassDef)]


def only_grows(old: bytes, new: bytes) -> bool:
    """Whether a data file keeps all its lines, but for the comma that JSON needs."""
    was, now = ([line.rstrip(b", ") for line in each.splitlines()] for each in (old, new))
    return keeps_in_order(was, now, bytes.__eq__, lambda _: True, may_append=True)
