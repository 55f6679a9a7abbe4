import ast

from eeebot.base.home import PACKAGE

LAYERS = [
    {"cli"},
    {"cycle", "night", "heartbeat", "site", "adopt", "audit", "host", "selfpatch", "landing"},
    {"demand", "agent", "githooks", "fitness", "gate", "checks", "runners"},
    {"state", "llm", "sandbox"},
    {"settings"},
    {"git"},
    {"base"},
]
DEPTH = {package: depth for depth, layer in enumerate(LAYERS) for package in layer}
STAGES = ["demand", "propose", "dedup", "execute", "gate", "integrate", "scorecard"]


def imports():
    """Every pair of an importing module and what it imports, each as a list of names."""
    for file in PACKAGE.glob("*/**/*.py"):
        module = list(file.relative_to(PACKAGE).with_suffix("").parts)
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{file} has a relative import"
                yield from ((module, [*node.module.split("."), a.name]) for a in node.names)


IMPORTS = list(imports())
OWN = [(module, name[1:]) for module, name in IMPORTS if name[0] == "eeebot"]


def test_imports_point_down():
    assert OWN
    assert [(a, b) for a, b in OWN if DEPTH[a[0]] > DEPTH[b[0]]] == []


def test_only_the_scripts_import_a_stage():
    assert [(a, b) for a, b in OWN if b[0] == "cycle" and b[1] in STAGES] == []


def test_only_the_git_package_imports_dulwich():
    assert {module[0] for module, name in IMPORTS if name[0] == "dulwich"} == {"git"}


def test_the_judges_ask_no_model():
    judges = [(a, b) for a, b in OWN if a[0] in ("gate", "fitness")]
    assert [(a, b) for a, b in judges if b[0] == "llm" and b[1] != "calls"] == []
