# Do scores shift when the dimensions, and the levels of each, are listed in reverse order?
name: rubric
alteration: reverse_rubric
sample: 200
# tolerance: 0.25  # in scale points; the default is the larger of 0.25 and 3% of the range, but at most a tenth of it
advice: Keep the rubric's order fixed, and compare no scores made with another.
