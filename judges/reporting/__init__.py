"""Results for people to read: tables, files and the HTML page."""
