"""What users specify, and what a study records: tasks, judges, panels, verdicts and records."""
