"""Servers that misbehave."""

import asyncio
import json
import socket
import threading
from email.utils import formatdate
from itertools import pairwise
from time import monotonic, time

import pytest
from aiohttp import web

import judges
from judges.backends.http_errors import retry_after
from judges.engine import sender
from judges.engine.limits import Gate
from tests.helpers import failures, grammar, items, panel, records, snapshot, task
from tests.moments import PATIENCE, all_of, called
from tests.scripted import HANG, RESET, completion, error, honest


def run(*members, groups=3, **options):
    return judges.run(task(), items(groups), panel=panel(*members), **options)


def test_an_invalid_answer_is_asked_again_with_the_reason(serve):
    server = serve(lambda asked: 7 if "14 is not a whole number from 1 to 10" in asked.prompt else 14)
    assert run(server.entry()).status == 0
    assert set(grammar().values()) == {7}
    assert records()[0]["input_tokens"] == 200


def test_a_judge_that_never_answers_validly_fails_and_no_request_repeats(serve):
    server = serve(lambda asked: 14 if "Note 0" in asked.text else 5)
    result = run(server.entry())
    assert (result.status, len(records()), {f["cause"] for f in failures()}) == (1, 4, {"invalid"})
    assert len({json.dumps(asked.body) for asked in server.asked}) == len(server.asked) == 4 + 2 * 3
    assert result["ranking"]["score"].to_list() == [5, 5]


def test_a_cut_reply_gets_more_room_and_the_failure_names_max_tokens(serve):
    server = serve(lambda asked: 7 if asked.body["max_tokens"] > 100 else completion('{"grammar": 1', "length"))
    assert run(server.entry(max_tokens=100)).status == 0
    assert run(server.entry(max_tokens=10)).status == 1
    assert "max_tokens" in failures()[0]["message"]
    assert records() == []


def test_blanks_under_a_schema_are_asked_again_without_it(serve):
    server = serve(lambda asked: completion('{"grammar":' + " " * 99, "length") if asked.schema else {"grammar": 7})
    assert run(server.entry()).status == 0


def test_half_a_surrogate_pair_and_reasoning_fields(serve):
    verdict = '{"grammar": {"score": 7, "justification": "odd \ud83d"}}'
    replies = [verdict, completion(None, reasoning=verdict), completion("", reasoning_content=verdict)]
    run(serve(lambda asked: replies[asked.number] if asked.number < 3 else verdict).entry())
    assert [r["scores"]["grammar"] for r in records()] == [{"score": 7, "justification": "odd \ufffd"}] * 6
    assert all(content.decode() for content in snapshot().values())


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda: completion(None, refusal="No."), "refusal"),
        (lambda: completion(""), "empty"),
        (lambda: completion('{"grammar": 7}', "content_filter"), "filtered"),
        (lambda: error(400, "maximum context length is 256 tokens, and you sent 656"), "context"),
        (lambda: error(503, "overloaded"), "server"),
    ],
)
def test_failures_keep_their_cause_and_are_no_scores(serve, answer, cause):
    result = run(serve(lambda asked: answer()).entry())
    assert (result.status, records(), {f["cause"] for f in failures()}) == (1, [], {cause})
    assert result["ranking"]["score"].to_list() == [None, None]


@pytest.mark.parametrize(
    "fault",
    [
        lambda: error(200, "upstream broke"),
        lambda: web.Response(text="<html>Gateway</html>"),
        lambda: web.json_response({"choices": []}),
        lambda: web.json_response([1]),
        lambda: error(500, "oops"),
        lambda: RESET,
    ],
)
def test_transient_faults_are_retried(serve, fault):
    server = serve(lambda asked: fault() if asked.number < 2 else 7)
    assert run(server.entry()).status == 0
    assert list(grammar().values()) == [7] * 6


def test_a_call_that_outlasts_its_timeout_is_retried(serve):
    server = serve(lambda asked: HANG if asked.number == 0 else 7)

    async def skip_five_minutes():
        running = asyncio.create_task(judges.arun(task(), items(), judge=server.entry(timeout=300, concurrency=1)))
        await server.arrival(0)
        loop = asyncio.get_running_loop()
        loop.time = lambda: monotonic() + 300
        return await asyncio.wait_for(running, PATIENCE)

    assert asyncio.run(skip_five_minutes()).status == 0
    assert (list(grammar().values()), len(server.asked)) == ([7] * 6, 7)


def test_a_server_that_restarts_midway(serve, monkeypatch):
    def restart_after_five_tries(_fault, tries):
        stopping.join()
        if tries == 5:  # more than a server gets that has never replied
            serve(port=first.port)
        return 0

    monkeypatch.setattr(sender, "_wait", restart_after_five_tries)
    first = serve(lambda asked: stopping.start() or HANG if asked.number == 3 else 7)
    stopping = threading.Thread(target=first.stop)
    assert run(first.entry(concurrency=1), groups=5).status == 0
    assert len(records()) == 10


@pytest.mark.parametrize(
    ("status", "message", "fix"),
    [
        (401, "bad key", "api_key"),
        (403, "forbidden", "api_key"),
        (404, "no such model", "model's name"),
        (429, "insufficient_quota", "Add credit"),
        (400, "nothing will do", "plainest request"),
    ],
)
def test_a_permanent_fault_stops_one_judge_soon_and_the_others_finish(serve, status, message, fix):
    bad, good = serve(lambda asked: error(status, message)), serve()
    result = run(bad.entry("bad", concurrency=32), good.entry("x"), good.entry("y"), groups=30)
    assert len(bad.asked) <= (24 if status == 400 else 2)
    assert fix in result["calls"]["stopped"][0]
    assert (result.status, result["items"]["votes"].to_list()) == (1, [2] * 60)


def test_a_server_that_is_not_there():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = judges.run(task(), items(), judge=f"m@http://127.0.0.1:{unused.getsockname()[1]}/v1")
    assert (result.status, result["calls"]["not_asked"][0]) == (1, 6)
    assert "Start the server" in result["calls"]["stopped"][0]


def test_all_of_an_endpoints_calls_wait_out_a_429_and_speed_up_again(serve, monkeypatch):
    refused = called(monkeypatch, Gate, "slow_down")

    def hold(asked):
        if asked.number == 8:  # the 429, once all eight slots are taken
            return server.arrival(15)
        if asked.number == 60:
            server.peak = 0
        if asked.number >= 60:
            return server.arrival(67)
        return asked.number > 8 and refused

    server = serve(lambda asked: error(429, "slow down", Retry_After=0.6) if asked.number == 8 else 7, hold)
    assert run(server.entry("x", concurrency=4), server.entry("y", concurrency=4), groups=40).status == 0
    assert server.asked[16].at - server.asked[15].at >= 0.6
    assert (len(server.asked), server.peak) == (161, 8)


def test_a_rate_limit_that_never_lifts_ends(serve):
    result = run(serve(lambda asked: error(429, "busy", Retry_After=0)).entry())
    assert "does not lift" in result["calls"]["stopped"][0]


def test_retry_after_as_a_date_or_nonsense():
    then, before = int(time()) + 3600, time()
    wait = retry_after(formatdate(then, usegmt=True))
    assert then - time() - 0.001 <= wait <= then - before + 0.001
    assert [retry_after(value) for value in ("soon", "nan", None, "-3")] == [None, None, None, 0]


def test_concurrency_and_rate_are_each_judges_own(serve):
    slow = serve()
    wide = serve(hold=lambda asked: asked.number > 0 and all_of(wide.arrival(5), slow.arrival(11)))
    run(wide.entry("x", concurrency=5), slow.entry("y", rpm=600, concurrency=1), groups=6)
    assert wide.peak == 5
    assert slow.asked[-1].at - slow.asked[0].at >= 10 * 0.1  # the second call sets out after the first has come
    assert slow.asked[-1].at <= wide.asked[-1].at


def test_judges_on_one_ollama_take_turns_with_one_context_size(serve, caplog):
    server = serve(ollama=True)
    run(*(server.entry(model) for model in "xyz"))
    assert sum(a.model != b.model for a, b in pairwise(server.asked)) == 2
    assert {(a.path, a.body["truncate"], a.body["shift"], a.body["options"]["num_ctx"]) for a in server.asked} == {
        ("/api/chat", False, False, 8192)
    }
    assert "is an Ollama server" in caplog.text


def test_ollama_host_without_a_scheme(serve, monkeypatch):
    server = serve(ollama=True)
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{server.port}")
    assert judges.run(task(), items(), judge="ollama/m:8b").status == 0
    assert records("m-8b")[0]["judge_model"] == "m:8b"


def test_a_server_that_gives_no_token_counts(serve):
    server = serve(lambda asked: completion('{"grammar": 7}', usage=None))
    result = run(server.entry("x", price=[1, 1]))
    assert records("x")[0]["input_tokens"] is None
    assert result["usage"].select("dollars", "note").row(0) == (None, "token counts unknown")


def test_a_redirect_is_not_followed(serve):
    elsewhere = serve()
    result = run(serve(lambda asked: error(307, "moved", Location=f"{elsewhere.url}/chat/completions")).entry())
    assert (result.status, elsewhere.asked) == (1, [])


def test_keys_reach_no_file_and_no_message(serve, caplog):
    key = "sk-very-secret-0123456789"
    server = serve(
        lambda a: [error(500, f"bad {key}"), f'{key} {{"grammar": 7}}', error(401, f"no {key}")][min(a.number, 2)]
    )
    result = run(server.entry(api_key=key, concurrency=1), {"model": "n", "base_url": f"{server.url}?key={key}"})
    assert f"Bearer {key}" in {asked.headers.get("Authorization") for asked in server.asked}
    assert key not in caplog.text + str(result["calls"].rows()) + str(snapshot())


def test_replicas_share_the_calls_by_how_busy_they_are(serve):
    fast = serve()
    slow = serve(hold=lambda asked: fast.arrival(70))
    assert run({"model": "m", "base_url": [fast.url, slow.url], "concurrency": 4}, groups=40).status == 0
    assert len(fast.asked) > 2 * len(slow.asked) > 0


def test_a_dead_replicas_calls_go_to_the_others(serve):
    dead, well = serve(), serve(hold=lambda asked: asked.number > 10 and dying.arrival(3))
    dying = serve(lambda asked: honest(asked) if asked.number < 3 else RESET)
    dead.stop()
    assert run({"model": "m", "base_url": [dead.url, dying.url, well.url], "concurrency": 4}, groups=40).status == 0
    assert (len(records()), len(well.asked)) == (80, 77)
