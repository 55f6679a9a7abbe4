"""A module without its words: what is left of it when docstrings and types are taken away."""

import ast
import re
import sys
from collections.abc import Collection, Iterator

from eeebot.runners.python.references import last_name
from eeebot.runners.python.syntax.outline import Function, chain_of, stored_in

_TYPING = ("typing", "typing_extensions")
_VARIABLES = ("TypeVar", "ParamSpec", "TypeVarTuple")
_ONLY_MARK = ("final", "override")
# Decorators and base classes that read annotations when the program runs.
_READS_ANNOTATIONS = re.compile(
    r"register|command|callback|route|get|post|put|patch|delete|tool|validate_call|typechecked"
    r"|beartype|\w*(Model|Settings|Schema|Struct)|\w*Base"
)
_MAKES_FIELDS = re.compile(r"dataclass|define|frozen|attrs|s|NamedTuple|TypedDict")


def parse(source: bytes, path: str) -> ast.Module | None:
    """Each statement keeps its position. None if the source does not parse."""
    try:
        module = ast.parse(source)
        stripper = _Stripper(_imported(module, _TYPING))
        stripper.visit(module)
    except (SyntaxError, ValueError, RecursionError):
        return None
    # What a package imports, it may mean to offer.
    in_types = stripper.in_types
    if path.endswith("__init__.py"):
        in_types &= _imported(module, sys.stdlib_module_names).keys()
    module.body = list(_without_types(module.body, stripper.typing, in_types))
    return module


def _imported(module: ast.Module, sources: Collection[str]) -> dict[str, str]:
    """What the module imports from those packages, by the name that it gives it."""
    names: dict[str, str] = {}
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            wanted = (n for n in node.names if n.name.partition(".")[0] in sources)
            names |= {next(stored_in(n)): n.name for n in wanted}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            is_wanted = (node.module or "").partition(".")[0] in sources
            names |= {n.asname or n.name: n.name for n in node.names if is_wanted}
    return names


def _without_types(
    body: list[ast.stmt], typing: dict[str, str], in_types: set[str]
) -> Iterator[ast.stmt]:
    """Leaves out the imports and aliases that only annotations use."""
    aliases = [each for each in body if _is_private_alias(each, typing)]
    in_use = _used_in([each for each in body if each not in aliases])
    body = [each for each in body if each not in aliases or in_use & set(stored_in(each))]
    unused = (typing.keys() | in_types | {"annotations"}) - _used_in(body)
    for statement in body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            statement.names = [n for n in statement.names if unused.isdisjoint(stored_in(n))]
            if not statement.names:
                continue
        yield statement


def _used_in(body: list[ast.stmt]) -> set[str]:
    """A name in a string counts too, as in `__all__`."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    return texts | {node.id for node in nodes if isinstance(node, ast.Name)}


def _is_private_alias(statement: ast.stmt, typing: dict[str, str]) -> bool:
    match statement:
        case ast.Assign([ast.Name("TYPE_CHECKING")], ast.Constant(False)):
            return True
        case ast.Assign([ast.Name(name)], ast.Subscript(made_by) | ast.Call(made_by) as value):
            calls = sum(isinstance(node, ast.Call) for node in ast.walk(value))
            is_typing = any(root in typing for root in chain_of(made_by)[:1])
            is_private = name.startswith("_") or last_name(made_by) in _VARIABLES
            return is_private and is_typing and calls <= isinstance(value, ast.Call)
        case ast.ClassDef(name, [base], body=body, decorator_list=[]):
            is_empty = all(isinstance(each, Function) and not each.body for each in body)
            return name.startswith("_") and last_name(base) == "Protocol" and is_empty
    return False


class _Stripper(ast.NodeTransformer):
    def __init__(self, typing: dict[str, str]) -> None:
        self.typing = typing
        self.in_types: set[str] = set()  # The names that were seen in what was taken away.
        self._owner: ast.AST | None = None  # The innermost function or class.

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Pass(self, node: ast.Pass) -> None:
        return None

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        node.kind = None  # The `u` before a string.
        return node

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        return node.orelse if chain_of(node.test)[-1:] == ("TYPE_CHECKING",) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        is_cast = self._from_typing(node.func) == "cast" and len(node.args) == 2
        return node.args[1] if is_cast and not self._kept(node.args[0]) else node

    def visit_FunctionDef(self, node: Function) -> ast.AST | None:
        if "overload" in map(self._from_typing, node.decorator_list):
            for part in (node.args, node.returns):
                self._note(part)
            return None
        if not any(_READS_ANNOTATIONS.fullmatch(last_name(each)) for each in node.decorator_list):
            node.returns = self._kept(node.returns)
            for parameter in ast.walk(node.args):
                if isinstance(parameter, ast.arg):
                    parameter.annotation = self._kept(parameter.annotation)
        return self._within(node)

    visit_AsyncFunctionDef = visit_FunctionDef  # noqa: N815

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        plain = (
            base.value if isinstance(base, ast.Subscript) and not self._kept(base.slice) else base
            for base in node.bases
        )
        node.bases = [base for base in plain if self._from_typing(base) != "Generic"]
        return self._within(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        self.generic_visit(node)
        owner = self._owner
        makers = [*owner.bases, *owner.decorator_list] if isinstance(owner, ast.ClassDef) else []
        names = list(map(last_name, makers))
        if any(map(_READS_ANNOTATIONS.fullmatch, names)) or self._kept(node.annotation):
            return node
        if any(map(_MAKES_FIELDS.fullmatch, names)):  # The field counts, and its type does not.
            roles = re.findall(r"ClassVar|InitVar|KW_ONLY|\w*Required", ast.dump(node.annotation))
            node.annotation = ast.Constant(" ".join(roles))
            return node
        if not node.value:
            return None
        return ast.copy_location(ast.Assign([node.target], node.value), node)

    def _within(self, node: Function | ast.ClassDef) -> ast.AST:
        marks = node.decorator_list
        node.decorator_list = [each for each in marks if self._from_typing(each) not in _ONLY_MARK]
        outer, self._owner = self._owner, node
        self.generic_visit(node)
        self._owner = outer
        return node

    def _kept(self, annotation: ast.expr | None) -> ast.expr | None:
        """An annotation is evaluated, so one that calls something may do anything."""
        parts = ast.walk(annotation) if annotation else ()
        if any(isinstance(part, ast.Call | ast.NamedExpr) for part in parts):
            return annotation
        self._note(annotation)
        return None

    def _note(self, node: ast.AST | None) -> None:
        for part in ast.walk(node) if node else ():
            if isinstance(part, ast.Name):
                self.in_types.add(part.id)
            elif isinstance(part, ast.Constant) and isinstance(part.value, str):
                self.in_types.update(re.findall(r"\w+", part.value))

    def _from_typing(self, node: ast.AST) -> str | None:
        """The name that `node` has in `typing`, if it comes from there."""
        match chain_of(node):
            case (name,):
                return self.typing.get(name)
            case (module, name) if self.typing.get(module) in _TYPING:
                return name
        return None
