"""The executor's tools, which work on a scratch copy and never leave it."""

import difflib
import os
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from eeebot.agent import editing, instructions, mangling, reading
from eeebot.agent.reading import ANSWER_CHARACTERS
from eeebot.agent.text_file import SECRET, TextFile
from eeebot.agent.toolbox import Parameter, Tool, ToolError
from eeebot.base.files import remove_tree
from eeebot.base.paths import is_within
from eeebot.base.text import clip, count, one_line
from eeebot.gate.rules import lost_text, surface
from eeebot.git import diff, folders
from eeebot.git.repository import Repository
from eeebot.runners import table
from eeebot.sandbox.scratch import Scratch
from eeebot.settings.instance import Settings

MAX_LISTED = 100
_BASH = 'exec "$(command -v bash || echo /bin/sh)" -c "$1"'
_PATH = Parameter("path", required=False)

TOOLS = (
    Tool(
        "read_file",
        "Show about 150 lines of a file, numbered.",
        [
            Parameter("path"),
            Parameter("start_line", type="integer", required=False),
            Parameter("end_line", type="integer", required=False),
        ],
    ),
    Tool("list_files", "List a folder.", [_PATH]),
    Tool("search", "Find a regular expression.", [Parameter("pattern"), _PATH]),
    Tool("diff", "Show your changes.", [_PATH]),
    Tool("log", "List recent commits.", [_PATH]),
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
            Parameter("old", "Exact text that occurs once, without line numbers."),
            Parameter("new"),
        ],
    ),
    Tool("run", "Run a bash command in the root.", [Parameter("command")]),
)
READ_ONLY = ("read_file", "list_files", "search", "diff", "log")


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
            repository, base, [*settings["gate"]["carry"], *table.leftovers()]
        )
        self.command_seconds: float = settings["gate"]["timeout_seconds"]
        self.head: str | None = None  # The commit that `log` starts from.
        self.is_priority = False  # A priority may also change files of fixtures.
        self.in_view: Callable[[], str] | None = None  # All the text that the model has before it.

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

    def read_file(self, path: str, start_line: int = 1, end_line: int | None = None) -> str:
        file = self._inside(path)
        part = reading.numbered(self._name(file), self._open(file).text, start_line, end_line)
        return part + self._instructions(file)

    def list_files(self, path: str = ".") -> str:
        folder = self._inside(path)
        if not folder.is_dir():
            raise ToolError(f"{path} is not a folder. List `.` to see what there is.")
        prefix = "" if folder == self._root else self._name(folder) + "/"
        paths = [each for each in self._repository.files(self.tree()) if each.startswith(prefix)]
        if len(paths) > MAX_LISTED:  # Then one level only.
            cut = ("".join(each.removeprefix(prefix).partition("/")[:2]) for each in paths)
            paths = [prefix + each for each in dict.fromkeys(cut)]
        advice = "Use search to find a file."
        return reading.first(paths, MAX_LISTED, advice) or "(The folder is empty.)"

    def search(self, pattern: str, path: str = ".") -> str:
        # In the sandbox, where a pattern that backtracks for ever can be stopped.
        target = self._inside(path)
        if not target.exists():
            raise self._no_such_file(self._name(target))
        skipped = (f"--exclude-dir={each.removesuffix('/')}" for each in table.leftovers())
        grep = ["grep", "-rnIHZ", "-C2", *skipped]
        for syntax in ("-P", "-F"):
            command = shlex.join([*grep, syntax, "-e", pattern, "--", self._name(target)])
            result = self._scratch.shell(command, 20)
            if result.status != 2:  # Which means that it is no regular expression.
                break
        if result.stopped:
            raise ToolError(f"The search {result.stopped}. Use a simpler pattern.")
        return reading.matches(pattern, self._name(target), result.output)

    def diff(self, path: str = ".") -> str:
        name, repository = self._name(self._inside(path)), self._repository
        changes = repository.changes(self._base, self.tree()).items()
        wanted = {p: change.new for p, change in changes if name == "." or is_within(p, [name])}
        patch = diff.patch(repository, self._base, repository.edit_tree(self._base, wanted))
        return clip(patch, ANSWER_CHARACTERS) or "Nothing has changed."

    def log(self, path: str = ".") -> str:
        name = self._name(self._inside(path))
        if not self.head:
            raise ToolError("This copy has no history.")
        return reading.commits(self._repository, self.head, "" if name == "." else name)

    def write_file(self, path: str, content: str) -> str:
        file = self._inside(path)
        name = self._name(file)
        if file.exists() and not file.is_file():
            raise ToolError(f"{path} is not a plain file. Name a file.")
        before = self._open(file) if file.exists() else TextFile(name, b"")
        text = content.replace("\r\n", "\n").removeprefix("\ufeff") if before.text else content
        _require_sound(mangling.sign_in_rewrite(name, before.text, text))
        text, kept = mangling.with_details_of(before.text, text)
        self._require_seen(name, before.text, text)
        remarks = self._save(file, before, text)
        if kept:
            remarks = f" In {count(kept, 'line')} the file's own spaces and quotes stay.{remarks}"
        had, has = (len(each.splitlines()) for each in (before.text, text))
        fewer = f" It had {had}, so check that you left nothing out." if has < had * 0.8 else ""
        return f"Wrote {name}, {count(has, 'line')}.{fewer}{remarks}"

    def edit_file(self, path: str, old: str, new: str) -> str:
        file = self._inside(path)
        name, before = self._name(file), self._open(file)
        edited, line = editing.replace_once(before.text, old, new)
        _require_sound(mangling.sign_in(name, before.text, new, edited))
        if before.cuts_a_secret(old):
            raise ToolError(f"Nothing changed: `old` has a part of {SECRET}, which hides text.")
        return f"Edited {name} at line {line}.{self._save(file, before, edited)}"

    def run(self, command: str) -> str:
        shell = ["/bin/sh", "-c", _BASH, "sh", command]
        result, _ = self._scratch.run(shell, self.command_seconds)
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

    def _open(self, file: Path) -> TextFile:
        name = self._name(file)
        if file.is_dir():
            raise ToolError(f"{name} is a folder. Use list_files.")
        if not file.is_file():
            raise self._no_such_file(name)
        if file.stat().st_size > folders.MAX_FILE_BYTES or b"\0" in (content := file.read_bytes()):
            raise ToolError(f"{name} is binary or too large for this tool. Use run.")
        return TextFile(name, content)

    def _no_such_file(self, name: str) -> ToolError:
        close = difflib.get_close_matches(name, self._repository.files(self._base), n=3)
        hint = f"Did you mean {' or '.join(close)}?" if close else "Use list_files or search."
        return ToolError(f"There is no file {name}. {hint}")

    def _require_seen(self, name: str, before: str, after: str) -> None:
        if not self.in_view:
            return
        seen, kept = self.in_view(), set(after.split("\n"))
        dropped = ((n, line) for n, line in enumerate(before.split("\n"), 1) if line not in kept)
        if unseen := next((n for n, line in dropped if line.strip() not in seen), None):
            raise ToolError(
                f"Nothing changed: this would drop text of {name} that you have not been shown, "
                f"first at line {unseen}. Use edit_file, or read the file first."
            )

    def _save(self, file: Path, before: TextFile, text: str) -> str:
        """Write a file, and return any warning that is better heard now than from the gate."""
        name, content = self._name(file), before.saved_as(text)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return "".join(self._warnings(name, before.text, text)) + self._instructions(file)

    def _warnings(self, name: str, before: str, after: str) -> Iterator[str]:
        was, now = (table.definitions(name, text, nested=True) for text in (before, after))
        if gone := [each for each in was if each not in now]:
            yield f" These definitions are gone: {one_line(', '.join(gone), 400)}."
        if elision := lost_text.elision(before, after):
            yield f" The note at line {elision[0]} does not keep the text that it stands for."
        if objection := surface.objection(name, self._surface, self.is_priority):
            yield f" But the gate will refuse this: {objection}."
        elif name in self._ignores and not self._repository.entry(self._base, name):
            yield " But Git ignores this path, so it will not be saved."

    def _instructions(self, file: Path) -> str:
        sections = instructions.above(self._repository, self._base, self._name(file))
        seen = self.in_view() if sections and self.in_view else ""
        return "".join(f"\n\n{section}" for section in sections if section not in seen)


def _require_sound(sign: str | None) -> None:
    if sign:
        raise ToolError(
            f"Nothing changed: the text has {sign}. Send it as it should be in the file. "
            "If you did mean that, write it with run."
        )
