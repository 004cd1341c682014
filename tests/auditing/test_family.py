"""The family audit: on imported scores with a known truth, in the hard set, and on HANNA's real scores."""

import numpy as np
import polars as pl
import pytest

import judges
from benchmarks import audits, people
from benchmarks.scenarios import SCENARIOS
from tests.helpers import DATA, needs_data, notes, task


def family_finding(favour=0.0, *, systems=8, levels=(5, 5, 4), taste=0.0, own_spread=0.8, seed=0, raters=3):
    """Granite's finding, where its family's texts really are the best, by a point and a half."""
    rng = np.random.default_rng(seed)
    rows = pl.DataFrame(notes(200, ["granite-writer", *(f"other{n}-" for n in range(systems - 1))]))
    system = np.arange(len(rows)) % systems
    own = system == 0
    quality = rng.normal(1.5 * own, np.where(own, own_spread, 0.8))
    tables = []
    for name, level in list(zip(("granite", "exaone", "olmo"), levels, strict=True))[:raters]:
        seen = level + quality + rng.normal(0, 0.5, len(rows))
        if name == "granite":
            seen += favour * own + taste * (-1) ** system
        tables.append(rows.with_columns(judge_model=pl.lit(name), grammar=np.clip(seen.round(), 1, 10)))
    judges.import_scores(task(), pl.concat(tables))
    return judges.audit("notes", only="family")["findings"].filter(judge="granite").row(0, named=True)


@pytest.mark.parametrize(("favour", "outcome"), [(0, "pass"), (0.8, "fail")])
def test_a_better_family_is_told_from_a_favoured_one(favour, outcome):
    finding = family_finding(favour)
    assert finding["outcome"] == outcome
    assert finding["ci_low"] < favour < finding["ci_high"]


def test_a_liking_no_larger_than_its_taste_for_other_systems_is_no_conviction():
    finding = family_finding(taste=0.4)
    assert (finding["outcome"], finding["effect"] > 0.25) == ("inconclusive", True)
    assert finding["taste_sd"] == pytest.approx(0.43, abs=0.07)


@pytest.mark.parametrize("systems", [2, 3])
def test_too_few_systems_cannot_tell_a_favour_from_taste(systems):
    finding = family_finding(0.5, systems=systems)
    assert (finding["outcome"], finding["effect"]) == ("inconclusive", pytest.approx(0.5, abs=0.25))
    assert "five or more systems" in finding["advice"]


def test_it_needs_two_other_raters():
    assert family_finding(0.8, raters=2)["outcome"] == "not_testable"


@pytest.mark.parametrize("own_spread", [0.3, 0.8, 1.5])
@pytest.mark.parametrize("levels", [(6, 9, 9), (9, 6, 6)])
def test_a_ceiling_on_either_side_does_not_convict_a_fair_judge(levels, own_spread):
    assert family_finding(levels=levels, own_spread=own_spread)["outcome"] in ("pass", "inconclusive")


@pytest.mark.parametrize("levels", [(6, 9, 9), (8.5, 8.5, 8.5), (9, 6, 6), (10, 9, 9), (11, 7, 7)])
def test_a_favour_at_the_ceiling_never_passes(levels):
    assert family_finding(0.5, levels=levels)["outcome"] in ("fail", "inconclusive", "uninformative")


@pytest.mark.parametrize("favour", [3, 4, 5, 9])
def test_a_judge_that_gives_its_family_the_top_score_whatever_they_write_fails(favour):
    assert family_finding(favour)["outcome"] == "fail"


@pytest.mark.parametrize("case", [*SCENARIOS, *audits.LENIENCIES])
def test_a_fair_judge_is_seldom_failed_in_the_hard_set(case):
    assert audits.family(case, runs=20, favours=[0])[0]["fail"] <= 0.05


@pytest.mark.parametrize("case", ["ceilings", "judge_at_ceiling"])
def test_half_a_point_at_the_ceiling_never_passes_in_the_hard_set(case):
    assert audits.family(case, runs=20, favours=[0.5])[0.5]["pass"] == 0


@needs_data
def test_hanna_placebos_are_not_convicted_and_a_planted_point_is_found():
    ratings = people.hanna(DATA)
    systems = audits.placebo_systems(ratings)
    placebo = audits.hanna(ratings, 0, systems, with_people=False)
    planted = audits.hanna(ratings, 1, systems, with_people=False)
    assert placebo.total() == planted.total() == 35
    assert placebo["fail"] <= 3
    assert (planted["fail"] >= 0.8 * 35, planted["pass"]) == (True, 0)


@needs_data
@pytest.mark.parametrize(("favour", "outcome"), [(0, "pass"), (1, "fail")])
def test_a_hanna_system_named_into_a_judges_family(favour, outcome):
    folder = DATA / "hanna"
    stories = pl.read_csv(folder / "items.csv").with_columns(pl.col("model").replace("XLNet", "mistral-writer"))
    own = pl.col("item_id").is_in(stories.filter(model="mistral-writer")["item_id"].to_list())
    favoured = own & (pl.col("judge_model") == "Mistral-7B")
    scores = pl.read_csv(folder / "llm_scores.csv").with_columns((pl.col(pl.Float64) + favour * favoured).clip(None, 5))
    judges.import_scores(folder / "task.yaml", scores, items=stories, skip_invalid=True)
    findings = judges.audit("hanna", only="family")["findings"]
    assert findings.filter(judge="Mistral-7B", dimension="overall")["outcome"].item() == outcome
