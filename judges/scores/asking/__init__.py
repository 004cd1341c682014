"""Asking a judge for scores. `calls` puts the parts together.

Most judges get the task's prompt, and their `verdict` is read from JSON. A judge with its `own_format` gets its
template, and its reply is read by its `patterns`. Either may give an `expected` score from token probabilities. A
`learned` judge gets just the texts.
"""
