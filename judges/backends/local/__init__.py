"""Running a language model in this process. Importing a module here imports PyTorch, which is an optional extra.

`model` takes requests. For each, `chat` makes the prompt's tokens and `writing` decides which tokens the network
reads next, with `error_list` for marked errors. The `network` is `full_precision` or `eight_bit`, and the second is put
together by `loading`, with its own `attention`. Both multiply through `linear`, whose `products` run on the `cores`.
A learned judge takes a model's `states` in place of its replies.
"""
