"""GitHub and Gitea as an inbox and a view. Git stays the record."""
