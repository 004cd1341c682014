"""Scoring items: the calls, the panel's answers, the ranking and what it says."""
