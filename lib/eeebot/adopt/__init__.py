"""`init` and `evaluate`: taking a project on."""
