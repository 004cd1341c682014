"""A real model, through each kind of server."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import pytest
from tenacity import retry, stop_after_delay, wait_fixed

import judges
from tests.helpers import TASK, failures, items, need, notes, panel, process, records, task, write_jsonl

QUICK = {"scores_only": True, "probabilities": True, "max_tokens": 64, "concurrency": 1}


def assert_scored(entry, model):
    result = judges.run(task(), items(2), panel=panel(entry | QUICK, aggregate="expected"))
    assert result.status == 0, result.warnings
    expected = [record["expected_scores"]["grammar"] for record in records(model)]
    assert (len(set(expected)), all(1 <= value <= 10 for value in expected)) == (4, True)
    assert all(60 < record["input_tokens"] < 200 for record in records(model))


def long_item(words):
    return write_jsonl("long.jsonl", [notes()[0] | {"note": "The fox ran. " * (words // 3)}])


def test_ollama(ollama):
    assert_scored({"model": "smol", "base_url": f"{ollama}/v1"}, "smol")


def test_ollama_never_cuts_a_prompt_and_names_a_missing_model(ollama):
    short = {"model": "smol", "provider": "ollama", "base_url": ollama, "context_size": 256}
    result = judges.run(task(), long_item(600), panel=panel(short, short | {"model": "absent"}))
    assert (records("smol"), failures("smol")[0]["cause"]) == ([], "context")
    assert "256" in failures("smol")[0]["message"]
    assert "ollama pull absent" in result["calls"]["stopped"][1]


def test_llama_server(llama):
    assert_scored({"model": "smol", "base_url": llama}, "smol")


def test_llama_server_enforces_the_schema_with_reasons_and_is_one_model(llama):
    result = judges.check(
        task(), items(), panel=panel(*({"model": m, "base_url": llama, "max_tokens": 400} for m in ("smol", "other")))
    )
    assert result["checks"].select("works", "schema_honoured").rows() == [(True, True)] * 2
    assert (result.status, "are one model" in result.summary[-1]) == (1, True)


def test_llama_server_names_both_sizes(llama):
    judges.run(task(), long_item(9000), judge=f"smol@{llama}")
    assert (records("smol"), failures("smol")[0]["cause"], "8192" in failures("smol")[0]["message"]) == (
        [],
        "context",
        True,
    )


@pytest.mark.parametrize("kind", ["ollama", "llama"])
def test_an_item_that_is_too_long_fails_and_the_rest_keep_their_schema(request, kind):
    entry = {"model": "smol", "base_url": request.getfixturevalue(kind), "scores_only": True, "concurrency": 1}
    if kind == "ollama":
        entry |= {"provider": "ollama", "context_size": 512}
    rows = notes(3)
    rows[0]["note"] = rows[3]["note"] = "The fox ran. " * 3000
    result = judges.run(task(), rows, judge=entry)
    assert [(failure["item_id"], failure["cause"]) for failure in failures("smol")] == [
        ("a0", "context"),
        ("b1", "context"),
    ]
    assert [record["fingerprint"].count("-") for record in records("smol")] == [1] * 4
    assert not [warning for warning in result.warnings if "refused" in warning or "cut the prompt" in warning]
    for record in records("smol"):  # left to itself, this model writes no JSON
        (reply,) = judges.show("notes", record["item_id"])["attempts"]["reply"]
        assert json.loads(reply) == {"grammar": record["scores"]["grammar"]["score"]}


def test_ollama_takes_the_effort_none(ollama):
    entry = {"model": "smol", "provider": "ollama", "base_url": ollama, "reasoning_effort": "none", "scores_only": True}
    result = judges.run(task(), items(1), judge=entry)
    assert (result.status, [warning for warning in result.warnings if "refused" in warning]) == (0, [])


def test_litellm_against_llama_server(llama, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", llama)
    assert_scored({"model": "openai/smol", "api_key": "sk-not-needed-here"}, "openai-smol")


def test_litellm_has_its_own_retries_off_and_keeps_the_key_out(serve):
    from tests.scripted import error

    server = serve(
        lambda asked: error(
            *[(429, "slow"), (500, "oops"), (401, "bad sk-secret-0123456789")][min(asked.number, 2)], Retry_After=0
        )
    )
    environment = os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "sk-secret-0123456789"}
    run = process("run", task(), items(1, "a"), "--judge", "openai/m", env=environment)
    assert (run.returncode, len(server.asked), "key is missing or rejected" in run.stderr) == (1, 4, True)
    assert "sk-secret" not in run.stdout + run.stderr


NEW_KEYS = {
    "reasons": "first",
    "dimensions": {
        "grammar": {"question": "Is it correct?", "scale": [1, 5], "weight": 2},
        "kind": {"question": "Is it kind?", "yes_no": True},
    },
    "examples": [{"topic": "Rain", "note": "It rain.", "answers": {"grammar": 2, "kind": "yes"}, "reason": "A slip."}],
}
CHAT = [{"item_id": "a", "topic": [{"role": "user", "content": "How are you?"}], "note": "Well, thank you."}]
OWN_FORMAT = {"template": "$note\n\n$question Say yes or no.", "pattern": r"(?i)^\W*(yes|no)\b", "max_tokens": 8}


def assert_takes_the_new_keys(entry, stem, score_format):
    rubric = task(**NEW_KEYS, score_format=score_format)
    result = judges.run(rubric, CHAT, panel=panel(entry | {"probabilities": True}, aggregate="expected"))
    assert result.status == 0, result.warnings
    (record,) = records(stem)
    assert 0 < record["expected_scores"]["kind"] < 1
    reply = json.loads(judges.show("notes", "a")["attempts"]["reply"][-1])  # in the order that it was generated
    keys = list(reply if score_format == "flat" else reply["grammar"])
    assert keys == (["explanation", "grammar", "kind"] if score_format == "flat" else ["justification", "score"])


def assert_takes_a_format_of_its_own(entry):
    checks = TASK | {"dimensions": {"kind": NEW_KEYS["dimensions"]["kind"]}}
    scored = judges.Panel([entry | OWN_FORMAT | {"probabilities": True}], aggregate="expected").score(checks, CHAT)
    assert 0 < scored["kind"][0] < 1


@pytest.mark.parametrize("score_format", ["nested", "flat"])
def test_ollama_writes_the_reason_first(ollama, score_format):
    assert_takes_the_new_keys({"model": "smol", "provider": "ollama", "base_url": ollama}, "smol", score_format)


def test_ollama_takes_a_format_of_its_own_and_an_extra_body(ollama):
    entry = {"model": "smol", "provider": "ollama", "base_url": ollama}
    assert_takes_a_format_of_its_own(entry | {"extra_body": {"options": {"seed": 1}}})
    judges.run(task(), CHAT, judge=entry | OWN_FORMAT | {"extra_body": {"options": {"stop": [" "]}}})
    assert not any(" " in reply for reply in judges.show("notes", "a")["attempts"]["reply"])


@pytest.mark.parametrize("kind", ["ollama", "llama"])
def test_a_pair_is_compared_with_token_probabilities(request, kind):
    entry = {"model": "smol", "base_url": request.getfixturevalue(kind), "scores_only": True, "probabilities": True}
    result = judges.compare(task(), items(1), judge=entry)
    assert result.status == 0, result.warnings
    assert result["preferences"]["preference"].item() not in (0, 0.25, 0.5, 0.75, 1)


def assert_gives_no_mixed_ranking(entry, serving):
    """`serving` serves the "first" or the "second" model, under one name. System b is added after a."""
    entry = entry | {"scores_only": True, "concurrency": 1}
    with serving("first"):
        first = judges.run(task(), notes(2, "a"), judge=entry)["ranking"]["signature"][0]
    with serving("second"):
        result = judges.run(task(), notes(2), judge=entry)
    assert (result.status, "first answered by" in result["calls"]["stopped"][0]) == (1, True)
    assert [record["item_id"] for record in records(entry["model"])] == ["a0", "a1"]
    assert result["ranking"].drop_nulls("score")["system"].to_list() == ["a"]
    with serving("first"):
        result = judges.run(task(), notes(2), judge=entry)
    assert (result["calls"].select("reused", "new").row(0), result["ranking"]["signature"][0]) == ((2, 2), first)
    with serving("second"):
        result = judges.run(task(), notes(2), judge=entry, fresh=True)
    assert (result.status, result["ranking"]["signature"][0] != first) == (0, True)


def test_ollama_with_the_weights_of_a_tag_replaced(ollama):
    def post(route, **body):
        urlopen(f"{ollama}/api/{route}", json.dumps(body).encode()).close()

    post("create", model="second", quantize="q8_0", stream=False, **{"from": "smol"})

    @contextmanager
    def serving(which):
        post("copy", source="smol" if which == "first" else which, destination="replaced")
        yield

    assert_gives_no_mixed_ranking({"model": "replaced", "provider": "ollama", "base_url": ollama}, serving)


def test_llama_server_restarted_with_another_model_under_the_same_alias_and_path():
    servers = Path(need(os.environ.get("JUDGES_TEST_SERVERS"), "llama.cpp is not installed: see .ci/servers"))
    programs = servers / "llama" / "bin"
    files = {"first": servers / "smol.gguf", "second": Path("second.gguf").resolve()}
    subprocess.run([programs / "llama-quantize", "--allow-requantize", *files.values(), "Q4_0"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    @retry(stop=stop_after_delay(120), wait=wait_fixed(0.2))
    def wait_until_healthy():
        urlopen(f"http://127.0.0.1:{port}/health").close()

    @contextmanager
    def serving(which):
        Path("model.gguf").unlink(missing_ok=True)
        Path("model.gguf").symlink_to(files[which])
        options = f"-m model.gguf --alias smol --host 127.0.0.1 --port {port} --ctx-size 1024 --parallel 1 --threads 1"
        with subprocess.Popen([programs / "llama-server", *options.split()]) as server:
            try:
                wait_until_healthy()
                yield
            finally:
                server.kill()

    assert_gives_no_mixed_ranking({"model": "smol", "base_url": f"http://127.0.0.1:{port}/v1"}, serving)
