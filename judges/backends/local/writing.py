"""Writing one reply. Under a schema, the model supplies only the answers and reasons, so the JSON is always valid.

Each step is a generator: it yields a `Query` and is sent the log probabilities. That lets many replies share a pass.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, field

import torch

from judges.backends.base import TOP_LOGPROBS, Schema, Token
from judges.backends.local.chat import Chat
from judges.backends.local.error_list import ErrorList, as_json
from judges.backends.local.network import Query, Steps, shared_start


@dataclass
class Writer:
    chat: Chat
    temperature: float
    ends: Collection[int | None]  # the tokens that end a reply
    room: int  # the tokens of the context that the prompt leaves
    quotable: str  # the text that a list of errors quotes from
    reason_tokens: int = 80  # the most for one reason
    keeps_alternatives: bool = False  # whether free text goes into `tokens`, each with the likeliest others
    tokens: list[Token] = field(default_factory=list)

    @property
    def written(self) -> str:
        return "".join(token.text for token in self.tokens)

    def free_text(self, after: str, limit: int, stops: str = "") -> Steps[tuple[str, int, bool]]:
        """The text, its number of tokens, and whether it ended by itself."""
        start = self.chat.encode(after)
        made: list[int] = []
        while len(made) < min(limit, self.room - len(start)):
            rows = yield Query(start + made)
            token = self._pick(rows[0])
            if token in self.ends or set(stops) & set(self.chat.decode([token])):
                return self.chat.decode(made), len(made) + 1, True
            made.append(token)
            if self.keeps_alternatives:
                likeliest = rows[0].topk(TOP_LOGPROBS)
                texts = [self.chat.decode([other]) for other in likeliest.indices.tolist()]
                alternatives = list(zip(texts, likeliest.values.tolist(), strict=True))
                self.tokens.append(Token(self.chat.decode([token]), alternatives))
        return self.chat.decode(made), len(made), False

    def value(self, schema: Schema) -> Steps[None]:
        """Append a JSON value to `tokens`."""
        if "enum" in schema:
            chosen = yield from self._choose([as_json(option) for option in schema["enum"]])
            self.tokens.append(chosen)
        elif schema["type"] == "string":
            text, _, _ = yield from self.free_text(self.written + '"', self.reason_tokens, stops='"\n')
            self.tokens.append(Token(as_json(text)))
        elif schema["type"] == "object":
            members = [(f"{as_json(name)}: ", of) for name, of in schema["properties"].items()]
            yield from self._members("{", members, "}")
        elif "minItems" in schema:
            yield from self._members("[", [("", schema["items"])] * schema["minItems"], "]")
        else:
            errors = ErrorList(self.chat, self._pick, self.room, self.quotable)
            self.tokens.append(Token((yield from errors.write(self.written, schema))))

    def _members(self, opening: str, members: list[tuple[str, Schema]], closing: str) -> Steps[None]:
        self.tokens.append(Token(opening))
        for n, (key, schema) in enumerate(members):
            self.tokens.append(Token(f", {key}" if n else key))
            yield from self.value(schema)
        self.tokens.append(Token(closing))

    def _pick(self, logprobs: torch.Tensor) -> int:
        if not self.temperature:
            return int(logprobs.argmax())
        return int(torch.multinomial(torch.softmax(logprobs / self.temperature, dim=-1), 1))

    def _choose(self, options: list[str]) -> Steps[Token]:
        """One of the options, with the probability of each. Where `1` begins `10`, it does not count for it.

        A closing quote is left out. A model writes it as one token with the comma or brace that follows, so the
        chance of a quote alone is noise.
        """
        whole = [self.chat.encode(self.written + option.removesuffix('"')) for option in options]
        start = min(shared_start(*whole), min(map(len, whole)) - 1)
        stem, tails = whole[0][:start], [tuple(tokens[start:]) for tokens in whole]
        after: dict[tuple[int, ...], torch.Tensor] = {}
        for tail in sorted(tails, key=len, reverse=True):
            if tail[:-1] not in after:
                rows = yield Query(stem + list(tail[:-1]), last=len(tail))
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
