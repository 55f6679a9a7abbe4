"""Parses arguments and prints."""

from eeebot.base import short_lived  # noqa: F401
