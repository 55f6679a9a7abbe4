"""A plugin of pytest that says which test ran which lines, and read which files.

Like the recorder, this runs under the project's own interpreter and imports nothing of eeebot's.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from eeebot.runners.python import line_tracer
else:
    import line_tracer

MAX_RECORDED_LINES = 2_000_000  # Beyond that, the map would not fit a small host.


class LineRecorder:
    """What ran outside any test goes under the empty name."""

    def __init__(self, note: Callable[..., None], folder: str) -> None:
        self.note = note
        self.tracer = line_tracer.LineTracer(os.getcwd(), folder)
        self.tracer.follow_subprocesses()
        self.tracer.install()
        self.test = ""  # The one that is running.
        self.used: set[str] = set()  # Its fixtures.
        self.own: list[Any] = []  # What the tracer has given for it.
        self.shared: dict[str, list[Any]] = {}  # And for each fixture that outlives a test.
        self.known: dict[tuple[str, str], int] = {}
        self.room = MAX_RECORDED_LINES

    def pytest_collectstart(self, collector: Any) -> None:
        self._note("", [self.tracer.take()])
        if type(collector) is pytest.Module:  # Its assertions are about to be rewritten.
            self.tracer.pause()

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self) -> None:
        self.tracer.resume()

    def pytest_collectreport(self) -> None:
        self.tracer.resume()

    def pytest_collection_finish(self) -> None:
        if self.tracer.is_displaced:
            self.note("no_lines")
        self.tracer.pause()
        self.tracer.is_importing = False

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Iterator[None]:
        """Innermost, since tracing slows the capturing and reporting that surround a test."""
        self.tracer.resume()
        yield
        self.tracer.pause()

    pytest_runtest_call = pytest_runtest_teardown = pytest_runtest_setup

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        self._note("", [self.tracer.take()])
        self.test, self.own, self.used = item.nodeid, [], set(getattr(item, "fixturenames", ()))
        yield
        shared = (each for name in self.used for each in self.shared.get(name, ()))
        self._note(item.nodeid, [*self.own, self.tracer.take(), *shared])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        if fixturedef.scope == "function":
            yield
            return
        self._take()
        start, test = len(self.own), self.test
        # Its teardown may follow a test that never asked for it. The last finalizer runs first.
        fixturedef.addfinalizer(lambda: self._note(test, [self._take()]))
        yield
        fixturedef.addfinalizer(self._take)
        self._take()
        self.shared.setdefault(fixturedef.argname, []).extend(self.own[start:])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: Any) -> None:
        """A test may ask for more fixtures as it runs."""
        self.used.update(getattr(getattr(item, "_request", None), "fixturenames", ()))

    def _take(self) -> Any:
        self.own.append(self.tracer.take())
        return self.own[-1]

    def _note(self, name: str, takings: list[Any]) -> None:
        """Many tests run the same lines of a file, so each such set is written once."""
        ran: dict[str, set[int]] = {}
        for lines, _ in takings:
            for path, numbers in lines.items():
                ran.setdefault(path, set()).update(numbers)
        new, sets = [], []
        for path, numbers in ran.items():
            ordered = sorted(filter(None, numbers))
            key = (path, hashlib.blake2s(repr(ordered).encode()).hexdigest())
            if key not in self.known:
                self.known[key] = len(self.known)
                self.room -= len(ordered)
                new.append((path, ordered))
            sets.append(self.known[key])
        read = sorted({path for _, paths in takings for path in paths})
        if self.room < 0:
            self.note("no_lines")
        elif name or sets or read:
            self.note("ran", name=name, new=new, sets=sets, read=read)
