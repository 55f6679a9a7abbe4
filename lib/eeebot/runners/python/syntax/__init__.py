"""Reads Python without running it, for the rules about tests and tricks."""
