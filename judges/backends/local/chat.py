"""Messages and text, as a model's tokens."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import transformers

from judges.backends.base import Message

# Some chat templates put today's date into the prompt, which would change a judge's scores from one day to the next.
_TODAY = date(2026, 12, 25)
_CLOCK = re.compile(r"""strftime_now\(\s*["'](?P<format>[^"']*)["']\s*\)""")
_SAMPLE = "the score is"


class Chat:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        if _SAMPLE not in self.decode(self.encode(_SAMPLE)):  # without its files, transformers makes an empty one
            raise ValueError("its tokenizer has no vocabulary. Download or save the tokenizer's files again")
        self._special = [token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special]
        self.end: int | None = self._tokenizer.eos_token_id
        self._template: str | None = None
        if self._tokenizer.chat_template:
            template = self._tokenizer.get_chat_template()
            self._template = _CLOCK.sub(lambda call: repr(_TODAY.strftime(call["format"])), template)

    @property
    def has_template(self) -> bool:
        return self._template is not None

    def encode(self, text: str, plain: bool = True) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=plain))

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        """The chat template's tokens. A special token spelled out in a message stays plain text."""
        if not self._template:
            return list(self._tokenizer.encode("\n\n".join(m["content"] for m in messages), split_special_tokens=True))
        risky = [any(token in m["content"] for token in self._special) or "\0" in m["content"] for m in messages]
        masked = [m | {"content": f"\0{n}\0"} if risky[n] else m for n, m in enumerate(messages)]
        text = self._tokenizer.apply_chat_template(
            masked, chat_template=self._template, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        tokens = []
        for n, piece in enumerate(re.split(r"\0(\d+)\0", text)):
            if n % 2:  # the number of a masked message
                tokens += self.encode(messages[int(piece)]["content"])
            else:
                tokens += self.encode(piece, plain=False)
        return tokens
