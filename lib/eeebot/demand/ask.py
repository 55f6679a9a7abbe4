"""`ask`: adds a priority to the end of `priorities.yaml`, keeping the file as it was typed."""

import difflib
import os
import re
import textwrap
from contextlib import suppress

from eeebot.base import schemas, yaml_nodes, yaml_write
from eeebot.base.errors import EeebotError
from eeebot.base.paths import is_within
from eeebot.base.redaction import redact
from eeebot.base.text import one_line, printable
from eeebot.demand import priorities
from eeebot.gate import protected_files
from eeebot.git import messages
from eeebot.git.own_commits import commit_files
from eeebot.git.repository import Entry
from eeebot.runners.table import import_graph
from eeebot.settings.approvals import require_approvable, require_unmoved
from eeebot.settings.instance import PRIORITIES_FILE, Priority, id_of, parse
from eeebot.state import standings
from eeebot.state.instance import Instance

_MAX_FILE_BYTES = 100_000
_FIRST_ITEM = re.compile(r"^\ufeff?( *)-(?!--)", re.M)
_EMPTY_LIST = re.compile(r"^(priorities *:)? *(\[ *\]|null|~)(?= *(#.*)?\r?$)", re.I | re.M)


def ask(instance: Instance, priority: Priority, first: bool = False) -> str:
    """Asking again, with more options, adds them to the priority that is there."""
    _require_valid(priority)
    priority = redact(priority)
    repository, demand = instance.repository, priorities.as_demand(priority)
    if "may_change_tests" in priority and "harness_files" not in priority:
        priority["may_change_tests"] = [
            _test_path(instance, p) for p in priority["may_change_tests"]
        ]
    known = next(
        (p for p in instance.priorities() if priorities.as_demand(p)["id"] == demand["id"]), None
    )
    priority = _merged(known, priority) if known else priority
    if priority == known and not (first and instance.priorities()[0] != known):
        raise EeebotError(
            f"{PRIORITIES_FILE} already holds this, as {demand['id']}",
            f"Edit it there, or have it tried again with `eeebot retry {demand['id']}`.",
        )

    def files(tip: str | None) -> dict[str, Entry]:
        content = repository.read_path(tip, PRIORITIES_FILE) or b""
        content = replaced(content, known, priority) if known else appended(content, priority)
        content = moved_to_the_top(content, demand["id"]) if first else content
        return {PRIORITIES_FILE: repository.add_file(content)}

    message = messages.compose(f"Ask: {one_line(demand['title'], 67)}", {}, demand=demand["id"])
    commit_files(repository, instance.main, files, message)
    standing = standings.read(instance.store.snapshot()).get(demand["id"])
    was_done = standing and standing["status"] == "done"
    note = f" It was done before; `eeebot retry {demand['id']}` wakes it." if was_done else ""
    done = f"Updated {demand['id']} in" if known else f"Committed {demand['id']} to"
    return f"{done} {PRIORITIES_FILE}.{note}{_locked_by_check(instance, priority)}"


def text_from(typed: str | None, file: str | None) -> str:
    """What was typed, then what the file holds. A pasted log loses its colours."""
    if file is None:
        if typed is None:
            raise EeebotError("`ask` needs TEXT or --file", "See `eeebot ask --help`.")
        return typed.strip()
    name = "standard input" if file == "-" else one_line(file)
    try:
        with open(0 if file == "-" else file, "rb") as source:
            content = source.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise EeebotError(f"{name} cannot be read: {error.strerror}", "Name a text file.") from None
    text = yaml_nodes.decode(content, name, _MAX_FILE_BYTES)
    return printable(f"{(typed or '').strip()}\n\n{text}").strip()


def _merged(known: Priority, asked: Priority) -> Priority:
    merged = known | asked
    merged["text"] = known["text"]
    if allowed := [*known.get("may_change_tests", []), *asked.get("may_change_tests", [])]:
        merged["may_change_tests"] = list(dict.fromkeys(allowed))
    return merged


def _test_path(instance: Instance, typed: str) -> str:
    """A slip here would otherwise show only when the gate blocks the finished work."""
    path = os.path.relpath(instance.root / typed.strip(), instance.root)
    files = instance.repository.files(instance.tip())
    if not any(is_within(file, [path]) for file in files):
        close = difflib.get_close_matches(path.partition("::")[0], files, n=1, cutoff=0.3)
        raise EeebotError(
            f"--may-change-tests: there is no file or folder {one_line(typed)} on {instance.main}",
            f"Give its path in the repository{f', such as {close[0]}' if close else ''}.",
        )
    return path


def _locked_by_check(instance: Instance, priority: Priority) -> str:
    if "check" not in priority or "harness_files" in priority:
        return ""
    reach = import_graph(instance.repository, instance.cache, instance.tip())
    judges = protected_files.judges_in(priority["check"], priority["text"], reach)
    locked = sorted(p for p in judges if not is_within(p, priority.get("may_change_tests", [])))
    if not locked:
        return ""
    return (
        f" The check relies on {one_line(', '.join(locked))}, which the loop may not change "
        "unless you ask again with --may-change-tests."
    )


class _Layout:
    """The file as its items' own texts, and what stands between them."""

    def __init__(self, content: bytes) -> None:
        self.items: list[Priority] = parse(PRIORITIES_FILE, content)["priorities"]
        self._encoding = yaml_nodes.encoding_of(content)
        text = content.decode(self._encoding)
        self.line_end = "\r\n" if "\r\n" in text else "\n"
        first = _FIRST_ITEM.search(text)
        self.indent = indent = first[1] if first else ""
        # An item's first line, and all that are indented further.
        item = rf"((?:^|(?<=\ufeff)){indent}-(?!--).*(?:\n\s*^{indent} .*)*\n?)"
        parts = re.split(item, text, flags=re.M)
        self.gaps = parts[::2]
        self.texts = [each if each[-1] == "\n" else each + self.line_end for each in parts[1::2]]
        if len(self.texts) != len(self.items):
            raise _awkward_layout()

    def holding(self, items: list[Priority]) -> bytes:
        pairs = zip(self.gaps, [*self.texts, ""], strict=True)
        return _holding("".join(map("".join, pairs)).encode(self._encoding), items)


def replaced(content: bytes, old: Priority, new: Priority) -> bytes:
    """`content` with one item written anew. The comments between the items stay."""
    layout = _Layout(content)
    if old not in layout.items:
        raise _awkward_layout()
    place = layout.items.index(old)
    if old != new:
        item = textwrap.indent(_as_item(new), layout.indent)
        layout.texts[place] = item.replace("\n", layout.line_end)
    return layout.holding([*layout.items[:place], new, *layout.items[place + 1 :]])


def moved_to_the_top(content: bytes, demand: str) -> bytes:
    layout = _Layout(content)
    place = list(map(id_of, layout.items)).index(demand)
    layout.gaps[0] += layout.texts[place]
    layout.texts[place] = ""
    return layout.holding([layout.items.pop(place), *layout.items])


def without(content: bytes, demand: str) -> bytes:
    layout = _Layout(content)
    for place, item in enumerate(layout.items):
        if id_of(item) == demand:
            layout.texts[place] = ""
    return layout.holding([item for item in layout.items if id_of(item) != demand])


def appended(content: bytes, priority: Priority) -> bytes:
    """`content` with one more item, in its own encoding, line ends and indentation."""
    before = parse(PRIORITIES_FILE, content)["priorities"]
    encoding = yaml_nodes.encoding_of(content)
    text = content.decode(encoding)
    line_end = "\r\n" if "\r\n" in text else "\n"
    item = _as_item(priority)
    if first_item := _FIRST_ITEM.search(text):
        item = textwrap.indent(item, first_item[1])
    elif not before:
        text = _EMPTY_LIST.sub(r"\1", text)
        has_key = re.search(r"^\ufeff?priorities *:", text, re.I | re.M)
        item = ("" if has_key else "priorities:\n") + textwrap.indent(item, "  ")
    gap = "" if text.endswith("\n") or not text else "\n"
    result = (text + (gap + item).replace("\n", line_end)).encode(encoding)
    return _holding(result, [*before, priority])


def _as_item(priority: Priority) -> str:
    schema = schemas.load("priorities")["properties"]["priorities"]
    return yaml_write.dump([priority], schema).removesuffix("...\n")


def _holding(content: bytes, items: list[Priority]) -> bytes:
    with suppress(EeebotError):
        if parse(PRIORITIES_FILE, content)["priorities"] == items:
            return content
    raise _awkward_layout()


def _awkward_layout() -> EeebotError:
    return EeebotError(
        f"{PRIORITIES_FILE} is laid out in a way that `ask` cannot add to",
        "Write its items one below the other, each starting with `- `.",
    )


def _require_valid(priority: Priority) -> None:
    schema = schemas.load("priorities")["properties"]["priorities"]["items"]
    for name in ("text", "check"):
        value, most = str(priority.get(name, "-")), schema["properties"][name]["maxLength"]
        if not value.strip() or len(value) > most or printable(value) != value:
            remedy = f"Give it as plain text of 1 to {most:,} characters."
            raise EeebotError(f"the priority's {name} is empty, too long or not printable", remedy)
        if redact(value) != value and name == "check":
            raise EeebotError("the check holds a secret", "Take it out: priorities are committed.")
    if not all(path.strip() for path in priority.get("may_change_tests", [])):
        raise EeebotError("--may-change-tests is empty", "Name a test file or folder.")
    require_unmoved(priority.get("harness_files", []))
    require_approvable(priority.get("harness_files", []))
