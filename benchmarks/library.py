"""One row and three judges on an open Panel:  python -m benchmarks.library

The server answers at once. Its time is that of a bare aiohttp client sending the same three requests side by side.
"""

import asyncio
import contextlib
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import aiohttp

import judges
from benchmarks import loopback
from judges.backends import openai_api
from judges.backends.base import Request
from judges.spec.prompt import Prompt

CALLS = 1000
WARM_UP = 50


def report(name, seconds, server=0.0):
    beyond = [1000 * (each - server) for each in seconds[WARM_UP:]]
    print(f"{name}: median {median(beyond):.2f} ms, 95th percentile {quantiles(beyond, n=20)[-1]:.2f} ms")
    return median(seconds[WARM_UP:])


async def timed(work, rows):
    seconds = []
    for row in rows:
        start = time.perf_counter()
        await work(row)
        seconds.append(time.perf_counter() - start)
    return seconds


async def main(url, rows):
    prompt = Prompt(judges.Task.load("tf1"), reasons=True)
    bodies = [
        json.dumps(openai_api.body(judges.Judge(model=model), Request(prompt.messages(rows[0]), prompt.schema, 4096)))
        for model in "xyz"
    ]
    async with aiohttp.ClientSession() as session:

        async def post(body):
            async with session.post(f"{url}/chat/completions", data=body) as response:
                await response.read()

        server = report("the server's time", await timed(lambda _: asyncio.gather(*map(post, bodies)), rows))

    async def blocking(row):
        assert panel.score("tf1", [row])["votes"][0] == 3

    async def awaited(row):
        assert (await panel.ascore("tf1", [row]))["votes"][0] == 3

    written = []
    with judges.Panel([f"{model}@{url}" for model in "xyz"]) as panel:
        await blocking(rows[0])  # imports may write their caches
        sys.addaudithook(lambda event, of: event == "open" and set(str(of[1])) & set("wax+") and written.append(of[0]))
        report("score, beyond that", await timed(blocking, rows), server)
        report("ascore, beyond that", await timed(awaited, rows), server)
    print(f"files opened for writing: {len(written)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), loopback.running() as url:
        loopback.write_items("items.jsonl", CALLS)
        asyncio.run(main(url, list(map(json.loads, Path("items.jsonl").read_text().splitlines()))))
