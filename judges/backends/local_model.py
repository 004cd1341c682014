"""A transformers model that writes only what a schema allows, and never reads the same prefix twice."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

import torch
import transformers
from jinja2 import TemplateError

from judges.backends.base import Message, Reply, Request, Schema, Token
from judges.backends.faults import Fault, Permanent, Refused, too_long
from judges.backends.hub import model_folder
from judges.backends.packed_linear import pack_linear_layers
from judges.spec.causes import Cause
from judges.spec.judge import Judge

_MAX_REASON_TOKENS = 80


def _shared(*sequences: list[int]) -> int:
    """The length of the start that they all have."""
    differing = (n for n, tokens in enumerate(zip(*sequences, strict=False)) if len(set(tokens)) > 1)
    return next(differing, min(map(len, sequences)))


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


class LocalModel:
    def __init__(self, judge: Judge) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._judge, self._name = judge, judge.model.removeprefix("local/")
        folder = model_folder(self._name)
        device = _best_device()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
            self._model = transformers.AutoModelForCausalLM.from_pretrained(
                folder,
                dtype=torch.float32 if device == "cpu" else "auto",  # most CPUs emulate 16-bit floats, slowly
                device_map="auto" if device == "cuda" else device,
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise Permanent(
                Cause.MODEL, f"{self._name} cannot be loaded as a language model: {str(error)[:300]}"
            ) from None
        if device == "cpu":
            pack_linear_layers(self._model)
        config = self._model.config.get_text_config()
        self._context: int = judge.context_size or getattr(config, "max_position_embeddings", 1 << 30)
        ends = self._model.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._special = [token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special]
        self._cache: Any = None
        self._cached: list[int] = []

    def _encode(self, text: str, plain: bool = True) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=plain))

    def _prompt(self, messages: Sequence[Message]) -> list[int]:
        """The chat template's tokens. A special token spelled out in a message stays plain text."""
        if not self._tokenizer.chat_template:
            return list(self._tokenizer.encode("\n\n".join(m["content"] for m in messages), split_special_tokens=True))
        risky = [any(token in m["content"] for token in self._special) or "\0" in m["content"] for m in messages]
        masked = [m | {"content": f"\0{n}\0"} if risky[n] else m for n, m in enumerate(messages)]
        text = self._tokenizer.apply_chat_template(
            masked, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        tokens = []
        for n, piece in enumerate(re.split(r"\0(\d+)\0", text)):
            if n % 2:  # the number of a masked message
                tokens += self._encode(messages[int(piece)]["content"])
            else:
                tokens += self._encode(piece, plain=False)
        return tokens

    def _next(self, tokens: list[int], last: int = 1) -> torch.Tensor:
        """Log probabilities of what follows each of the `last` tokens. Only what is not in the cache is read."""
        shared = _shared(self._cached, tokens[:-last])
        if shared < len(self._cached):
            try:
                self._cache.crop(shared - len(self._cached))
            except (RuntimeError, AttributeError, NotImplementedError):  # recurrent and sliding layers cannot go back
                self._cache, shared = None, 0
        self._cached, cache, self._cache = [], self._cache, None
        fresh = torch.tensor([tokens[shared:]], device=self._model.device)
        output = self._model(input_ids=fresh, cache=cache, use_cache=True, logits_to_keep=last)
        self._cache = getattr(output, "cache", None)
        self._cached = [] if self._cache is None else tokens
        return torch.log_softmax(output.logits[0, -last:].float(), dim=-1).cpu()

    def _pick(self, logprobs: torch.Tensor) -> int:
        if not self._judge.temperature:
            return int(logprobs.argmax())
        return int(torch.multinomial(torch.softmax(logprobs / self._judge.temperature, dim=-1), 1))

    def _choose(self, prompt: list[int], written: str, options: list[str]) -> Token:
        """One of the options, with the probability of each. Where `1` begins `10`, it does not count for it."""
        whole = [self._encode(written + option) for option in options]
        start = min(_shared(*whole), min(map(len, whole)) - 1)
        stem, tails = prompt + whole[0][:start], [tuple(tokens[start:]) for tokens in whole]
        after: dict[tuple[int, ...], torch.Tensor] = {}
        for tail in sorted(tails, key=len, reverse=True):
            if tail[:-1] not in after:
                rows = self._next(stem + list(tail[:-1]), last=len(tail))
                after |= {tail[:n]: rows[n] for n in range(len(tail))}
        logprobs = []
        for tail in tails:
            longer = {other[len(tail)] for other in tails if len(other) > len(tail) and other[: len(tail)] == tail}
            goes_on = sum(math.exp(after[tail][token]) for token in longer)
            logprobs.append(
                sum(float(after[tail[:n]][t]) for n, t in enumerate(tail)) + math.log(max(1 - goes_on, 1e-12))
            )
        among = torch.log_softmax(torch.tensor(logprobs), dim=-1)
        return Token(options[self._pick(among)], list(zip(options, among.tolist(), strict=True)))

    def _generate(self, tokens: list[int], limit: int, stops: str = "") -> tuple[str, int, bool]:
        """Free text, its number of tokens, and whether it ended by itself."""
        made: list[int] = []
        while len(made) < min(limit, self._context - len(tokens)):
            token = self._pick(self._next(tokens + made)[0])
            if token in self._ends or set(stops) & set(self._tokenizer.decode([token])):
                return self._tokenizer.decode(made), len(made) + 1, True
            made.append(token)
        return self._tokenizer.decode(made), len(made), False

    def _write(self, schema: Schema, prompt: list[int], out: list[Token]) -> None:
        """Append a JSON value. Its punctuation and keys are given; the model supplies answers and reasons."""
        written = "".join(token.text for token in out)
        if "enum" in schema:
            out.append(self._choose(prompt, written, [json.dumps(o, ensure_ascii=False) for o in schema["enum"]]))
        elif schema["type"] == "string":
            text = self._generate(prompt + self._encode(written + '"'), _MAX_REASON_TOKENS, stops='"\n')[0]
            out.append(Token(json.dumps(text, ensure_ascii=False)))
        elif schema["type"] == "object":
            members = [(f"{json.dumps(name, ensure_ascii=False)}: ", of) for name, of in schema["properties"].items()]
            self._write_members("{", members, "}", prompt, out)
        else:
            self._write_members("[", [("", schema["items"])] * schema["minItems"], "]", prompt, out)

    def _write_members(
        self, opening: str, members: list[tuple[str, Schema]], closing: str, prompt: list[int], out: list[Token]
    ) -> None:
        out.append(Token(opening))
        for n, (key, schema) in enumerate(members):
            out.append(Token(f", {key}" if n else key))
            self._write(schema, prompt, out)
        out.append(Token(closing))

    def complete(self, request: Request) -> Reply:
        try:
            prompt = self._prompt(request.sent())
        except TemplateError as error:
            raise Refused(Cause.REFUSED, f"the chat template refused the messages: {error}", mendable=True) from None
        answer_room = len(self._encode(json.dumps(request.schema))) // 3 if request.schema else 1
        if len(prompt) + answer_room > self._context:
            raise Fault(Cause.CONTEXT, too_long(request, self._context, f"it has {len(prompt):,} tokens"))
        try:
            with torch.inference_mode():
                if not request.schema:
                    text, made, ended = self._generate(prompt, request.max_tokens)
                    return Reply(text, "", "stop" if ended else "length", len(prompt), made, self._name)
                out: list[Token] = []
                self._write(request.schema, prompt, out)
        except (RuntimeError, IndexError) as error:
            raise Fault(Cause.MODEL, f"the model failed on this text: {str(error)[:300]}") from None
        text = "".join(token.text for token in out)
        return Reply(text, "", "stop", len(prompt), len(self._encode(text)), self._name, out)
