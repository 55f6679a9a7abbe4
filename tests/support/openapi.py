"""Checks requests and replies against GitHub's own description of its REST API."""

import json
import re
from functools import cache

from jsonschema import Draft4Validator

from eeebot.base.home import HOME

DESCRIPTION = HOME / ".tools/api.github.com.json"
MISSING = "GitHub's API description is not installed. `sh tests/forge/install` gets it."
_BLANK = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}


def _nullable(schema):
    """OpenAPI 3.0 says `nullable` where JSON Schema has the type null."""
    if schema.get("nullable") is not True:
        return schema
    if "allOf" in schema:
        return {"anyOf": [{"type": "null"}, *schema["allOf"]]}
    if isinstance(schema.get("type"), str):
        schema["type"] = [schema["type"], "null"]
        schema.get("enum", []).append(None)
    return schema


@cache
def _description():
    return json.loads(DESCRIPTION.read_bytes(), object_hook=_nullable)


def _resolved(part):
    while "$ref" in part:
        _, _, group, name = part["$ref"].split("/")
        part = _description()["components"][group][name]
    return part


def _validator(schema):
    return Draft4Validator(schema | {"components": _description()["components"]})


def _completed(schema, value):
    """`value` with blanks for what the schema requires. A field that it lacks is an error."""
    schema = _resolved(schema)
    if isinstance(value, list):
        return [_completed(schema["items"], item) for item in value]
    if not isinstance(value, dict):
        return value
    if "allOf" in schema:  # The first is the thing itself, and the others add optional fields.
        return _completed(schema["allOf"][0], value)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        fitting = (c for c in choices if value.keys() <= _resolved(c).get("properties", {}).keys())
        return _completed(next(fitting), value)
    fields = schema.get("properties", {})
    assert value.keys() <= fields.keys(), f"GitHub sends no {value.keys() - fields.keys()}"
    blanks = {name: _blank(fields.get(name, {})) for name in schema.get("required", [])}
    return blanks | {name: _completed(fields[name], item) for name, item in value.items()}


def _blank(schema):
    schema = _resolved(schema)
    if "null" in schema.get("type", ["null"]):
        return None
    if schema["type"] == "object":
        return _completed(schema, {})
    return schema["enum"][0] if "enum" in schema else _BLANK[schema["type"]]


class Operation:
    def __init__(self, method, template):
        self._operation = _description()["paths"][template][method.lower()]
        self.pattern = re.compile(re.sub(r"\{\w+\}", "([^/]+)", template))

    def check_request(self, query, body):
        known = {p["name"]: p for p in map(_resolved, self._operation["parameters"])}
        for name, value in query.items():
            assert known[name]["in"] == "query"
            schema = _resolved(known[name]["schema"])
            _validator(schema).validate(int(value) if schema["type"] == "integer" else value)
        if "requestBody" not in self._operation:
            assert body is None
            return
        schema = self._operation["requestBody"]["content"]["application/json"]["schema"]
        assert body.keys() <= schema["properties"].keys()
        _validator(schema).validate(body)

    def reply(self, status, body):
        """The whole reply that has these values."""
        response = _resolved(self._operation["responses"][str(status)])
        if "content" not in response:
            return None
        schema = response["content"]["application/json"]["schema"]
        whole = _completed(schema, body)
        _validator(schema).validate(whole)
        return whole
