"""What every layer shares: errors and messages, the names of options, and small facts about texts and values."""
