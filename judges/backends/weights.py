"""Which weights a server has behind a name. No reply says so, but Ollama, llama-server and vLLM do when asked."""

import asyncio
from typing import Any
from urllib.parse import quote

import orjson

from judges.backends.connection import Connection
from judges.backends.faults import Fault, Transient
from judges.backends.http_errors import HttpError
from judges.backends.openai_api import NOT_A_REPLY
from judges.common.text import digest
from judges.spec.causes import Cause
from judges.spec.secrets import redact
from judges.spec.served import OLLAMA

FIRST_SECONDS = 10  # for a server that may have no such route
SECONDS = 60
_SHAPE = ("n_params", "size", "n_vocab", "n_embd", "n_ctx_train")  # of the model, whatever the server's options


class WeightsProbe:
    """It looks after every reply, so that a model that is swapped during a call is noticed."""

    def __init__(self, connection: Connection, root: str, endpoint: str, model: str) -> None:
        self._connection = connection
        self._root = root
        self._endpoint = endpoint
        self._model = model
        self._latest: str | None = None
        self._has_told = False  # whether any look has found the weights
        self._never_tells = False
        self._looks = 0  # how many have begun
        self._latest_look = 0  # the number of the look that gave `_latest`
        self._one_at_a_time = asyncio.Lock()

    async def before_request(self, ollama: bool) -> str | None:
        return self._latest if self._latest_look else await self._look(ollama)

    async def after_reply(self, ollama: bool, before: str | None) -> str | None:
        """The weights that made a reply. A server that has replied and does not tell is not asked again."""
        after = await self._look(ollama)
        if before and after != before:
            raise Transient(Cause.SERVER, "the server's model changed during the call", billed=True)
        self._never_tells = not self._has_told
        return after

    async def _look(self, ollama: bool) -> str | None:
        """Callers that wait at the same time share one look."""
        if self._never_tells:
            return None
        begun = self._looks
        async with self._one_at_a_time:
            if self._latest_look <= begun:
                self._looks += 1
                try:
                    self._latest = await (self._of_ollama() if ollama else self._of_listed_model())
                except (Fault, *NOT_A_REPLY) as error:
                    if self._has_told and isinstance(error, Fault):
                        raise
                    self._latest = None
                self._latest_look = self._looks
                self._has_told |= self._latest is not None
            return self._latest

    async def _get(self, url: str) -> Any:
        response = await self._connection.exchange(url, None, SECONDS if self._has_told else FIRST_SECONDS, True)
        if not isinstance(response, HttpError):
            return orjson.loads(response)
        if response.status == 429 or response.status >= 500:
            raise Transient(Cause.SERVER, f"HTTP {response.status} when asked which model it has", billed=True)
        return {}

    async def _of_ollama(self) -> str | None:
        """The digest that `ollama list` shows."""
        for tag in (await self._get(f"{self._root}/api/tags"))["models"]:
            if _full_tag(tag.get("name") or tag["model"]) == _full_tag(self._model):
                return OLLAMA + redact(tag["digest"], self._connection.secrets) if tag["digest"] else None
        return None

    async def _of_listed_model(self) -> str | None:
        listed = (await self._get(f"{self._endpoint}/models"))["data"]
        named = [entry for entry in listed if self._model in (entry["id"], *(entry.get("aliases") or ()))]
        (entry,) = named or listed  # a server with one model answers to any name
        if entry.get("owned_by") == "vllm":
            # Containers keep different models at one path, so a path is told apart by the first name that it has.
            first_name = next(other["id"] for other in listed if other["root"] == entry["root"])
            return digest(entry["root"].rstrip("/"), first_name if entry["root"].startswith("/") else "")
        if "n_params" not in entry["meta"]:  # only llama-server lists that
            return None
        shape = [str(entry["meta"].get(key)) for key in _SHAPE]
        properties = await self._get(f"{self._root}/props?model={quote(entry['id'], safe='')}&autoload=false")
        return digest(str(properties.get("model_path")), str(properties.get("chat_template")), *shape)


def _full_tag(name: str) -> str:
    name = name.lower().removeprefix("registry.ollama.ai/").removeprefix("library/")
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"
