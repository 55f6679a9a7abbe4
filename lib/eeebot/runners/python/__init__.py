"""Python and pytest."""
