"""A task and an item become a prompt and a schema; a reply becomes a verdict."""
