# Does the judge score its own family above what other judges lead one to expect, beyond its taste for any system?
name: family
alteration: none
sample: 200  # scored first if they are not yet; the test then uses every scored item
# tolerance: 0.25  # in scale points; the default is the larger of 0.25 and 3% of the range, but at most a tenth of it
advice: Do not let this judge score systems of its own family.
