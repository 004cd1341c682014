"""Measurements of speed, memory and statistical guarantees. docs/benchmarks.md has their results."""
