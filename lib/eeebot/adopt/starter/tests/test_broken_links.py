from scripts.broken_links import broken_links


def test_only_missing_local_files_are_broken(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("[a](page.md#top) [b](gone.md) [c](https://example.org/x) [d](#here)")
    assert broken_links(page) == ["gone.md"]
