"""Which scripts and modules a file imports, and which it merely names."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TypedDict

_DOTTED = re.compile(r"[\w-]+(?:\.[\w-]+)+|(?<=-m )\w+")
_MAX_BYTES = 1_000_000


class Mentions(TypedDict):
    imports: list[str]  # Those that the code goes on to use.
    names: list[str]


def names_of(path: str) -> set[str]:
    """A file's own name and, for a module, each dotted name that it could be imported by."""
    file = PurePosixPath(path)
    is_package = file.stem in ("__init__", "__main__")
    parts = file.parent.parts if is_package else (*file.parent.parts, file.stem)
    dotted = {".".join(parts[start:]) for start in range(len(parts)) if file.suffix == ".py"}
    return dotted if is_package else dotted | {file.name}


def names_in(text: str) -> set[str]:
    return set(_DOTTED.findall(text))


def of(path: str, content: bytes) -> Mentions:
    text = "" if b"\0" in content else content[:_MAX_BYTES].decode(errors="replace")
    try:
        nodes = list(ast.walk(ast.parse(content))) if path.endswith(".py") else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Mentions(imports=[], names=sorted(names_in(text) | set(re.findall(r"\w+", text))))
    if nodes is None:
        return Mentions(imports=[], names=sorted(names_in(text)))
    used = {node.id for node in nodes if isinstance(node, ast.Name)} | {"*"}
    strings = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    imports, names = set(), {*names_in(" ".join(strings)), *filter(str.isidentifier, strings)}
    for bound, module in (each for node in nodes for each in _imports(node, path)):
        parts = module.split(".")
        modules = {".".join(parts[: end + 1]) for end in range(len(parts))}
        names |= modules
        # A package's `__init__` imports in order to pass things on.
        if bound in used or path.endswith("__init__.py"):
            imports |= modules
    return Mentions(imports=sorted(imports), names=sorted(names))


def _imports(node: ast.AST, path: str) -> Iterator[tuple[str, str]]:
    """Each name that a statement binds, with the dotted name of what it binds it to."""
    if isinstance(node, ast.Import):
        yield from ((a.asname or a.name.partition(".")[0], a.name) for a in node.names)
    elif isinstance(node, ast.ImportFrom):
        package = PurePosixPath(path).parts[: -node.level] if node.level else ()
        origin = [*package, *filter(None, [node.module])]
        yield from ((a.asname or a.name, ".".join([*origin, a.name])) for a in node.names)
