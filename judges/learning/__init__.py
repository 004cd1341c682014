"""Fitting a judge to a study's labels. `backends/learned/` runs one.

`lesson` puts the parts together: the `labels`, the `examples` that have them with their altered `copies`, a `ridge`
regression for each fold, the `agreement` of its held-out predictions, and the judge's `folder`.
"""
