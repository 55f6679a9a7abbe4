from scripts.disk_usage import human, largest


def test_sizes_use_binary_units():
    assert human(1023) == "1023 B"
    assert human(3 * 1024**2) == "3 MiB"


def test_largest_comes_first(tmp_path):
    (tmp_path / "small").write_bytes(b"x")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "big").write_bytes(b"x" * 50)
    assert largest(tmp_path, 2) == [(50, "folder"), (1, "small")]
