"""Asking a judge for scores. `calls` puts the parts together.

Most judges get the `prompt`, and their `verdict` is read from the JSON `objects` in the reply. A judge with its
`own_format` gets its template, whose `headings` no text can imitate, and its reply is read by its `patterns`. Either
may give an `expected` score from token probabilities.
"""
