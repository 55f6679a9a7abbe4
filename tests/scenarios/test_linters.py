"""The checks that `init` finds, and what they do to a cycle."""

import yaml

from eeebot.adopt.init import init
from support.project import SHELF, SHELF_FILES, Project
from support.remotes import wish
from support.scripted_model import edit, finish, propose

PYPROJECT = """\
[tool.ruff.lint]
select = ["F"]

[tool.mypy]
files = ["scripts"]
follow_imports = "skip"

[tool.black]
"""
HOOKS = """\
repos:
  - repo: https://example.org/hooks
    rev: v1
    hooks: [{id: check-yaml}, {id: mypy}]
  - repo: local
    hooks:
      - {id: no-print, language: pygrep, entry: '\\bprint\\(', types: [python], exclude: ^tests/}
      - {id: tabs, language: system, entry: "sed -i 's/\\t/ /'", files: \\.py$}
      - {id: absent, language: system, entry: no-such-tool}
      - {id: staged, language: system, entry: git diff --cached --check}
      - {id: slow, language: system, entry: 'false', stages: [pre-push]}
"""
END = "    return sum(prices)\n"
SLOPPY = "\n\ndef mean(prices: list[int]) -> str:\n    import os\n    print(1)\n    return 1\n"
CLEAN = "\n\ndef mean(prices: list[int]) -> float:\n    return sum(prices) / len(prices)\n"


def test_new_findings_are_red_and_then_missing_proof_needs_a_person(tmp_path, model):
    files = {"pyproject.toml": PYPROJECT, ".pre-commit-config.yaml": HOOKS, "old.py": "import os\n"}
    project = Project.create(tmp_path, SHELF_FILES | files)
    hook = tmp_path / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh -e\n# No secrets.\n! grep -r 'pass word' scripts\n")
    hook.chmod(0o755)

    notes = "\n".join(init(tmp_path).notes)

    checks = yaml.safe_load(project.read("eeebot.yaml"))["gate"]["checks"]
    assert [c["name"] for c in checks] == ["ruff", "mypy", "no-print", "tabs", "pre-commit"]
    assert "ruff has 1 finding already" in notes and "check-yaml, since pre-commit fetches" in notes
    assert notes.count("since it is not installed") == 2 and "staged, since it needs Git" in notes
    wish(project, "Add the mean")
    replies = (edit(SHELF, END, END + SLOPPY), finish(), edit(SHELF, SLOPPY, CLEAN), finish())
    model.will(propose("Add the mean", [SHELF]), *replies, finish())

    record = project.cycle()

    heard = model.requests[3]["messages"][-1]["content"]
    assert "The gate is red" in heard and "old.py" not in heard
    assert all(f"`{name}` has 1 new finding" in heard for name in ("ruff", "mypy", "no-print"))
    assert (record["outcome"], record["gate"]["findings"][0]["rule"]) == ("in_review", "proof")
