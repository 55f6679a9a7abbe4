"""The names by which a file may lead to others: imports, paths, patterns and commands."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from eeebot.runners.table import Mentions, names_in

# Marks among the names.
FINDS_FILES = "<finds files>"  # It builds paths from its own.
LISTS_FOLDERS = "<lists folders>"
LOADS_CODE = "<loads code>"  # It imports or runs something that it does not spell out.

CONFIGURATION = (
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
)
_MAX_MENTIONED_BYTES = 1_000_000
_PROSE = (".md", ".rst", ".txt")
_SCRIPTS = ("", ".sh", ".bash", ".mk", ".cfg", ".ini", ".json", ".toml", ".yaml", ".yml")
_NAME = re.compile(r"[\w.-]+")
_IN_A_COMMAND = re.compile(r"(?:-m +|\bimport +|\bfrom +(?=[\w.]+ +import))([\w.]+)")
_EXAMPLE = re.compile(r"^\s*(?:>>>|\.\.\.) (.*)", re.MULTILINE)
_PLUGIN = re.compile(r"""-p["', ]*([\w.]+)|pytest11\W+[\w-]+\W+([\w.]+)""")
_PLACEHOLDER = re.compile(r"\{\w*\}|%s")
_PATTERN = re.compile(r"(?=.*\*)(?=.*[/.])(?=.*[^\W\d]{2})[\w*?./\[\]-]+")
_LISTING = {"glob", "iglob", "rglob", "iterdir", "listdir", "scandir", "walk"}
_LOCATING = {"__file__", "__path__", "resources", "get_data", "files", "resource_filename"}
_IMPORTING = {"import_module", "__import__", "run_module", "importorskip", "resolve_name"}
_DISCOVERING = {"iter_modules", "walk_packages", "entry_points", "discover"}


def may_refer(path: str) -> bool:
    return PurePosixPath(path).suffix in (".py", *_PROSE, *_SCRIPTS)


def references(path: str, source: bytes) -> list[str]:
    file, text = PurePosixPath(path), source.decode(errors="replace")
    if file.name in CONFIGURATION:
        return sorted({name for names in _PLUGIN.findall(text) for name in names if name})
    if file.suffix in _PROSE:
        return sorted(set(_in_examples(text)))
    if file.suffix == ".py" or re.match(r"#!.*python", text):
        try:
            return sorted(set(_in_python(ast.parse(source), path)))
        except (SyntaxError, ValueError, RecursionError):
            return sorted(set(_NAME.findall(text)))
    return sorted(set(_in_text(text))) if "\0" not in text else []


def origin_of(node: ast.ImportFrom, path: str) -> str:
    """The absolute name of the module that `node`, in the file `path`, imports from."""
    package = PurePosixPath(path).parts[: -node.level] if node.level else ()
    return ".".join((*package, node.module) if node.module else package)


def last_name(node: ast.AST) -> str:
    """`c` of `a.b.c` and of `a.b.c()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _in_python(tree: ast.Module, path: str) -> Iterator[str]:
    nodes = list(ast.walk(tree))
    remarks = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        match node:
            case ast.Import() | ast.ImportFrom():
                # This has `package.*` for a star, since `__all__` may name modules.
                yield from (dotted for _, dotted in bound_by_import(node, path))
                yield from [origin_of(node, path)] if isinstance(node, ast.ImportFrom) else []
            case ast.Constant(value=str(text)):
                yield from _in_examples(text)
                if node not in remarks:
                    yield from _in_text(text)
            case ast.JoinedStr() | ast.BinOp(op=ast.Add()):
                yield from _patterns(_with_gaps(node))
            case ast.Call(args=[first, *_]) if last_name(node) in _IMPORTING:
                is_named = isinstance(first, ast.Constant) or any(_patterns(_with_gaps(first)))
                yield from [] if is_named else [LOADS_CODE]
            case ast.Name() | ast.Attribute() if last_name(node) in _DISCOVERING:
                yield LOADS_CODE
            case ast.Name() | ast.Attribute() if last_name(node) in _LISTING:
                yield LISTS_FOLDERS
            case ast.Name() | ast.Attribute() if last_name(node) in _LOCATING:
                yield FINDS_FILES


def _in_examples(text: str) -> Iterator[str]:
    for line in _EXAMPLE.findall(text) if ">>> " in text else ():
        yield from _in_text(line)
        if imported := re.match(r"from +([\w.]+) +import +(.*)", line):
            yield from (f"{imported[1]}.{name}" for name in _NAME.findall(imported[2]))


def _in_text(text: str) -> Iterator[str]:
    is_one_word = len(text.split()) == 1
    for name in _NAME.findall(text):
        if is_one_word or "." in name:
            yield from (name, name.strip("."))
            yield from [name.rpartition(".")[0]] if name.count(".") > 1 else []  # mod.sub.function
    yield from re.findall(r"(?:^|/)([\w-]+)(?= |$)", text, re.MULTILINE)  # Programs.
    yield from _IN_A_COMMAND.findall(text)
    for word in text.split():
        yield from _patterns(_PLACEHOLDER.sub("*", word))


def _with_gaps(node: ast.expr) -> str:
    """A computed string, with `*` for the parts that are not known."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=values):
            return "".join(map(_with_gaps, values))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _with_gaps(left) + _with_gaps(right)
    return "*"


def _patterns(word: str) -> Iterator[str]:
    if len(word) < 200 and _PATTERN.fullmatch(word):
        yield re.sub(r"\*[*/]*\*|\*", "*", word).lstrip("./")


def mentions(path: str, content: bytes) -> Mentions:
    """Unlike `references`, this errs towards too little, since a use earns credit."""
    text = "" if b"\0" in content else content[:_MAX_MENTIONED_BYTES].decode(errors="replace")
    try:
        nodes = list(ast.walk(ast.parse(content))) if path.endswith(".py") else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Mentions(imports=[], names=sorted(names_in(text) | set(re.findall(r"\w+", text))))
    if nodes is None:
        return Mentions(imports=[], names=sorted(names_in(text)))
    used = {node.id for node in nodes if isinstance(node, ast.Name)} | {"*"}
    strings = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    imports, names = set(), {*names_in(" ".join(strings)), *filter(str.isidentifier, strings)}
    for bound, module in (each for node in nodes for each in bound_by_import(node, path)):
        parts = module.split(".")
        modules = {".".join(parts[: end + 1]) for end in range(len(parts))}
        names |= modules
        # A package's `__init__` imports in order to pass things on.
        if bound in used or path.endswith("__init__.py"):
            imports |= modules
    return Mentions(imports=sorted(imports), names=sorted(names))


def bound_by_import(node: ast.AST, path: str) -> Iterator[tuple[str, str]]:
    """Each name that a statement binds, with the dotted name of what it imports."""
    if isinstance(node, ast.Import):
        yield from ((a.asname or a.name.partition(".")[0], a.name) for a in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = origin_of(node, path)
        yield from ((a.asname or a.name, f"{origin}.{a.name}".lstrip(".")) for a in node.names)
