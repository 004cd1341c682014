"""The study folder. `Study` is its only writer."""
