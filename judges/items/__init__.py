"""Users' files and frames become rows, and rows become items."""
