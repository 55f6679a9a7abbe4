import random

import pytest

from eeebot.agent.editing import replace_once
from eeebot.agent.toolbox import ToolError

TEXT = (
    "def total(prices):\n    count = 0\n    return max(prices)\n\n\ndef other():\n    count = 0\n"
)


@pytest.mark.parametrize(
    ("old", "new", "answer"),
    [
        ("return  max(prices)", "return 1", r"not in the file.*line 3.*\n    return max\(prices\)"),
        ("nothing like it", "x = 1", "Read the file again"),
        ("count = 0", "count = 1", "occurs 2 times, at lines 2, 7"),
        ("min(prices)", "max(prices)", "already at line 3"),
        ("def total", "def total(prices):", "applied already"),
        ("", "x", "`old` is empty"),
        ("max", "max", "the same"),
    ],
)
def test_an_edit_that_cannot_be_made_says_how_to_recover(old, new, answer):
    with pytest.raises(ToolError, match=answer):
        replace_once(TEXT, old, new)


def test_a_call_may_end_its_lines_with_crlf():
    edited = replace_once(TEXT, "0\r\n    return max", "1\r\n    return sum")

    assert edited == (TEXT.replace("0\n    return max", "1\n    return sum"), 2)


def test_any_edit_replaces_exactly_one_passage_or_is_refused():
    rng, made = random.Random(2), 0

    def text(most):
        return "".join(rng.choices("ab(.\\\n", k=rng.randrange(most)))

    for _ in range(3000):
        before, old, new = text(15), text(4), text(5)
        try:
            after, _ = replace_once(before, old, new)
        except ToolError:
            continue
        made += 1
        assert before.find(old) == before.rfind(old) != -1
        assert after == before.replace(old, new)
    assert made > 100
