"""Two texts of one group become a call, and the records of such calls become preferences."""
