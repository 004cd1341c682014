"""A task and an item become a prompt and a schema, and a reply becomes a verdict."""
