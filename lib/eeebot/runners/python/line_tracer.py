"""Notes which lines of the tree run, and which of its files are read.

Like the recorder, this runs under the project's own interpreter and imports nothing of eeebot's.
A copy named `sitecustomize.py` does the same in each Python process that a test starts.
"""

from __future__ import annotations

import os
import sys
from _tracemalloc import is_tracing as _measures_memory

TYPE_CHECKING = False  # `typing` is slow to import, and every subprocess would pay.
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

UNSEEN = "*"  # Among the files read: code ran that may not have been recorded.
# Before 3.12 each line and call costs a call of ours. These bound what that adds to one test.
MAX_IDLE_LINES = 200_000
MAX_CALLS = 5_000_000
_TOOL = 4  # An id of `sys.monitoring` that no kind of tool has been assigned.
_STARTS_A_PROCESS = frozenset(
    ("subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.exec")
)
_OPENS = frozenset(("open", "sqlite3.connect"))
_MONITORING: Any = getattr(sys, "monitoring", None)


class LineTracer:
    def __init__(self, root: str, folder: str) -> None:
        self._root, self._folder = os.path.join(root, ""), folder
        self._log = os.path.join(folder, "lines")  # Where other processes write theirs.
        self._log_read = 0
        self._paths: dict[str, str | None] = {}
        self._lines: dict[str, set[int]] = {}
        self._read: set[str] = set()
        self._tracers: dict[str, Any] = {}
        self._libraries: set[str] = set()
        self._hot: set[CodeType] = set()
        self._calls = self._idle_lines = 0
        self._is_started = self._is_child = self._is_paused = self._is_always_measured = False
        self.is_importing = True  # Until the tests begin.
        self._on_call = self._trace_call  # Bound once, to be known by its identity.

    def install(self, is_child: bool = False) -> None:
        """Tracing begins with the first of the tree's code, which spares pytest's own start."""
        self._is_child = is_child
        sys.addaudithook(self._audit)
        os.register_at_fork(after_in_child=lambda: setattr(self, "_is_child", True))

    def follow_subprocesses(self) -> None:
        import shutil
        import subprocess

        os.mkdir(self._folder)
        shutil.copy(__file__, os.path.join(self._folder, "sitecustomize.py"))
        os.symlink(self._root, os.path.join(self._folder, "root"))
        os.environ.update(self._with_our_path(os.environ))
        start: Any = subprocess.Popen.__init__

        def start_traced(popen: Any, args: Any, *more: Any, **options: Any) -> None:
            is_python = isinstance(args, (list, tuple)) and sys.executable in args[:1]
            if is_python and options.get("env") is not None:
                options["env"] = self._with_our_path(options["env"])
            start(popen, args, *more, **options)

        start_traced.__wrapped__ = start  # type: ignore[attr-defined]
        subprocess.Popen.__init__ = start_traced  # type: ignore[method-assign, assignment]

    def _with_our_path(self, environment: Any) -> dict[str, str]:
        path = filter(None, (self._folder, environment.get("PYTHONPATH")))
        return {**environment, "PYTHONPATH": os.pathsep.join(map(os.fspath, path))}

    def take(self) -> tuple[dict[str, set[int]], set[str]]:
        """The lines that ran and the files that were read, since the last call."""
        if self._has_lost_the_trace():
            self._read.add(UNSEEN)
            self._trace_again()
        self._take_from_children()
        lines, read = self._lines, self._read
        self._lines, self._read, self._hot = {}, set(), set()
        self._calls = self._idle_lines = 0
        self._is_always_measured = _measures_memory()  # Then it is not the next test's doing.
        if _MONITORING:
            _MONITORING.restart_events()
        return {path: set(numbers) for path, numbers in list(lines.items())}, read

    def pause(self) -> None:
        """Until `resume`, or until a module of the tree is imported. Tracing slows all code."""
        if self._has_lost_the_trace():
            self._read.add(UNSEEN)
        elif sys.gettrace() is self._on_call:
            sys.settrace(None)
        self._is_paused = True

    def resume(self) -> None:
        self._is_paused = False
        if not _MONITORING and self._is_started:
            self._trace_again()

    @property
    def is_displaced(self) -> bool:
        """Before 3.12 there is room for one tracer, and the project may start its own."""
        return not _MONITORING and sys.gettrace() not in (None, self._on_call)

    def _has_lost_the_trace(self) -> bool:
        is_due = not _MONITORING and self._is_started and not self._is_paused
        return is_due and sys.gettrace() is not self._on_call

    def _trace_again(self) -> None:
        if sys.gettrace() is None:
            sys.settrace(self._on_call)

    def _start(self) -> None:
        if self._is_started:
            return
        self._is_started = True
        if _MONITORING:
            events = _MONITORING.events
            _MONITORING.use_tool_id(_TOOL, "eeebot")
            _MONITORING.register_callback(_TOOL, events.PY_START, self._monitor_start)
            _MONITORING.register_callback(_TOOL, events.LINE, self._monitor_line)
            _MONITORING.set_events(_TOOL, events.PY_START)
        else:
            import threading

            threading.settrace(self._on_call)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            is_due = self._is_paused or not self._is_started
            if is_due and self._path_of(getattr(arguments[0], "co_filename", "")):
                self._start()
                self.resume()
        elif event in _OPENS:
            file = arguments[0]
            if isinstance(file, (str, bytes, os.PathLike)) and not self._is_paused:
                path = self._in_tree(os.fsdecode(file))
                caller = sys._getframe().f_back if path else None
                if path and caller and "importlib._bootstrap" not in caller.f_code.co_filename:
                    self._read.add(path)
        elif event in _STARTS_A_PROCESS and not self.is_importing:  # As many a library does.
            self._read.add(UNSEEN)

    def _would_be_measured(self) -> bool:
        """A test that measures memory would count ours, so its lines go unrecorded."""
        if self._is_always_measured or self.is_importing or not _measures_memory():
            return False
        self._read.add(UNSEEN)
        return True

    def _monitor_start(self, code: CodeType, _offset: int) -> object:
        if not self._would_be_measured() and self._path_of(code.co_filename):
            _MONITORING.set_local_events(_TOOL, code, _MONITORING.events.LINE)
        return _MONITORING.DISABLE

    def _monitor_line(self, code: CodeType, line: int) -> object:
        if not self._would_be_measured():
            self._add(self._paths[code.co_filename] or "", line)
        return _MONITORING.DISABLE

    def _trace_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        self._calls += 1
        if self._calls > MAX_CALLS:
            self._read.add(UNSEEN)
            sys.settrace(None)
            return None
        # Reading `f_code` raises an audit event, so a library is known by its globals.
        module = frame.f_globals.get("__file__")
        if type(module) is not str:
            module = None
        elif module in self._libraries:
            return None
        if self._would_be_measured():
            sys.settrace(None)
            return None
        code = frame.f_code
        try:
            tracer = self._tracers[code.co_filename]
        except KeyError:
            path = self._path_of(code.co_filename)
            tracer = self._tracers[code.co_filename] = self._line_tracer(path) if path else None
        if tracer is None and module and not self._path_of(module):
            self._libraries.add(module)
        return None if self._hot and code in self._hot else tracer

    def _line_tracer(self, path: str) -> Any:
        def trace_line(frame: FrameType, event: str, _argument: object) -> Any:
            if event != "line":
                pass
            elif frame.f_lineno not in self._lines.get(path, ()):
                self._add(path, frame.f_lineno)
            elif self._idle_lines < MAX_IDLE_LINES:
                self._idle_lines += 1
            else:  # A hot loop. From here on, the test depends on the whole of this file.
                self._idle_lines = MAX_IDLE_LINES * 9 // 10
                self._hot.add(frame.f_code)
                self._read.add(UNSEEN if self.is_importing else path)
                frame.f_trace_lines = False
            return trace_line

        return trace_line

    def _add(self, path: str, line: int) -> None:
        self._lines.setdefault(path, set()).add(line)
        if self._is_child:  # At once, since it may be killed or leave by `os._exit`.
            try:
                log = _open(self._log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
            except OSError:
                return
            _write(log, b"%d %s\n" % (line, os.fsencode(path)))
            _close(log)

    def _take_from_children(self) -> None:
        try:
            log = _open(self._log, os.O_RDONLY)
        except OSError:
            return
        written = _pread(log, 2**24, self._log_read).rpartition(b"\n")[0]
        _close(log)
        self._log_read += len(written)
        for entry in written.splitlines():
            line, _, path = entry.partition(b" ")
            if line.isdigit():
                self._lines.setdefault(os.fsdecode(path), set()).add(int(line))
                self._read.add(UNSEEN)

    def _path_of(self, file: str) -> str | None:
        if file not in self._paths:
            self._paths[file] = None if file.startswith("<") else self._in_tree(file)
        return self._paths[file]

    def _in_tree(self, file: str) -> str | None:
        try:
            file = _normpath(file if file.startswith("/") else f"{_getcwd()}/{file}")
        except OSError:  # A test has removed the working folder.
            return None
        path = file[len(self._root) :] if file.startswith(self._root) else ""
        is_foreign = path.startswith(".venv/") or "site-packages" in path or "__pycache__" in path
        return path if path and not is_foreign else None


# Tests replace these with mocks, which must neither see our calls nor answer them.
_open, _write, _pread, _close = os.open, os.write, os.pread, os.close
_getcwd, _normpath = os.getcwd, os.path.normpath


def _trace_this_child() -> None:
    folder = os.path.dirname(__file__)
    LineTracer(os.readlink(os.path.join(folder, "root")), folder).install(is_child=True)
    sys.path[:] = [each for each in sys.path if each != folder]
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # The one that this file stands in front of.
    except ImportError:
        sys.modules[__name__] = ours


if __name__ == "sitecustomize" and sys.version_info >= (3, 8):
    _trace_this_child()
