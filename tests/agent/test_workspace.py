import os

import pytest

from eeebot.agent.toolbox import ToolError
from eeebot.agent.workspace import ANSWER_CHARACTERS, Workspace
from eeebot.runners.sandbox import Sandbox
from eeebot.state.instance import open_instance
from support.project import SHELF


@pytest.fixture
def space(project):
    with open_instance(project.root) as instance:
        repository, tip = instance.repository, instance.tip()
        with Sandbox(repository).scratch(tip) as scratch:
            yield Workspace(repository, tip, scratch, instance.settings())


@pytest.mark.parametrize("path", ["../outside", "{outside}", "link", "folder/outside", ".GIT/x"])
def test_the_file_tools_keep_to_the_scratch_tree(space, tmp_path, path):
    outside = tmp_path / "outside"
    outside.write_text("theirs")
    space.run(f"ln -s {outside} link; ln -s {tmp_path} folder")
    path = path.format(outside=outside)

    for use in (
        lambda: space.read_file(path),
        lambda: space.write_file(path, "ours"),
        lambda: space.edit_file(path, "theirs", "ours"),
        lambda: space.search("theirs", path),
        lambda: space.list_files(path),
    ):
        with pytest.raises(ToolError, match="outside the repository"):
            use()

    assert outside.read_text() == "theirs"


def test_a_long_file_comes_in_parts_that_add_up_to_it(space):
    text = "".join(f"line {number}\n" for number in range(2000))
    space.write_file("scripts/long.txt", text)
    read = ""
    while read != text:
        heading, _, part = space.read_file("scripts/long.txt", read.count("\n") + 1).partition("\n")
        assert 0 < len(part) <= ANSWER_CHARACTERS
        for line in part.split("\n"):
            number, _, shown = line.partition("\t")
            read += f"{shown}\n"
            assert int(number) == read.count("\n")
        assert (f"start_line={read.count(chr(10)) + 1}." in heading) == (read != text)


def test_a_mistyped_path_gets_the_right_one(space):
    with pytest.raises(ToolError, match=f"Did you mean {SHELF}"):
        space.read_file("script/shelve.py")


def test_a_commands_output_keeps_its_start_and_its_end(space):
    answer = space.run("seq 100000; exit 3")

    assert answer.startswith("1\n2\n") and len(answer) < ANSWER_CHARACTERS + 100
    assert answer.endswith("100000\n[The command ended with exit status 3.]")


@pytest.mark.parametrize("pattern", [r"sum\(\w+\)", "sum(prices"])
def test_search_takes_an_expression_or_plain_text(space, pattern):
    assert space.search(pattern).split("\n") == [
        f"[1 line with `{pattern}` in the repository.]",
        f"{SHELF}-3-",
        f"{SHELF}-4-def total(prices):",
        f"{SHELF}:5:    return sum(prices)",
    ]


def test_a_pattern_is_no_command(space):
    before = space.tree()

    assert space.search("'; touch scripts/made; echo '$(touch scripts/made)").startswith("No match")
    assert space.tree() == before


def test_bytes_in_another_encoding_survive_an_edit(space):
    space.run(r"printf 'caf\351 = 1\r\n' > scripts/old.txt")

    space.edit_file("scripts/old.txt", "= 1", "= 2")

    assert space.run("od -An -tx1 scripts/old.txt").startswith(" 63 61 66 e9 20 3d 20 32 0d 0a\n")


def test_a_write_that_the_gate_will_refuse_is_said_at_once_and_can_be_undone(space):
    before = space.tree()

    assert "the gate will refuse this" in space.write_file("Makefile", "all:\n")
    space.write_file(SHELF, "")
    space.restore("Makefile")
    space.restore(SHELF)

    assert space.tree() == before


def test_a_command_may_use_bash(space):
    assert space.run(f"[[ -f {SHELF} ]] && echo {{1..2}}").startswith("1 2\n")


def test_reading_says_where_it_is_and_what_it_cuts(space):
    space.write_file("scripts/long.txt", "x" * 9000 + "\n" + "needle\n" * 70)

    assert space.read_file(SHELF, 4, 4).split("\n") == [
        f"[{SHELF}, lines 4-4 of 5. For more, call read_file with start_line=5.]",
        "4\tdef total(prices):",
    ]
    assert "The line is cut: it has 9,00" in space.read_file("scripts/long.txt")
    assert space.search("needle", "scripts").startswith(
        "[70 lines with `needle` in scripts; 50 shown"
    )


def test_the_model_can_see_what_it_changed_and_what_others_did(space, project):
    space.head = project.tip()
    assert space.diff() == "Nothing has changed."
    space.edit_file(SHELF, "sum", "max")
    space.write_file("tests/more.txt", "more\n")

    assert "-    return sum(prices)\n+    return max(prices)" in space.diff()
    assert "more" in space.diff() and "more" not in space.diff("scripts")
    assert space.log(SHELF) == project.git("log", "--format=%h %s", "--", SHELF)


def test_a_command_gets_no_key(space):
    os.environ["EEEBOT_API_KEY"] = "not-a-real-key-0123456789"

    assert "not-a-real-key" not in space.run("env")
