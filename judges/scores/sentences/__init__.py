"""What the tables of scores say, in words."""
