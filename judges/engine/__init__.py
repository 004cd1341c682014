"""Scheduling, retries, limits and the budget. It knows nothing of rubrics."""
