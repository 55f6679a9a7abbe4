"""Rules that hold in one place for everything: redaction, damaged files, and what is remembered."""

import os
import shutil
import subprocess
import sys

import pytest

from eeebot.base.home import HOME, PACKAGE
from eeebot.base.text import one_line
from eeebot.gate.verdicts import headline
from eeebot.state import flight
from support.dashboard import outlet, published
from support.project import FIX, SHELF, SHELF_FILES, Project, run
from support.scripted_model import edit, finish, propose, write
from support.shop import gate_of

KEY = "q7Lm2Zx9Rt4Vb8Nc5Kd"
PERSON = {
    f"GIT_{who}_{part}": "person" for who in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
}
GARBLED = [b"", b"\x00\xff{", b"[1]"]


def test_a_secret_is_not_stored_sent_or_shown_whichever_way_it_comes(broken, model):
    os.environ["EEEBOT_API_KEY"] = KEY
    shown = broken.eeebot("pause", "--reason", f"rotating {KEY}") + broken.eeebot("status")
    broken.eeebot("resume")
    shown += broken.eeebot("ask", f"Mend the total in {SHELF}, as {KEY} says")
    model.will(propose(f"Use {KEY}", [SHELF]), FIX[1], finish(f"Done with {KEY}"))

    record = broken.cycle()

    shown += broken.eeebot("show", record["id"]) + broken.eeebot("log", "--json")
    files = [file.read_bytes() for file in broken.private.rglob("*") if file.is_file()]
    assert record["outcome"] == "integrated" and "[secret]" in shown
    assert KEY not in shown + broken.git("log", "--all", "-p")
    assert not any(KEY.encode() in content for content in files)
    assert KEY not in str(
        [m for r in model.requests for m in r["messages"] if m["role"] != "assistant"]
    )


def test_cutting_a_text_leaves_no_half_of_a_secret():
    os.environ["EEEBOT_API_KEY"] = KEY

    assert KEY[:8] not in one_line(f"the key is {KEY}, and more follows", 25)


@pytest.mark.parametrize("content", GARBLED)
def test_damaged_caches_are_rebuilt(project, content):
    idle = project.make("cycle")
    for name in ("idle.json", "local-ci.json", "cache.sqlite"):
        (project.private / name).write_bytes(content)

    assert project.make("cycle") == idle


@pytest.mark.parametrize(
    "name",
    ["flight/demand.json", "flight/dedup.json", "flight/calls.json", "flight/opened-on.json"],
)
def test_a_cycle_that_cannot_be_read_is_closed_as_interrupted(broken, model, name):
    model.will(*FIX)
    broken.stages("demand", "propose", "dedup")
    (broken.private / name).write_bytes(b"{")

    record = broken.cycle()

    assert record["outcome"] == "interrupted" and name.removeprefix("flight/") in record["reason"]
    assert not flight.current(broken.private)
    broken.assert_sound()


def test_any_other_damaged_file_is_named_with_the_remedy(project):
    (project.private / "moving.json").write_bytes(b"")

    message = project.refusal("cycle")

    assert "moving.json is damaged" in message and "Delete it" in message


def test_a_verdict_is_not_kept_when_a_check_could_not_run(tmp_path):
    tool = tmp_path / "repository/tools/lint"
    files = SHELF_FILES | {"eeebot.yaml": "gate: {carry: [tools]}", ".gitignore": "tools"}
    with gate_of(tmp_path / "repository", files) as gate:
        tool.parent.mkdir()
        change = ({SHELF: SHELF_FILES[SHELF] + "# Whole cents.\n"},)
        assert "exit status 127" in gate.says(*change, check={"command": "tools/lint"})
        tool.write_text("#!/bin/sh\n")
        tool.chmod(0o755)

        assert gate.judge(*change, check={"command": "tools/lint"})["result"] == "green"


@pytest.mark.parametrize(
    "path", ["scripts/ruff.toml", "scripts/deep/.ruff.toml", "scripts/rules.cfg"]
)
def test_a_checks_configuration_is_as_locked_as_its_script(tmp_path, path):
    with gate_of(tmp_path, SHELF_FILES) as gate:
        command = "ruff check scripts && lint --config scripts/rules.cfg"

        said = gate.says({path: "[lint]\nselect = []\n"}, check={"command": command})

    assert f"{path} configures the check" in said


def test_a_test_of_a_module_that_is_yet_to_be_written_is_a_defect(project, model):
    project.configure(surface=["rates.py", "scripts/", "tests/"])
    project.commit(
        {"tests/test_rates.py": "import rates\n\n\ndef test_vat():\n    assert rates.VAT\n"}
    )
    model.will(propose("Write the rates", ["rates.py"]), write("rates.py", "VAT = 20\n"), finish())

    record = project.cycle()

    assert (record["demand"]["kind"], record["outcome"]) == ("defect", "integrated")


def test_what_a_script_fails_to_import_is_a_defect_unless_it_is_a_dependency(project):
    test = """
import subprocess, sys
def run(name):
    done = subprocess.run([sys.executable, f"scripts/{name}.py"], capture_output=True, text=True)
    assert not done.returncode, done.stderr
"""
    imports = {"own": "prices", "typo": "shelff", "dependency": "left_pad"}
    test += "".join(f"def test_{name}(): run({name!r})\n" for name in imports)
    files = {f"scripts/{name}.py": f"import {module}\n" for name, module in imports.items()}
    files |= {"lib/prices/__init__.py": "", "requirements.txt": "left-pad\n"}
    files[".gitignore"] = "/prices.py\n"  # As if a build made it.
    project.commit(files | {"tests/test_scripts.py": test})
    project.configure(surface=["scripts/", "tests/"])

    project.make("local-ci")

    feed = project.state("feeds/local-ci.yaml")
    assert [each["test"].partition("::test_")[2] for each in feed["defects"]] == ["own", "typo"]
    assert feed["environment"] == ["the module left_pad is not installed"]


def test_a_verdict_with_no_test_behind_it_says_so(project, model):
    project.commit({"scripts/backup.sh": "tar cf out.tar data\n"})
    project.configure(gate={"core_tests": []})
    project.pretend_the_suite_takes(600)
    project.eeebot("ask", "Compress the backup")
    model.will(
        propose("Compress", []), edit("scripts/backup.sh", "cf", "czf ("), finish(), finish()
    )

    record = project.cycle()

    assert headline(record["gate"]) == "eeebot has no way to test scripts/backup.sh"
    assert "nothing was tested" in project.eeebot("show", record["id"])


def test_the_caches_version_follows_the_code_and_not_its_times(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "lib/eeebot")
    shutil.copytree(HOME / "schemas", tmp_path / "schemas")
    shutil.copy(HOME / "Makefile", tmp_path)

    def version():
        code = "from eeebot.base import cache; print(cache._release())"
        return run(sys.executable, "-c", code, PYTHONPATH=str(copy.parent)).stdout

    first, file = version(), copy / "runners/python/syntax/outline.py"
    times = file.stat()
    os.utime(file, (1, 1))
    assert version() == first
    file.write_text(file.read_text() + "# Another release.\n")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert version() != first


def test_an_instance_of_the_first_release_goes_on_after_an_upgrade(tmp_path, model):
    old = subprocess.run(["git", "-C", HOME, "archive", "3727ed8"], capture_output=True)
    if old.returncode:
        pytest.skip("this copy has no history")
    (tmp_path / "old").mkdir()
    subprocess.run(["tar", "-xC", tmp_path / "old"], input=old.stdout, check=True)
    released = {"PYTHONPATH": str(tmp_path / "old/lib")}
    project = Project.create(tmp_path / "shelf", SHELF_FILES)
    project.eeebot("init", project.root, **released)
    project.break_the_shelf()
    model.will(*FIX)
    project.eeebot("cycle", **released)
    [first] = project.records()
    pages = outlet(tmp_path / "pages.git")
    project.eeebot("publish", **released)

    # Another fault, since the first one again would be a person's revert of its repair.
    project.commit({SHELF: project.read(SHELF).replace("sum(prices)", "min(prices)")})
    model.will(edit(SHELF, "min(prices)", "sum(prices) + 0"), finish())
    assert "merged into main" in project.eeebot("cycle")
    project.git("switch", "-qc", "bad")
    project.break_the_shelf()
    project.git("switch", "-q", "main")
    refused = run("git", "merge", "--no-ff", "bad", cwd=project.root, status=1, **PERSON)

    assert "test_total failed" in refused.stderr
    assert "sum(prices)" in project.eeebot("show", first["id"])
    assert "files changed" in published(project)
    assert "Landed since yesterday" in pages.git("show", "HEAD:index.html")
