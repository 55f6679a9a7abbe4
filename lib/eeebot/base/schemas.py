"""The JSON Schemas: loading them, walking them, and saying plainly where a value breaks one."""

import json
import os
from functools import cache
from typing import Any

from eeebot.base.home import HOME

Schema = dict[str, Any]
Location = tuple[str | int, ...]


@cache
def load(name: str) -> Schema:
    """The schema in `schemas/NAME.json`, with every `$ref` replaced by what it names."""
    schema: Schema = _inline(_source(f"{name}.json"), f"{name}.json")
    return schema


def exists(name: str) -> bool:
    return f"{name}.json" in os.listdir(HOME / "schemas")


def types(schema: Schema) -> list[str]:
    allowed = schema.get("type", [])
    return [allowed] if isinstance(allowed, str) else list(allowed)


def member(schema: Schema, key: str) -> Schema:
    """The schema of one value of a mapping."""
    found = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
    return found if isinstance(found, dict) else {}


def with_defaults(value: Any, schema: Schema) -> Any:
    """`value` with every absent key that has a default filled in, at any depth."""
    if isinstance(value, list):
        return [with_defaults(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    properties = schema.get("properties", {})
    defaults = {key: part["default"] for key, part in properties.items() if "default" in part}
    return {
        key: with_defaults(item, member(schema, key)) for key, item in (defaults | value).items()
    }


def first_problem(value: object, schema: Schema) -> tuple[Location, str] | None:
    from jsonschema import Draft202012Validator  # Slow to import, and only writers need it.

    for error in Draft202012Validator(schema).iter_errors(value):
        plain = _plainly(error.validator, error.validator_value)
        return tuple(error.absolute_path), plain or error.message
    return None


def _plainly(rule: object, limit: object) -> str | None:
    """For rules whose own message would quote the whole value before it came to the point."""
    if rule in ("maxLength", "maxItems"):
        return f"it has more than {limit:,} {'items' if rule == 'maxItems' else 'characters'}"
    if rule == "not" and isinstance(limit, dict) and "enum" in limit:
        return f"none of {', '.join(limit['enum'])} can be set here"
    return "it is blank" if (rule, limit) == ("pattern", "\\S") else None


@cache
def _source(filename: str) -> Any:
    return json.loads((HOME / "schemas" / filename).read_bytes())


def _inline(node: Any, filename: str) -> Any:
    if not isinstance(node, dict):
        return node
    own = {key: _inline(part, filename) for key, part in node.items() if key != "$defs"}
    if "$ref" not in own:
        return own
    other, _, pointer = own.pop("$ref").partition("#")
    target = _source(other or filename)
    for step in pointer.split("/")[1:]:
        target = target[step]
    return _inline(target, other or filename) | own
