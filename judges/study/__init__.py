"""The study folder: layout, append, resume, import, and records as frames."""
