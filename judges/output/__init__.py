"""What all results share: a table's declaration, and its form in a terminal and in files."""
