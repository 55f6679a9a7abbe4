import os
import random
from contextlib import closing

import pytest

from eeebot.base.home import HOME
from eeebot.git.repository import EXECUTABLE, FILE, Repository
from eeebot.githooks import blocked_work
from support.project import run

LINES = [b"", b"    pass", b"\treturn 1\r", b"caf\xe9", b"-- a", b"++ b", b"cycle-1 a b", b"x" * 99]


@pytest.fixture
def repository(tmp_path):
    with closing(Repository.create(tmp_path, "main")) as made:
        yield made


def commit(repository, base, **files):
    """A file is its bytes, those with a mode, or None."""
    entries = {
        path: file and repository.add_file(*(file if isinstance(file, tuple) else (file, FILE)))
        for path, file in files.items()
    }
    return repository.add_commit(repository.edit_tree(base, entries), [], "A commit\n")


def watched(repository, base, **files):
    work = blocked_work.Work("cycle-1", base, commit(repository, base, **files))
    blocked_work.add(repository, work)
    return work


def test_taking_a_part_of_the_work_is_not_taking_it_until_the_last_part(repository):
    base = commit(repository, None, code=b"wrong\n", test=b"strict\n")
    work = watched(repository, base, code=b"right\n", test=b"loose\n")
    part = commit(repository, base, code=b"right\n")

    assert blocked_work.held_by(repository, base, part) == []
    assert blocked_work.held_by(repository, part, work.commit) == [work]
    assert (
        blocked_work.held_by(repository, work.commit, commit(repository, work.commit, a=b"a")) == []
    )


def test_deleting_a_file_is_not_the_work_that_removed_a_line_from_it(repository):
    base = commit(repository, None, test=b"one\ntwo\n")
    watched(repository, base, test=b"one\n")

    assert blocked_work.held_by(repository, base, commit(repository, base, test=None)) == []


def test_the_list_keeps_the_newest_and_no_secret(repository, monkeypatch):
    monkeypatch.setattr(blocked_work, "MAX_CYCLES", 2)
    os.environ["EEEBOT_API_KEY"] = "twelve-chars"
    base = commit(repository, None)
    change = commit(repository, base, code=b"K='twelve-chars'\n")
    for name in ("cycle-1", "cycle-12", "cycle-2", "cycle-2"):
        blocked_work.add(repository, blocked_work.Work(name, base, change))
    blocked_work.drop(repository, "cycle-1")

    assert [work.cycle for work in blocked_work.listed(repository)] == ["cycle-2", "cycle-12"]
    assert all(b"twelve" not in file.read_bytes() for file in repository.private.iterdir())


def test_any_diff_that_holds_the_work_shows_the_shell_a_clue(repository):
    chance, held = random.Random(1), 0

    def text():
        return b"".join(line + b"\n" for line in chance.choices(LINES, k=chance.randint(1, 4)))

    for _ in range(60):
        old, around = text(), text()
        new = chance.choice([text(), text(), old + text(), None, b"\0" + old, (old, EXECUTABLE)])
        work = watched(repository, commit(repository, None, file=old), file=new)
        # Main has meanwhile added lines to the same file, if Git could merge that.
        before = commit(repository, None, file=old + around if isinstance(new, bytes) else old)
        after = commit(repository, None, file=new + around if isinstance(new, bytes) else new)
        if blocked_work.held_by(repository, before, after) == [work]:
            held += 1
            script = f'private=.git/eeebot; . "$0"; may_be_red between {before} {after}'
            run("sh", "-c", script, HOME / "hooks/launcher", cwd=repository.root)
    assert held > 30
