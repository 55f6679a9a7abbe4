import random
from contextlib import closing
from datetime import UTC, datetime

import pytest

from eeebot.git import packs
from eeebot.git.ancestry import apart, merge_base
from eeebot.git.repository import Repository
from support.project import Project, set_clock


@pytest.fixture
def repository(tmp_path):
    with closing(Repository.create(tmp_path, "main")) as made:
        yield made


def grow(repository, chance, steady):
    """A random history, as the set of ancestors of each commit."""
    ancestors = {}
    for number in range(25):
        seconds = number if steady else chance.randrange(10)
        set_clock(datetime.fromtimestamp(1e9 + seconds, UTC))
        parents = chance.sample([*ancestors][-5:], min(len(ancestors), chance.choice([1, 1, 2])))
        file = {f"{chance.randrange(3)}/{chance.randrange(3)}": repository.add_file(b"%d" % number)}
        tree = repository.edit_tree(parents[0] if parents else None, file)
        commit = repository.add_commit(tree, parents, str(number))
        ancestors[commit] = {commit}.union(*map(ancestors.get, parents))
    return ancestors


@pytest.mark.parametrize("seed", range(4))
def test_ancestry_is_right_whatever_the_clock_did(repository, seed):
    chance, steady = random.Random(seed), seed == 0
    ancestors = grow(repository, chance, steady)
    for _ in range(40):
        ours, theirs = chance.choices([*ancestors], k=2)
        common, own = ancestors[ours] & ancestors[theirs], ancestors[ours] - ancestors[theirs]
        found = {commit.id for commit in apart(repository, ours, [theirs]).ours}
        base = merge_base(repository, ours, theirs)

        assert repository.is_ancestor(theirs, ours) == (theirs in ancestors[ours])
        assert found == own if steady else own <= found <= ancestors[ours]
        assert base in common and not any(base in ancestors[c] - {c} for c in common)


def test_a_push_sends_all_that_git_would(repository):
    chance = random.Random(1)
    commits = [*grow(repository, chance, steady=False)]
    for _ in range(10):
        ours, theirs = chance.choices(commits, k=2)
        listed = Project(repository.root).git("rev-list", "--objects", ours, f"^{theirs}")
        needed = {line.split()[0] for line in listed.splitlines()}
        assert needed <= set(packs.lacking(repository, ours, [theirs]))


def test_the_walk_does_not_grow_with_the_shared_history(repository, monkeypatch):
    tree, line = repository.edit_tree(None, {}), []
    for number in range(60):
        set_clock(datetime.fromtimestamp(1e9 + number, UTC))
        line.append(repository.add_commit(tree, line[-1:], str(number)))
    store = type(repository.raw.object_store)
    read, get = [], store.__getitem__
    monkeypatch.setattr(store, "__getitem__", lambda own, name: read.append(name) or get(own, name))

    assert packs.lacking(repository, line[-1], [line[-3]]) == [line[-1], line[-2]]
    assert 0 < len(set(read)) < 15
