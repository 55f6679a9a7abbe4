"""What Git calls: installing the hooks, and judging a move of main."""
