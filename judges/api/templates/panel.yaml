# A panel says which judges to ask. Commands use ./panel.yaml when you name no other.
# Try it with:  judges check
aggregate: median                # or mean; or expected, with `probabilities: true` on each member

panel:                           # these vote; take each from another family, and none from a system's own
  - {model: "granite4.1:30b", provider: ollama, family: ibm}    # at OLLAMA_HOST, or give base_url
  - {model: "exaone3.5:32b", provider: ollama, family: lg}
  - {model: "olmo2:13b", provider: ollama, family: allenai, role: arbiter}

  # Any OpenAI-compatible server: vLLM, llama-server, LM Studio, OpenRouter.
  # - model: my-model
  #   base_url: http://localhost:8000/v1    # or a list of replicas
  #   api_key: ${MY_KEY}                    # from the environment or .env
  #   concurrency: 32                       # calls at once
  #   price: [0, 0]                         # dollars per million input and output tokens

  # A model in this process, from the Hugging Face hub or a folder.
  # - {model: local/HuggingFaceTB/SmolLM3-3B, precision: int8, scores_only: true}

baselines:                       # compared with the panel; they do not vote
  # - {model: openrouter/openai/o4-mini, temperature: 1, reasoning_effort: high, rpm: 500}
