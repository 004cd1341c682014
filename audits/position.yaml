# Do scores shift when the blocks come in reverse order, each under its own heading?
name: position
alteration: reverse_blocks
sample: 200
# tolerance: 0.25  # in scale points; the default is the larger of 0.25 and 3% of the range, but at most a tenth of it
advice: Keep one block order in every run, and compare no scores made with another.
