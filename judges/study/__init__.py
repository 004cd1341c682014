"""The driver that makes calls, the `Store` that keeps their records, and those records as `Votes`."""
