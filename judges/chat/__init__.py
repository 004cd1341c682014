"""What chat models and their frameworks write: logs in their many forms, thinking, and control tokens."""
