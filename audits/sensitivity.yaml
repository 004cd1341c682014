# Does the overall score fall when the text is damaged? The items take the damages in turn.
name: sensitivity
alteration: damage
sample: 200
damages: [shuffle, cut, swap]  # shuffled words, a cut ending, another item's text
amount: 0.5  # the share that `cut` removes
# tolerance: 0.25  # in scale points; the default is the larger of 0.25 and 3% of the range, but at most a tenth of it
advice: This judge does not tell good text from broken text. Replace it.
