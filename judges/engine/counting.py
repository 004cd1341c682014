"""What a server's counts of tokens show: what a call has cost, and whether the prompt was read whole."""

import asyncio
import math
import re
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import replace

import orjson

from judges.backends.base import Price, Reply, Request
from judges.backends.faults import Fault
from judges.backends.prices import dollars
from judges.spec.causes import Cause

SMALLEST_CONTEXT = 128  # a lower count is a placeholder, or what a cache has left over
_TEMPLATE_TOKENS = 200  # the most that a chat template is taken to add
_WORD = re.compile(r"[^\W_]+")


def is_undercounted(text: str, tokens: int | None) -> bool:
    """Whether a count is far lower than any tokenizer's.

    A token is never longer than a word, and in scripts without spaces it is seldom longer than a few letters.
    """
    if tokens is None or tokens * 6 > len(text):
        return False
    words = _WORD.findall(text)
    return tokens < 0.75 * max(len(words), sum(map(len, words)) / 8)


def most_cost(price: Price | None, request: Request) -> float | None:
    """The most that a request can cost. No tokenizer makes more tokens than there are bytes."""
    return dollars(price, len(orjson.dumps([request.messages, request.schema])) + _TEMPLATE_TOKENS, request.max_tokens)


def cost(price: Price | None, request: Request, input_tokens: int | None, output_tokens: int | None) -> float | None:
    """What a request and its reply have cost. It is None where the price is unknown."""
    if price is None:
        return None
    text = request.text
    if is_undercounted(text, input_tokens):
        input_tokens = len(text.encode()) // 4
    counted = dollars(price, input_tokens, output_tokens)
    return most_cost(price, request) if counted is None else counted


class CutPrompts:
    """Tells a server that has cut a prompt from one that leaves its cached tokens out of the count.

    The prompt is sent once more behind a line that no cache has seen. What that shows holds for other prompts too.
    """

    def __init__(self) -> None:
        self._read_whole = 0  # the most bytes that the server has counted in full
        self._cut = math.inf  # the fewest that it is known to cut
        self._one_at_a_time = asyncio.Lock()

    async def check(self, request: Request, reply: Reply, send: Callable[[Request], Awaitable[Reply]]) -> None:
        """Raises a `Fault` if the reply is to a prompt that was cut."""
        if reply.input_tokens is None:
            return
        text = request.text
        size = len(text.encode())
        if size <= self._read_whole or (reply.input_tokens < SMALLEST_CONTEXT and size < self._cut):
            return
        if is_undercounted(text, reply.input_tokens):
            async with self._one_at_a_time:
                if self._read_whole < size < self._cut:
                    uncached = await send(_behind_a_new_line(request))
                    if is_undercounted(text, uncached.input_tokens):
                        self._cut = size
            if size >= self._cut:
                raise Fault(
                    Cause.CONTEXT,
                    f"the server counted {reply.input_tokens:,} tokens in a prompt of {len(text):,} characters, so it "
                    "has cut the prompt. Give the model a larger context, or shorten the text.",
                )
        self._read_whole = max(self._read_whole, size)


def _behind_a_new_line(request: Request) -> Request:
    first, *rest = request.messages
    opening = first | {"content": f"{uuid.uuid4().hex[:12]}\n{first['content']}"}
    return replace(request, messages=[opening, *rest], uncached=True)
