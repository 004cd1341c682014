panel:
  - {model: "granite3.3:8b", provider: ollama}
  - {model: "olmo2:13b", provider: ollama}
  - {model: "gemma3:12b", provider: ollama}
