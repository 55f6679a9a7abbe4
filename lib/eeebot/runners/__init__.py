"""All that is known about a language and its tests."""
