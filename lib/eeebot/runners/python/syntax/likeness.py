"""Whether new test code still checks all that the old did, by syntax and by what names mean.

It may differ in layout, in the names of locals and helpers, in where things are defined, and
by more cases and more checks. Everything that it leans on must be alike in the same way.
"""

import ast
import copy
from collections.abc import Sequence
from typing import Any

from eeebot.runners.python.references import last_name
from eeebot.runners.python.syntax import additions, influence, outline
from eeebot.runners.python.syntax.additions import CATCHING, OF_A_TEST_CASE, mentioned, yields
from eeebot.runners.python.syntax.outline import Binding, Function, Scope, chain_of, is_skip_mark
from eeebot.runners.python.syntax.renames import Renames
from eeebot.runners.python.syntax.sources import Definition, Sources

Parts = tuple[str, ...]

_PLAIN = {"self", "tmp_path", "tmp_path_factory", "monkeypatch", "capsys", "capfd", "caplog"}


class Likeness:
    def __init__(self, before: Sources, after: Sources) -> None:
        self.before, self.after = before, after
        self.renames = Renames(before, after)
        self.culprit: str | None = None  # The latest helper or constant that was found changed.
        self.grown: dict[str, str] = {}  # By file, something harmless that old tests gained.
        self._known: dict[tuple[Definition, Definition, bool], bool] = {}

    def between(self, old_path: str, new_path: str) -> "Comparison":
        return Comparison(self, old_path, new_path)

    def same_definition(self, old: Definition, new: Definition, grows: bool) -> bool:
        if not old.parts or not new.parts or old.parts[1:] != new.parts[1:]:
            return old == new
        key = (old, new, grows)
        if key not in self._known:
            self._known[key] = True  # For definitions that refer to themselves.
            was = self.before.scope(old.path).bindings[old.parts[0]]
            now = self.after.scope(new.path).bindings[new.parts[0]]
            self._known[key] = self.between(old.path, new.path).same_bindings(was, now, grows)
        if not self._known[key]:
            self.culprit = self.culprit or old.parts[0]
        return self._known[key]


class Comparison:
    """Of code in one file before with code in one file after."""

    def __init__(self, likeness: Likeness, old_path: str, new_path: str) -> None:
        self._likeness = likeness
        self._paths = (old_path, new_path)
        self._locals: tuple[set[str], set[str]] = (set(), set())
        self._imports: tuple[dict[str, Binding], dict[str, Binding]] = ({}, {})
        self._renamed: dict[str, str] = {}
        self._later: list[ast.stmt] = []  # The old statements that may run after this block.
        self._shared: set[str] = set()  # Old locals that any of those may see.
        self._tables: set[str] = set()
        self._has_grown = False

    def same_bindings(self, old: list[Binding], new: list[Binding], grows: bool = False) -> bool:
        match old, new:
            case [ast.Assign([ast.Name()], was)], [ast.Assign([ast.Name()], now)]:
                return self._same(was, now, grows)
        return self._same(old, new)

    def same_call(self, old: ast.expr, new: ast.expr) -> bool:
        return self._same(old, new)

    def same_name(self, name: str) -> bool:
        return self._same_reference((name,), (name,))

    def ambient_change(self, old: Scope, new: Scope) -> ast.stmt | None:
        """A statement that acts on every test, and that has come, gone or changed."""
        was, now = list(old.ambient), list(new.ambient)
        for statement in list(was):
            match = next((each for each in now if self._same(statement, each)), None)
            if match:
                now.remove(match)
            if match or (isinstance(statement, ast.Assign) and is_skip_mark(statement.value)):
                was.remove(statement)
        if change := [each for each in now if not self._adds_a_member(each)] + was:
            return change[0]
        if now:
            self._note_growth("an attribute of a class")
        return None

    def _note_growth(self, what: str) -> None:
        self._likeness.grown[self._paths[0]] = what

    def _adds_a_member(self, statement: ast.stmt) -> bool:
        is_plain = isinstance(statement, ast.Assign) and not outline.may_act(statement.value)
        before = self._likeness.before
        return is_plain and additions.is_on_a_new_member(statement, before, self._paths[0])

    def same_class(self, old: ast.ClassDef, new: ast.ClassDef, with_tests: bool = True) -> bool:
        was, now = Scope(old.body, self._paths[0]), Scope(new.body, self._paths[1])
        header = self._same([old.bases, old.keywords], [new.bases, new.keywords])
        if not header or not self._same_marks(old, new) or self.ambient_change(was, now):
            return False
        for name in was.bindings.keys() | now.bindings.keys():
            before, after = was.bindings.get(name), now.bindings.get(name)
            if before and name.startswith("test") and not with_tests:
                continue
            if before and after:
                is_fine = self.same_bindings(before, after)
            elif before:
                is_fine = name not in mentioned(new) and not name.startswith("test")
            else:
                is_fine = not OF_A_TEST_CASE.fullmatch(name) and name not in self._in_use(old)
            if not is_fine:
                self._likeness.culprit = self._likeness.culprit or name
                return False
        gone = [each for name, each in was.bindings.items() if name not in now.bindings]
        for name in sorted(now.bindings.keys() - was.bindings.keys()):
            is_test = name.startswith("test") and isinstance(now.only(name), Function)
            is_renamed = (self.same_bindings(each, now.bindings[name]) for each in gone)
            if (with_tests or not is_test) and not any(is_renamed):
                self._note_growth(f"`{new.name}.{name}`")
        return True

    def same_function(self, old: Function, new: Function, is_test: bool) -> bool:
        """Only at the end of a test does nothing depend on what is added."""
        if self._locals[0]:  # A function within a function shares its comparison.
            return self._same([old.args, old.body], [new.args, new.body]) and self._same_marks(
                old, new
            )
        with_options, new = new, additions.without_new_options(old.args, new)
        inner = Comparison(self._likeness, *self._paths)
        bodies = [inner._enter(side, each) for side, each in enumerate((old, new))]
        inner._shared, inner._tables = additions.shared_in(old), additions.tables_in(old)
        is_same = (
            type(old) is type(new)
            and self._same_marks(old, new)
            and self._same_parameters(old.args, new.args)
            and inner._same_block(bodies[0], bodies[1], may_append=is_test)
            and yields(old) == yields(new)
        )
        if is_same and inner._has_grown:
            self._note_growth(f"a statement in `{old.name}`")
        elif is_same and with_options is not new:
            self._note_growth(f"a parameter of `{old.name}`")
        return is_same

    def _enter(self, side: int, function: Function) -> list[ast.stmt]:
        """Note a function's own names, and return its body without the imports."""
        imports = [each for each in function.body if isinstance(each, ast.Import | ast.ImportFrom)]
        body = [each for each in function.body if each not in imports]
        for statement in imports:
            self._imports[side].update(outline.bound_by(statement, self._paths[side]))
        self._locals[side].add("")
        for node in (each for statement in (function.args, *body) for each in ast.walk(statement)):
            if isinstance(node, ast.arg):
                self._locals[side].add(node.arg)
                self._renamed |= {} if side else {node.arg: node.arg}
            elif isinstance(node, ast.Name | Function | ast.ClassDef | ast.alias):
                self._locals[side].update(outline.stored_in(node))
        return body

    def _same(self, old: Any, new: Any, grows: bool = False) -> bool:
        if isinstance(old, list):
            pairs = zip(old, new, strict=False)
            return len(old) == len(new) and all(self._same(*pair, grows) for pair in pairs)
        if not isinstance(old, ast.AST) or not isinstance(new, ast.AST):
            return type(old) is type(new) and bool(old == new)
        if chain_of(old) and chain_of(new):
            parts = self._likeness.renames.in_old_words(chain_of(old), chain_of(new))
            return self._same_reference(chain_of(old), parts, grows)
        match self._spelled_out(0, old), self._spelled_out(1, new):
            case ast.List(was) | ast.Tuple(was), ast.List(now) | ast.Tuple(now) if grows:
                return all(any(self._same(case, each) for each in now) for case in was)
            case ast.Dict() as was_node, ast.Dict() as now_node if grows:
                rows = [
                    [[*r] for r in zip(d.keys, d.values, strict=True)] for d in (was_node, now_node)
                ]
                is_plain = len({ast.dump(key) for key in now_node.keys if key}) == len(rows[1])
                return is_plain and all(any(self._same(a, b) for b in rows[1]) for a in rows[0])
            case was_node, now_node if type(was_node) is type(now_node):
                return self._same_kind(was_node, now_node)
        return False

    def _same_kind(self, old: Any, new: Any) -> bool:
        match old:
            case ast.Constant(value=str(text)) if isinstance(new.value, str):
                return self._likeness.renames.same_text(text, new.value)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return self.same_function(old, new, old.name.startswith("test"))
            case ast.Attribute() if self._likeness.renames.same_member(old.attr, new.attr):
                return self._same(old.value, new.value)
            case ast.ClassDef():
                return self.same_class(old, new)
            case ast.Assign([ast.Name(name)]) if name in self._tables:
                is_a_table = isinstance(old.value, ast.List | ast.Tuple | ast.Dict)
                return self._same(old.targets, new.targets) and self._same(
                    old.value, new.value, grows=is_a_table
                )
            case ast.For():
                rows = [additions.rows_of(each.iter) for each in (old, new)]
                return (
                    self._same(rows[0], rows[1], grows=True)
                    and self._same(old.target, new.target)
                    and self._same_block(old.body, new.body, again=[old])
                    and self._same(old.orelse, new.orelse)
                )
            case ast.With() if not CATCHING.search(" ".join(map(ast.unparse, old.items))):
                return self._same(old.items, new.items) and self._same_block(old.body, new.body)
            case ast.Call() if last_name(old) in ("parametrize", "fixture"):
                (was, before), (now, after) = map(additions.cases_of, (old, new))
                return self._same(before, after) and self._same(was, now, grows=True)
            case ast.Call():
                new = self._likeness.renames.with_old_keywords(old, new)
        fields = (name for name in old._fields if name not in ("kind", "type_comment"))
        return all(self._same(getattr(old, name), getattr(new, name)) for name in fields)

    def _spelled_out(self, side: int, node: ast.AST) -> ast.AST:
        """A constant's value in place of its name."""
        if isinstance(node, ast.Name) and node.id not in (
            *self._locals[side],
            *self._imports[side],
        ):
            sources = (self._likeness.before, self._likeness.after)[side]
            match sources.scope(self._paths[side]).only(node.id):
                case ast.Assign([ast.Name()], value) if not chain_of(value):
                    return value
        return node

    def _same_reference(self, old: Parts, new: Parts, grows: bool = False) -> bool:
        if old[0] in self._locals[0] or new[0] in self._locals[1]:
            are_local = old[0] in self._locals[0] and new[0] in self._locals[1]
            is_taken = old[0] not in self._renamed and new[0] in self._renamed.values()
            if not are_local or is_taken or old[1:] != new[1:]:
                return False
            return self._renamed.setdefault(old[0], new[0]) == new[0]
        was, now = self._meaning(0, old), self._meaning(1, new)
        if isinstance(was, Definition) and isinstance(now, Definition):
            return self._likeness.same_definition(was, now, grows)
        is_code = isinstance(was, str) and isinstance(now, str)
        if is_code and self._likeness.renames.same_name(str(was), str(now), self._paths[1]):
            return True
        if old == new:
            self._likeness.culprit = self._likeness.culprit or old[0]
        return False

    def _meaning(self, side: int, parts: Parts) -> Definition | str:
        sources, path = (self._likeness.before, self._likeness.after)[side], self._paths[side]
        if parts[0] not in self._imports[side]:
            return sources.meaning(path, parts)
        return sources.imported(".".join((str(self._imports[side][parts[0]]), *parts[1:])), path)

    def _same_marks(self, old: Function | ast.ClassDef, new: Function | ast.ClassDef) -> bool:
        """A mark that skips may go."""
        waiting = list(new.decorator_list)
        for mark in old.decorator_list:
            if waiting and self._same(mark, waiting[0]):
                del waiting[0]
            elif not is_skip_mark(mark):
                return False
        return not waiting

    def _same_parameters(self, old: ast.arguments, new: ast.arguments) -> bool:
        """A parameter may be a fixture, and so refers to whatever has its name."""
        was, now = ([each.arg for each in side.args] for side in (old, new))
        rest = [[getattr(side, f) for f in old._fields if f != "args"] for side in (old, new)]
        asked_for = [[name for name in names if name not in _PLAIN] for names in (was, now)]
        is_alike = asked_for[0] == asked_for[1] and self._same(rest[0], rest[1])
        return is_alike and all(map(self.same_name, now))

    def _same_block(
        self,
        old: list[ast.stmt],
        new: list[ast.stmt],
        may_append: bool = False,
        again: Sequence[ast.stmt] = (),  # The loop that it is the body of.
    ) -> bool:
        self._has_grown |= len(new) > len(old)
        waiting, beyond = list(old), [*again, *self._later]
        own: set[str] = set()  # The objects that the latest run of new statements has made.
        for statement in new:
            if waiting and self._matches(waiting[0], statement, waiting[1:] + beyond):
                del waiting[0]
                own = set()
            elif waiting or not may_append:
                own.update(outline.stored_in(statement))
                own -= set(additions.aliases_in(statement, self._locals[1] - own))
                if not self._may_insert(statement, waiting + beyond, own):
                    return False
        return not waiting

    def _matches(self, old: ast.stmt, new: ast.stmt, later: list[ast.stmt]) -> bool:
        renamed, outer = dict(self._renamed), self._later
        # Within a `while` or a `try`, any part of the statement may run next.
        self._later = later if isinstance(old, ast.With | ast.For) else [old, *later]
        if not (is_same := self._same(old, new) or self._uses_the_result(old, new, later)):
            self._renamed = renamed
        self._later = outer
        return is_same

    def _uses_the_result(self, old: ast.stmt, new: ast.stmt, later: list[ast.stmt]) -> bool:
        """Whether `f()` has become `assert f() == 1` or `result = f()`."""
        if not isinstance(old, ast.Expr):
            return False
        rest = copy.deepcopy(new)
        match rest:
            case ast.Assert(ast.Compare(value) as comparison) if type(old.value) is not ast.Compare:
                comparison.left = ast.Constant(None)
            case ast.Assert(value):
                rest.test = ast.Constant(None)
            case ast.Assign([ast.Name()], value):
                rest.value = ast.Constant(None)
            case _:
                return False
        is_kept = self._same(old.value, value) and self._may_insert(rest, later, set())
        self._has_grown |= is_kept
        return is_kept

    def _may_insert(self, statement: ast.stmt, later: list[ast.stmt], own: set[str]) -> bool:
        """It may bind the locals that no `later` statement needs as they are."""
        needed = {self._renamed.get(n, n) for n in additions.needed_by(later) | self._shared}
        if not needed.isdisjoint(outline.stored_in(statement)):
            return False
        before, after = self._likeness.before, self._likeness.after
        is_harmless = additions.is_only_a_check(statement, own) or additions.is_on_a_new_member(
            statement, before, self._paths[0]
        )
        return is_harmless and not influence.patches(before, after, self._paths[1], statement)

    def _in_use(self, old: ast.ClassDef) -> set[str]:
        """The names that a new member of the class would override."""
        names = mentioned(old) | set(influence.fixtures_named_in([old]))
        names.update(influence.fixtures_behind(self._likeness.before, self._paths[0]))
        for base in filter(None, map(chain_of, old.bases)):
            found = self._meaning(0, base)
            if isinstance(found, Definition) and found.parts:
                parent = self._likeness.before.scope(found.path).only(found.parts[0])
                if isinstance(parent, ast.ClassDef) and parent is not old:
                    names |= {name for each in parent.body for name in outline.stored_in(each)}
                    names |= self._likeness.between(found.path, found.path)._in_use(parent)
        return names
