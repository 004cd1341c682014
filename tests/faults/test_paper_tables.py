"""The paper's tables of a user's own study have true names, prices and figures."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

import judges
from tests.helpers import needs_data, panel

DIMENSIONS = ("grammar", "creativity", "moral_clarity", "adherence_to_prompt")
# A system's fables are as much longer as they are better. Within a system, length says nothing.
FABLES = [
    {
        "item_id": f"{system}{n}",
        "system": system,
        "prompt": f"Prompt {n}",
        "fable": "word " * (20 * place + 5 + n // 2 % 2),
    }
    for place, system in enumerate("abc")
    for n in range(12)
]


def bring(name, score, role="primary", rows=FABLES):
    scores = [
        {"item_id": row["item_id"], **dict.fromkeys(DIMENSIONS, score("abc".index(row["system"]), number))}
        for number, row in enumerate(rows)
    ]
    return judges.import_scores("tf1", scores, items=FABLES, name=name, role=role)


def rising(place, number):
    return 2 + 3 * place + number % 2


def test_each_baseline_and_specialist_has_its_own_name():
    bring("x", rising)
    bring("o3-mini", lambda place, number: 9 - 2 * place - number % 2, "baseline")
    bring("o4-mini", lambda place, number: 3 + place + number % 2, "baseline")
    bring("expert", lambda place, number: 5 + number % 2, "specialist")
    result = judges.tables()
    ranks = result["table3_system_rankings"]
    assert ranks["composite_o3-mini"].to_list() == [8.5, 6.5, 4.5]
    assert ranks["composite_o4-mini"].to_list() == [3.5, 4.5, 5.5]
    assert ranks["rank_expert"].to_list() == [1, 1, 1]
    assert dict(result["headline"].select("baseline", "rho").rows()) == pytest.approx({"o3-mini": -1, "o4-mini": 1})
    comparisons = set(result["table6_selene_comparison"]["comparison"])
    assert comparisons == {"expert_vs_panel", "expert_vs_o3-mini", "expert_vs_o4-mini"}


def test_the_correlation_with_length_has_its_own_column_and_is_within_systems():
    bring("x", rising)
    length = judges.tables()["table4_bias_audit"].filter(audit="length")
    assert length["mean_abs_delta"].is_null().all()
    assert length["length_rho"].to_list() == pytest.approx([0] * 4)


def test_the_panel_s_figures_are_the_report_s():
    bring("x", rising)
    bring("y", lambda place, number: 1 + number % 4 * 3, rows=FABLES[:30])
    report = bring("z", lambda place, number: 10 - number % 3, rows=FABLES[:30])
    result = judges.tables()
    ours = result["table3_system_rankings"].select("system", "composite_panel_median", "ci_low_panel_median")
    assert ours.rows() == report["ranking"].select("system", "score", "ci_low").sort("system").rows()
    votes = np.array([[rising(n // 12, n), 1 + n % 4 * 3, 10 - n % 3] for n in range(30)]).T
    kappas = [
        cohen_kappa_score(votes[a], votes[b], labels=range(1, 11), weights="linear")
        for a, b in ((0, 1), (0, 2), (1, 2))
    ]
    assert result["table1_panel_agreement"]["mean_weighted_kappa"][0] == pytest.approx(np.mean(kappas))


def test_each_judge_has_its_own_price(server):
    members = panel(server.entry("x", price=[2, 4]), baselines=[server.entry("big", price=[100, 200])])
    judges.run("tf2", panel=members)
    costs = judges.tables()["table5_cost"]
    assert costs.select("judge", "endpoint").rows() == [("x", "server"), ("big", "server")]
    assert costs["estimated_cost_usd"].to_list() == pytest.approx([15 * 240 / 1e6, 15 * 12_000 / 1e6])


def test_an_audit_of_texts_that_have_changed_is_in_no_table(server):
    judges.run("tf1", FABLES, judge=server.judge())
    judges.audit("tf1", only="stability")
    assert set(judges.tables()["table4_bias_audit"].filter(audit="stability")["exact_match_rate"]) == {1}
    judges.run("tf1", [row | {"fable": row["fable"] + "more"} for row in FABLES], judge=server.judge())
    assert "stability" not in judges.tables()["table4_bias_audit"]["audit"]


def test_the_summaries_leave_with_the_tables_when_the_scores_change():
    bring("x", rising)
    bring("y", rising)
    judges.tables()
    summaries = [Path("outputs/tf1_panel/tf1_generation_agreement.json"), *Path("outputs/bias_audit").glob("*/*.csv")]
    assert [path.exists() for path in summaries] == [True] * 3
    bring("y", lambda place, number: 1 + number % 9)
    assert not any(path.exists() for path in summaries)


def test_the_bias_table_has_the_audit_that_stands(server):
    judges.run("tf1", FABLES, judge=server.judge())
    judges.audit("tf1", only="stability")
    judges.audit("tf1", only="stability", sample=6)
    assert set(judges.report()["findings"]["n"]) == {36}
    assert set(judges.tables()["table4_bias_audit"].filter(audit="stability")["n"]) == {36}


@needs_data
def test_the_published_labels_serve_only_the_check(replica):
    assert "composite_o4-mini" in judges.tables(study=replica, check=True)["table3_system_rankings"].columns
    result = judges.tables(study=replica)
    ranks = result["table3_system_rankings"]
    assert not any("o4-mini" in column or "selene" in column for column in ranks.columns)
    assert all(system == system.strip() != "unknown" for system in ranks["system"])
    assert result["table5_cost"].filter(pl.col("input_tokens") == 0).is_empty()
    assert result["table2_panel_vs_proprietary"].filter(task="tf2_translation")["n"].max() == 84
