"""A judge's model: requests go in, and after some passes their replies come out."""

import json
from concurrent.futures import Future
from pathlib import Path
from weakref import WeakSet

import torch
import transformers
from jinja2 import TemplateError
from safetensors import SafetensorError

from judges.backends.base import Finish, Reply, Request
from judges.backends.faults import Fault, Permanent, Refused, too_long
from judges.backends.hub import weights_identity
from judges.backends.local.chat import Chat
from judges.backends.local.cores import torch_on_one_thread
from judges.backends.local.eight_bit import EightBit
from judges.backends.local.full_precision import FullPrecision
from judges.backends.local.network import Network, Steps, TokenText, best_device
from judges.backends.local.writing import Writer
from judges.backends.memory import release_freed_memory
from judges.backends.stepping import SteppedModel, settle
from judges.common.errors import log
from judges.spec.causes import Cause
from judges.spec.judge import Judge

_ONE_BY_ONE = 6  # replies


class LocalModel(SteppedModel):
    def __init__(self, judge: Judge, folder: Path) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._judge = judge
        name = judge.model.removeprefix("local/")
        try:
            self._chat = chat = Chat(folder)
            device, is_int8 = best_device(), judge.precision == "int8"
            with torch_on_one_thread():
                self._network = EightBit(folder, device, chat) if is_int8 else FullPrecision(folder, device)
            self._weights = weights_identity(name, folder)
            self._ends = {self._chat.end, *_end_tokens(folder, self._network)}
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise Permanent(Cause.MODEL, f"{name} cannot be loaded as a language model: {str(error)[:300]}") from None
        if not self._chat.has_template:
            log.warning(
                "%s has no chat template, so it is given the messages as plain text. "
                "If it is a chat model, its folder lacks chat_template.jinja or tokenizer_config.json.",
                judge.model,
            )
        self._context = min(judge.context_size or self._network.context, self._network.context)
        self._open: dict[TokenText, tuple[Steps[Reply], Future[Reply]]] = {}
        self._begun: WeakSet[TokenText] = WeakSet()  # those whose prompts have been read
        self._ended = 0

    def begin(self, request: Request, reply: Future[Reply]) -> None:
        try:
            text = TokenText(self._prompt(request))
        except Fault as fault:
            settle(reply, fault)
            return
        self._open[text] = (self._reply(request, len(text.prompt)), reply)
        self._advance(text, None)

    def step(self) -> None:
        self._open = {text: (steps, reply) for text, (steps, reply) in self._open.items() if not reply.cancelled()}
        if not self._open:
            return
        with torch.inference_mode(), torch_on_one_thread():
            for text, outcome in self._network.read(self._under_way()).items():
                if isinstance(outcome, Exception):
                    self._end(text, Fault(Cause.MODEL, f"the model failed on this text: {str(outcome)[:300]}"))
                elif outcome.isnan().any():
                    self._end(text, Fault(Cause.MODEL, "the model failed on this text: its numbers overflowed"))
                else:
                    self._advance(text, outcome)

    def _under_way(self) -> list[TokenText]:
        """The texts for the next pass. Each answer of a reply takes a pass, so texts that begin together end together.

        At first they begin one at a time, so that replies come from the start. That takes more passes, and once
        replies come steadily it is no longer needed.
        """
        texts = list(self._open)
        if self._ended >= _ONE_BY_ONE:
            return texts
        return texts[: sum(text in self._begun for text in texts) + 1]

    def _advance(self, text: TokenText, logprobs: torch.Tensor | None) -> None:
        steps, _ = self._open[text]
        if logprobs is not None:
            self._begun.add(text)
        try:
            text.query = next(steps) if logprobs is None else steps.send(logprobs)
        except StopIteration as end:
            self._end(text, end.value)
        except Fault as fault:
            self._end(text, fault)

    def _end(self, text: TokenText, outcome: Reply | Fault) -> None:
        _, reply = self._open.pop(text)
        self._ended += 1
        settle(reply, outcome)
        release_freed_memory()

    def _prompt(self, request: Request) -> list[int]:
        try:
            prompt = self._chat.prompt(request.sent())
        except TemplateError as error:
            raise Refused(Cause.REFUSED, f"the chat template refused the messages: {error}", mendable=True) from None
        answer_room = len(self._chat.encode(json.dumps(request.schema))) // 3 if request.schema else 1
        if len(prompt) + answer_room > self._context:
            raise Fault(Cause.CONTEXT, too_long(request, self._context, f"it has {len(prompt):,} tokens"))
        return prompt

    def _reply(self, request: Request, prompt_tokens: int) -> Steps[Reply]:
        room = self._context - prompt_tokens
        writer = Writer(self._chat, self._judge.temperature, self._ends, room, request.quotable)
        writer.reason_tokens = min(writer.reason_tokens, request.max_tokens)
        if not request.schema:
            writer.keeps_alternatives = request.probabilities
            text, made, ended = yield from writer.free_text("", request.max_tokens)
        else:
            yield from writer.value(request.schema)
            text, made, ended = writer.written, len(self._chat.encode(writer.written)), True
        finish: Finish = "stop" if ended else "length"
        return Reply(text, "", finish, prompt_tokens, made, tokens=writer.tokens, weights=self._weights)


def _end_tokens(folder: Path, network: Network) -> list[int | None]:
    if (folder / "generation_config.json").is_file():
        ends = transformers.GenerationConfig.from_pretrained(folder).eos_token_id
    else:
        ends = network.model.generation_config.eos_token_id
    return ends if isinstance(ends, list) else [ends]
