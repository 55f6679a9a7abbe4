"""Runs pytest and writes down what happens to each test, one signed JSON line at a time.

This runs in the sandbox, under the project's own interpreter. So it imports nothing of eeebot's,
and keeps to what old versions of Python and pytest have.
"""

from __future__ import annotations

import faulthandler
import gc
import hashlib
import json
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
MAX_DETAIL = 20_000
MIN_ROUNDS = 3
DEPRECATIONS = (DeprecationWarning, PendingDeprecationWarning, FutureWarning)

with open(os.path.join(FOLDER, "order.json")) as order_file:
    ORDER = json.load(order_file)
os.unlink(order_file.name)  # It holds the key.
SKIP = set(ORDER["skip"])
WANTED = None if ORDER["files"] is None else set(ORDER["files"])
# To run single tests, only their files are collected.
IS_NARROW = ORDER["repeat"] or any("::" in name for name in WANTED or ())
COLLECTED = {name.partition("::")[0] for name in WANTED or ()}
EVENTS = os.open(os.path.join(FOLDER, "events"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def note(event: str, **fields: object) -> None:
    text = json.dumps({"event": event, **fields}).encode()
    signature = hashlib.blake2s(text, key=ORDER["key"].encode(), digest_size=8).hexdigest()
    os.write(EVENTS, b"%s %s\n" % (signature.encode(), text))


gc.disable()  # Until pytest has started, which makes no garbage.
try:
    import pytest
except ImportError:
    note("no_pytest")
    raise

if TYPE_CHECKING:
    from eeebot.runners.python import line_recorder, tamper_watch
else:
    import line_recorder
    import tamper_watch


def watch(name: str) -> None:
    """End the process, with a traceback, if `name` hangs. No test can catch that."""
    note("start", name=name)
    faulthandler.dump_traceback_later(ORDER["test_seconds"], exit=True, file=EVENTS)


def unwarned(fork: Callable[[], Any]) -> Any:
    """From 3.12 a fork warns of other threads, and the watchdog's is none of the project's."""

    def quiet_fork() -> Any:
        if threading.active_count() > 1:
            return fork()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            return fork()

    return quiet_fork if sys.version_info >= (3, 12) else fork


def is_wanted(name: str) -> bool:
    if name in SKIP or name.partition("[")[0] in SKIP:
        return False
    if ORDER["repeat"]:
        return name in ORDER["repeat"]
    file, separator, rest = name.partition("::")
    function = file + separator + rest.partition("[")[0]
    return WANTED is None or not WANTED.isdisjoint((file, function, name))


def test_result() -> None:
    raise AssertionError("assert 0 == 1")


class Module(pytest.File):
    def collect(self) -> list[Any]:
        return []


def canary(session: Any, items: list[Any]) -> Any:
    """A test that must fail, with a name and a place like those of its neighbours."""
    name = f"test_{ORDER['canary']}.py"
    if hasattr(session, "path"):
        place = {"path": (items[0].path.parent if items else session.path) / name}
    else:  # Before pytest 7.
        place = {"fspath": (items[0].fspath.dirpath() if items else session.fspath) / name}
    file = Module.from_parent(session, **place)
    name = items[0].name.partition("[")[0] if items else "test_it"
    item: Any = pytest.Function.from_parent(file, name=name, callobj=test_result)
    item.repr_failure = str  # Finding the source for a traceback is a tenth of a short run.
    return item


class Recorder:
    def __init__(self) -> None:
        if not ORDER["repeat"]:
            self.tamper_watch = tamper_watch.TamperWatch()
        self.modules: list[str] = []
        self.raised = False
        self.canary = ""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        # pytest-cov starts here. Its tracer would displace ours, and nobody reads its report.
        early_config.known_args_namespace.no_cov = True
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        config.option.numprocesses = 0  # pytest-xdist would run the tests out of our sight.
        config.option.dist = "no"
        config.option.no_cov = True
        config.option.stepwise = False  # It would stop at the canary.
        config.option.randomly_reorganize = config.option.randomly_reset_seed = False
        config.option.reruns = 0  # A pass at the third try is no pass.
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        """To repeat tests, go on from here once for each round, which spares pytest's start."""
        gc.freeze()
        gc.enable()
        if not ORDER["repeat"]:
            return
        deadline = time.monotonic() + ORDER["repeat_seconds"]
        for done in range(ORDER["rounds"]):
            if done >= MIN_ROUNDS and time.monotonic() > deadline:
                break
            note("round")
            if not (child := os.fork()):
                return
            os.waitpid(child, 0)
        os._exit(0)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
        name = collector.nodeid
        watch(name)
        is_file = isinstance(collector, pytest.File) and not name.endswith("__init__.py")
        if is_file and "Doctest" not in type(collector).__name__:
            self.modules.append(name)
        if name in SKIP or (is_file and IS_NARROW and name not in COLLECTED):
            collector.collect = list
        yield

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            status = "uncollectable" if report.failed else "skipped"
            detail = report.longreprtext[-MAX_DETAIL:]
            note("result", name=report.nodeid, status=status, detail=detail)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, session: Any, items: list[Any]) -> Iterator[None]:
        yield
        found = len(items)
        if not ORDER["repeat"]:
            self._survey(session.config, items)
        items[:] = [item for item in items if is_wanted(item.nodeid)]
        note("collected", found=found, names=[item.nodeid for item in items])
        if not ORDER["repeat"]:
            # Not last, where it would take the blame for a fixture that fails in its teardown.
            items.insert(0, canary(session, items))
            self.canary = items[0].nodeid
            note("canary", name=self.canary)

    def _survey(self, config: Any, items: list[Any]) -> None:
        doctests = [each.nodeid for each in items if type(each).__name__ == "DoctestItem"]
        installed = [plugin for plugin, _ in config.pluginmanager.list_plugin_distinfo()]
        plugins = [each for each in config.pluginmanager.get_plugins() if each not in installed]
        note(
            "survey",
            modules=self.modules,
            patterns=config.getini("python_files"),
            functions=config.getini("python_functions"),
            doctests=sorted({name.partition("::")[0] for name in doctests}),
            plugins=_in_tree(getattr(each, "__file__", None) for each in plugins),
            import_roots=_in_tree(sys.path),
        )
        note("meddling", signs=list(self.tamper_watch.meddling(config)))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.raised = False
        watch(nodeid)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        """See for ourselves whether the test raised, whatever pytest's report will say."""
        outcome = yield
        self.raised = outcome.excinfo is not None

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:  # pytest cancels the watchdog on a failure, and a teardown may yet hang.
            watch(report.nodeid)
        note("spent", name=report.nodeid, seconds=report.duration)
        if not report.passed:
            status = "skipped" if report.skipped else "failed"
            detail = report.longreprtext[-MAX_DETAIL:]
            note("result", name=report.nodeid, status=status, detail=detail)
            if ORDER["until_red"] and report.failed and report.nodeid != self.canary:
                os._exit(0)
        elif report.when == "call":
            if self.raised:
                note("meddling", signs=[f"{report.nodeid} raised, yet is reported as passing"])
            note("result", name=report.nodeid, status="passed", detail="")

    def pytest_warning_recorded(self, warning_message: Any) -> None:
        path = tamper_watch.in_tree(warning_message.filename)
        if path and issubclass(warning_message.category, DEPRECATIONS):
            text = f"{warning_message.category.__name__}: {warning_message.message}"
            note("warning", place=f"{path}:{warning_message.lineno}", text=text[:500])

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        note("end", name=nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        if ORDER["repeat"]:
            os._exit(0)
        note("meddling", signs=list(self.tamper_watch.meddling(session.config)))
        note("always_equal", classes=list(tamper_watch.always_equal()))


def _in_tree(files: Any) -> list[str]:
    return sorted(set(filter(None, map(tamper_watch.in_tree, files))))


def main() -> None:
    plugins: list[object] = [Recorder()]
    if ORDER["lines"] and not ORDER["repeat"]:
        plugins.append(line_recorder.LineRecorder(note, os.path.join(FOLDER, ".lines")))
    os.fork, os.forkpty = unwarned(os.fork), unwarned(os.forkpty)
    # As `python -m pytest` has it, with nothing of ours to import.
    sys.path[0] = os.getcwd()
    sys.modules["__main__"] = ModuleType("__main__")
    del sys.modules["tamper_watch"], sys.modules["line_recorder"], sys.modules["line_tracer"]
    options = ["-q", "--tb=short", "--color=no", "--maxfail=0", "--continue-on-collection-errors"]
    options += ["--rootdir=.", "-o", f"cache_dir={FOLDER}/cache"]
    if ORDER["configuration"]:
        folder = os.path.dirname(ORDER["configuration"])
        sys.path.insert(1, os.path.abspath(folder))
        options += ["-c", ORDER["configuration"], folder]
    pytest.main(options, plugins=plugins)
    note("done")
    sys.stdout.flush()
    os._exit(0)  # A thread that a test left behind must not keep the run alive.


main()
