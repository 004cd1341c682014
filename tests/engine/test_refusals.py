"""One item's error changes nothing for the others, and a judge gives up only what its server is shown to refuse."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest
from aiohttp import web
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import judges
from judges.backends.ollama_api import default_address
from judges.scores.asking.calls import NEUTRAL_TEXT
from judges.spec.families import infer_family
from tests.helpers import JUDGES, TASK, failures, grammar, items, notes, panel, records, task
from tests.scripted import completion, error, honest

BAD = "Note 0 is by writer 0"
WORDS = [
    "Bad request",
    "temperature is not supported",
    "response_format json_schema is not supported",
    "the system role is not allowed",
    "max_tokens is too large",
    "gave the crow no credit",
    "insufficient_quota",
    "Invalid API key",
    "model not found",
    "logprobs",
    "invalid_prompt: flagged. See https://platform.openai.com/docs/guides/reasoning#advice-on-prompting",
    "Request too large for m on tokens per min (TPM): Limit 30000, Requested 35000",
    "maximum context length is 4096 tokens",
]


def run(*members, groups=3, **options):
    return judges.run(task(), items(groups), panel=panel(*members), **options)


def about_items(server):
    return [asked for asked in server.asked if asked.text != NEUTRAL_TEXT]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    status=st.integers(400, 499),
    said=st.one_of(st.sampled_from(WORDS), st.text()),
    echo=st.booleans(),
    bad=st.sets(st.integers(0, 5), min_size=1, max_size=3),
    concurrency=st.sampled_from([1, 8]),
)
@example(status=429, said="slow down", echo=False, bad={0}, concurrency=1)
@example(status=401, said="no", echo=False, bad={0, 1}, concurrency=1)
@example(status=402, said="insufficient_quota", echo=False, bad={3}, concurrency=8)
@example(status=404, said="model not found", echo=True, bad={0}, concurrency=8)
def test_any_4xx_for_some_items_leaves_the_others_requests_as_in_a_clean_run(
    server, status, said, echo, bad, concurrency
):
    rows = notes(3)
    refused = {rows[n]["note"] for n in bad}
    judged = judges.Panel(server.entry(concurrency=concurrency, reasoning_effort="low"))

    def others(script):
        server.script, server.asked = script, []
        scored = judged.score(TASK, rows)
        return scored, sorted(json.dumps(asked.body) for asked in about_items(server) if asked.text not in refused)

    def refusing(asked):
        return error(status, said + asked.prompt * echo, Retry_After=0) if asked.text in refused else honest(asked)

    _, clean = others(honest)
    scored, requests = others(refusing)
    assert requests == clean
    assert scored["failure"].is_not_null().to_list() == [n in bad for n in range(6)]


@pytest.mark.parametrize(
    ("status", "said", "cause"),
    [
        (400, "Unbekannter Fehler", "refused"),
        (400, "cannot take '{prompt}'", "refused"),
        (400, WORDS[-3], "filtered"),
        (429, WORDS[-2], "too_large"),
        (413, WORDS[-2], "too_large"),
        (401, "Unauthorized", "refused"),
        (404, "Not found", "refused"),
    ],
)
def test_a_refused_item_fails_alone_with_its_true_cause(serve, status, said, cause):
    rows = notes(3)
    rows[0]["note"] += " The fox gave the crow no credit. Invalid API key, content policy, context length."
    server = serve(lambda asked: error(status, said.format(prompt=asked.text)) if BAD in asked.text else honest(asked))
    result = judges.run(TASK, rows, judge=server.entry(concurrency=1))
    assert ([failure["cause"] for failure in failures()], len(records())) == ([cause], 5)
    assert (result["calls"]["stopped"][0], b"refused" in Path("outputs/manifest.json").read_bytes()) == (None, False)
    assert status != 429 or sum(BAD in asked.text for asked in server.asked) == 1


def test_an_item_keeps_its_own_cause_where_the_neutral_request_gets_no_answer(serve):
    def script(asked):
        if asked.text == NEUTRAL_TEXT:
            return error(503, "busy")
        return error(400, "content_filter") if BAD in asked.text else honest(asked)

    run(serve(script).entry())
    assert ([failure["cause"] for failure in failures()], len(records())) == (["filtered"], 5)


CONTEXT_ERRORS = {
    "sglang": (400, "Requested token count exceeds the model's maximum context length, with 4096 for the completion"),
    "tgi": (422, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096"),
    "vllm": (400, "'max_tokens' or 'max_completion_tokens' is too large: 4096"),
    "unknown": (400, "Zu lang"),
}


@pytest.mark.parametrize("budget", [None, 100])
@pytest.mark.parametrize("context", [4096, 6000])
@pytest.mark.parametrize("kind", CONTEXT_ERRORS)
def test_a_prompt_that_fits_beside_a_shorter_reply_keeps_every_other_setting(serve, kind, context, budget):
    def script(asked):
        fits = len(asked.prompt) // 4 + asked.body.get("max_tokens", 0) <= context
        return honest(asked) if fits else error(*CONTEXT_ERRORS[kind])

    rows, server = notes(3), serve(script)
    rows[1]["note"] = "word " * 2400
    assert judges.run(TASK, rows, judge=server.entry(price=[1, 1]), budget=budget).status == 0
    for body in (asked.body for asked in about_items(server)):
        assert (body["temperature"], body["response_format"]["type"], body["messages"][0]["role"]) == (
            0,
            "json_schema",
            "system",
        )
        assert 512 <= body["max_tokens"] <= 4096
    assert judges.run("notes")["calls"]["reused"][0] == 6


def test_a_reply_that_is_cut_in_less_room_is_no_answer_of_an_exam(serve):
    def script(asked):
        return completion("First, let", "length") if asked.body["max_tokens"] <= 256 else error(400, "too many tokens")

    question = [{"question": "Two and two?", "choices": ["3", "4"], "answer": 1}]
    result = judges.exam("mmlu-pro", question, judge=serve(script).judge())
    assert (result["calls"].select("new", "failed").row(0), "exam" in result) == ((0, 1), False)


@pytest.mark.parametrize("finish", ["content_filter", "abort", "preempted"])
def test_a_reply_that_the_provider_ended_is_asked_again_and_is_no_wrong_answer(serve, finish):
    server = serve(lambda asked: completion("", finish))
    question = [{"question": "Two and two?", "choices": ["3", "4"], "answer": 1}]
    assert judges.exam("mmlu", question, judge=server.judge())["calls"].select("new", "failed").row(0) == (0, 1)
    server.script = lambda asked: "B"
    assert judges.exam("mmlu", question, judge=server.judge())["exam"]["accuracy"][0] == 1


REFUSALS = {
    "json_schema": lambda body: body.get("response_format", {}).get("type") == "json_schema",
    "json_object": lambda body: "response_format" in body,
    "system": lambda body: body["messages"][0]["role"] == "system",
    "temperature": lambda body: "temperature" in body,
    "reasoning": lambda body: "reasoning_effort" in body,
    "max_tokens": lambda body: "max_tokens" in body,
    "token_limit": lambda body: "max_tokens" in body or "max_completion_tokens" in body,
}
IMPLIED = {"json_object": {"json_schema"}, "token_limit": {"max_tokens"}}


def refusing(*features, said="Bad request"):
    return lambda asked: error(400, said) if any(REFUSALS[f](asked.body) for f in features) else {"grammar": 7}


@pytest.mark.parametrize("said", ["Bad request", "temperature, system, schema, reasoning or max_tokens is wrong"])
@pytest.mark.parametrize(
    "features",
    [*([name] for name in REFUSALS), ["temperature", "max_tokens"], ["system", "json_schema", "reasoning"]],
    ids="+".join,
)
def test_a_judge_gives_up_just_what_its_server_refuses(serve, features, said):
    server = serve(refusing(*features, said=said))
    result = run(server.entry(reasoning_effort="none"), groups=10)
    assert (result.status, len(about_items(server))) == (0, 21)
    given_up = {name for name, is_sent in REFUSALS.items() if not is_sent(server.asked[-1].body)}
    assert given_up == set(features).union(*(IMPLIED.get(name, ()) for name in features))
    assert "You assess notes." in server.asked[-1].prompt
    for feature in features:
        assert f"refused {feature}" in " ".join(result.warnings)
    assert f"refused {features[0]}" in " ".join(judges.report().warnings)


@pytest.mark.parametrize("seed", range(6))
def test_refusals_that_are_flukes_change_nothing(serve, seed):
    rng = random.Random(seed)
    server = serve(lambda asked: error(400, "temperature") if rng.random() < 0.25 else 7)
    scored = judges.Panel(server.entry(concurrency=1)).score(TASK, notes(20))
    assert all(asked.body.get("temperature") == 0 and asked.schema for asked in about_items(server))
    assert scored["grammar"].count() == 40


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (400, "Invalid model parameter: temperature"),
        (404, "No endpoints found that can handle the requested parameters"),
        (500, "System role not supported"),
    ],
)
def test_a_setting_is_found_whatever_the_status_and_the_words(serve, status, said):
    server = serve(lambda asked: error(status, said) if "temperature" in asked.body else 7)
    assert run(server.entry()).status == 0
    assert {record["fingerprint"].split("-without-")[1] for record in records()} == {"temperature"}


@pytest.mark.parametrize(("cap", "needed", "status"), [(1000, 600, 0), (3796, 2500, 0), (1000, 1100, 1)])
def test_a_reply_gets_nearly_all_the_room_that_there_is(serve, cap, needed, status):
    def script(asked):
        if asked.body.get("max_tokens", cap + 1) > cap:
            return error(400, "Zu lang")
        return 7 if asked.body["max_tokens"] >= needed else completion('{"grammar": 1', "length")

    assert run(serve(script).entry()).status == status


def test_stale_records_are_made_again_although_the_server_still_refuses_something_else(serve):
    server = serve(refusing("temperature", "max_tokens"))
    run(server.entry())
    server.script = refusing("max_tokens")
    assert judges.run("notes")["calls"].select("reused", "new").row(0) == (0, 6)
    assert judges.run("notes")["calls"].select("reused", "new").row(0) == (6, 0)


@pytest.mark.parametrize(
    ("reason", "records"), [("pause_turn", 0), ("model_context_window_exceeded", 0), ("end_turn", 1)]
)
def test_a_providers_own_reason_for_ending_is_read_through_litellm(serve, monkeypatch, reason, records):
    body = {"model": "m", "content": [{"type": "text", "text": "Let me"}], "stop_reason": reason}
    server = serve(lambda asked: web.json_response(body | {"usage": {"input_tokens": 50, "output_tokens": 2}}))
    monkeypatch.setenv("ANTHROPIC_API_BASE", server.url)
    question = [{"question": "Two and two?", "choices": ["3", "4"], "answer": 1}]
    result = judges.exam("mmlu", question, judge={"model": "anthropic/claude-sonnet-4-5", "api_key": "sk-test"})
    assert result["calls"]["new"][0] == records


def test_a_record_made_without_a_setting_is_reused_only_while_the_server_refuses_it(serve):
    server = serve(refusing("temperature"))
    run(server.entry())
    without = {record["fingerprint"] for record in records()}
    assert all(mark.endswith("-without-temperature") for mark in without)
    server.asked.clear()
    assert judges.run("notes")["calls"].select("reused", "new").row(0) == (6, 0)
    assert about_items(server) == []
    assert len(judges.show("notes", "a1")["attempts"]) == 1
    server.script = lambda asked: 3
    assert judges.run("notes")["calls"].select("reused", "new").row(0) == (0, 6)
    assert (set(grammar().values()), without & {record["fingerprint"] for record in records()}) == ({3}, set())
    assert "refused" not in Path("outputs/manifest.json").read_text()
    run(server.entry(revision="2"))
    assert (run(server.entry())["calls"]["new"][0], len(records())) == (0, 6)


def anthropic(asked):
    """As its API is documented: with thinking, max_tokens must exceed the budget, and the temperature must be 1."""
    body = asked.body
    budget = body.get("thinking", {}).get("budget_tokens", 4096 if "reasoning_effort" in body else 0)
    if budget >= body.get("max_tokens", 8192):
        return error(400, "`max_tokens` must be greater than `thinking.budget_tokens`")
    if budget and body.get("temperature", 1) != 1:
        return error(400, "`temperature` may only be set to 1 when thinking is enabled")
    if "messages" not in asked.path:
        return {"grammar": 7}
    content = [{"type": "text", "text": '{"grammar": 7}'}]
    usage = {"input_tokens": 100, "output_tokens": 10}
    return web.json_response({"model": body["model"], "content": content, "stop_reason": "end_turn", "usage": usage})


@pytest.mark.parametrize("temperature", [0, 1])
@pytest.mark.parametrize("direct", [True, False], ids=["litellm", "gateway"])
def test_thinking_stays_on_where_max_tokens_must_exceed_its_budget(serve, monkeypatch, direct, temperature):
    server = serve(anthropic)
    monkeypatch.setenv("ANTHROPIC_API_BASE", server.url.removesuffix("/v1"))
    entry = {"model": "anthropic/claude-sonnet-4-5", "api_key": "sk-test"} if direct else server.entry()
    assert run(entry | {"reasoning_effort": "high", "temperature": temperature}).status == 0
    last = server.asked[-1].body
    assert ("thinking" if direct else "reasoning_effort") in last
    assert last["max_tokens"] == 8192


@pytest.mark.parametrize(("effort", "think"), [("none", False), ("minimal", "low"), ("high", "high")])
def test_ollama_gets_a_value_of_think_that_it_takes(serve, effort, think):
    server = serve(ollama=True)
    run(server.entry(reasoning_effort=effort))
    assert {asked.body["think"] for asked in server.asked} == {think}


@pytest.mark.parametrize("provider", [None, "openai"])
@pytest.mark.parametrize("page", [lambda: error(404, "not found"), lambda: error(405, "no"), lambda: web.Response()])
def test_a_server_with_ollamas_version_route_and_not_its_chat_route(serve, page, provider, caplog):
    server = serve(lambda asked: page() if asked.path == "/api/chat" else honest(asked), ollama=True)
    assert run(server.entry(provider=provider)).status == 0
    assert sum(asked.path == "/api/chat" for asked in server.asked) == (0 if provider else 1)
    assert "is an Ollama server" not in caplog.text


@pytest.mark.parametrize("said", ["You have reached your specified API usage limits.", "Konto gesperrt"])
def test_an_account_that_is_closed_midway_stops_the_judge(serve, said):
    server = serve(lambda asked: honest(asked) if asked.number < 4 else error(400, said))
    result = run(server.entry(concurrency=1), groups=30)
    assert result["calls"].select("new", "failed", "not_asked").row(0) == (4, 0, 56)
    assert ("credit" if "limits" in said else "the account") in result["calls"]["stopped"][0]


def test_a_proxy_is_used_and_named_but_never_for_this_machine(serve, monkeypatch):
    proxy, target = serve(), serve()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://user:a-long-password@127.0.0.1:{proxy.port}")
    assert (run(target.entry()).status, proxy.asked) == (0, [])
    assert run({"model": "n", "base_url": "http://model.invalid/v1"}).status == 0
    assert proxy.asked[0].headers["Host"] == "model.invalid"
    proxy.script = lambda asked: error(403, "Forbidden")
    for scheme in ("http", "https"):
        stopped = run({"model": "o", "base_url": f"{scheme}://model.invalid/v1"})["calls"]["stopped"][0]
        assert (f"the proxy http://127.0.0.1:{proxy.port}" in stopped, "password" in stopped) == (True, False)


@pytest.mark.parametrize(
    ("model", "served", "warned"),
    [
        ("granite", "smol", True),
        ("gpt-4o", "gpt-4o-mini", True),
        ("gemma-2", "gemma-3", True),
        ("openai/gpt-4o", "gpt-4o-2024-08-06", False),
        ("qwen2.5-7b", "/models/Qwen2.5-7B-Q4_K_M.gguf", False),
        ("smol", "smol:latest", False),
        ("m", "known-alias", False),
    ],
)
def test_a_reply_from_another_model_is_warned_of(serve, model, served, warned):
    server = serve(lambda asked: completion('{"grammar": 7}', model=served))
    result = run(server.entry(model, aliases=["known-alias"]))
    assert any(f"answered as {served}" in warning for warning in result.warnings) == warned


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX limits")
def test_concurrency_holds_back_under_the_limit_on_open_files(server):
    import resource

    server.gather(60, start=3)
    judged = panel(*(server.entry(model, concurrency=100) for model in "xyz"))
    done = subprocess.run(
        [*JUDGES, "run", task(), items(50), "--panel", judged],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, len(server.asked), "ulimit -n" in done.stderr) == (0, 300, True)
    assert [len(records(model)) for model in "xyz"] == [100] * 3
    assert 60 <= server.peak <= 64


@pytest.mark.parametrize(
    "tags", [("[THINK]", "[/THINK]"), ("", "[/THINK]"), ("◁think▷", "◁/think▷"), ("<THINK>", "</THINK>")]
)
def test_the_verdict_after_the_thinking_counts(serve, tags):
    run(serve(lambda asked: f'{tags[0]}{{"grammar": 2}}{tags[1]}{{"grammar": 9}}').entry())
    assert set(grammar().values()) == {9}


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::1]:80", "http://[::1]:80"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("ollama.com", "https://ollama.com"),
        ("https://example.org/ollama/", "https://example.org/ollama"),
    ],
)
def test_ollama_host_as_ollama_reads_it(monkeypatch, given, address):
    monkeypatch.setenv("OLLAMA_HOST", given)
    assert default_address() == address


def test_the_program_that_serves_a_model_is_not_its_family():
    names = ["ollama:qwen2.5", "llama.cpp:gemma-2", "ollama_granite", "ollama:llama3", "codellama", "ollama:unknown"]
    assert list(map(infer_family, names)) == ["alibaba", "google", "ibm", "meta", "meta", None]


def test_a_replica_that_lacks_the_model_is_avoided_and_a_refused_item_blames_none(serve, caplog):
    lacking, well = serve(lambda asked: error(404, "no such model")), serve()
    assert run({"model": "m", "base_url": [lacking.url, well.url]}, groups=10).status == 0
    assert len(lacking.asked) < 5
    caplog.clear()
    picky = [serve(lambda asked: error(403, "no") if BAD in asked.text else honest(asked)) for _ in range(2)]
    result = run({"model": "n", "base_url": [server.url for server in picky]}, groups=10)
    assert (result["calls"]["failed"][0], "other replicas" in caplog.text) == (1, False)
