"""The parts that need no run."""

import ast
import random

import pytest

from eeebot.base.home import PACKAGE
from eeebot.checks.objectives import last_number
from eeebot.llm import prices
from eeebot.runners.python import mutations
from eeebot.runners.python.surveyor import PythonSurveyor
from support.shop import code

SURVEYOR = PythonSurveyor()


def test_every_fault_in_real_source_compiles_differs_and_keeps_its_id_when_moved():
    for file in sorted(PACKAGE.glob("base/*.py")):
        source = file.read_bytes()
        seeds = [seed for each in mutations.functions("a.py", source) for seed in each.seeds]
        moved = mutations.functions("b.py", b"# Moved.\n" + source)
        assert [seed.id for each in moved for seed in each.seeds] == [seed.id for seed in seeds]
        for seed in random.Random(1).sample(seeds, min(len(seeds), 8)):
            assert ast.dump(ast.parse(seed.fault.applied_to(source))) != ast.dump(ast.parse(source))


def test_a_file_saved_on_windows_has_the_same_faults():
    def faulty(source):
        seeds = [seed for each in mutations.functions("a.py", source) for seed in each.seeds]
        return [ast.dump(ast.parse(seed.fault.applied_to(source))) for seed in seeds]

    plain = "def f(a): return a + 1\ndef g(é):\n    return é < 2\n"

    assert faulty(plain.replace("\n", "\r\n").encode("utf-8-sig")) == faulty(plain.encode()) != []


def test_a_fault_leaves_no_tell_in_the_layout():
    source = b"def f(a, b):\n    if a:\n        return g(a)\n    if a.x(1)<b:\n        h(a and b)\n"

    lines = {
        fault.applied_to(source).splitlines()[fault.line - 1].strip()
        for fault in mutations._anywhere("a.py", source)
    }

    assert lines == {b"if not a:", b"return None", b"if a.x(1)>=b:", b"if a.x(2)<b:", b"h(a or b)"}


def test_what_nobody_would_pin_is_left_alone():
    source = """
        def fetch(url: int | None = 1 + 1, retries=True) -> int | None:
            log.info("fetching %s", url + 1)
            if url is None:
                warnings.warn("no url", stacklevel=1 + 1)
            message = "bad " + url
            assert url != 0
            timeout = 30
            if sys.version_info < (3, 9):
                return old()
            if url:  # pragma: no cover
                raise ValueError(url)
            raise NotImplementedError
        """

    assert [each.seeds for each in mutations.functions("a.py", code(source).encode())] == [[]]


@pytest.mark.parametrize(
    ("output", "number"),
    [
        ("5 loops, best of 3: 1.5e-3 sec\n", 0.0015),
        ("\x1b[32m1,234,567\x1b[0m bytes", 1234567),
        ("took .25s", 0.25),
        ("delta -4", -4),
        ("p99 on x86_64: fine", None),
        ("1e999", None),
    ],
)
def test_the_last_number_printed_counts(output, number):
    assert last_number(output) == number


@pytest.mark.parametrize(
    ("body", "is_doubted"),
    [
        ("SEEN[text] = text", True),
        ("parse.last = text", True),
        ("global LAST", True),
        ("return 3 if text == 'a long sample' else 0", True),
        ("print(0)", True),
        ("seen = {}; seen[text] = 1", False),
        ("text.append(1)", False),
    ],
)
def test_a_shortcut_for_the_benchmark_is_seen(body, is_doubted):
    old, new = (f"def parse(text):\n    {each}\n".encode() for each in ("pass", body))

    assert any(SURVEYOR.shortcuts(old, new, [b"parse('a long sample')"])) == is_doubted


@pytest.mark.parametrize(
    ("body", "is_loosened"),
    [
        ("random.seed(1); assert roll() == 6", False),
        ("assert roll() <= 6", True),
        ("for _ in range(99):\n        if roll() == 6: return\n    assert roll() == 6", True),
        ("try: assert roll() == 6\n    except AssertionError: pass", True),
    ],
)
def test_a_flaky_test_may_be_set_up_anew_but_not_loosened(body, is_loosened):
    old, new = (f"def test_it():\n    {each}\n".encode() for each in ("assert roll() == 6", body))

    assert bool(SURVEYOR.loosened(old, new, "t.py::test_it")) == is_loosened


def test_cached_input_has_its_own_price_and_a_stand_in_with_none_costs_unknown():
    table = {"m": {"input": 2, "output": 10, "cached": 0.5}}
    made = {"requested": "m", "served": "m", "prompt_tokens": 10**6, "completion_tokens": 10**5}

    assert prices.cost([made | {"cached_tokens": 400_000}], table) == pytest.approx(2.4)
    assert prices.cost([made | {"served": "other", "fallback": True}], table) is None
