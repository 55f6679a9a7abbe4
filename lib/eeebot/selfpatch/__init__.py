"""The runtime slice: cycles that patch the harness itself, for a person to promote."""
