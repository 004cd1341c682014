"""`filter`: keeping the best of more rows than a panel could judge.

The panel judges a `sample` of the `shards`' rows, and a judge is learnt from most of those. In one pass, that judge is
`scoring` every row. The `cut` decides which rows stay, and a second pass is `writing` them into the `folder`. The
`account` is made from the judged rows that were held out.
"""
