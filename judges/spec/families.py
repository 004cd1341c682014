"""Which family a model belongs to, where its name tells."""

import re
from collections.abc import Iterable

# The first match wins. A fine-tune counts with the weights that it came from. Programs that serve models, such
# as Ollama and llama.cpp, are no family.
_FAMILIES = {
    "atla": "selene",
    "meta": r"(?<!\bo)llama(?!.?(cpp|server|file|swap))|vicuna|beluga|alpaca|platypus",
    "alibaba": "qwen|qwq",
    "ibm": "granite",
    "lg": "exaone",
    "allenai": "olmo",
    "huggingface": "smollm",
    "deepseek": "deepseek",
    "mistral": "mistral|mixtral|ministral|magistral|codestral",
    "microsoft": r"\bphi(?![a-z])",
    "google": r"gemini|gemma|\bbard\b|\bpalm-?2|\bflan\b|text-unicorn",
    "anthropic": "claude",
    "cohere": r"\baya\b|command-[ar]",
    "tii": "falcon",
    "xai": r"\bgrok",
    "zhipu": r"\bglm|chatglm",
    "moonshot": r"\bkimi",
    "eurollm": "eurollm",
    "writer": "palmyra",
    "eleutherai": r"gpt-j|gpt-neo|pythia",
    "openai": r"\bgpt|chatgpt|\bo[134](?:-|$)",
}


def infer_family(name: str, declared: Iterable[str] = ()) -> str | None:
    """A known family, else one of the `declared` families that is a word of the name, else None."""
    lowered = name.lower().replace("_", "-")
    model = lowered.rsplit("/", 1)[-1]
    known = (family for family, pattern in _FAMILIES.items() if re.search(pattern, model))
    named = (f for f in sorted(declared) if re.search(rf"\b{re.escape(f.replace('_', '-'))}(?![a-z])", lowered))
    return next(known, None) or next(named, None)


def canonical_family(family: str) -> str:
    """One spelling for a family, so that `Llama` and `meta` are the same."""
    return infer_family(family) or family.strip().lower()
