import ast

import pytest

from eeebot.base.errors import EeebotError
from eeebot.base.home import PACKAGE
from eeebot.settings.approvals import require_approvable, require_unmoved

LAYERS = [
    {"cli"},
    {"cycle", "night", "heartbeat", "site"},
    {"adopt", "audit", "host", "selfpatch", "survey"},
    {"landing", "forge"},
    {"demand", "agent"},
    {"githooks", "fitness"},
    {"gate"},
    {"checks"},
    {"runners"},
    {"state", "llm", "sandbox"},
    {"settings"},
    {"git"},
    {"base", "aliases"},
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


def test_only_the_runners_parse_python_or_know_pytest():
    assert {module[0] for module, name in IMPORTS if name[0] == "ast"} == {"runners"}
    assert [(a, b) for a, b in OWN if b[:2] == ["runners", "python"] and a[0] != "runners"] == []
    sources = (file for file in PACKAGE.rglob("*.py") if "starter" not in file.parts)
    knowing = {
        file.relative_to(PACKAGE).parts[0] for file in sources if "pytest" in file.read_text()
    }
    assert knowing == {"runners"}


def test_no_module_that_judges_can_be_approved_for_the_loop_to_change():
    judging = (
        "base",
        "checks",
        "fitness",
        "gate",
        "git",
        "githooks",
        "landing",
        "runners",
        "sandbox",
    )
    relied_on = {"/".join(b[:2]) for a, b in OWN if a[0] in judging and a[0] != "landing"}
    paths = [f"lib/eeebot/{name}.py" for name in relied_on if (PACKAGE / f"{name}.py").exists()]
    paths += (f"lib/eeebot/{package}/new.py" for package in (*judging, "brand_new"))
    for path in paths:
        with pytest.raises(EeebotError, match="cannot be approved"):
            require_approvable([path])


def test_an_approved_file_that_has_moved_is_told_its_new_path():
    require_unmoved(["lib/eeebot/demand/queue.py", "docs/gate.md"])
    with pytest.raises(EeebotError, match=r"has moved to lib/eeebot/host/channels\.py"):
        require_unmoved(["lib/eeebot/heartbeat/channels.py"])
