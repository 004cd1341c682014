"""A model behind HTTP: Ollama, or any OpenAI-compatible server."""

import base64
import json
import math
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import orjson

from judges.backends import ollama_api, openai_api
from judges.backends.base import Backend, Reply, Request
from judges.backends.faults import Permanent, Transient, classify, retry_after, too_long
from judges.spec.errors import log
from judges.spec.judge import Judge
from judges.spec.secrets import public_url, redact, secrets_in

MAX_REPLY_BYTES = 64 << 20
_UNCACHED = {"Cache-Control": "no-cache, no-store"}


class Server(Backend):
    def __init__(self, judge: Judge, url: str) -> None:
        self._judge, self.endpoint = judge, public_url(url)
        parts, key = urlsplit(url), judge.key()
        self._query = f"?{parts.query}" if parts.query else ""
        self._root = self.endpoint.removesuffix("/v1").removesuffix("/api")
        # Looked up once: aiohttp's own trust_env costs a thread hop on every call.
        self._proxy = None if proxy_bypass(parts.netloc.rpartition("@")[2]) else getproxies().get(parts.scheme)
        if self._proxy and "://" not in self._proxy:
            self._proxy = f"http://{self._proxy}"
        login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
        self._headers = {"Content-Type": "application/json"}
        if parts.username or key:
            self._headers["Authorization"] = f"Basic {login}" if parts.username else f"Bearer {key}"
        self.secrets = [key or "", login, *secrets_in(url), *secrets_in(self._proxy or "")]
        self._session: aiohttp.ClientSession | None = None
        self._ollama: bool | None = None
        self._context = 0
        if judge.provider:
            self._is_ollama()

    def _is_ollama(self) -> None:
        self._ollama, self.slots = True, 2
        if self._judge.take_turns:
            self.turn = self._root.replace("//localhost", "//127.0.0.1")

    async def open(self, room: int) -> None:
        # Ollama reloads a model whose context size changes, so the size only grows, and in large steps.
        self._context = self._judge.context_size or max(self._context, math.ceil(room / 4096) * 4096)
        if self._ollama is not None:
            return
        try:
            status, content, _ = await self._exchange(f"{self._root}/api/version", None, 5)
            found = status == 200 and isinstance(orjson.loads(content)["version"], str)
        except Transient as fault:
            if fault.cause == "unreachable":
                raise
            found = False
        except (ValueError, LookupError, TypeError):
            found = False
        if found and self._ollama is None:
            log.warning(
                "%s is an Ollama server, so its own API is used: that cannot cut a prompt silently.", self._root
            )
            self._is_ollama()
        self._ollama = found

    async def _exchange(
        self, url: str, data: bytes | None, seconds: float, headers: Any = None
    ) -> tuple[int, bytes, float | None]:
        if self._session is None:
            connector = aiohttp.TCPConnector(limit=0)
            self._session = aiohttp.ClientSession(
                connector=connector, headers=self._headers, cookie_jar=aiohttp.DummyCookieJar()
            )
        try:
            async with self._session.request(
                "GET" if data is None else "POST",
                url + self._query,
                data=data,
                headers=headers,
                proxy=self._proxy,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=15),
            ) as response:
                content = bytearray()
                while chunk := await response.content.readany():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        raise Transient("server", f"the reply is over {MAX_REPLY_BYTES >> 20} MB", billed=True)
                wait = None if response.status == 200 else retry_after(response.headers.get("Retry-After"))
                return response.status, bytes(content), wait
        except aiohttp.ClientSSLError as error:
            raise Permanent(
                "tls", f"no secure connection to {self.endpoint} ({error}). Check https:// and the certificate."
            ) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError) as error:
            start = "Start it with `ollama serve`" if self._ollama else "Start the server"
            raise Transient(
                "unreachable", f"cannot reach {self.endpoint} ({error}). {start}, or correct its address."
            ) from None
        except TimeoutError:
            raise Transient(
                "timeout", f"no reply in {seconds:g} s. Raise `timeout`, or lower `concurrency`.", billed=True
            ) from None
        except (aiohttp.ClientError, OSError) as error:
            raise Transient("connection", f"the connection broke ({type(error).__name__})", billed=True) from None

    async def complete(self, request: Request) -> Reply:
        if self._ollama is None:
            await self.open(0)
        judge, context = self._judge, self._context if self._ollama else None
        if context:
            url, body, read = f"{self._root}/api/chat", ollama_api.body(judge, request, context), ollama_api.reply
        else:
            url, body, read = f"{self.endpoint}/chat/completions", openai_api.body(judge, request), openai_api.reply
        headers = _UNCACHED if request.uncached else None
        status, content, wait = await self._exchange(url, orjson.dumps(body), judge.timeout, headers)
        text = content.decode(errors="replace")
        if status != 200:
            raise classify(judge, request, status, redact(text, self.secrets), wait, context)
        try:
            reply = read(json.loads(text))  # not orjson, which refuses half a surrogate pair
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            raise classify(judge, request, 200, f"not a reply: {redact(text, self.secrets)}", None, context) from None
        if context and (reply.input_tokens or 0) >= context:  # an Ollama too old to know `truncate`
            raise too_long(request, context, "Ollama cut it")
        return reply

    async def close(self) -> None:
        if self._session:
            await self._session.close()
