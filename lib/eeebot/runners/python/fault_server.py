"""Tries many seeded faults in one start of pytest: it collects once, and forks for each fault.

This runs in the sandbox, under the project's own interpreter, and imports nothing of eeebot's.
"""

from __future__ import annotations

import ast
import faulthandler
import gc
import json
import mmap
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pytest

FOLDER = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(FOLDER, "order.json")) as order_file:
    ORDER = json.load(order_file)
FILES = {name.partition("::")[0] for name in ORDER["tests"]}
FATES = os.open(os.path.join(FOLDER, "fates"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
NOWHERE = os.open(os.devnull, os.O_WRONLY)
ALL_PASSED, NOT_SEEDED = -1, -2


def codes_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from codes_in(constant)


class Source:
    """A file in which faults are seeded: on the disk, and in the functions that are loaded."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        with open(path, "rb") as file:
            self.lines = file.read().splitlines(keepends=True)
        self.statements = ast.parse(b"".join(self.lines)).body
        self.functions = [each for each in gc.get_objects() if self._defines(each)]

    def _defines(self, thing: object) -> bool:
        return type(thing) is FunctionType and thing.__code__.co_filename == self.path

    def write(self, lines: list[bytes]) -> None:
        with open(self.path, "wb") as file:
            file.writelines(lines)

    def seed(self, number: int, start: int, end: int, text: str) -> bool:
        line = self.lines[number - 1]

        def with_text(wrong: bytes) -> list[bytes]:
            changed = line[:start] + wrong + line[end:]
            return [*self.lines[: number - 1], changed, *self.lines[number:]]

        self.write(with_text(text.encode()))
        forms = [text.encode()]
        if text.strip() in ("pass", "None"):  # A loaded function must keep its free variables.
            forms.append(b"(None if 1 else (%s))" % line[start:end])
        for form in forms:
            try:
                self._swap(with_text(form), number)
            except (SyntaxError, ValueError):
                continue
            return True
        return False

    def _swap(self, lines: list[bytes], number: int) -> None:
        top = next(each for each in self.statements if number <= (each.end_lineno or 0))
        first = min(each.lineno for each in [top, *getattr(top, "decorator_list", [])])
        future = any(getattr(each, "module", "") == "__future__" for each in self.statements)
        head = b"from __future__ import annotations" if future else b""
        part = head + b"\n" * (first - 1) + b"".join(lines[first - 1 : top.end_lineno])
        codes = list(codes_in(compile(part, self.path, "exec", dont_inherit=True)))
        places = Counter((code.co_name, code.co_firstlineno) for code in codes)
        new = {(code.co_name, code.co_firstlineno): code for code in codes}
        for function in self.functions:
            place = (function.__code__.co_name, function.__code__.co_firstlineno)
            if places[place] == 1:
                function.__code__ = new[place]


class Server:
    def __init__(self) -> None:
        self.shared = memoryview(mmap.mmap(-1, 4)).cast("i")  # The test that the child is in.
        self.items: dict[str, Any] = {}
        self.sound: dict[int, bool] = {}
        self.killers: list[int] = []

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        early_config.known_args_namespace.no_cov = True
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        vars(config.option).update(numprocesses=0, dist="no", no_cov=True, stepwise=False, reruns=0)
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
        is_file = isinstance(collector, pytest.File) and "__init__.py" not in collector.nodeid
        if is_file and collector.nodeid not in FILES:
            collector.collect = list
        yield

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            os._exit(0)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        self.items = {item.nodeid: item for item in session.items}
        for item in session.items:  # Nobody reads a traceback, and it costs more than the test.
            item.repr_failure = item._repr_failure_py = lambda *_, **__: ""
        sources = {path: Source(path) for path in {each["fault"][0] for each in ORDER["trials"]}}
        gc.freeze()
        deadline = time.monotonic() + ORDER["seconds"]
        os.write(FATES, b"ready\n")
        for trial in ORDER["trials"]:
            path, *fault = trial["fault"]
            os.write(FATES, b"%d\n" % self._fate(sources[path], fault, trial["tests"]))
            if time.monotonic() > deadline:
                break
        os.write(FATES, b"done\n")
        os._exit(0)

    def _fate(self, source: Source, fault: list[Any], wanted: list[int]) -> int:
        """A test catches a fault only if it passes without it, on its own."""
        # What caught a neighbour is the likeliest to catch this one.
        recent = [test for test in self.killers[:3] if test in wanted]
        wanted = list(dict.fromkeys([*recent, *wanted]))
        while True:
            tests = [t for t in wanted if self.sound.get(t, ORDER["tests"][t] in self.items)]
            last = self._in_a_child(tests, source, fault)
            source.write(source.lines)
            if last < 0:
                return last if len(tests) == len(wanted) else NOT_SEEDED
            if last not in self.sound:
                self.sound[last] = self._in_a_child([last], source, None) == ALL_PASSED
            if self.sound[last]:
                self.killers = list(dict.fromkeys([last, *self.killers]))
                return last

    def _in_a_child(self, tests: list[int], source: Source, fault: list[Any] | None) -> int:
        self.shared[0] = NOT_SEEDED
        if child := os.fork():
            os.waitpid(child, 0)
            return self.shared[0]
        try:
            if fault is None or source.seed(*fault):
                items = [self.items[ORDER["tests"][test]] for test in tests]
                for place, item in enumerate(items):
                    self.shared[0] = test = tests[place]
                    faulthandler.dump_traceback_later(ORDER["limits"][test], False, NOWHERE, True)
                    following = items[place + 1] if place + 1 < len(items) else None
                    item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
                self.shared[0] = ALL_PASSED
        finally:
            os._exit(0)


def main() -> None:
    server = Server()
    sys.path[0] = os.getcwd()
    sys.modules["__main__"] = ModuleType("__main__")
    options = ["-q", "--tb=no", "--assert=plain", "--continue-on-collection-errors", "--rootdir=."]
    options += ["-o", f"cache_dir={FOLDER}/cache"]
    if ORDER["configuration"]:
        folder = os.path.dirname(ORDER["configuration"])
        sys.path.insert(1, os.path.abspath(folder))
        options += ["-c", ORDER["configuration"], folder]
    pytest.main(options, plugins=[server])


main()
