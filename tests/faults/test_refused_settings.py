"""A score is made as the judge's entry asks, from the whole prompt, or there is none."""

import math

import pytest
from aiohttp import web

import judges
from tests.helpers import TASK, failures, notes, records
from tests.scripted import completion, error

VERDICT = '{"grammar": 7}'


def reply(usage, **message):
    return web.json_response({"choices": [{"message": {"content": VERDICT} | message}], "usage": usage})


def stopped(server, **settings):
    calls = judges.run(TASK, notes(30), judge=server.entry(concurrency=1, **settings))["calls"]
    assert records() == []
    return calls["stopped"][0]


COUNTS = {"prompt_tokens": 100, "completion_tokens": 890}
THOUGHTS = {
    "counted": lambda: reply(COUNTS | {"completion_tokens_details": {"reasoning_tokens": 880}}),
    "in the total": lambda: reply({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 990}),
    "in a field": lambda: reply(COUNTS, reasoning_content="Let me weigh this."),
    "in tags": lambda: reply(COUNTS, content=f"<think>Let me weigh this.</think>{VERDICT}"),
    "before a lone tag": lambda: reply(COUNTS, content=f"Let me weigh this.\n</think>\n{VERDICT}"),
    "cut": lambda: completion("", "length", reasoning="Let me weigh"),
}


@pytest.mark.parametrize("setting", [{"disable_thinking": True}, {"reasoning_effort": "none"}])
@pytest.mark.parametrize("form", THOUGHTS)
def test_a_judge_that_must_not_think_and_does_stops_at_once(serve, form, setting):
    server = serve(lambda asked: THOUGHTS[form]())
    assert f"thinks before it answers, although `{next(iter(setting))}`" in stopped(server, **setting)
    assert len(server.asked) == 1


@pytest.mark.parametrize(
    "message",
    [
        {"content": f"<think>\n\n</think>\n\n{VERDICT}"},
        {"reasoning_content": "\n\n"},
        {"content": "", "reasoning_content": VERDICT},
        {"content": '{"grammar": {"why": "It has a stray </think> in it.", "score": 7}}'},
    ],
)
def test_what_only_looks_like_thinking_stops_no_judge(serve, message):
    server = serve(lambda asked: reply(COUNTS | {"completion_tokens_details": {"reasoning_tokens": 2}}, **message))
    assert judges.run(TASK, notes(), judge=server.entry(disable_thinking=True))["calls"]["new"][0] == 6


def test_cached_tokens_in_the_total_are_no_thinking(serve):
    usage = {"prompt_tokens": 300, "cache_read_input_tokens": 200, "completion_tokens": 10, "total_tokens": 510}
    judges.run(TASK, notes(1), judge=serve(lambda asked: reply(usage)).entry(disable_thinking=True))
    assert [(record["input_tokens"], record["output_tokens"]) for record in records()] == [(500, 10)] * 2


def test_a_model_that_never_thinks_can_do_without_being_told(serve):
    server = serve(lambda asked: error(400, "Unknown field") if "chat_template_kwargs" in asked.body else VERDICT)
    assert judges.run(TASK, notes(), judge=server.entry(disable_thinking=True))["calls"]["new"][0] == 6


@pytest.mark.parametrize(("name", "value"), [("reasoning_effort", "high"), ("temperature", 0.7), ("max_tokens", 300)])
def test_a_setting_that_was_asked_for_is_never_given_up(serve, name, value):
    refused = {name, "max_completion_tokens"}
    server = serve(lambda asked: error(400, "Bad request") if refused & asked.body.keys() else {"grammar": 7})
    assert f"the server refuses `{name}`" in stopped(server, **{name: value})


def test_an_effort_is_refused_where_thinking_is_off():
    with pytest.raises(judges.InputError, match="cannot take effect beside `disable_thinking`"):
        judges.Judge(model="ollama/m", reasoning_effort="high", disable_thinking=True)


def test_a_dry_run_refuses_the_settings_of_an_embedded_judge_that_the_run_would():
    entry = {"model": "local/none/such", "timeout": 5}
    for dry_run in (True, False):
        with pytest.raises(judges.InputError, match="`timeout` cannot take effect"):
            judges.run(TASK, notes(), judge=entry, dry_run=dry_run)
    assert judges.run(TASK, notes(), judge=entry, dry_run=True, ray="auto")["estimate"]["calls"].item() == 6


def long_notes(text="word ", times=3000):
    return [{"item_id": str(n), "system": f"s{n}", "topic": "t", "note": f"{text * times}{n}"} for n in range(5)]


def tokens(text):
    return len(text) // 4


@pytest.mark.parametrize(("text", "context"), [("word ", 256), ("word ", 1026), ("狐狸饿了。", 1026)])
def test_a_prompt_that_the_server_cut_is_a_context_failure(serve, text, context):
    server = serve(lambda asked: completion(VERDICT, usage=(min(tokens(asked.prompt), context), 10)))
    result = judges.run(TASK, [*long_notes(text), *notes(1)], judge=server.entry(concurrency=1))
    assert [failure["cause"] for failure in failures()] == ["context"] * 5
    assert ({record["item_id"] for record in records()}, result.status) == ({"a0", "b0"}, 1)
    assert len(server.asked) == 7 + 1


@pytest.mark.parametrize("said", ["nothing", "beside", "in the details"])
def test_a_cache_that_leaves_its_tokens_out_of_the_count_is_no_cut(serve, said):
    rows = long_notes()
    seen = set()

    def script(asked):  # it caches prompts in blocks of 512 tokens
        starts = {asked.prompt[:end] for end in range(2048, len(asked.prompt), 2048)}
        cached = 512 * len(starts & seen)
        seen.update(starts)
        usage = {"prompt_tokens": tokens(asked.prompt) - cached, "completion_tokens": 10}
        ways = {"beside": {"cache_read_input_tokens": cached}, "nothing": {}}
        return reply(usage | ways.get(said, {"prompt_tokens_details": {"cached_tokens": cached}}))

    server = serve(script)
    for study in ("cold", "warm"):
        assert judges.run(TASK, rows, judge=server.entry(concurrency=1), study=study)["calls"]["new"][0] == 5
    assert len(server.asked) == 10 + (said == "nothing")


def test_a_text_of_few_tokens_is_no_cut(serve):
    server = serve(lambda asked: completion(VERDICT, usage=(400, 10)))
    assert judges.run(TASK, long_notes("-", 20_000), judge=server.entry())["calls"]["new"][0] == 5


def with_probabilities(of_the_answer):
    def token(text, chances):
        return {"token": text, "top_logprobs": [{"token": t, "logprob": math.log(p)} for t, p in chances.items()]}

    opening = token('{"grammar": ', {'{"grammar": ': 0.9, "{": 0.1})
    return completion(VERDICT, logprobs=[opening, token("7", of_the_answer), token("}", {})])


@pytest.mark.parametrize("said", ["`top_n_tokens` must be >= 0 and <= 5. Given: 20", "Bad request"])
def test_fewer_alternatives_are_asked_for_where_the_server_allows_no_more(serve, said):
    def script(asked):
        return error(422, said) if asked.body["top_logprobs"] > 5 else with_probabilities({"7": 0.75, "8": 0.25})

    server = serve(script)
    assert judges.run(TASK, notes(), judge=server.entry(probabilities=True)).status == 0
    assert [record["expected_scores"] for record in records()] == [{"grammar": 7.25}] * 6
    assert (server.asked[-1].body["temperature"], bool(server.asked[-1].schema)) == (0, True)


def test_a_server_that_refuses_all_probabilities_is_not_blamed_on_the_models_name(serve):
    server = serve(
        lambda asked: error(422, "`top_n_tokens` != 0 is not allowed") if "logprobs" in asked.body else VERDICT
    )
    assert "Remove `probabilities: true`" in stopped(server, probabilities=True)


@pytest.mark.parametrize("alternatives", [{}, {"7": 0.6}])
def test_speculative_decoding_stops_the_judge_at_once(serve, alternatives):
    server = serve(lambda asked: with_probabilities(alternatives))
    assert "speculative decoding" in stopped(server, probabilities=True)
    assert len(server.asked) == 1
