import random

import pytest

from eeebot.landing.undoing import undo_lines


@pytest.mark.parametrize(
    ("before", "after", "now", "undone"),
    [
        ("a b c d", "a B c d", "a B c D", "a b c D"),
        ("a b c", "a new b c", "top a new b c", "top a b c"),
        ("a b c", "a B c", "a b c", "a b c"),
        ("a b c", "a B c", "a BB c", None),
        ("a b c", "a B c", "a B C", None),
        ("a", "a new", "a new newer", None),
    ],
)
def test_lines_come_back_unless_later_edits_touch_them(before, after, now, undone):
    def lines(words):
        return words and "".join(f"{word}\r\n" for word in words.split()).encode()

    assert undo_lines(lines(before), lines(after), lines(now)) == lines(undone)


def test_undoing_one_of_two_separate_edits_leaves_exactly_the_other():
    rng = random.Random(3)

    def part(name):
        return b"".join(b"%s%d\n" % (name, n) for n in range(6) if rng.random() < 0.6)

    for _ in range(500):
        old, ours, kept, theirs = part(b"a"), part(b"a"), part(b"b"), part(b"b")
        before, after, now, wanted = (
            b"between\n".join(pair)
            for pair in ((old, kept), (ours, kept), (ours, theirs), (old, theirs))
        )
        assert undo_lines(before, after, now) == wanted
