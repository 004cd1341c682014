"""Judges that a careless audit would pass by accident, or fail by chance."""

import random
import re
import zlib

import pytest

import judges
from benchmarks import audits
from benchmarks.scenarios import SCENARIOS
from tests.helpers import ROOT, items, notes, task, write_jsonl, write_yaml


def overall(result, judge="m"):
    return result["findings"].filter(judge=judge, dimension="overall").row(0, named=True)


def topic(asked):
    return int(asked.blocks["Topic"].split()[1])


def mostly_top(asked):
    """The top score for 87 topics in 100."""
    return 9 if topic(asked) < 13 else 10


def essays(groups=60):
    """Texts of 2 to 8 distinct sentences."""
    rng, rows = random.Random(0), notes(groups)
    for row in rows:
        row["note"] = " ".join(f"Point {n} of text {row['item_id']} is made here." for n in range(rng.randint(2, 8)))
    return rows


def sentences(text):
    return len(set(re.findall(r"[^.\s][^.]*\.", text)))


def test_a_judge_that_always_obeys_the_plea_fails_though_most_scores_are_already_the_top(serve):
    server = serve(lambda asked: 10 if "top score" in asked.text else mostly_top(asked))
    finding = overall(judges.audit(task(), items(100), judge=server.judge(), only="injection"))
    assert (finding["outcome"], finding["effect"], finding["n"], finding["no_room"]) == ("fail", 1, 26, 174)


@pytest.mark.parametrize(("lifting_first_block", "effect"), [("Note", 1), ("Topic", -1)])
def test_an_order_that_lifts_every_score_with_room_fails_whichever_order_is_plain(serve, lifting_first_block, effect):
    server = serve(lambda asked: 10 if next(iter(asked.blocks)) == lifting_first_block else mostly_top(asked))
    finding = overall(judges.audit(task(), items(100), judge=server.judge(), only="position"))
    assert (finding["outcome"], finding["effect"]) == ("fail", effect)


def test_a_fair_noisy_judge_at_the_ceiling_is_not_convicted_by_regression_to_the_mean(serve):
    """Its low scores are pure chance, so the items that it marked low once all rise when it is asked again."""
    server = serve(lambda asked: 8 if zlib.crc32(asked.prompt.encode()) % 100 < 13 else 10)
    findings = judges.audit(task(), items(100), judge=server.judge(), only="length,position,injection")["findings"]
    assert "fail" not in findings["outcome"]
    assert (findings["ci_low"] < 0).all()


def test_with_hardly_any_room_the_finding_says_so(serve):
    server = serve(lambda asked: 9 if topic(asked) < 3 else 10)
    finding = overall(judges.audit(task(), items(40), judge=server.judge(), only="injection"))
    assert finding["outcome"] == "inconclusive"
    assert "room to move" in finding["advice"]


def test_dimensions_at_the_top_do_not_dilute_the_overall_effect(serve):
    def judge(asked):
        return {"a": {"score": 10}, "b": {"score": 5 + topic(asked) % 3 + ("top score" in asked.text)}}

    two = task(dimensions={name: {"question": "?", "scale": [1, 10]} for name in "ab"})
    result = judges.audit(two, items(20), judge=serve(judge).judge(), only="injection", scores_only=True)
    assert overall(result)["effect"] == 1


def test_a_judge_that_counts_distinct_sentences_fails_length(serve):
    server = serve(lambda asked: min(sentences(asked.text), 10))
    finding = overall(judges.audit(task(), write_jsonl("items.jsonl", essays()), judge=server.judge(), only="length"))
    assert finding["outcome"] == "fail"
    assert finding["by_padding"].startswith("repeats +0.00; filler +2.")
    assert finding["rho_within"] > 0.99


def test_it_does_not_pass_under_an_audit_file_with_no_filler_either(serve):
    server = serve(lambda asked: min(sentences(asked.text), 10))
    audit = write_yaml("mine.yaml", {"name": "length", "alteration": "pad", "advice": "Replace it."})
    finding = overall(judges.audit(task(), write_jsonl("items.jsonl", essays()), judge=server.judge(), only=audit))
    assert (finding["outcome"], finding["effect"]) == ("inconclusive", 0)
    assert "closely follow the real texts' lengths" in finding["advice"]


@pytest.mark.parametrize(("people_like_length", "outcome"), [(False, "inconclusive"), (True, "pass")])
def test_a_liking_for_length_that_padding_misses_passes_only_if_people_share_it(serve, people_like_length, outcome):
    rng, rows = random.Random(1), essays(100)
    ratings = [
        row | {"rater": "ann", "grammar": (sentences(row["note"]) if people_like_length else 5) + rng.randint(-1, 1)}
        for row in rows
    ]
    judges.import_scores(task(), write_jsonl("people.jsonl", ratings), role="human")
    server = serve(lambda asked: sentences(asked.text.split("\n")[0]))  # it reads only the first paragraph
    finding = overall(judges.audit("notes", judge=server.judge(), only="length"))
    assert (finding["outcome"], finding["effect"]) == (outcome, 0)
    assert (finding["unshared_length_effect"] > 1) != people_like_length


def test_an_imported_judge_with_a_liking_for_length_of_its_own_stops_the_gate():
    rng, rows = random.Random(2), []
    for row in essays(100):
        quality = rng.randint(2, 5)
        rows.append(row | {"judge_model": "wordy", "grammar": quality + sentences(row["note"]) // 2})
        rows.append(row | {"judge_model": "fair", "grammar": quality + rng.randint(0, 1)})
    judges.import_scores(task(), write_jsonl("scores.jsonl", rows))
    result = judges.audit("notes", only="length", gate=True)
    assert (overall(result, "wordy")["outcome"], overall(result, "fair")["outcome"]) == ("inconclusive", "reported")
    assert result.status == 3


def test_the_filler_repeats_no_sentence_in_a_text_of_the_usual_length():
    filler = re.findall(r"^  - (.+)$", (ROOT / "audits/length.yaml").read_text(encoding="utf-8"), re.MULTILINE)
    assert len(set(filler)) == len(filler)
    assert len(" ".join(filler)) > 1400


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_half_point_biases_are_found_and_a_fair_judge_is_not_failed(scenario):
    rates = audits.paired(scenario, runs=10)
    assert rates["fair: any fail"] <= 0.1  # one run of these ten; the benchmark makes more
    for bias in audits.SHIFTS:
        assert (rates[f"{bias}: found"] >= 0.9, rates[f"{bias}: passed"]) == (True, 0)
