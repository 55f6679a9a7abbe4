import re
import shutil

from eeebot.base.home import HOME
from support.scripted_model import finish, write

HARNESS = ("lib", "bin", "hooks", "host", "schemas")
# Each example's table, and the import and the line that CONTRIBUTING says to add to it.
LINES = {
    "gate/judge.py": ("RULES", "eeebot.gate.rules import debuggers", "Rule(debuggers.check)"),
    "checks/kinds.py": ("KINDS", "eeebot.checks import conflicts", "Kind(conflicts.failures)"),
}


def test_a_new_rule_and_a_new_kind_of_check_each_take_one_file_and_one_line(
    project, model, tmp_path
):
    for name in HARNESS:
        shutil.copytree(HOME / name, tmp_path / name)
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(HOME / name, tmp_path)
    package, page = tmp_path / "lib/eeebot", (HOME / "CONTRIBUTING.md").read_text()
    for path, code in re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (package / path).write_text(code)
    for path, (table, imported, line) in LINES.items():
        assert f"`{line}` in `{table}`" in page
        source = (package / path).read_text()
        added = f"from {imported}\n{table} = [{line},"
        (package / path).write_text(source.replace(f"{table} = [", added))
    project.configure(surface=["docs/"])
    project.commit({"docs/a.md": "<<<<<<< ours\n"})
    model.will(
        *(write("docs/a.md", "breakpoint()\n"), finish()), *(write("docs/a.md", "# A\n"), finish())
    )

    said = project.eeebot("cycle", PYTHONPATH=str(tmp_path / "lib"))

    assert "defect: Settle the merge conflicts" in said and "merged into main" in said
    assert "docs/a.md starts a debugger" in str(model.heard())
