"""Messages and text, as a model's tokens."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path

import transformers
from jinja2 import TemplateError

from judges.chat.thinking import split_thinking
from judges.spec.prompt import Message

# Some chat templates put today's date into the prompt, which would change a judge's scores from one day to the next.
_TODAY = date(2026, 12, 25)
_CLOCK = re.compile(r"""strftime_now\(\s*["'](?P<format>[^"']*)["']\s*\)""")
_SAMPLE = "the score is"
_MASK = re.compile(r"\0(\d+)\0")
_WORDS = re.compile(r"(?:[^\W_]|[\s▁])+")  # an added token of this kind is vocabulary, and any other is a control token
_LAST_TAG = re.compile(r"([<\[◁]\|?)([\w:]+\|?[>\]▷])\s*\Z")


class Chat:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        if _SAMPLE not in self.decode(self.encode(_SAMPLE)):  # without its files, transformers makes an empty one
            raise ValueError("its tokenizer has no vocabulary. Download or save the tokenizer's files again")
        self._make_control_tokens_special()
        self.end: int | None = self._tokenizer.eos_token_id
        self._template: str | None = None
        if self._tokenizer.chat_template:
            template = self._tokenizer.get_chat_template()
            self._template = _CLOCK.sub(lambda call: repr(_TODAY.strftime(call["format"])), template)

    def _make_control_tokens_special(self) -> None:
        """A tokenizer can spell out only its special tokens, and many have `</think>` as an ordinary added one."""
        added = self._tokenizer.added_tokens_decoder.values()
        controls = [token for token in added if not token.special and not _WORDS.fullmatch(token.content)]
        for token in controls:
            token.special = True
        self._tokenizer.add_tokens(controls, special_tokens=True)

    @property
    def has_template(self) -> bool:
        return self._template is not None

    def encode(self, text: str, plain: bool = True) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=plain))

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        """The chat template's tokens, up to where the answer begins. Whatever a message holds stays plain text."""
        if not self._template:
            return list(self._tokenizer.encode("\n\n".join(m["content"] for m in messages), split_special_tokens=True))
        whole = self._written(messages)
        masked = [
            m if self._is_inert(m["content"], whole) else m | {"content": f"\0{n}\0"} for n, m in enumerate(messages)
        ]
        text = self._written(masked) + self._end_of_thought
        if left_out := [message["role"] for message in masked if message["content"].strip() not in text]:
            raise TemplateError(f"it leaves out the {left_out[0]} message")
        tokens = []
        for n, piece in enumerate(_MASK.split(text)):
            if n % 2:  # the number of a masked message
                tokens += self.encode(messages[int(piece)]["content"])
            else:
                tokens += self.encode(piece, plain=False)
        return tokens

    def _written(self, messages: Sequence[Message], to_be_answered: bool = True) -> str:
        text: str = self._tokenizer.apply_chat_template(
            messages,
            chat_template=self._template,
            tokenize=False,
            add_generation_prompt=to_be_answered,
            enable_thinking=False,
        )
        return text

    def _is_inert(self, content: str, written: str) -> bool:
        """Whether a message holds no control token, and no switch that the template takes out, such as `/think`."""
        has_no_control = "\0" not in content and self.encode(content) == self.encode(content, plain=False)
        return has_no_control and content.strip() in written

    @cached_property
    def _end_of_thought(self) -> str:
        """What must come between the prompt and an answer, where a template cannot turn thinking off."""
        question, answer = {"role": "user", "content": "QUESTION"}, {"role": "assistant", "content": "ANSWER"}
        opening = self._written([question]).rpartition(question["content"])[2]
        exchange = self._written([question, answer], to_be_answered=False).rpartition(question["content"])[2]
        before_answer, is_shown, _ = exchange.partition(answer["content"])
        ending = ""
        if is_shown and before_answer.startswith(opening) and before_answer.removeprefix(opening).strip():
            ending = before_answer.removeprefix(opening)  # the template's own way from its prompt to an answer
        elif split_thinking(opening).unfinished and (tag := _LAST_TAG.search(opening)):
            ending = f"\n{tag[1]}/{tag[2]}\n\n"
        if split_thinking(opening + ending).unfinished:
            raise TemplateError("it opens a thought, and does not show how to close it. Serve this model instead")
        return ending
