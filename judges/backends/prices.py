"""What a model costs, from the panel file or from the price list that ships with litellm."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import orjson

from judges.spec.judge import Judge

Price = tuple[float, float]  # dollars per million input and output tokens

_HOSTS = {"openrouter.ai": "openrouter/", "api.openai.com": "openai/"}


@cache
def _price_list() -> dict[str, Any]:
    spec = find_spec("litellm")  # found, not imported
    path = Path(spec.origin).with_name("model_prices_and_context_window_backup.json") if spec and spec.origin else None
    return dict(orjson.loads(path.read_bytes())) if path and path.exists() else {}


def listed_price(name: str) -> Price | None:
    if name not in _price_list() and name.startswith(
        ("openrouter/openai/", "openrouter/google/gemini", "openrouter/anthropic/")
    ):
        name = name.removeprefix("openrouter/").replace("google/", "gemini/")  # it passes these makers' prices on
    provider, _, bare = name.partition("/")
    entry = _price_list().get(name)
    if not entry and _price_list().get(bare, {}).get("litellm_provider") == provider:
        entry = _price_list()[bare]
    if not entry or not entry.get("input_cost_per_token") or not entry.get("output_cost_per_token"):
        return None
    output = max(entry["output_cost_per_token"], entry.get("output_cost_per_reasoning_token") or 0)
    return entry["input_cost_per_token"] * 1e6, output * 1e6


def price_of(judge: Judge) -> Price | None:
    """None where it is unknown. Only Ollama and embedded models are known to charge nothing per token."""
    if judge.price:
        return judge.price
    if judge.route == "embedded" or (judge.route == "ollama" and not judge.model.endswith("cloud")):
        return 0.0, 0.0
    if judge.route == "hosted":
        return listed_price(judge.model)
    prefix = _HOSTS.get(urlsplit(judge.base_url[0]).hostname or "") if judge.base_url else None
    return listed_price(prefix + judge.model) if prefix else None


def dollars(price: Price | None, input_tokens: float | None, output_tokens: float | None) -> float | None:
    if price == (0, 0):
        return 0.0
    if price is None or input_tokens is None or output_tokens is None:
        return None
    return (input_tokens * price[0] + output_tokens * price[1]) / 1e6
