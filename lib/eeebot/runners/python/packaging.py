"""The part of a packaging file that decides how the tests run."""

import configparser
import tomllib


def pytest_settings(path: str, content: bytes) -> object:
    """A file that does not parse is its own settings, so that any change to it counts."""
    text = content.decode(errors="replace")
    try:
        if path.endswith(".toml"):
            return tomllib.loads(text).get("tool", {}).get("pytest")
        if path.endswith(".cfg"):
            parser = configparser.RawConfigParser()
            parser.read_string(text)
            return {name: dict(parser[name]) for name in parser if "pytest" in name} or None
    except (ValueError, AttributeError, configparser.Error):
        return content
    return None
