"""A module per kind of check, and the one way to run, compare and bisect them."""
