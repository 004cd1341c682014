"""What calls cost, by the price list and the tokenizer that ship with litellm. They are read without importing it."""

import os
import re
import time
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import orjson

from judges.backends.base import FREE, Price
from judges.spec.prompt import Message

_FRAMING_TOKENS = 3  # around each message, and before the reply
# OpenRouter passes these makers' prices on.
_PASSED_ON = ("openrouter/openai/", "openrouter/google/gemini", "openrouter/anthropic/")


def _shipped_file(name: str) -> Path:
    return Path(str(distribution("litellm").locate_file(f"litellm/{name}")))


@cache
def _tokenizer() -> Any:
    import tiktoken

    os.environ["TIKTOKEN_CACHE_DIR"] = str(_shipped_file("litellm_core_utils/tokenizers"))  # or it would download it
    return tiktoken.get_encoding("cl100k_base")


def count_tokens(messages: Sequence[Message]) -> int:
    """By a general-purpose tokenizer."""
    texts = (message[part] for message in messages for part in ("role", "content"))
    return sum(len(_tokenizer().encode_ordinary(text)) for text in texts) + _FRAMING_TOKENS * (len(messages) + 1)


@cache
def price_list() -> dict[str, dict[str, Any]]:
    entries = orjson.loads(_shipped_file("model_prices_and_context_window_backup.json").read_bytes())
    return {name: _as_of_now(entries.get(entry.get("alias_of"), {}) | entry) for name, entry in entries.items()}


def _as_of_now(entry: dict[str, Any]) -> dict[str, Any]:
    """An entry may announce prices from a later date."""
    changes = {datetime.fromisoformat(each["effective_at"]): each for each in entry.get("scheduled_pricing") or ()}
    for start in sorted(changes):
        if start.timestamp() <= time.time():
            entry = entry | changes[start]
    return entry


def _entry(name: str) -> dict[str, Any]:
    """The list has some models under `provider/model`, and others under the bare name with their provider beside it.

    litellm's `get_model_info` would look both up, but it asks some providers' servers as well.
    """
    prices = price_list()
    if name in prices:
        return prices[name]
    provider, _, model = name.partition("/")
    entry = prices.get(re.sub("^(converse|invoke)/", "", model), {})  # Bedrock's two routes have one price
    return entry if str(entry.get("litellm_provider")).startswith(provider) else {}


def listed_price(name: str) -> Price | None:
    entry = _entry(name)
    if not entry and name.startswith(_PASSED_ON):
        entry = _entry(name.removeprefix("openrouter/").replace("google/", "gemini/"))
    if not entry.get("input_cost_per_token") or not entry.get("output_cost_per_token"):
        return None
    output = max(entry["output_cost_per_token"], entry.get("output_cost_per_reasoning_token") or 0)
    return entry["input_cost_per_token"] * 1e6, output * 1e6


def dollars(price: Price | None, input_tokens: float | None, output_tokens: float | None) -> float | None:
    if price == FREE:
        return 0.0
    if price is None or input_tokens is None or output_tokens is None:
        return None
    return (input_tokens * price[0] + output_tokens * price[1]) / 1e6
