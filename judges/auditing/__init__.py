"""The alterations, and the tests that read their results."""
