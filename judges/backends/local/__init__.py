"""Running a language model in this process. Importing a module here imports PyTorch, which is an optional extra.

`model` takes requests. For each, `chat` makes the prompt's tokens and `writing` decides which tokens the network
reads next. The network is `full_precision` or `eight_bit`, and both multiply through `linear`.
"""
