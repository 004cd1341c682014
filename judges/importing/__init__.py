"""Scores and verdicts that were made elsewhere."""
