from pathlib import Path

import pytest

import judges
from judges import InputError
from judges.backends.prices import price_of
from judges.spec.judge import Judge
from tests.helpers import items, panel, records, task
from tests.scripted import RESET, completion


def test_a_budget_holds_with_calls_in_flight_and_retries_and_resumes(serve):
    def script(asked):  # every reply runs to max_tokens; some are invalid, and some are lost after they are billed
        used = (len(asked.prompt) // 4, asked.body["max_tokens"])
        billed.append((used[0] * 10 + used[1] * 40) / 1e6)
        return (
            RESET
            if asked.number % 7 == 3
            else completion(f'{{"grammar": {7 if asked.number % 5 else 14}}}', usage=used)
        )

    billed, server = [], serve(script, delay=0.01)
    judged = panel(*(server.entry(m, price=[10, 40], max_tokens=500, concurrency=16) for m in "xy"))
    result = judges.run(task(), items(30), panel=judged, budget=0.5)
    assert 0.35 < sum(billed) <= 0.5
    assert result.status == 1
    assert "budget" in result["calls"]["stopped"][0]
    judges.run("notes", panel=judged, budget=0.5)
    assert sum(billed) <= 0.5
    judges.run("notes", panel=judged, budget=50)
    judges.run("notes", panel=judged, budget=50)
    assert len(records("x")) == len(records("y")) == 60


def test_an_unknown_price_is_never_zero(server):
    with pytest.raises(InputError, match="that of m is unknown"):
        judges.run(task(), items(), judge=server.judge(), budget=5)
    result = judges.run(task(), items(), judge=server.judge(), dry_run=True)
    assert result["estimate"].select("calls", "dollars", "seconds").row(0) == (6, None, None)
    assert "unknown" in result.summary[0]
    assert (server.asked, Path("outputs").exists()) == ([], False)


def test_a_dry_run_learns_from_earlier_records(serve):
    server = serve(delay=0.05)
    judged = panel(server.entry(price=[2, 8], concurrency=2))
    judges.run(task(), items(10), panel=judged, limit=4)
    row = judges.run("notes", panel=judged, dry_run=True)["estimate"].row(0, named=True)
    assert (row["calls"], row["reused"], row["input_tokens"], row["output_tokens"]) == (16, 4, 1600, 160)
    assert row["dollars"] == pytest.approx((1600 * 2 + 160 * 8) / 1e6)
    assert row["seconds"] >= 16 * 0.05 / 2
    assert len(server.asked) == 4


def test_each_model_has_its_own_listed_price():
    assert price_of(Judge.parse("openai/o4-mini")) == pytest.approx((1.1, 4.4))
    assert price_of(Judge.parse("google/gemini-2.5-flash@https://openrouter.ai/api/v1")) == pytest.approx((0.3, 2.5))
    assert price_of(Judge.parse("openai/no-such-model")) is None


def test_reasoning_tokens_are_counted_where_only_the_total_has_them(serve):
    from aiohttp import web

    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 600}
    body = {"choices": [{"message": {"content": '{"grammar": 7}'}}], "usage": usage}
    judges.run(task(), items(), judge=serve(lambda asked: web.json_response(body)).judge())
    assert records()[0]["output_tokens"] == 500
