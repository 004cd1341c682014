"""The built-in tasks and their model-written samples."""
