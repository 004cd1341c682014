"""`filter`: keeping the best of more rows than a panel could judge. `run` has the steps in their order.

A `sample` of the rows goes to the panel for `judging`, and a judge is learnt from most of those. In the first of two
`passes`, that judge is `scoring` every row. The `cut` decides which rows stay, and the second pass is `writing` them
into the `folder`. The `account` is made from the judged rows that were held out.
"""
