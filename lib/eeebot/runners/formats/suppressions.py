"""The comments and attributes that tell a linter, type checker or formatter to look away."""

import re

_MARKS = re.compile(
    r"#\s*(?:(?:ruff|flake8):\s*)?noqa\b(?::\s*[A-Z]+\d+(?:[, ]+[A-Z]+\d+)*)?"
    r"|#\s*(?:type|pyright|ty):\s*ignore\b(?:\[[^\]\n]*\])?"
    r"|#\s*(?:mypy:|ruff:\s*(?:disable|ignore|file-ignore)|pylint:\s*(?:disable|skip-file))[^#\n]*"
    r"|#\s*(?:fmt:\s*(?:off|skip)|isort:\s*(?:off|skip\w*)|nosec\b|shellcheck\s+disable=\S*)"
    r"|@(?:typing\.)?no_type_check\b"
    r"|(?://|/\*)\s*(?:eslint-disable|prettier-ignore|biome-ignore|nolint|lint:ignore)[^\n]*"
    r"|@ts-(?:ignore|nocheck|expect-error)\b"
    r"|#!?\[(?:allow|expect)\([^)\n]*\)\]|#\[rustfmt::skip\]",
    re.IGNORECASE,
)


def find(line: str) -> list[str]:
    return [" ".join(mark.split()) for mark in _MARKS.findall(line)]
