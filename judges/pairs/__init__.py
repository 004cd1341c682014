"""Comparing two texts of a group: the calls, the preferences and the systems' strengths."""
