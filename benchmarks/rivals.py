"""The same calls through other clients:  python rivals.py aiohttp|litellm|inspect URL CALLS_PER_JUDGE"""

import asyncio
import json
import os
import sys
from pathlib import Path

client, url, calls = sys.argv[1], sys.argv[2], int(sys.argv[3])
request = json.loads(Path("request.json").read_text())  # one of judge-panel's own


async def drive(ask):
    async def slot(model, queue):
        for _ in queue:
            await ask(request | {"model": model})

    queues = {model: iter(range(calls)) for model in "xyz"}
    await asyncio.gather(*(slot(model, queue) for model, queue in queues.items() for _ in range(32)))


async def with_aiohttp():
    import aiohttp

    async def ask(body):
        async with session.post(f"{url}/chat/completions", json=body) as response:
            json.loads((await response.json())["choices"][0]["message"]["content"])

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await drive(ask)


async def with_litellm():
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    import litellm

    await drive(lambda body: litellm.acompletion(**body, custom_llm_provider="openai", api_base=url, api_key="none"))


def with_inspect():
    os.environ |= {"LOOP_API_KEY": "none", "LOOP_BASE_URL": url}
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser

    rubric, item = (message["content"] for message in request["messages"])
    samples = [Sample([ChatMessageSystem(content=rubric), ChatMessageUser(content=item)]) for _ in range(calls)]
    models = [f"openai-api/loop/{model}" for model in "xyz"]
    inspect_ai.eval(inspect_ai.Task(samples), model=models, max_connections=32, max_tasks=3, display="none")


if client == "inspect":
    with_inspect()
else:
    asyncio.run({"aiohttp": with_aiohttp, "litellm": with_litellm}[client]())
