"""Multiple-choice benchmarks: prompts, answers and label checks."""
