"""A command prints its answer and the next step, in tables that fit 100 columns."""

import json
import subprocess
import sys

import pytest

from judges.backends import prices
from judges.backends.hosted import litellm
from tests.helpers import TASK, cli, items, notes, task, write_jsonl

GENRE = {"genre": {"question": "Which genre?", "choices": {"memo": "A memo", "poem": "A poem"}}}
SIGNED = {"signed": {"question": "Is it signed?", "yes_no": True}}


@pytest.fixture(autouse=True)
def wide_screen(monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")


def table(output, title):
    return output.split(f"{title}\n")[1].split("\n\n")[0].splitlines()


def test_a_wide_ranking_keeps_what_is_missing_and_names_the_dimensions_that_it_leaves_out(serve):
    server = serve(lambda asked: "no verdict" if asked.text.startswith("Note 0 is by writer 0") else 7)
    dimensions = {f"quality_{n}": TASK["dimensions"]["grammar"] for n in range(12)}
    system = "deepseek-ai/DeepSeek-R1-Distill-Llama-70B"
    run = cli("run", task(dimensions=dimensions), items(6, (system, "b")), "--judge", server.judge())
    lines = table(run.stdout, "Ranking")
    assert max(map(len, lines)) <= 100
    assert "unscored" in lines[1]
    assert any(system in line and " to " in line for line in lines)
    assert lines[-1].startswith("... and quality_2, ")


def test_a_name_that_is_too_long_is_folded_and_no_figure_is(server):
    lines = table(cli("run", task(), items(), "--judge", server.judge("m" * 90), "--dry-run").stdout, "Estimate")
    assert max(map(len, lines)) <= 100
    assert "".join(line.split()[0] for line in lines if line.startswith("m")) == "m" * 90
    assert any(line.split()[1:3] == ["6", "0"] for line in lines)


def test_the_shares_of_a_choice_are_printed_only_for_a_task_with_no_ranking(server):
    judge = ("--judge", server.judge())
    ranked = cli("run", task(dimensions=TASK["dimensions"] | GENRE | SIGNED), items(), *judge).stdout
    assert {line.split()[0] for line in table(ranked, "Shares of each answer")[2:]} == {"signed"}
    assert "memo" in cli("run", task(name="genres", dimensions=GENRE), items(), *judge).stdout
    report = cli("report").stdout
    assert "memo" in "".join(table(report, "Shares of each answer: genres"))
    assert "memo" not in "".join(table(report, "Shares of each answer: notes"))
    assert "memo" in {row["answer"] for row in json.loads(cli("run", "notes", "--json").stdout)["shares"]}


def test_an_import_says_who_is_first_and_leaves_the_ranking_to_the_report():
    scores = write_jsonl("x.jsonl", [row | {"grammar": 8 if row["system"] == "b" else 3} for row in notes(6)])
    said = cli("import", task(), scores, "--items", items(6)).stdout
    assert ("b ranks first" in said, "Imported 12 records" in said, "Ranking" in said) == (True, True, False)
    assert said.endswith("report --study outputs\n")
    assert "Ranking" in cli("report").stdout


def test_a_dry_run_prices_a_hosted_judge_without_the_slow_import_of_litellm():
    program = (
        "import sys, judges; estimate = judges.run('chat', judge='openai/gpt-4o', dry_run=True)['estimate'];"
        "print(estimate['dollars'][0] > 0, 'litellm' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert run.stdout == "True False\n"


def test_a_dry_run_counts_tokens_as_litellm_does():
    messages = [{"role": "system", "content": "Rate it."}, {"role": "user", "content": "Bună! 早上好 <|endoftext|>"}]
    assert prices.count_tokens(messages) == litellm().token_counter(model="", messages=messages)


def test_the_price_file_gives_every_price_that_litellm_itself_has(monkeypatch):
    litellm().get_model_info("gpt-4o")  # a look-up makes it apply the prices whose announced date has come
    of_litellm = litellm().model_cost
    of_file = {name: prices.listed_price(name) for name in of_litellm}
    monkeypatch.setattr(prices, "price_list", lambda: of_litellm)
    assert [name for name, price in of_file.items() if price != prices.listed_price(name)] == []
