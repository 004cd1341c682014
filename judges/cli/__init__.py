"""The `judges` command: parse, call the API, print. Only this layer writes the name of a flag."""
