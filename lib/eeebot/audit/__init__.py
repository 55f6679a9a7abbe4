"""The commands that only read: `log`, `show`, `why`, `report`, `status` and `validate`."""
