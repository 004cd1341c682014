"""Running a learned judge. `judges/learning/` fits one.

The `backend` gives requests to the `model`. That refuses texts by their `familiarity`, finds near copies of learnt ones
by their `likeness`, has a `reader` turn them into features, and applies the judge's `heads`. The readers are `words`,
which needs no PyTorch, and `states`.
"""
