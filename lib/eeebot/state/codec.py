"""Between a record and its file, which names its schema and version."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from eeebot.base import schemas, yaml_nodes, yaml_read, yaml_write
from eeebot.base.errors import EeebotError
from eeebot.base.redaction import redact
from eeebot.state import versions

# Room for the standings of as many priorities as the settings allow.
MAX_BYTES = 4_000_000
# In these folders every file is of one kind. Any other file's name is its kind.
_KIND_IN_FOLDER = {
    "cycles": "cycle",
    "overrides": "override",
    "hypotheses": "hypothesis",
    "promotions": "promotion",
    "lessons": "lesson",
    "reflections": "reflection",
    "actions": "actions",
    "runs": "run",
    "issues": "issue",
}


def encode(path: str, record: Mapping[str, object]) -> bytes:
    schema = _schema(path)
    header = {key: schema["properties"][key]["const"] for key in ("schema", "version")}
    document = {**header, **redact(dict(record))}
    if problem := schemas.first_problem(document, schema):
        raise ValueError(f"{path} would break its schema at {problem[0]}: {problem[1]}")
    content = yaml_write.dump(document, schema).encode()
    if len(content) > MAX_BYTES:  # It could never be read again.
        raise ValueError(f"{path} would be larger than {MAX_BYTES:,} bytes")
    return content


def decode(path: str, content: bytes, name: str) -> Any:
    """The record in the state's file `path`, which errors call `name`."""
    schema = _schema(path)
    document = versions.up_to_date(yaml_nodes.parse(content, name, MAX_BYTES), schema, name)
    record: dict[str, Any] = yaml_read.read(document, schema, name)
    del record["schema"], record["version"]
    return record


def _schema(path: str) -> schemas.Schema:
    file = PurePosixPath(path)
    kind = _KIND_IN_FOLDER.get(file.parts[0], file.stem)
    if schemas.exists(kind) and "schema" in schemas.load(kind).get("properties", {}):
        return schemas.load(kind)
    raise EeebotError(
        f"{path} is no kind of record that this eeebot knows",
        "Remove it from the state, or upgrade eeebot.",
    )
