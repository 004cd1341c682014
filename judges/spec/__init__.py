"""Tasks, panels, items and records, and the readers of users' files."""
