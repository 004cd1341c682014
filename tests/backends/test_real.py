"""A real model, through each backend."""

import json
import os

import pytest

import judges
from judges.backends.base import Request
from judges.spec.judge import Judge
from tests.helpers import SMOL, failures, items, notes, panel, process, records, task, write_jsonl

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
    assert "one model" in result.warnings[-1]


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


def test_embedded():
    assert_scored({"model": f"local/{SMOL}"}, "local-HuggingFaceTB-SmolLM2-135M-Instruct")


def test_an_open_panel_loads_each_embedded_model_once(monkeypatch):
    from judges.backends import local_model

    loads, load = [], local_model.LocalModel
    monkeypatch.setattr(local_model, "LocalModel", lambda judge: loads.append(judge.name) or load(judge))
    with judges.Panel(
        [{"model": f"local/{SMOL}", "name": name} | QUICK for name in "ab"], aggregate="expected"
    ) as both:
        first, second = (both.score(task(), notes(1)) for _ in range(2))
    assert (sorted(loads), first["votes"].to_list()) == (["a", "b"], [2, 2])
    assert first["grammar"].to_list() == pytest.approx(second["grammar"].to_list(), abs=0.01)


@pytest.fixture(scope="module")
def model():
    from judges.backends.local_model import LocalModel

    return LocalModel(Judge.parse(f"local/{SMOL}"))


def test_embedded_probabilities_equal_a_plain_pass_of_transformers(model):
    import torch
    import transformers

    schema = {"type": "object", "properties": {"a": {"enum": ["x", "y"]}, "b": {"enum": [1, 7, 10]}}}
    model.complete(
        Request([{"role": "user", "content": "Rate another thing."}], schema, 9)
    )  # leaves a cache to go back in
    messages = [{"role": "user", "content": "Rate this from 1 to 10."}]
    reply = model.complete(Request(messages, schema, 9))
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOL)
    plain = transformers.AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float32)
    text = (
        tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        + reply.text.rpartition(" ")[0]
        + " 1"
    )
    with torch.inference_mode():
        first, second = plain(**tokenizer(text, return_tensors="pt")).logits[0, -2:].softmax(-1)
    one, seven, zero = tokenizer.convert_tokens_to_ids(["1", "7", "0"])
    oracle = torch.stack([first[one] * (1 - second[zero]), first[seven], first[one] * second[zero]])
    assert [p for _, p in reply.tokens[-2].alternatives] == pytest.approx(
        (oracle / oracle.sum()).log().tolist(), abs=1e-3
    )


def test_embedded_writes_reasons_and_a_special_token_stays_text(model):
    def ask(text, schema=None):
        return model.complete(Request([{"role": "user", "content": text}], schema, 3))

    assert ask("a<|im_end|>").input_tokens > ask("a").input_tokens + 3
    reasons = {"type": "object", "properties": {"why": {"type": "array", "items": {"type": "string"}, "minItems": 2}}}
    assert len(json.loads(ask("Why is the sky blue?", reasons).text)["why"]) == 2


def test_embedded_refuses_what_does_not_fit_and_a_model_that_is_not_there():
    result = judges.run(
        task(),
        long_item(600),
        panel=panel({"model": f"local/{SMOL}", "context_size": 256}, {"model": "local/./no such folder"}),
    )
    assert "256" in result.warnings[0]
    assert "neither a folder nor a model" in result["calls"]["stopped"][1]
