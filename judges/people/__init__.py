"""People's ratings: sheets to rate on, and the judges set against them."""
