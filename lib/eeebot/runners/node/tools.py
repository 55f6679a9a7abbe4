"""Reads from `package.json` which tool tests a package, and with which options."""

import json
import re
import shlex
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from eeebot.runners.projects import ProjectRunner, innermost
from eeebot.runners.runner import Read

_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"';&|])+|[;&|]+""")
_OTHER_SCRIPT = re.compile(r"\b(?:npm run(?:-script)?|(?:yarn|pnpm)(?: run)?) +([\w:.-]+)")
_NOISE = re.compile(r" [12]?>>? *[&\w./-]+|(?<= --bail) \d+")  # Such as `2>&1`.
_HAS_TESTS = re.compile(r"node:test|^\s*(await )?(test|it|describe|suite)\(", re.MULTILINE)
_NO_SCRIPT = "no test specified"
_PROGRAM = re.compile(r"(?:.*/)?(jest|vitest|node|tsx)(?:\.[cm]?js)?")
_VARIABLE = re.compile(r"[A-Za-z_]\w*=.*")
# The gate chooses these itself: how results are shown, and that every test runs, once.
_OURS = re.compile(
    r"run|watch|-[iuw]|--(watch|coverage|no-coverage|collectCoverage|runInBand|maxWorkers|bail|ui"
    r"|json|outputFile|reporters?|update|onlyChanged|changed|experimental-test-coverage"
    r"|test-(reporter|concurrency|coverage|update))[\w.-]*(=.*)?|--test"
)
_TAKES_A_VALUE = re.compile(
    r"-[crwC]|--(import|require|(experimental-)?loader|env-file|conditions|config|project|root|dir"
    r"|maxWorkers|reporters?|outputFile|env(ironment)?|test-(reporter(-destination)?|concurrency"
    r"|timeout|name-pattern|skip-pattern)|collectCoverageFrom|coverage([A-Z]\w+|\.(provider"
    r"|reporter|reportsDirectory|include|exclude)))"
)


class Tool(NamedTuple):
    """Its words are as the script has them, for a shell to read."""

    name: Literal["node", "jest", "vitest"]
    start: tuple[str, ...]  # Variables and the program.
    options: tuple[str, ...] = ()
    files: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return "node --test" if self.name == "node" else self.name

    @property
    def for_people(self) -> str:
        words = [
            f"npx {word}" if word in ("jest", "vitest", "tsx") else word for word in self.start
        ]
        mode = {"node": ["--test"], "jest": [], "vitest": ["run"]}[self.name]
        return " ".join([*words, *mode, *self.options, "PATH"])


def by_folder(runner: ProjectRunner, paths: Collection[str], read: Read) -> dict[str, Tool]:
    """A package is left to one above it that has the same tool."""
    folders = runner.folders(paths)
    tests = [path for path in paths if runner.is_test_module(path)]
    found: dict[str, Tool] = {}
    for folder in (each for each in folders if any(path.startswith(each) for path in tests)):
        own = [path for path in tests if innermost(path, folders) == folder]
        tool = _tool_of(manifest(read(f"{folder}package.json"))) or _by_import(folder, own, read)
        above = (each.name for other, each in found.items() if folder.startswith(other))
        if tool and tool.name not in above:
            found[folder] = tool
    return found


def manifest(text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def about_tests(text: str) -> str:
    """The parts of a `package.json` that say how its tests run."""
    package = manifest(text)
    return json.dumps([test_script(package), package.get("jest"), package.get("mocha")])


def dependencies(package: dict[str, Any]) -> set[str]:
    return {*_table(package, "dependencies"), *_table(package, "devDependencies")}


def test_script(package: dict[str, Any]) -> str:
    """With the scripts that it calls written out."""
    scripts = _table(package, "scripts")
    script = scripts.get("test", "")
    for _ in range(2):
        script = _OTHER_SCRIPT.sub(lambda found: scripts.get(found[1], found[1]), script)
    return "" if _NO_SCRIPT in script else script


def _tool_of(package: dict[str, Any]) -> Tool | None:
    script, command = test_script(package), list[str]()
    for word in [*_WORD.findall(_NOISE.sub("", script)), ";"]:
        if word[0] not in ";&|":
            command.append(word)
        elif tool := _tool_in(command):
            return tool
        else:
            command = []
    if not script:
        if "vitest" in dependencies(package):
            return Tool("vitest", ("vitest",))
        if "jest" in dependencies(package):
            return Tool("jest", ("jest",))
    return None


def _by_import(folder: str, paths: list[str], read: Read) -> Tool | None:
    """Left to itself, Node would also run helpers, and tests of types."""
    if not any("node:test" in read(path) for path in paths):
        return None
    tests = (path for path in paths if _HAS_TESTS.search(read(path)))
    return Tool("node", ("node",), files=tuple(shlex.quote(f"./{p[len(folder) :]}") for p in tests))


def _tool_in(command: list[str]) -> Tool | None:
    """What comes before the program, such as `c8` or `cross-env`, is left out."""
    programs = {found[1]: n for n, w in enumerate(command) if (found := _PROGRAM.fullmatch(w))}
    if not programs:
        return None
    first = last = min(programs.values())
    name: Literal["node", "jest", "vitest"] = "node"
    if "vitest" in programs:
        name, last = "vitest", programs["vitest"]
    elif "jest" in programs:
        name, last = "jest", programs["jest"]
    elif "--test" not in command:
        return None
    start = (*filter(_VARIABLE.fullmatch, command[:first]), *command[first : last + 1])
    options: list[str] = []
    files: list[str] = []
    words = iter(command[last + 1 :])
    for word in words:
        given = [word, next(words, "")] if _TAKES_A_VALUE.fullmatch(word) else [word]
        if not _OURS.fullmatch(word):
            # Only for Node is it known which words are not the values of options.
            (files if name == "node" and word[0] != "-" else options).extend(given)
    return Tool(name, start, tuple(options), tuple(files))


def _table(package: dict[str, Any], key: str) -> dict[str, str]:
    table = package.get(key)
    return {k: v for k, v in table.items() if isinstance(v, str)} if isinstance(table, dict) else {}
