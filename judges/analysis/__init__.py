"""Records become frames."""
