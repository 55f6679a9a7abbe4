"""A module per rule. Each has `check(candidate)`, and a line in `gate/judge.py`."""
