"""`eeebot init` on projects as they are."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

from eeebot.adopt.init import init
from eeebot.base.errors import EeebotError
from support.project import SHELF_FILES, Project, eeebot, refusal, run
from support.scripted_model import edit, finish, propose

CODE = "def double(n):\n    return n * 2\n"
PYTEST = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")


def checks(module):
    return f"from {module} import double\n\n\ndef test_double():\n    assert double(3) == 6\n"


def settings_of(project):
    return yaml.safe_load(project.git("show", "HEAD:eeebot.yaml"))


def with_environment(project, name=".venv", leads_to=()):
    """Its own environment, with a copy of pytest. Returns its site-packages."""
    folder = project.root / name
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (folder / ".gitignore").write_text("*\n")
    (packages,) = folder.glob("lib/*/site-packages")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if package.stem in PYTEST:
            run("cp", "-R", package, packages)
    (packages / "editable.pth").write_text("".join(f"{project.root / p}\n" for p in leads_to))
    return packages


def everything_in(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def refused(project, **options):
    """What `init` says, having left all as it was."""
    before = everything_in(project.root)
    with pytest.raises(EeebotError) as caught:
        init(project.root, **options)
    assert everything_in(project.root) == before
    return str(caught.value)


@pytest.mark.parametrize(
    ("files", "surface"),
    [
        ({"twice/__init__.py": CODE, "test/test_it.py": checks("twice")}, "test/ twice/"),
        ({"src/twice/__init__.py": CODE, "tests/test_it.py": checks("twice")}, "src/ tests/"),
        ({"twice.py": CODE, "test_it.py": checks("twice")}, "test_it.py tests/ twice.py"),
        ({"twice.py": CODE, "t/test_it.py": checks("twice"), "NEWS": ""}, "NEWS t/ twice.py"),
        ({"twice/__init__.py": CODE, "twice/tests/test_it.py": checks("twice")}, "twice/"),
    ],
    ids=["flat", "src", "single file", "change log", "tests inside"],
)
def test_each_layout_gets_its_own_surface_and_core_set(tmp_path, files, surface):
    project = Project.create(tmp_path, files | {"setup.py": "", "noxfile.py": ""}, "trunk")

    setup = init(project.root)

    assert settings_of(project)["surface"] == surface.split()
    assert settings_of(project)["gate"]["core_tests"] == [p for p in files if "test_" in p]
    assert setup.choices["tests"].endswith("no defects")
    assert project.state("instance.yaml")["main"] == "trunk"
    project.assert_sound()


def test_it_says_what_it_chose_spares_unsaved_work_and_is_harmless_to_repeat(tmp_path):
    project = Project.create(tmp_path, SHELF_FILES | {".gitignore": b"*.log\r\n*.tmp"})
    project.write({"scripts/shelf.py": "half done", "staged.txt": "", "untracked.txt": ""})
    project.git("add", "staged.txt")
    unsaved = project.git("status", "--porcelain")

    said = eeebot("init", project.root).stdout
    refs, hooks = project.refs(), everything_in(project.root / ".git/hooks")
    init(project.root)

    assert "surface   scripts/ tests/\n" in said and "no defects" in said and " cycle\n" in said
    assert project.git("show", "--format=", "--name-only").split() == [".gitignore", "eeebot.yaml"]
    assert (project.root / ".gitignore").read_bytes() == b"*.log\r\n*.tmp\r\n/eeebot-state/\r\n"
    assert project.git("status", "--porcelain") == unsaved
    assert (project.refs(), everything_in(project.root / ".git/hooks")) == (refs, hooks)


def test_the_state_is_ignored_on_a_branch_from_before_the_adoption(project):
    project.git("switch", "-qc", "old", "HEAD~")
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("path", [".gitignore", "eeebot.yaml"])
def test_unsaved_work_in_a_file_that_it_must_commit_stops_it(tmp_path, path):
    project = Project.create(tmp_path, SHELF_FILES)
    project.write({path: "# Mine\n"})

    assert f"{path} has uncommitted changes" in refused(project)


@pytest.mark.parametrize(
    ("files", "note"), [({}, "a test of its own"), ({"tests.py": checks("twice")}, "python_files")]
)
def test_a_project_without_tests_is_adopted_with_a_note(tmp_path, files, note):
    project = Project.create(tmp_path, {"twice.py": CODE} | files)

    setup = init(project.root)

    assert "there are no tests" in setup.choices["tests"] and note in " ".join(setup.notes)
    assert "tests/" in settings_of(project)["surface"]


def test_an_editable_install_in_the_projects_own_venv_runs_the_candidate(tmp_path, model, confined):
    fault = CODE.replace("*", "+")
    files = {"lib/twice/__init__.py": fault, "tests/test_it.py": checks("twice")}
    project = Project.create(tmp_path, files | {"pytest.ini": "[pytest]\naddopts = -p own\n"})
    (with_environment(project, "venv", ["lib"]) / "own.py").touch()

    setup = init(project.root)
    model.will(propose(), edit("lib/twice/__init__.py", "+", "*"), finish())

    assert setup.has_defects and setup.choices["python"] == str(project.root / "venv/bin/python")
    assert project.cycle()["outcome"] == "integrated"


def test_an_installed_copy_that_would_hide_every_change_is_refused(tmp_path):
    files = {"lib/twice/__init__.py": CODE, "tests/test_it.py": checks("twice")}
    project = Project.create(tmp_path, files)
    Project(with_environment(project)).write(
        {
            "twice/__init__.py": CODE,
            "twice-1.dist-info/RECORD": "twice/__init__.py,,\n",
            "twice-1.dist-info/direct_url.json": f'{{"url": "{project.root.as_uri()}"}}',
        }
    )

    assert "pip install -e ." in refused(project)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"test_it.py": "import numpyy\n"}, "numpyy is not installed"),
        ({"test_it.py": "", "pytest.ini": "[pytest]\naddopts = --covv\n"}, "--covv"),
        ({"test_it.py": checks("twice"), "lib/twice/__init__.py": CODE}, "lib/twice is not inst"),
        ({"test_it.py": checks("twice"), "twice.c": ""}, "twice is not built"),
        ({"test_it.py": checks("twice"), ".gitignore": "twice.py\n"}, "--prepare COMMAND"),
    ],
    ids=["dependency", "plugin", "not installed", "not compiled", "not generated"],
)
def test_a_broken_environment_is_an_error_and_nothing_is_written(tmp_path, files, words):
    assert words in refused(Project.create(tmp_path, files))


def test_a_venv_without_pytest_is_named(tmp_path):
    project = Project.create(tmp_path, SHELF_FILES)
    run(sys.executable, "-m", "venv", "--without-pip", project.root / ".venv")

    assert "pytest is not installed for" in refusal("init", project.root)


def test_a_missing_generated_file_is_no_demand_while_other_tests_pass(tmp_path):
    files = SHELF_FILES | {"tests/test_it.py": checks("twice"), ".gitignore": "twice.py\n"}

    setup = init(Project.create(tmp_path, files).root)

    assert not setup.has_defects and "twice.py is missing" in setup.choices["tests"]


def generated_project(folder, **more):
    reads = "\n\ndef test_data():\n    assert open('pkg/data/a.bin').read() == 'a'\n"
    files = {"pkg/__init__.py": "", "tests/test_it.py": checks("pkg._made") + reads}
    project = Project.create(folder, files | {".gitignore": "_*e.py\n*.bin\n*.txt\n.env\n"} | more)
    project.write({"pkg/_made.py": CODE, "pkg/data/a.bin": "a", "pkg/data/b.bin": "b"})
    project.write({"pkg/notes.txt": "Unneeded", ".env": "KEY=1", "pkg/unsaved.py": ""})
    return project


def test_just_the_ignored_files_that_the_tests_need_are_carried(tmp_path):
    project = generated_project(tmp_path)

    setup = init(project.root)

    assert settings_of(project)["gate"]["carry"] == ["pkg/_made.py", "pkg/data/**/*.bin"]
    assert setup.choices["tests"].startswith("2 in") and not setup.has_defects


def test_settings_that_exist_are_kept_and_it_says_what_they_lack(tmp_path):
    project = generated_project(tmp_path, **{"eeebot.yaml": "charter: Mine\n"})

    line = refused(project).split("`")[-2]
    project.commit({"eeebot.yaml": f"charter: Mine\ngate:\n  {line}\n"})
    written = project.read("eeebot.yaml")

    assert not init(project.root).has_defects and project.read("eeebot.yaml") == written


def test_a_build_step_is_tried_and_then_kept(tmp_path):
    files = {"test_it.py": checks("twice"), "twice.in": CODE, ".gitignore": "twice.py\n"}
    project = Project.create(tmp_path, files)
    assert "Mend that command" in refused(project, prepare="cp nothing twice.py")

    said = eeebot("init", project.root, "--prepare", "cp twice.in twice.py").stdout

    assert settings_of(project)["gate"]["prepare"] == "cp twice.in twice.py"
    assert "no defects" in said and not (project.root / "twice.py").exists()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("update-index --index-version 4", "version 4"),
        ("update-index --split-index", "split index"),
        ("sparse-checkout set --sparse-index scripts", "sparse"),
    ],
)
def test_an_index_that_would_be_damaged_is_refused_and_the_remedy_works(tmp_path, command, words):
    project = Project.create(tmp_path, SHELF_FILES)
    project.git(*command.split())

    message = refused(project)
    subprocess.run(message.split("`")[1], shell=True, cwd=project.root, check=True)
    init(project.root)

    assert words in message
    project.assert_sound()


def test_a_format_taken_up_after_adoption_stops_cycles_but_not_uninstall(broken):
    broken.git("update-index", "--index-version", "4")

    assert "version 4" in broken.refusal("cycle")
    assert "as they were" in broken.eeebot("uninstall")


def test_repositories_that_would_be_misread_are_refused(tmp_path):
    source = Project.create(tmp_path / "source", {"eeebot.yaml": "integrate: {remote: origin}\n"})
    source.commit(SHELF_FILES)
    source.git("config", "uploadpack.allowFilter", "true")
    url = source.root.as_uri()
    source.git("init", "-q", "--object-format=sha256", "../sha256")
    source.git("clone", "-q", "--filter=blob:none", url, "../partial")
    source.git("clone", "-q", "--depth=1", url, "../shallow")
    source.git("clone", "-q", "--bare", url, "../shared.git")
    source.git("-C", "../shared.git", "worktree", "add", "-q", "../bare", "main")
    source.git("clone", "-q", url, "../reftable")
    source.git("-C", "../reftable", "config", "extensions.refStorage", "reftable")

    for kind in ("sha256", "partial", "shallow", "bare", "reftable"):
        assert kind in refused(Project(tmp_path / kind)).replace(str(tmp_path / kind), "")
