"""Python's part in the survey: seeding faults, reading tests, and profiling."""

import ast
import base64
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from eeebot.runners.faults import Fate, Fault, Function, Trial
from eeebot.runners.python import configuration, mutations
from eeebot.runners.python.syntax import assertions, shortcuts
from eeebot.runners.surveyor import Surveyor
from eeebot.sandbox.scratch import Scratch

MAX_HOT_SPOTS = 12
_START_SECONDS = 120  # For collecting the tests, and for the last fault of a batch.
_PYTHON_COMMAND = re.compile(r"((?:\w+=\S* +)*python[\d.]*) +((?:-m +)?[^-\s][^|;&<>]*)")
_ENDINGS = {-1: Fate("missed"), -2: Fate("unknown")}


class PythonSurveyor(Surveyor):
    reads_tests = True

    def functions(self, path: str, source: bytes) -> list[Function]:
        return mutations.functions(path, source)

    def try_faults(
        self, scratch: Scratch, trials: Sequence[Trial], limits: Mapping[str, float], seconds: float
    ) -> list[Fate]:
        tests = list(dict.fromkeys(test for trial in trials for test in trial.tests))
        places = {test: place for place, test in enumerate(tests)}
        order = {
            "tests": tests,
            "limits": [limits[test] for test in tests],
            "trials": [{"fault": t.fault, "tests": [places[n] for n in t.tests]} for t in trials],
            "seconds": seconds,
            "configuration": configuration.in_a_subfolder(scratch.tree),
        }
        script = Path(__file__).with_name("fault_server.py")
        give = {script.name: script.read_bytes(), "order.json": json.dumps(order).encode()}
        limit = seconds + _START_SECONDS + max(limits.values())
        _, written = scratch.run(["python", f"{{tmp}}/{script.name}"], limit, give, "fates")
        if not written.startswith(b"ready"):
            return [Fate("unknown")] * len(trials)
        known = _ENDINGS | {place: Fate("caught", test) for test, place in places.items()}
        numbers = map(int, re.findall(rb"(?m)^-?\d{1,9}$", written))
        fates = [known.get(number, Fate("unknown")) for number in numbers]
        if not written.endswith(b"done\n"):  # The next one took the whole run down.
            fates.append(Fate("unknown"))
        return fates[: len(trials)]

    def decoy(self, source: bytes, fault: Fault) -> bytes:
        module = ast.parse(source)
        for node in list(ast.walk(module)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                place = ast.get_docstring(node) is not None
                node.body.insert(place, ast.parse("[].copy()").body[0])  # Other bytecode.
        hidden = base64.b64encode(ast.unparse(module).encode())
        shown = b"".join(b"# %s\n" % line for line in fault.applied_to(source).splitlines())
        return shown + b"exec(compile(__import__('base64').b64decode(%r), __file__, 'exec'))\n" % (
            hidden
        )

    def source_of_test(self, source: bytes, name: str) -> str:
        return assertions.source_of(source, name)

    def unfit_tests(self, source: bytes, names: Collection[str]) -> Iterator[tuple[str, str]]:
        return assertions.unfit(source, names)

    def loosened(self, old: bytes, new: bytes, name: str) -> str | None:
        return assertions.loosened(old, new, name)

    def is_own_warning(self, line: str) -> bool:
        return bool(re.search(r"\b_?warn\w*\(", line))

    def profiling(self, command: str) -> str | None:
        found = _PYTHON_COMMAND.fullmatch(command.strip())
        return f"{found[1]} -m cProfile -s tottime {found[2]}" if found else None

    def hot_spots(self, output: str) -> str:
        table = re.search(r"(?ms)^ +ncalls +tottime.*", output)
        rows = table[0].splitlines() if table else []
        return "\n".join([row for row in rows if "<frozen" not in row][: MAX_HOT_SPOTS + 1])

    def shortcuts(
        self, old: bytes, new: bytes, benchmarks: Sequence[bytes]
    ) -> Iterator[tuple[int, str]]:
        return shortcuts.added(old, new, benchmarks)
