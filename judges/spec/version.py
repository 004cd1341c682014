"""The release. Raise it whenever a figure could come out differently from the same records."""

VERSION = "0.4.0"
