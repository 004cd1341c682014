"""Arrays and frames in, numbers out."""
