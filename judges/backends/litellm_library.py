"""litellm, imported on first use because that takes seconds, and set to contact nothing on its own."""

import logging
import os
from collections.abc import Sequence
from functools import cache
from typing import Any

from judges.backends.base import Message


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


def count_tokens(messages: Sequence[Message]) -> int:
    """By the general-purpose tokenizer that ships with litellm."""
    return int(litellm().token_counter(model="", messages=list(messages)))
