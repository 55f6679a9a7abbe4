import pytest

from eeebot.gate import protected_files
from eeebot.runners.python.import_graph import ImportGraph

TEST, OTHER, TARGET = "tests/test_it.py", "tests/test_other.py", "pkg/target.py"
START = {
    "pkg/__init__.py": "",
    TARGET: "",
    "pkg/data/a.json": "1",
    "other.py": "",
    OTHER: "import other",
}

WAYS = {
    "two imports": {
        TEST: "import pkg.a",
        "pkg/a.py": "import pkg.b",
        "pkg/b.py": "import pkg.target",
    },
    "a relative import": {TEST: "from pkg.sub import a", "pkg/sub/a.py": "from .. import target"},
    "a re-export": {TEST: "import pkg", "pkg/__init__.py": "from .target import *"},
    "a fixture": {"tests/deep/test_it.py": "", "tests/deep/conftest.py": "import pkg.target"},
    "pytest_plugins": {TEST: "pytest_plugins = ['extra']", "extra.py": "import pkg.target"},
    "a subprocess": {TEST: "run([sys.executable, ROOT / 'pkg' / 'target.py'])"},
    "python -m": {TEST: "run('python -m pkg --help')", "pkg/__main__.py": "from . import target"},
    "a shell script": {TEST: "run('bin/go')", "bin/go": "#!/bin/sh\npython pkg/target.py"},
    "a console script": {
        TEST: "run(['tool'])",
        "pyproject.toml": "[project.scripts]\ntool = 'pkg.target:main'",
    },
    "a patched name": {TEST: "patch('pkg.target.thing')"},
    "a computed import": {TEST: "import_module(f'pkg.{name}')"},
    "an import of anything": {TEST: "import loader", "loader.py": "import_module(name)"},
    "a walk of the package": {TEST: "for file in Path('pkg').iterdir(): run(file)"},
    "a settings file": {TEST: "load('app.yaml')", "app.yaml": "handler: pkg.target:main"},
    "a doctest file": {"docs/it.rst": ">>> from pkg import a, target\n"},
}
WAYS_TO_DATA = {
    "its name": {TEST: "open('pkg/data/a.json')"},
    "a glob": {TEST: "glob('pkg/*/*.json')"},
    "its folder": {TEST: "load(ROOT / 'data' / name)"},
    "a computed name": {TEST: "open(f'{ROOT}/{name}.json')"},
    "its package": {TEST: "import pkg.target", TARGET: "HERE = Path(__file__).parent"},
}


def reach_in(shop, files):
    empty = shop.repository.edit_tree(None, {})
    return ImportGraph(shop.repository, shop.instance.cache, shop.tree(files, empty))


@pytest.mark.parametrize("way", WAYS | WAYS_TO_DATA)
def test_the_test_is_selected_and_its_neighbour_is_not(shop, way):
    files, changed = (WAYS[way], TARGET) if way in WAYS else (WAYS_TO_DATA[way], "pkg/data/a.json")

    affected = reach_in(shop, START | files).affected_by([changed])

    assert next(iter(files)) in affected and OTHER not in affected


def test_a_plugin_of_the_whole_run_selects_everything(shop):
    files = START | {"pytest.ini": "[pytest]\naddopts = -p pkg.target"}

    assert OTHER in reach_in(shop, files).affected_by([TARGET])


@pytest.mark.parametrize(
    ("command", "asked", "judges"),
    [
        ("sh check.sh", "Make check.sh pass", {"check.sh", "verify_sums.py"}),
        ("make check", "", {"check.sh", "verify_sums.py"}),
        ("python -m probe", "Add up", {"probe.py"}),
        ("python probe.py", "Stop probe.py from crashing", set()),
        ("python report.py --total", "Add up", set()),
        ("python probe.py | grep 42", "", set()),
        ('test "$(python probe.py)" = 42', "", set()),
        ("python report.py | diff - out.txt", "", {"out.txt"}),
        ("grep -q total out.txt", "", set()),
        ("python 'unclosed", "", set()),
    ],
)
def test_what_a_check_relies_on_is_told_from_what_it_checks(shop, command, asked, judges):
    files = dict.fromkeys(("probe.py", "report.py", "verify_sums.py", "out.txt"), "")
    files |= {"check.sh": "python verify_sums.py report.py", "Makefile": "check:\n\tsh check.sh"}

    reach = reach_in(shop, files | {TEST: "import report"})

    assert protected_files.judges_in(command, asked, reach) == judges
