"""How the scores changed from one study to another, and whether a gate lets that pass."""
