from contextlib import closing

from eeebot.base import cache
from eeebot.base.cache import Cache


def remembered(file, value):
    with closing(Cache(file)) as opened:
        return opened.remember("kind", "key", lambda: value)


def test_a_value_is_computed_once_and_again_if_the_file_is_ruined(tmp_path):
    file = tmp_path / "cache.sqlite"
    assert [remembered(file, 1), remembered(file, 2)] == [1, 1]
    file.write_bytes(b"not a database" * 100)
    assert remembered(file, 3) == 3


def test_another_release_starts_with_no_table_of_this_one(tmp_path, monkeypatch):
    file = tmp_path / "cache.sqlite"
    remembered(file, 1)
    with closing(Cache(file)) as opened:
        opened.database.execute("CREATE VIRTUAL TABLE words USING fts5(word)")
    monkeypatch.setattr(cache, "_code_as_touched", lambda: 1)
    assert remembered(file, 2) == 1  # The same code, installed again.
    monkeypatch.setattr(cache, "_code_as_touched", lambda: 2)
    monkeypatch.setattr(cache, "_release", lambda: 1)

    assert remembered(file, 2) == 2
    with closing(Cache(file)) as opened:
        assert opened.database.execute(
            "SELECT DISTINCT tbl_name FROM sqlite_master"
        ).fetchall() == [("memo",)]
