"""A test is selected when it uses a result that was worked out before it began."""

from textwrap import dedent

import pytest

from eeebot.checks import results
from eeebot.checks.running import Checks
from eeebot.runners.report import is_among
from support.shop import gate_of

# Each defines `get`, whose second call runs no line of `work`.
KEEPERS = {
    "decorator": "@functools.cache\ndef get():\n return work()",
    "wrapped_by_a_call": "def _get():\n return work()\nget = functools.lru_cache()(_get)",
    "global": "V = 0\ndef get():\n global V\n V = V or work()\n return V",
    "method": "V = []\ndef get():\n if not V:\n  V.append(work())\n return V[0]",
    "default": "def get(v={}):\n if not v:\n  v[0] = work()\n return v[0]",
    "class_field": "class C:\n v = 0\ndef get():\n C.v = C.v or work()\n return C.v",
    "own_decorator": "from tools import once\nget = once(work)",
    "another_module": "from tools import V\ndef get():\n V[0] = V.get(0) or work()\n return V[0]",
    "lazy_field": "class C:\n v = 0\n def get(self):\n  if not self.v:\n   self.v = work()\n"
    "  return self.v\nget = C().get",
    "cached_property": "class C:\n @functools.cached_property\n def v(self):\n  return work()\n"
    "c = C()\ndef get():\n return c.v",
    "late_import": "def get():\n import late\n return late.V",
}
WORK = "def work():\n    return 1\n"
FILES = {
    "eeebot.yaml": "{}",
    "tools.py": "V = {}\ndef once(f):\n v = []\n def get():\n  if not v:\n   v.append(f())\n"
    "  return v[0]\n return get\n",
    "late.py": "from late_import_ import work\nV = work()\n",
    "plain.py": "OPTIONS = {}\ndef merged(more):\n    return OPTIONS | more\n"
    "def close():\n    return 1\ndef inner():\n    return 2\ndef outer():\n    return 3\n",
    "table.py": "import os\nROWS = open('rows' + os.extsep + 'txt').read()\n",
    "tests/hooked/conftest.py": "import pytest\ndef pytest_runtest_makereport():\n    len('a')\n"
    "@pytest.fixture\ndef one():\n    return 1\n",
    "tests/hooked/test_hooked.py": "def test_with(one): ...\ndef test_without(): ...\n",
    "about.py": "VERSION = 1\n",
    "tests/first/conftest.py": "import about, builtins\nbuiltins.given = about\n",
    "tests/test_page.txt": ">>> given.VERSION\n1\n",
    "rows.txt": "1",
    "sums.txt": "1",
    "tests/test_names.py": "def test_names():\n    assert ['rows.txt', 'sums.txt']\n",
    "tests/test_table.py": "import table\ndef test_rows():\n    assert table.ROWS\n",
    "tests/test_process.py": "import os\ndef test_it():\n    os.system('cat su??.t?t')\n",
    "tests/test_plain.py": dedent("""
        import pytest, plain
        @pytest.fixture(scope="module")
        def inner():
            yield plain.inner()
            plain.close()
        @pytest.fixture(scope="module")
        def outer(request):
            return plain.outer(), request.getfixturevalue("inner")
        def test_first(outer): ...
        def test_second(outer): ...
        def test_merged():
            assert plain.merged({1: 2})
        def test_last():
            assert not plain.OPTIONS
        """),
}
for way, keeper in KEEPERS.items():
    FILES[f"{way}_/core.py"] = WORK
    FILES[f"{way}_/__init__.py"] = "from .core import work\n"
    FILES[f"by_{way}.py"] = f"import functools\nfrom {way}_ import work\n{keeper}\n"
    FILES[f"tests/test_{way}.py"] = (
        f"from by_{way} import get\ndef test_first(): get()\ndef test_second(): assert get() == 1\n"
    )


@pytest.fixture(scope="module")
def gate(plain_host, tmp_path_factory):
    with gate_of(tmp_path_factory.mktemp("hidden"), FILES) as gate:
        checks = Checks(gate.instance, gate.instance.settings(gate.base)["gate"])
        (gate.run,) = results.runs_of(checks, gate.base)
        gate.whole = gate.run.report()
        assert not gate.whole.failures()
        yield gate


def selected(gate, path, old, new, run=None, whole=None):
    run, whole = run or gate.run, whole or gate.whole
    text = run.checks.repository.read_path(run.tree, path).decode()
    edit = {path: run.checks.repository.add_file(text.replace(old, new).encode())}
    names = results.selected(run, whole, run.checks.repository.edit_tree(run.tree, edit))
    return {
        n.removeprefix("tests/test_") for n in whole.tests if names is None or is_among(n, names)
    }


@pytest.mark.parametrize("way", KEEPERS)
def test_the_later_user_of_a_kept_result(gate, way):
    assert f"{way}_/core.py" not in gate.whole.lines[f"tests/test_{way}.py::test_second"]

    names = selected(gate, f"{way}_/core.py", "return 1", "return 2")

    assert names == {f"{way}.py::test_first", f"{way}.py::test_second"}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("return 3", "return 0", {"first", "second"}),  # A fixture that asks for another.
        ("return 1", "return 1 / 0", {"first", "last"}),  # Its teardown.
        ("OPTIONS | more", "more | OPTIONS", {"merged"}),
        ("OPTIONS | more", "OPTIONS.update(more) or more", {"first", "second", "merged", "last"}),
    ],
)
def test_shared_fixtures_and_a_new_change_to_what_is_shared(gate, old, new, expected):
    assert selected(gate, "plain.py", old, new) == {f"plain.py::test_{each}" for each in expected}


def test_a_data_file_that_one_test_names_may_be_read_at_import_or_by_a_process(gate):
    assert "table.py::test_rows" in selected(gate, "rows.txt", "1", "")
    assert selected(gate, "sums.txt", "1", "") == {"names.py::test_names", "process.py::test_it"}


def test_a_line_after_a_long_loop_at_import(gate):
    files = {
        "plain.py": "def build(n):\n    for _ in range(n): pass\n    if n:\n        return 7\n"
        "BUILT = build(300_000)\n",
        "tests/test_plain.py": "import plain\ndef test_built(): assert plain.BUILT == 7\n"
        "def test_empty(): plain.build(0)\n",
    }
    run = gate.run._replace(tree=gate.tree(files), files=["tests/test_plain.py"])

    assert "plain.py::test_built" in selected(gate, "plain.py", "7", "8", run, run.report())


def test_a_hook_that_runs_between_the_tests(gate):
    names = selected(gate, "tests/hooked/conftest.py", "'a'", "1")

    assert len(names - {"page.txt::test_page.txt"}) == 2


def test_a_page_of_doctests_that_is_given_its_names(gate):
    assert "page.txt::test_page.txt" in selected(gate, "about.py", "1", "2")
