"""Skills as a commit has them: `skills/NAME/SKILL.md`, and the cases in `evals.yaml` beside it."""

import json
import re
import unicodedata
from functools import partial
from pathlib import PurePosixPath
from typing import TypedDict

from eeebot.base import schemas
from eeebot.base.cache import Cache
from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line, printable
from eeebot.git.repository import Repository

FOLDER = "skills"
SKILL_FILE, CASES_FILE = "SKILL.md", "evals.yaml"
MAX_DESCRIPTION = 1024

_MAX_NAME = 64
_PATH = re.compile(rf"{FOLDER}/([^/]+)/(?:(skill\.md)|evals\.ya?ml)", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"(\s*^---)[^\S\n]*$(.*?)^---[^\S\n]*$(.*)", re.DOTALL | re.MULTILINE)
_PLAIN_DESCRIPTION = re.compile(r"^(description[ \t]*:)[ \t]*([^\s'\"|>].*: .*)$", re.I | re.M)


class Skill(TypedDict):
    name: str
    path: str
    description: str
    body: str


class Case(TypedDict):
    task: str
    files: dict[str, str]
    check: str


class Cases(TypedDict):
    trials: int
    cases: list[Case]


def is_skill(path: str) -> bool:
    return bool((found := _PATH.fullmatch(path)) and found[2])


def is_cases(path: str) -> bool:
    return bool((found := _PATH.fullmatch(path)) and not found[2])


def versions(repository: Repository, commit: str) -> dict[str, str]:
    """The folder of each skill by name. Its id changes with any file in it."""
    root = repository.entry(commit, FOLDER)
    folders = repository.children(root.id) if root and root.is_folder else {}
    return {
        name: entry.id
        for name, entry in folders.items()
        if entry.is_folder and name.isprintable()
        if any(map(is_skill, files_of(repository, name, entry.id)))
    }


def files_of(repository: Repository, name: str, version: str) -> dict[str, str]:
    """The blob of each plain file at the top of a skill's folder, by path."""
    children = repository.children(version).items()
    return {f"{FOLDER}/{name}/{file}": entry.id for file, entry in children if entry.is_file}


def load(repository: Repository, cache: Cache, name: str, version: str) -> Skill:
    path, blob = next(f for f in files_of(repository, name, version).items() if is_skill(f[0]))
    return cache.remember(path, blob, partial(parse_skill, path, repository.read(blob)))


def parse(path: str, content: bytes) -> Skill | Cases:
    return parse_skill(path, content) if is_skill(path) else parse_cases(path, content)


def parse_skill(path: str, content: bytes) -> Skill:
    """The Agent Skills format. Its optional keys, and those of other tools, are let be."""
    from eeebot.base import yaml_nodes  # Slow to import, and the result is cached.

    found = _FRONT_MATTER.match(yaml_nodes.decode(content, path))
    if not found:
        raise EeebotError(
            f"{path} does not start with front matter",
            "Put `name: …` and `description: …` first, between two lines of `---`.",
        )
    # "Use when: …" without quotes is no YAML, but is common and means only one thing.
    head = _PLAIN_DESCRIPTION.sub(
        lambda line: f"{line[1]} {json.dumps(line[2], ensure_ascii=False)}", found[2]
    )
    fields = yaml_nodes.parse(("\n" * found[1].count("\n") + head).encode(), path).value
    texts = {
        key.casefold(): " ".join(node.value.split())
        for key, node in (fields.items() if isinstance(fields, dict) else ())
        if isinstance(node.value, str)
    }
    name, description = PurePosixPath(path).parent.name, texts.get("description", "")
    if not _is_name(name):
        raise EeebotError(
            f"{path}: {one_line(name, 70)!r} is no name for a skill",
            "Name its folder with up to 64 lower-case letters, digits and single hyphens.",
        )
    if _spelling(texts.get("name", "")) != _spelling(name):
        raise EeebotError(f"{path}: `name` is not that of its folder", f"Write `name: {name}`.")
    if not 0 < len(description) <= MAX_DESCRIPTION:
        raise EeebotError(
            f"{path}: `description` must be text of 1 to {MAX_DESCRIPTION:,} characters",
            "Say there what the skill does and when to use it.",
        )
    body = printable(found[3]).strip()
    return Skill(name=name, path=path, description=printable(description), body=body)


def parse_cases(path: str, content: bytes) -> Cases:
    from eeebot.base import yaml_nodes, yaml_read

    schema = schemas.load("skill-cases")
    value = yaml_read.read(yaml_nodes.parse(content, path), schema, path)
    cases: Cases = schemas.with_defaults(value, schema)
    for case in cases["cases"]:
        files = {PurePosixPath(f.strip().replace("\\", "/")): t for f, t in case["files"].items()}
        for file in files:
            parts = {part.lower() for part in file.parts}
            if file.is_absolute() or not parts or parts & {"..", ".git"}:
                raise EeebotError(f"{path}: {file} is not in the instance", "Use a relative path.")
        case["files"] = {str(file): text or "" for file, text in files.items()}
    return cases


def _is_name(name: str) -> bool:
    """Letters, with their marks, and digits, of any script."""
    words = unicodedata.normalize("NFKC", name).split("-")
    are_plain = all(unicodedata.category(each)[0] in "LMN" for each in "".join(words))
    return are_plain and all(words) and name == name.lower() and len("-".join(words)) <= _MAX_NAME


def _spelling(name: str) -> str:
    """A file system and an editor may write an accent differently."""
    return unicodedata.normalize("NFKC", name).casefold()
