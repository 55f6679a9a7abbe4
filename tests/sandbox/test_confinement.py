"""The real bubblewrap, against files and a loopback server that each test makes."""

import os
import shlex
import socket
import venv
from contextlib import closing
from types import SimpleNamespace

import pytest

from eeebot.git import folders
from eeebot.git.repository import Repository
from eeebot.runners.sandbox import Sandbox
from eeebot.sandbox import process, usage
from support.project import Project

PATIENCE = 300


@pytest.fixture
def repository(confined, tmp_path):
    project = Project.create(tmp_path / "project", {"kept.txt": "committed"})
    project.write({"untracked.txt": "private"})
    with closing(Repository(project.root)) as repository:
        yield repository


@pytest.fixture
def scratch(repository):
    with Sandbox(repository).scratch(repository.tip("main")) as scratch:
        yield scratch


def python(scratch, source):
    return scratch.shell(f"python -c {shlex.quote(source)}", PATIENCE)


def test_a_server_on_the_host_is_out_of_reach(scratch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()

        result = python(scratch, f"import socket; socket.create_connection({server.getsockname()})")

    assert "ConnectionRefusedError" in result.output


def test_no_key_is_handed_in(scratch):
    os.environ["EEEBOT_API_KEY"] = "made-up-for-this-test"

    output = scratch.shell("env", PATIENCE).output

    assert "TMPDIR=" in output and "made-up" not in output


def test_only_the_committed_tree_is_in_sight_even_through_a_link(scratch, tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "notes").write_text("private")
    os.environ["HOME"] = str(home)

    command = f"ls -A; ln -s {home}/notes link; cat link ~/notes {home}/notes .git/HEAD 2>/dev/null"
    assert scratch.shell(command, PATIENCE).output == "kept.txt\n"


def test_held_out_checkers_stay_hidden_inside_a_visible_folder(repository, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (heldout := tmp_path / "env/heldout").mkdir()
    (heldout / "total.yaml").write_text("expect: 42")
    os.environ.update(EEEBOT_PYTHON=str(tmp_path / "env/bin/python"), EEEBOT_HELDOUT=str(heldout))

    with Sandbox(repository).scratch(repository.tip("main")) as scratch:
        listed = scratch.shell(f"ls -R {tmp_path}/env; touch {tmp_path}/env/new", PATIENCE).output

    assert "pyvenv.cfg" in listed and "total.yaml" not in listed and "Read-only" in listed


def test_only_the_scratch_tree_keeps_what_is_written(scratch, repository):
    scratch.shell("echo new > kept.txt; echo x > ../beside; echo x > /tmp/left", PATIENCE)

    assert (scratch.tree / "kept.txt").read_text() == "new\n"
    assert (repository.root / "kept.txt").read_text() == "committed"
    assert not (repository.root.parent / "beside").exists()
    assert scratch.shell("cat /tmp/left", PATIENCE).status == 1


def test_a_link_left_in_place_of_the_report_is_not_followed(scratch, repository):
    link = ["/bin/ln", "-s", str(repository.root / "untracked.txt"), "{tmp}/events"]

    result, taken = scratch.run(link, PATIENCE, take="events")

    assert (result.status, taken) == (0, b"")


def test_a_daemon_dies_with_the_call(scratch):
    start = """
import fcntl, os, time
held = open("lock", "w")
fcntl.flock(held, fcntl.LOCK_EX)
if not os.fork():
    os.setsid()
    os.closerange(0, 3)
    os.fork() or time.sleep(600)
"""
    assert python(scratch, start).status == 0
    waiting = ["flock", "--timeout", "120", str(scratch.tree / "lock"), "true"]
    assert process.run_capped(waiting, scratch.tree, os.environ, PATIENCE).status == 0


def test_a_hang_is_stopped(scratch):
    assert scratch.shell("trap '' TERM; sleep 600", 0.2).stopped == "was stopped after 0 s"


def test_one_process_cannot_take_the_memory(scratch):
    assert (
        "MemoryError"
        in python(scratch, f"[bytes({usage.memory_cap() // 2}) for _ in (1, 2)]").output
    )


def test_nor_can_several_together(scratch, monkeypatch):
    monkeypatch.setattr(usage, "MAX_MEMORY_BYTES", 64 * 2**20)
    share = "import os, time; os.fork(); os.fork(); kept = b'x' * 20_000_000; time.sleep(600)"

    assert "more than 64 MiB of memory" in python(scratch, share).stopped


def test_a_crowd_of_processes_is_stopped(scratch, monkeypatch):
    monkeypatch.setattr(usage, "MAX_PROCESSES", 10)

    result = scratch.shell("for n in $(seq 12); do sleep 600 & done; wait", PATIENCE)

    assert "more than 10 processes" in result.stopped


def test_filling_the_disk_is_stopped(scratch, monkeypatch):
    def a_disk_of_three_megabytes(_):
        used = sum(file.stat().st_size for file in scratch.tree.iterdir())
        return SimpleNamespace(free=3_000_000 - used)

    monkeypatch.setattr(usage, "shutil", SimpleNamespace(disk_usage=a_disk_of_three_megabytes))

    result = scratch.shell("head -c 2000000 /dev/zero > heap; sleep 600", PATIENCE)

    assert "filling half of the disk's free space" in result.stopped


def test_endless_output_is_stopped_and_cut(scratch):
    result = scratch.shell("yes", PATIENCE)

    assert "printing more than" in result.stopped
    assert "bytes cut" in result.output and len(result.output) < process.KEPT_OUTPUT_BYTES + 100


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("truncate -s 200M kept.txt", "kept.txt is larger than"),
        ("for n in 1 2 3 4 5; do truncate -s 4500000 $n; done", "more than 20,000,000 bytes"),
        ("seq 600 | xargs touch", "more than 500 files"),
    ],
)
def test_work_past_a_limit_becomes_no_tree(scratch, repository, command, words):
    base = repository.tip("main")
    scratch.shell(command, PATIENCE)

    with pytest.raises(folders.UnfitFolderError, match=words):
        folders.snapshot(repository, base, scratch.copy, folders.Ignores(repository, base))
