"""The executor's tools, which work on a scratch copy and never leave it."""

import difflib
import os
import re
import shlex
from pathlib import Path

from eeebot.agent import editing
from eeebot.agent.toolbox import Parameter, Tool, ToolError
from eeebot.base.files import remove_tree
from eeebot.base.text import clip, count, printable
from eeebot.gate.rules import surface
from eeebot.git import folders
from eeebot.git.repository import Repository
from eeebot.runners.table import leftovers
from eeebot.sandbox.scratch import Scratch
from eeebot.settings.instance import Settings

ANSWER_CHARACTERS = 6000
MAX_LISTED = 100
MAX_MATCHES = 50

TOOLS = (
    Tool(
        "read_file",
        "Show a file. A long one comes in parts.",
        [Parameter("path"), Parameter("start_line", type="integer", required=False)],
    ),
    Tool("list_files", "List the files under a folder.", [Parameter("path", required=False)]),
    Tool(
        "search",
        "Find lines that match a regular expression.",
        [Parameter("pattern"), Parameter("path", required=False)],
    ),
    Tool(
        "write_file",
        "Create a file, or replace all of it.",
        [Parameter("path"), Parameter("content")],
    ),
    Tool(
        "edit_file",
        "Replace one passage of a file.",
        [
            Parameter("path"),
            Parameter("old", "Exact text that occurs once in the file."),
            Parameter("new"),
        ],
    ),
    Tool("run", "Run a shell command.", [Parameter("command")]),
)


class Workspace:
    """Each tool is the method of its name."""

    def __init__(
        self, repository: Repository, base: str, scratch: Scratch, settings: Settings
    ) -> None:
        self._repository = repository
        self._base = base
        self._scratch = scratch
        self._root = scratch.tree
        self._surface = settings["surface"]
        self._ignores = folders.Ignores(
            repository, base, [*settings["gate"]["carry"], *leftovers()]
        )
        self.command_seconds: float = settings["gate"]["timeout_seconds"]

    def tree(self) -> str:
        """The work so far."""
        try:
            return folders.snapshot(self._repository, self._base, self._scratch.copy, self._ignores)
        except (folders.UnfitFolderError, PermissionError) as error:
            raise ToolError(f"Your work cannot be saved: {error}. Put that right.") from None

    def restore(self, path: str) -> None:
        """Put one file back as the base has it, or remove it if it is new."""
        folder, name = os.path.split(os.path.normpath(path))
        if name in ("", ".", ".."):
            raise ToolError("`restore` takes the paths of files.")
        file = self._inside(folder) / name  # Not resolved, since it may be a link to remove.
        entry = self._repository.entry(self._base, self._name(file))
        if entry and not entry.is_file:
            raise ToolError(f"`restore` takes the paths of files, and {path} is not one.")
        if file.is_dir() and not file.is_symlink():
            remove_tree(file)
        file.unlink(missing_ok=True)
        if entry:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(self._repository.read(entry.id))
            file.chmod(entry.mode & 0o777)

    def read_file(self, path: str, start_line: int = 1) -> str:
        lines = printable(self._text(self._inside(path)).removeprefix("\ufeff")).splitlines(True)
        if not lines:
            return "(The file is empty.)"
        if start_line > len(lines):
            raise ToolError(f"{path} has only {count(len(lines), 'line')}.")
        first = end = max(start_line, 1) - 1
        room = ANSWER_CHARACTERS
        while end < len(lines) and (end == first or len(lines[end]) <= room):
            room -= len(lines[end])
            end += 1
        text = clip("".join(lines[first:end]), ANSWER_CHARACTERS)
        if end - first == len(lines):
            return text
        more = f" For more, call read_file with start_line={end + 1}." if end < len(lines) else ""
        return f"[Lines {first + 1}-{end} of {len(lines)}.{more}]\n{text}"

    def list_files(self, path: str = ".") -> str:
        folder = self._inside(path)
        if not folder.is_dir():
            raise ToolError(f"{path} is not a folder. List `.` to see what there is.")
        prefix = "" if folder == self._root else self._name(folder) + "/"
        paths = [each for each in self._repository.files(self.tree()) if each.startswith(prefix)]
        if len(paths) > MAX_LISTED:  # Then one level only.
            cut = ("".join(each.removeprefix(prefix).partition("/")[:2]) for each in paths)
            paths = [prefix + each for each in dict.fromkeys(cut)]
        return _first(paths, MAX_LISTED, "Use search to find a file.") or "(The folder is empty.)"

    def search(self, pattern: str, path: str = ".") -> str:
        # In the sandbox, where a pattern that backtracks for ever can be stopped.
        target = shlex.quote(self._name(self._inside(path)))
        grep = "grep -rnIH --exclude-dir=.venv --exclude-dir=__pycache__"
        for syntax in ("-P", "-F"):
            result = self._scratch.shell(
                f"{grep} {syntax} -e {shlex.quote(pattern)} -- {target}", 20
            )
            if result.status != 2:  # Which means that it is no regular expression.
                break
        if result.stopped:
            raise ToolError(f"The search {result.stopped}. Use a simpler pattern.")
        lines = [re.sub(r"^\./", "", line)[:200] for line in printable(result.output).splitlines()]
        return _first(lines, MAX_MATCHES, "Narrow the pattern or the path.") or "No match."

    def write_file(self, path: str, content: str) -> str:
        file = self._inside(path)
        if file.exists() and not file.is_file():
            raise ToolError(f"{path} is not a plain file. Name a file.")
        before = file.read_bytes().decode(errors="replace") if file.exists() else ""
        remark = self._save(file, editing.with_line_ends_of(before, content))
        return f"Wrote {self._name(file)}, {count(len(content.splitlines()), 'line')}.{remark}"

    def edit_file(self, path: str, old: str, new: str) -> str:
        file = self._inside(path)
        edited, line = editing.replace_once(self._text(file), old, new)
        return f"Edited {self._name(file)} at line {line}.{self._save(file, edited)}"

    def run(self, command: str) -> str:
        result = self._scratch.shell(command, self.command_seconds)
        output = clip(result.output, ANSWER_CHARACTERS).rstrip() or "(no output)"
        return f"{output}\n[The command {result.ending}.]"

    def _inside(self, path: str) -> Path:
        given = Path(path.strip() or ".")
        if given.is_relative_to(self._scratch.seen_at):  # As tracebacks show it.
            given = given.relative_to(self._scratch.seen_at)
        file = Path(os.path.realpath(self._root / given))
        if not file.is_relative_to(self._root) or ".git" in self._name(file).lower().split("/"):
            raise ToolError(f"{path} is outside the repository. Use a path relative to its root.")
        return file

    def _name(self, file: Path) -> str:
        return str(file.relative_to(self._root))

    def _text(self, file: Path) -> str:
        name = self._name(file)
        if file.is_dir():
            raise ToolError(f"{name} is a folder. Use list_files.")
        if not file.is_file():
            close = difflib.get_close_matches(name, self._repository.files(self._base), n=3)
            hint = f"Did you mean {' or '.join(close)}?" if close else "Use list_files or search."
            raise ToolError(f"There is no file {name}. {hint}")
        if file.stat().st_size > folders.MAX_FILE_BYTES or b"\0" in (content := file.read_bytes()):
            raise ToolError(f"{name} is binary or too large for this tool. Use run.")
        return content.decode(errors="surrogateescape")  # So that other encodings survive an edit.

    def _save(self, file: Path, text: str) -> str:
        """Write a file, and return any warning that is better heard now than from the gate."""
        name, content = self._name(file), text.encode(errors="surrogateescape")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        if objection := surface.objection(name, self._surface):
            return f" But the gate will refuse this: {objection}."
        if name in self._ignores and not self._repository.entry(self._base, name):
            return " But Git ignores this path, so it will not be saved."
        return ""


def _first(lines: list[str], most: int, advice: str) -> str:
    rest = [f"[{len(lines) - most} more. {advice}]"] if len(lines) > most else []
    return clip("\n".join([*lines[:most], *rest]), ANSWER_CHARACTERS)
