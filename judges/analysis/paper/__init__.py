"""All that exists only to match the paper's figures, its mistakes included."""
