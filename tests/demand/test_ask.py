import pytest

from eeebot.demand.ask import replaced

OLD, NEW = {"text": "Two"}, {"text": "Two", "may_change_tests": ["tests"]}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_priority_is_updated_where_it_stands(line_end):
    before = "priorities:\n  - text: |\n      One\n\n      - more\n  # Soon.\n"
    after = "\n  # Later.\n  - text: Three\n"
    content = f"{before}  - text: Two\n{after}".replace("\n", line_end).encode()

    result = replaced(content, OLD, NEW).decode().replace(line_end, "\n")

    assert result.startswith(before) and result.endswith(after) and "may_change_tests" in result
