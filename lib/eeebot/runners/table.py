"""What kind of file a path names. Paths match by whole components."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

_TEST_FOLDERS = frozenset(("test", "tests", "testing"))
TEST_MODULES = ("test_*.py", "*_test.py", "tests.py")


def is_test_module(path: str, patterns: Iterable[str] = TEST_MODULES) -> bool:
    name = path.rpartition("/")[2]
    return any(
        fnmatchcase(f"/{path}", f"*/{p}") if "/" in p else fnmatchcase(name, p) for p in patterns
    )


def belongs_to_tests(path: str) -> bool:
    """A guess from the name alone. The gate goes by `Layout`, which has asked pytest."""
    return is_test_module(path) or not _TEST_FOLDERS.isdisjoint(path.split("/")[:-1])
