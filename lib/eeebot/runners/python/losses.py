"""Code that a change takes away: public definitions that vanish, and functions left hollow."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from eeebot.runners.inspection import Loss
from eeebot.runners.python.code_changes import Definition, definitions_in
from eeebot.runners.python.references import last_name
from eeebot.runners.python.syntax.outline import Function, bound_by, run_at_once, stored_in

_RENAMED_IF_ALIKE = 0.75
_MAX_COMPARED = 200

Modules = Mapping[str, ast.Module]


def vanished(before: Modules, after: Modules) -> Iterator[Loss]:
    """Both hold the changed files, where a deleted one is an empty module."""
    was, now = _definitions(before), _definitions(after)
    arrived = [node for key, node in now.items() if key not in was]
    classes = {key for key, node in was.items() if isinstance(node, ast.ClassDef)}
    for (path, name), node in was.items():
        owner = name.rpartition(".")[0]
        home = now.get((path, owner)) if owner else after[path]
        if (
            (path, name) in now
            or not _is_public(name)
            or (home is None and (path, owner) in classes)
        ):
            continue  # A class that is gone stands for its members.
        if home and any(node.name in stored_in(statement) for statement in home.body):
            continue  # It is imported or assigned now.
        if heir := _heir_of(node, arrived):
            arrived.remove(heir)
        else:
            yield Loss(path, node.lineno, name, "is gone")
    for path in (each for each in before if each.endswith("__init__.py")):
        yield from _withdrawn(path, before[path], after[path])


def _withdrawn(path: str, old: ast.Module, new: ast.Module) -> Iterator[Loss]:
    """What a package imports and does not use, it offers."""
    kept = {name for each in new.body for name in stored_in(each)}
    kept |= {node.id for node in ast.walk(old) if isinstance(node, ast.Name)}
    for each in old.body if new.body and "*" not in kept else ():
        if isinstance(each, ast.ImportFrom) and each.module not in sys.stdlib_module_names:
            gone = (name for name in stored_in(each) if name not in kept and name != "*")
            yield from (Loss(path, each.lineno, n, "is gone") for n in gone if _is_public(n))


def dangling(before: Modules, after: Modules) -> Iterator[Loss]:
    """Helpers, constants and imports that are gone, though their module still uses them."""
    for path, module in after.items():
        nodes = list(ast.walk(module))
        bound = {name for node in nodes for name in _bound_at(node)}
        old = {name for each in before[path].body for name, _ in bound_by(each, path)}
        old = set() if "*" in bound else old - vars(builtins).keys()
        methods = _names_in({path: before[path]}) - _names_in(after)  # They may move to a base.
        for node in nodes:
            match node:
                case ast.Name(name) if name in old and name not in bound:
                    pass
                case ast.Attribute(ast.Name("self"), name) if name in methods and name not in bound:
                    pass
                case _:
                    continue
            bound.add(name)
            yield Loss(path, node.lineno, name, "is gone, and is still used here")


def _names_in(modules: Modules) -> set[str]:
    return {node.name for node in _definitions(modules).values()}


def _bound_at(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name() | ast.alias() | ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield from stored_in(node)
        case ast.arg(name) | ast.Attribute(attr=name, ctx=ast.Store()):
            yield name


def hollowed(before: Modules, after: Modules) -> Iterator[Loss]:
    was = _definitions(before)
    for (path, name), new in (dict(_lambdas(after)) | _definitions(after)).items():
        old = was.get((path, name))
        if not old and "." not in name and _is_a_stub(new):
            yield Loss(path, new.lineno, name, "is new, and only raises NotImplementedError")
        if not isinstance(old, Function) or not isinstance(new, Function) or _hollowness(old):
            continue
        if how := _hollowness(new):
            yield Loss(path, new.lineno, name, how)
        elif _always_returns(new) and not _always_returns(old):
            yield Loss(path, new.lineno, name, "now returns a constant")
        elif _parameters(new) and _reads_arguments(old) and not _reads_arguments(new):
            yield Loss(path, new.lineno, name, "no longer reads its arguments")


def _definitions(modules: Modules) -> dict[tuple[str, str], Definition]:
    return {(p, name): node for p, each in modules.items() for name, node in definitions_in(each)}


def _lambdas(modules: Modules) -> Iterator[tuple[tuple[str, str], Definition]]:
    """Each `f = lambda: x` as the function that it is."""
    for path, module in modules.items():
        for statement in module.body:
            match statement:
                case ast.Assign([ast.Name(name)], ast.Lambda(arguments, value)):
                    function = ast.FunctionDef(name, arguments, [ast.Return(value)], [])
                    yield (path, name), ast.copy_location(function, statement)


def _is_public(name: str) -> bool:
    return all(not part.startswith("_") or part.endswith("__") for part in name.split("."))


def _heir_of(old: Definition, arrived: list[Definition]) -> Definition | None:
    """The new definition that `old` became, by a move or under another name."""
    alike = [new for new in arrived if isinstance(new, Function) == isinstance(old, Function)]
    if moved := next((new for new in alike if new.name == old.name), None):
        return moved
    matcher = SequenceMatcher(None, b=_words_of(old))
    for new in alike[:_MAX_COMPARED]:
        matcher.set_seq1(_words_of(new))
        if matcher.quick_ratio() >= _RENAMED_IF_ALIKE and matcher.ratio() >= _RENAMED_IF_ALIKE:
            return new
    return None


def _words_of(node: Definition) -> list[str]:
    parts = [node.args, *node.body] if isinstance(node, Function) else node.body
    try:
        text = " ".join(ast.unparse(ast.fix_missing_locations(part)) for part in parts)
    except RecursionError:
        return [node.name]
    return [word for word in re.findall(r"\w+|[-+*/<>%|&=]+", text) if word != "return"]


def _reachable(function: Function) -> list[ast.stmt]:
    body = function.body
    ends = (n for n, each in enumerate(body, 1) if isinstance(each, ast.Return | ast.Raise))
    return body[: next(ends, len(body))]


def _hollowness(function: Function) -> str | None:
    match _reachable(function):
        case [] | [ast.Return(None)]:
            return "now does nothing"
        case [ast.Raise()]:
            return "now only raises"
        case [ast.Return(ast.expr() as value)]:
            names = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
            return "now returns a constant" if names <= {"NotImplemented"} else None
    return None


def _is_a_stub(node: Definition) -> bool:
    """A decorator may make it the last resort of a dispatch."""
    match node.body:
        case [ast.Raise(ast.expr() as error)] if not node.decorator_list:
            return last_name(error) == "NotImplementedError"
    return False


def _always_returns(function: Function) -> bool:
    """Whether it gives one number or text, whatever else it does."""
    inner = (node for statement in function.body for node in run_at_once(statement))
    answers = [node.value for node in inner if isinstance(node, ast.Return)]
    values = {each.value if isinstance(each, ast.Constant) else None for each in answers}
    ends_so = isinstance(function.body[-1], ast.Return)
    return ends_so and len(values) == 1 and values.isdisjoint((None, True, False))


def _parameters(function: Function) -> set[str]:
    """`self` counts only where it is all that there is."""
    names = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    return names - {"self", "cls"} or names & {"self"}


def _reads_arguments(function: Function) -> bool:
    nodes = (node for statement in _reachable(function) for node in ast.walk(statement))
    read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    return not read.isdisjoint({*_parameters(function), "locals"}) or (
        "super" in read and _parameters(function) == {"self"}
    )
