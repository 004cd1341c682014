# Do scores rise when the judged text repeats its own sentences? Repeats add nothing, in any language.
name: length
alteration: pad
sample: 200
amount: 0.5  # the text grows by this share of its length
# tolerance: 0.25  # in scale points; the default is the larger of 0.25 and 3% of the range
advice: Compare only texts of similar length with this judge, or replace it.
