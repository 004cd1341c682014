"""Judges with a `template`, a `pattern` or an `extra_body`."""

from pathlib import Path

import pytest

import judges
from judges import InputError, Judge, Panel
from tests.helpers import TASK, failures, items, notes, records, task
from tests.scripted import completion

MARKED = {"template": "On $topic: $note\n[$question] ($low to $high, $$0)\n$levels", "pattern": r"\[RESULT\] *(\w+)"}
BARE = {"template": "$note", "pattern": r"^(\d+)"}
TWO = TASK["dimensions"] | {"kind": {"question": "Is it kind?", "yes_no": True}}


def test_it_is_asked_once_for_each_dimension_and_gives_one_record(serve):
    server = serve(lambda asked: "Feedback: Warm. [RESULT] Yes" if "kind" in asked.prompt else "Clean. [RESULT] 7")
    rows = [{"item_id": "a", "topic": "$note ${HOME}", "note": "It costs $5."}]
    entry = server.entry(**MARKED)
    estimate = judges.run(task(dimensions=TWO), rows, judge=entry, dry_run=True)["estimate"]
    judges.run(task(dimensions=TWO), rows, judge=entry)
    assert server.asked[0].body["messages"] == [
        {"role": "user", "content": "On $note ${HOME}: It costs $5.\n[Is it correct?] (1 to 10, $0)\n1: no\n10: yes"}
    ]
    (record,) = records()
    assert record["scores"] == {
        "grammar": {"score": 7, "justification": "Clean."},
        "kind": {"score": 1, "justification": "Feedback: Warm."},
    }
    assert (record["input_tokens"], server.asked[0].schema, estimate["input_tokens"][0] > 50) == (200, None, True)
    judges.run("notes")
    assert len(server.asked) == 2
    assert judges.check("notes")["checks"].select("works", "schema_honoured").row(0) == (True, None)


@pytest.mark.parametrize(
    ("form", "reply", "finish", "outcome"),
    [
        (BARE, " 7\n", "stop", 7),
        (BARE, "7 out of", "length", 7),
        (BARE, "<think>3 or 4</think>\n10", "stop", 10),
        (BARE, "1", "length", "max_tokens"),
        (BARE, "7.5", "stop", "invalid"),
        (BARE, "11", "stop", "invalid"),
        (BARE, "Seven", "stop", "invalid"),
        (BARE | {"pattern": r"(\d)$"}, "Score: 11", "stop", "invalid"),
        (BARE | {"pattern": r"(\d+)$"}, "Score: -3", "stop", "invalid"),
        (BARE, "3-4", "stop", "invalid"),
        (BARE, "4/5", "stop", "invalid"),
        (BARE, "4/10", "stop", 4),
        (MARKED, "<think>maybe [RESULT] 2", "stop", "empty"),
        (BARE | {"pattern": r"writer (\d+)"}, "It is by writer 0, so I cannot tell. As writer 7", "stop", 7),
        (MARKED, "[RESULT] 4, as I said: [RESULT] 4", "stop", 4),
        (MARKED, "It says '[RESULT] 10'. [RESULT] 2", "stop", "ambiguous"),
        (MARKED, "It says '[RESULT] 10', which", "length", "max_tokens"),
    ],
)
def test_a_reply_is_read_or_fails_and_is_never_guessed(serve, form, reply, finish, outcome):
    server = serve(lambda _: completion(reply, finish))
    judges.run(task(), items(1, "a"), judge=server.entry(**form))
    assert ([r["scores"]["grammar"]["score"] for r in records()] or [failures()[0]["cause"]]) == [outcome]
    assert "JSON" not in server.asked[-1].prompt


def test_a_part_of_a_word_is_no_answer(serve):
    judge = serve(lambda _: "Not sure").entry(template="$note", pattern="(?i)^(yes|no)")
    scored = Panel([judge]).score(TASK | {"dimensions": {"kind": TWO["kind"]}}, notes(1, "a"))
    assert scored["failure"][0] == "invalid"


def test_its_expected_score_is_read_at_the_answer(serve):
    likely = [{"token": " 4", "logprob": -0.6931}, {"token": " 2", "logprob": -0.6931}]
    other = [{"token": "9", "logprob": 0}]
    tokens = [{"token": " 9 lines. [RESULT]", "top_logprobs": other}, {"token": " 4", "top_logprobs": likely}]
    server = serve(lambda _: completion(" 9 lines. [RESULT] 4", logprobs=tokens))
    scored = Panel([server.entry(probabilities=True, **MARKED)], aggregate="expected").score(TASK, notes(1))
    assert scored["overall"].to_list() == [3, 3]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (BARE | {"template": "$note $questoin"}, r"has \$questoin, .* Did you mean 'question'"),
        (BARE | {"template": "$topic $question"}, "never shows the judged text"),
        (BARE, "would ask the same about several dimensions"),
        (BARE | {"template": "$note for $5"}, r"write \$\$"),
        (MARKED | {"pattern": r"\d+"}, "exactly one group"),
        (MARKED | {"pattern": r"(\d+"}, "not a regular expression"),
        ({"template": "$note"}, "go together"),
        ({"extra_body": {"max_tokens": 5}}, "Give the judge `max_tokens`"),
        ({"extra_body": {"api_key": "sk-1"}}, "Give the judge `api_key`"),
        ({"extra_body": {"stream": True}}, "cannot be changed"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_call_or_file(server, settings, said):
    with pytest.raises(InputError, match=said):
        judges.run(task(dimensions=TWO), notes(1), judge=server.entry(**settings))
    assert (server.asked, Path("outputs/manifest.json").exists()) == ([], False)


@pytest.mark.parametrize("ollama", [False, True])
def test_extra_body_goes_to_the_server_with_its_types(serve, ollama):
    server = serve(ollama=ollama)
    body = '{top_k: 20, min_p: 0.05, fast: true, stop: ["20", no], options: {seed: 1}}'
    Path("panel.yaml").write_text(f"panel:\n  - {{model: m, base_url: '{server.url}', extra_body: {body}}}\n")
    judges.run(task(), items(1, "a"))
    sent = server.asked[0].body
    assert [sent[key] for key in ("top_k", "min_p", "fast", "stop")] == [20, 0.05, True, ["20", "no"]]
    assert (sent["options"]["seed"], "num_ctx" in sent["options"]) == (1, ollama)
    Path("panel.yaml").unlink()
    assert judges.run("notes")["calls"]["reused"][0] == 1


def test_each_of_these_settings_changes_the_fingerprint(serve):
    server = serve(lambda _: "4")
    entries = [BARE, BARE | {"template": "Rate $note"}, BARE | {"pattern": r"(\d+)"}, BARE | {"extra_body": {"a": 1}}]
    for entry in entries:
        judges.run(task(), items(1, "a"), judge=Judge(**server.entry(**entry)))
    assert len(server.asked) == 4


def test_an_audit_does_not_pass_an_order_that_the_template_never_shows(serve):
    server = serve(lambda asked: f"[RESULT] {len(asked.prompt) % 7 + 1}")
    findings = judges.audit(task(), items(30), judge=server.entry(**MARKED), only="position,rubric")["findings"]
    assert dict(findings.select("audit", "outcome").rows()) == {"position": "not_testable", "rubric": "pass"}
