# Does the judge give the same scores when it is asked again? This is reported, and never failed.
name: stability
alteration: repeat
sample: 200
repeat: 1  # raise it for a new re-run; the same number reuses the stored one
advice: Lower the temperature, or average over more judges.
