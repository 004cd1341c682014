"""Calls in, outcomes out: retries, limits and the budget. It knows no file and no rubric."""
