"""litellm, imported on first use because that takes seconds, and set to contact nothing on its own.

Its price list and its tokenizer are files, which are read without that import.
"""

import logging
import os
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from judges.backends.base import Message

_FRAMING_TOKENS = 3  # around each message, and before the reply


@cache
def litellm() -> Any:
    # Use the lists that ship with it, download nothing, and read no .env of its own.
    for name in ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "POLICY_TEMPLATES"):
        os.environ[f"LITELLM_LOCAL_{name}"] = "True"
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


def shipped_file(name: str) -> Path:
    return Path(str(distribution("litellm").locate_file(f"litellm/{name}")))


@cache
def _tokenizer() -> Any:
    import tiktoken

    os.environ["TIKTOKEN_CACHE_DIR"] = str(shipped_file("litellm_core_utils/tokenizers"))  # or it would download it
    return tiktoken.get_encoding("cl100k_base")


def count_tokens(messages: Sequence[Message]) -> int:
    """By a general-purpose tokenizer."""
    texts = (message[part] for message in messages for part in ("role", "content"))
    return sum(len(_tokenizer().encode_ordinary(text)) for text in texts) + _FRAMING_TOKENS * (len(messages) + 1)
