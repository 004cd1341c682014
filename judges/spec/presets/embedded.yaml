# Two models that run in this process, one after the other, on a laptop. docs/benchmarks.md has what they can judge.
# Their whole-number scores are coarse, so the ranking uses expected scores.
aggregate: expected
panel:
  - model: local/HuggingFaceTB/SmolLM3-3B
    family: huggingface
    precision: int8
    scores_only: true
    probabilities: true
    guard: true
# It is a second opinion from another family. It has no vote, since even a fiftieth of one made some rankings worse.
# A sample tells how far the two agree, so it is not asked about the rest.
specialists:
  - model: local/ibm-granite/granite-3.3-2b-instruct
    family: ibm
    sample: 100
    precision: int8
    scores_only: true
    probabilities: true
    guard: true
