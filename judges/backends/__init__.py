"""A file per way to reach a model."""
