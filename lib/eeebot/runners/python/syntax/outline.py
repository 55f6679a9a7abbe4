"""A Python file as the names that it binds and the statements that act on all its tests."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from eeebot.runners.python.references import last_name, origin_of

Function = ast.FunctionDef | ast.AsyncFunctionDef
Binding = ast.stmt | str  # A statement, or the dotted name that is imported.

# Names that pytest, unittest or Python heed without anyone mentioning them.
HEEDED = re.compile(
    r"pytestmark|pytest_\w+|load_tests|__(?!all_|author_|version_|doc_|repr_)\w+__"
    r"|(async)?(set_?up|tear_?down)_?(module|class|function|method)?",
    re.IGNORECASE,
)
_ACTING = re.compile(
    r"(set|del)(attr|item|env)|patch|start|skip\w*|importorskip|xfail|_?exit|exec|eval|vars"
    r"|globals|locals|clear|pop\w*|update|append|extend|insert|remove|discard|sort|setdefault"
    r"|write\w*|unlink|reload|__\w+__"
)
_ONLY_FORMAT = frozenset(("repr", "str", "len", "type", "sorted", "list", "format", "join"))


class Scope:
    """The body of a module or a class."""

    def __init__(self, body: list[ast.stmt], path: str) -> None:
        self.bindings: dict[str, list[Binding]] = defaultdict(list)
        self.ambient: list[ast.stmt] = []
        self.stars: list[str] = []
        for statement in body:
            bound = list(bound_by(statement, path))
            for name, binding in bound:
                if name == "*":
                    self.stars.append(str(binding).removesuffix(".*"))
                elif binding not in self.bindings[name]:
                    self.bindings[name].append(binding)
            if _is_ambient(statement, [name for name, _ in bound]):
                self.ambient.append(statement)
        self.bindings = dict(self.bindings)

    def only(self, name: str) -> Binding | None:
        bindings = self.bindings.get(name, [])
        return bindings[0] if len(bindings) == 1 else None


def parse(source: bytes) -> ast.Module | None:
    """The syntax without what cannot change a result: docstrings, annotations and messages."""
    try:
        module: ast.Module = _Plain().visit(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError):
        return None
    return module


def chain_of(node: object) -> tuple[str, ...]:
    """The parts of `a.b.c`. Empty for anything else."""
    if isinstance(node, ast.Attribute):
        return (*start, node.attr) if (start := chain_of(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def bound_by(statement: ast.stmt, path: str) -> Iterator[tuple[str, Binding]]:
    match statement:
        case ast.Import(names=names):
            for each in names:
                top = each.name.partition(".")[0]
                yield (each.asname, each.name) if each.asname else (top, top)
        case ast.ImportFrom(names=names):
            origin = origin_of(statement, path)
            yield from ((n.asname or n.name, f"{origin}.{n.name}".lstrip(".")) for n in names)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield statement.name, statement
            for node in ast.walk(statement):
                yield from (
                    ((n, statement) for n in node.names) if isinstance(node, ast.Global) else ()
                )
        case _:
            yield from ((name, statement) for name in stored_in(statement))


def stored_in(node: ast.AST) -> Iterator[str]:
    """The names that `node` binds or unbinds in the scope where it stands."""
    match node:
        case ast.Name(ctx=ast.Store() | ast.Del()):
            yield node.id
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
        case ast.alias():
            yield node.asname or node.name.partition(".")[0]
        case ast.comprehension():
            for part in (node.iter, *node.ifs):
                yield from stored_in(part)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from stored_in(child)


def run_at_once(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but not into the bodies of functions."""
    yield node
    later = node.body if isinstance(node, Function) else []
    for child in ast.iter_child_nodes(node):
        if child not in later:
            yield from run_at_once(child)


def root_of(node: ast.AST) -> str | None:
    """The `a` of `a.b[0].c()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def may_act(node: ast.AST, spare: Collection[str] = ()) -> bool:
    """Whether running `node` plainly changes more than the names that it binds, and `spare`."""
    marks = {mark for each in ast.walk(node) for mark in getattr(each, "decorator_list", ())}
    for each in run_at_once(node):
        match each:
            case _ if root_of(each) in spare:
                pass
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                return True
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                return True
            case ast.Call() if each not in marks and "mark" not in chain_of(each.func):
                if _ACTING.fullmatch(last_name(each)) or "patch" in chain_of(each.func):
                    return True
            case ast.Yield() | ast.YieldFrom() | ast.Raise():
                return True
    return False


def is_fixture(node: object) -> bool:
    return "fixture" in map(last_name, getattr(node, "decorator_list", ()))


def is_skip_mark(node: ast.AST) -> bool:
    return bool(re.fullmatch(r"skip(if|If|Unless)?|xfail|expectedFailure", last_name(node)))


def _is_ambient(statement: ast.stmt, names: list[str]) -> bool:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return any(name == "*" or HEEDED.fullmatch(name) for name in names)
    if any(chain_of(node)[:2] == ("sys", "path") for node in run_at_once(statement)):
        rest = (n for n in ast.walk(statement) if isinstance(n, ast.Call) and may_act(n))
        if all(chain_of(n.func)[:2] == ("sys", "path") for n in rest) and not names:
            return False  # What it might bring into view is the business of `shadows`.
    decorators = getattr(statement, "decorator_list", [])
    options = {option.arg for each in decorators for option in getattr(each, "keywords", [])}
    has_effect = any(isinstance(node, ast.Expr) for node in run_at_once(statement))
    return (
        bool(options & {"autouse", "name", None} and is_fixture(statement))
        or any(map(HEEDED.fullmatch, names))
        or (has_effect and not isinstance(statement, ast.ClassDef))
        or may_act(statement)
        or not names
    )


class _Plain(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Pass(self, node: ast.Pass) -> None:
        return None

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if node.module == "__future__" else node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        calls = (n for n in ast.walk(node.msg or ast.Pass()) if isinstance(n, ast.Call))
        if all(last_name(call) in _ONLY_FORMAT for call in calls):
            node.msg = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if not node.value:
            return node
        return self.generic_visit(ast.copy_location(ast.Assign([node.target], node.value), node))

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, Function):
            node.returns = None
        return super().generic_visit(node)
