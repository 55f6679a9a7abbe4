"""The rule that backup copies do not land, nor data files that no longer parse."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from eeebot.gate.candidate import Candidate
from eeebot.runners import table
from eeebot.state.records import Finding

# What editors, `patch`, `sed -i` and shells leave behind.
_LEFTOVER = re.compile(
    r".+(\.(bak|backup|orig|rej|tmp|temp|sw[op]|log)\d*|~)|#.+#|\.#.+|\.ds_store|nohup\.out", re.I
)
# What is added to a name to make that of its copy, before the suffix or after it.
_COPY = re.compile(
    r"[._ -](bak|backup|orig|original|copy)\d*(?=\.\w+$|$)|[.-](old|new|save|e)$", re.I
)


def check(candidate: Candidate) -> Iterator[Finding]:
    read = candidate.repository.read
    for path, (old, new) in candidate.written.items():
        if not new or (old and candidate.may_change(path)):
            continue
        if not old and _is_leftover(path, candidate):
            remedy = "Remove it. Git keeps the earlier versions."
            yield Finding(rule="leftovers", problem=f"{path} is a leftover", remedy=remedy)
        elif error := _parse_error(path, read(new.id)):
            should_parse = not _parse_error(path, read(old.id)) if old else path.endswith(".ipynb")
            if should_parse and not _is_test_data(path, candidate):
                problem, remedy = f"{path} does not parse", "Correct its syntax."
                yield Finding(rule="data", problem=problem, remedy=remedy, output=error)


def _is_test_data(path: str, candidate: Candidate) -> bool:
    """What tests read may be malformed or oddly named on purpose, and other rules guard it."""
    return candidate.belongs_to_tests(path) and bool(candidate.graph_after.users_of(path))


def _is_leftover(path: str, candidate: Candidate) -> bool:
    file, files = PurePosixPath(path), candidate.graph_after.files
    if candidate.is_priority and file.name in candidate.request.get("asked", ""):
        return False
    original = str(file.with_name(_COPY.sub("", file.name).removesuffix("~") or file.name))
    if original != path and original in files:
        # Code such as `db_backup.py` beside `db.py` is no copy if something uses it.
        if table.of_file(path):
            return not (candidate.graph_after.users_of(path) or table.is_test_module(path))
        # Tests of a formatter or a merge keep `case.txt.orig` beside `case.txt`, from the start.
        return original in candidate.graph_before.files or not _is_test_data(path, candidate)
    return bool(_LEFTOVER.fullmatch(file.name)) and not _is_test_data(path, candidate)


def _parse_error(path: str, content: bytes) -> str | None:
    parse = _PARSERS.get(PurePosixPath(path).suffix.lower())
    try:
        if parse:
            parse(content)
    except (ValueError, SyntaxError, LookupError, RecursionError) as error:
        return str(error) or type(error).__name__
    return None


def _json_lines(content: bytes) -> object:
    return [json.loads(line) for line in content.splitlines() if line.strip()]


def _toml(content: bytes) -> object:
    return tomllib.loads(content.decode("utf-8-sig"))


def _yaml(content: bytes) -> object:
    import yaml  # Slow to import.

    try:
        return list(
            yaml.compose_all(content, yaml.SafeLoader)
        )  # Builds no value, so any tag is fine.
    except yaml.YAMLError as error:
        raise ValueError(error) from None


def _xml(content: bytes) -> object:
    from xml.etree import ElementTree

    return ElementTree.fromstring(content)


_PARSERS: dict[str, Callable[[bytes], object]] = {
    ".json": json.loads,
    ".ipynb": json.loads,
    ".jsonl": _json_lines,
    ".toml": _toml,
    ".yaml": _yaml,
    ".yml": _yaml,
    ".xml": _xml,
    ".svg": _xml,
}
