"""Scores and verdicts that were made elsewhere. `importer.py` is the way in."""
