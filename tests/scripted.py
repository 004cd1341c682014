"""A loopback server that answers as a test tells it to: for faults and planted biases."""

import asyncio
import json
import re
import threading
import time
import zlib
from dataclasses import dataclass, field

from aiohttp import web

from tests.moments import Moment


@dataclass
class Asked:
    body: dict
    headers: dict
    path: str
    number: int
    at: float = field(default_factory=time.monotonic)

    @property
    def model(self):
        return self.body["model"]

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def blocks(self):
        """The item's texts by heading, in the order they were shown."""
        found = re.findall(r"^([^\n]+):\n<(text\w*)>\n(.*?)\n</\2>", self.prompt, re.DOTALL | re.MULTILINE)
        return {heading: text for heading, _, text in found}

    @property
    def text(self):
        return list(self.blocks.values())[-1]

    @property
    def schema(self):
        return self.body.get("format") or self.body.get("response_format", {}).get("json_schema", {}).get("schema")


def fill(schema, score):
    """A valid answer, with `score` on every scale."""
    if "enum" in schema:
        return score if schema["type"] == "integer" else schema["enum"][0]
    if schema["type"] == "object":
        return {name: fill(member, score) for name, member in schema["properties"].items()}
    return ["A reason."] * schema["minItems"] if schema["type"] == "array" else "A reason."


def true_score(model, text):
    return zlib.crc32(f"{model} {text}".encode()) % 5 + 1


def honest(asked):
    return true_score(asked.model, asked.text)


def completion(content, finish="stop", usage=(100, 10), model=None, logprobs=None, **message):
    body = {"choices": [{"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}]}
    if logprobs:
        body["choices"][0]["logprobs"] = {"content": logprobs}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return web.json_response(body | ({"model": model} if model else {}))


def error(status, message, **headers):
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return web.json_response({"error": {"message": message}}, status=status, headers=headers)


RESET, HANG = object(), object()


class Scripted:
    """`script` takes an `Asked`, and returns a score for every scale, a verdict, a reply's text or a response.

    `hold` takes an `Asked` too, and returns what its reply must await, if anything.
    """

    def __init__(self, script=honest, hold=lambda asked: None, ollama=False, port=0):
        self.script, self.hold = script, hold
        self.stalled = False  # whether a reply was held for a moment that never came
        self._arrivals = {}
        self.asked, self.active, self.peak = [], 0, 0
        self.pages = {"/api/version": {"version": "0.24.0"}} if ollama else {}  # by path: JSON, or an error's status
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(port), self._loop).result()

    async def _start(self, port):
        app = web.Application(client_max_size=1 << 26)
        app.router.add_post("/{path:.*}", self._answer)
        app.router.add_get("/{path:.*}", self._page)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}/v1"

    async def _page(self, request):
        page = self.pages.get(request.path, 404)
        return error(page, "no such page") if isinstance(page, int) else web.json_response(page)

    async def _answer(self, request):
        asked = Asked(await request.json(), dict(request.headers), request.path, 0)
        asked.number = len(self.asked)
        self.asked.append(asked)
        self.active += 1
        self.peak = max(self.peak, self.active)
        try:
            self.arrival(asked.number).set()
            answer = self.script(asked)
            await (asyncio.Future() if answer is HANG else self._held(asked))
        finally:
            self.active -= 1
        if answer is RESET:
            request.transport.abort()
            return web.Response()
        if isinstance(answer, web.Response):
            return answer
        answer = fill(asked.schema, answer) if isinstance(answer, int) else answer
        text = answer if isinstance(answer, str) else json.dumps(answer)
        if request.path == "/api/chat":
            counts = {"prompt_eval_count": 100, "eval_count": 10}
            return web.json_response({"model": asked.model, "message": {"content": text}, "done": True, **counts})
        return completion(text, model=asked.model)

    async def _held(self, asked):
        try:
            if not self.stalled and (awaited := self.hold(asked)):
                await awaited
        except TimeoutError:
            self.stalled = True
        await asyncio.sleep(0)  # calls that came together are in flight together

    def arrival(self, number):
        """The moment when the call of this number has come. The first is 0."""
        return self._arrivals.setdefault(number, Moment())

    def gather(self, count, start):
        """Hold the replies from number `start` on, until `count` calls are in flight together."""
        self.hold = lambda asked: asked.number >= start and self.arrival(start + count - 1)

    def judge(self, model="m"):
        return f"{model}@{self.url}"

    def entry(self, model="m", **settings):
        return {"model": model, "base_url": self.url, **settings}

    def stop(self):
        if self._thread.is_alive():
            asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
