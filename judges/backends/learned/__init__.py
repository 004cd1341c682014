"""Running a learned judge. `judges/learning/` fits one.

The `backend` gives requests to the `model`. That refuses texts by their `familiarity`, has a `reader` turn the rest
into features, and applies the judge's `heads`. The readers are `words`, which needs no PyTorch, and `states`.
"""
