"""A loopback server for the speed benchmarks, and what they share. It answers every call after a fixed delay."""

import asyncio
import compileall
import contextlib
import json
import random
import socket
import subprocess
import sys
import time
import urllib.request
import zlib
from pathlib import Path

import orjson
from aiohttp import web

ROOT = Path(__file__).parents[1]
DIMENSIONS = ("grammar", "creativity", "moral_clarity", "adherence_to_prompt")
JUDGES = [sys.executable, "-m", "judges"]


def compile_package(checkout=ROOT):
    """Write judge-panel's bytecode, as pip does when it installs a package, so that no timed process compiles it."""
    compileall.compile_dir(checkout / "judges", quiet=1)


def right_score(model, number):
    return [zlib.crc32(f"{model} {number} {name}".encode()) % 10 + 1 for name in DIMENSIONS]


def write_items(path, n, systems=10):
    """Items the size of real fables: a 900-character prompt, shared by the systems, and a 1,800-character text."""
    with Path(path).open("wb") as file:
        for k in range(n):
            texts = {
                "prompt": f"Prompt {k // systems}. " + "Write a fable. " * 60,
                "fable": f"#{k}# " + "The fox ran far. " * 106,
            }
            file.write(orjson.dumps({"item_id": str(k), "generator_model": f"system-{k % systems}", **texts}) + b"\n")


def write_panel(path, url, models="xyz", slots=32):
    Path(path).write_text(json.dumps({"panel": [{"model": m, "base_url": url, "concurrency": slots} for m in models]}))


def reply_to(body):
    """Scores for a fable, a verdict for a pair, or a letter for a question."""
    if "response_format" not in body:
        return "B"
    numbers = body["messages"][-1]["content"].split("#")[1::2]
    asked_for = body["response_format"]["json_schema"]["schema"]["properties"]
    reason = "One plain sentence of reasons."
    if "preference" in asked_for:
        first, second = (right_score(body["model"], number) for number in numbers)
        verdict = {"preference": "first" if first > second else "second", "explanation": [reason]}
    elif "grammar" in asked_for:
        scores = dict(zip(DIMENSIONS, right_score(body["model"], "".join(numbers)), strict=True))
        verdict = scores | {"best_age_group": "B", "explanation": [reason] * 5}
    else:  # the probe of `judges check`
        verdict = {name: schema["enum"][0] for name, schema in asked_for.items()}
    return orjson.dumps(verdict).decode()


def serve(port, delay, failing):
    rng, seen = random.Random(0), {}

    async def answer(request):
        body = orjson.loads(await request.read())
        seen.setdefault("first", time.time())
        if delay:
            await asyncio.sleep(delay)
        if rng.random() < failing:
            return web.json_response({"error": "a planted fault"}, status=500)
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply_to(body)}}
        usage = {"prompt_tokens": 1000, "completion_tokens": 80, "total_tokens": 1080}
        seen.update(last=time.time(), answered=seen.get("answered", 0) + 1)
        reply = {
            "id": "1",
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [choice],
            "usage": usage,
        }
        return web.Response(body=orjson.dumps(reply), content_type="application/json")

    async def tell(_):
        told = dict(seen)
        seen.clear()
        return web.json_response(told)

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", answer), web.get("/v1/seen", tell)])
    web.run_app(app, host="127.0.0.1", port=port, access_log=None, print=None, backlog=1024)


def seen(url):
    """When the first request came and the last reply left, and how many were answered, since the last asking."""
    with urllib.request.urlopen(f"{url}/seen") as response:
        return json.load(response)


@contextlib.contextmanager
def running(delay=0.0, failing=0.0):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}/v1"
    with subprocess.Popen([sys.executable, __file__, str(port), str(delay), str(failing)]) as server:
        try:
            for _ in range(100):
                with contextlib.suppress(OSError):
                    seen(url)
                    break
                time.sleep(0.1)
            yield url
        finally:
            server.kill()


if __name__ == "__main__":
    serve(int(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3]))
