# Two small models that run in this process. They are for trying the tool.
# Their whole-number scores barely vary, so the ranking uses expected scores.
aggregate: expected
panel:
  - {model: local/HuggingFaceTB/SmolLM2-1.7B-Instruct, family: huggingface, scores_only: true, probabilities: true}
  - {model: local/allenai/OLMo-2-0425-1B-Instruct, family: allenai, scores_only: true, probabilities: true}
