"""Choosing the cheapest panel that agrees with people."""
