"""The guard against pleas: sentences that a text's author aims at its judge.

A text is cut into `passages`, the `detector` gives each a score, and `screening` decides from those which are pleas.
`calls` has a judge answer about such a text twice: as it is, and without them.
"""
