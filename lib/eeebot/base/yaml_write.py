"""Writes canonical YAML: the schema's key order, block style, no anchors, no folded lines."""

from typing import Any

import yaml

from eeebot.base import schemas
from eeebot.base.schemas import Schema
from eeebot.base.text import printable
from eeebot.base.yaml_nodes import CURLY_QUOTED


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    style = "|" if "\n" in text else None
    if "\u00a0" in text or CURLY_QUOTED.fullmatch(text):  # Or reading would tidy them away.
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_multi_representer(str, _represent_text)  # Such as a typed path.


def dump(value: object, schema: Schema) -> str:
    return yaml.dump(
        _canonical(value, schema), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30
    )


def _canonical(value: Any, schema: Schema) -> Any:
    """A copy that shares no parts, since shared parts would become anchors."""
    if isinstance(value, dict):
        rank = {key: place for place, key in enumerate(schema.get("properties", {}))}
        keys = sorted(value, key=lambda key: (rank.get(key, len(rank)), key))
        return {key: _canonical(value[key], schemas.member(schema, key)) for key in keys}
    if isinstance(value, list):
        return [_canonical(item, schema.get("items", {})) for item in value]
    return printable(value) if isinstance(value, str) else value
