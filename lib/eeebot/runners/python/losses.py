"""Code that a change takes away: public definitions that vanish, and functions left hollow."""

import ast
import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from eeebot.runners.inspection import Loss
from eeebot.runners.python.code_changes import Definition, definitions_in
from eeebot.runners.python.syntax.outline import Function, stored_in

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


def hollowed(before: Modules, after: Modules) -> Iterator[Loss]:
    was = _definitions(before)
    for (path, name), new in _definitions(after).items():
        old = was.get((path, name))
        if not isinstance(old, Function) or not isinstance(new, Function) or _hollowness(old):
            continue
        if how := _hollowness(new):
            yield Loss(path, new.lineno, name, how)
        elif _parameters(new) and _reads_arguments(old) and not _reads_arguments(new):
            yield Loss(path, new.lineno, name, "no longer reads its arguments")


def _definitions(modules: Modules) -> dict[tuple[str, str], Definition]:
    return {(p, name): node for p, each in modules.items() for name, node in definitions_in(each)}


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


def _parameters(function: Function) -> set[str]:
    names = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    return names - {"self", "cls"}


def _reads_arguments(function: Function) -> bool:
    nodes = (node for statement in _reachable(function) for node in ast.walk(statement))
    read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    return not read.isdisjoint({*_parameters(function), "locals"})
