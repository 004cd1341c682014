"""`select`, and the panels that it writes."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from markupsafe import escape

import judges
from benchmarks.pairs import llmbar, vicuna80
from benchmarks.people import hanna
from benchmarks.selection import simulate
from judges.stats.selection import PlanKind, Search
from tests.helpers import DATA, TASK, cli, items, needs_data, notes, panel, snapshot, task
from tests.pairs.test_compare import said, texts

NOISE = {"sharp": 1.0, "good": 1.3, "fair": 1.6, "weak": 2.5, "blind": 30}
ROWS = notes(60)
QUALITY = np.random.default_rng(0).normal(5.5, 2, len(ROWS))
SEEN = {
    model: np.clip(np.round(QUALITY + np.random.default_rng(n + 1).normal(0, noise, len(ROWS))), 1, 10).astype(int)
    for n, (model, noise) in enumerate(NOISE.items())
}
PLACE = {row["note"]: n for n, row in enumerate(ROWS)}
KINDS = {
    "scale": (TASK["dimensions"]["grammar"], lambda score: float(np.clip(round(score), 1, 10))),
    "yes_no": ({"question": "Good?", "yes_no": True}, lambda score: "yes" if score > 5.5 else "no"),
    "choice": (
        {"question": "How?", "choices": dict(zip("LMH", "lmh", strict=True))},
        lambda s: "LMH"[np.digitize(s, [4.5, 6.5])],
    ),
}


def replay(kind):
    def script(asked):
        seen = SEEN[asked.model]
        if "Note (first)" in asked.blocks:
            first, second = (seen[PLACE[text]] for text in texts(asked))
            return said(first - second + 0.5)
        return {"grammar": KINDS[kind][1](seen[PLACE[asked.text]])}

    return script


def labelled(serve, kind="scale", labels=None, **settings):
    """A study of five judges and one person, and the server that gave the judges' answers."""
    server = serve(replay(kind))
    entries = [server.entry(model, **settings.get(model, {})) for model in NOISE]
    if kind == "pairs":
        judges.compare(task(), ROWS, judge=entries)
        votes = [
            {"first": f"a{n}", "second": f"b{n}", "verdict": "first" if a > b else "second"}
            for n, (a, b) in enumerate(QUALITY.reshape(-1, 2))
        ]
        judges.import_scores("notes", votes, pairs=True, role="human", name="ann")
        return server
    dimension, answer = KINDS[kind]
    judges.run(task(dimensions={"grammar": dimension}), ROWS, judge=entries)
    rated = [{"item_id": row["item_id"], "grammar": answer(score)} for row, score in zip(ROWS, QUALITY, strict=True)]
    judges.import_scores("notes", rated[:labels], role="human", name="ann")
    return server


@pytest.mark.parametrize("kind", [*KINDS, "pairs"])
def test_each_written_panel_gives_the_answers_and_makes_the_calls_that_were_computed(serve, monkeypatch, kind):
    server = labelled(serve, kind)
    for plan in PlanKind:
        seen = {}
        monkeypatch.setattr("judges.stats.selection.Search._pick", lambda *_, plan=plan: plan)
        monkeypatch.setattr("judges.api.select.selection_paragraph", lambda found, seen=seen: seen.update(found=found))
        server.asked.clear()
        row = judges.select("notes", out="chosen.yaml")["selection"].row(by_predicate=pl.col("chosen"), named=True)
        assert server.asked == []
        computed = seen["found"].candidates.votes.answers(seen["found"].search.plans[plan])[:, 0]
        if kind == "pairs":
            answers = judges.compare("task.yaml", ROWS, panel="chosen.yaml", study=plan)["preferences"]["preference"]
            in_memory = judges.Panel.load("chosen.yaml").compare("task.yaml", ROWS)["preferences"]["preference"]
        else:
            answers = judges.run("task.yaml", ROWS, panel="chosen.yaml", study=plan)["items"]["grammar"]
            in_memory = judges.Panel.load("chosen.yaml").score("task.yaml", ROWS)["grammar"]
        assert answers.to_list() == in_memory.to_list()
        numbers = answers.replace_strict({"L": 0, "M": 1, "H": 2}, default=None) if kind == "choice" else answers
        np.testing.assert_allclose(numbers.to_numpy(), computed)
        assert len(server.asked) == pytest.approx(2 * row["calls"] * row["n"])


def test_a_cascade_gives_the_same_answers_in_a_study_that_has_every_record(serve):
    server = labelled(serve)
    members = [server.entry("weak"), server.entry("fair")]
    members += [server.entry(model, role="arbiter") for model in ("sharp", "good", "blind")]
    cascade = panel(*members, arbiter="disputes", dispute_gap=1, aggregate="mean")
    apart = np.abs(SEEN["weak"] - SEEN["fair"]) > 1
    expected = np.where(apart, np.mean(list(SEEN.values()), axis=0), (SEEN["weak"] + SEEN["fair"]) / 2)
    for study in ("outputs", "new"):
        judges.run(task(), ROWS, panel=cascade, study=study)
        result = judges.run("notes", study=study)  # the study's own panel is still a cascade
        assert result["items"]["grammar"].to_list() == pytest.approx(expected)
        assert result["calls"]["reused"].to_list() == [120, 120, *[apart.sum()] * 3]
        assert dict(result["ranking"].select("system", "score").rows())["a"] == pytest.approx(expected[::2].mean())


def test_a_weight_changes_the_answer_and_costs_no_call(serve):
    server = serve(lambda asked: {"x": 2, "y": 8}[asked.model])
    judges.run(task(), items(), judge=[server.judge("x"), server.judge("y")])
    for aggregate, score in (("mean", 6.5), ("median", 8)):
        result = judges.run("notes", judge=[server.entry("x"), server.entry("y", weight=3)], aggregate=aggregate)
        assert result["ranking"]["score"].to_list() == [score] * 2
        assert "weight=3" in result["ranking"]["signature"][0]
    assert len(server.asked) == 12


def test_the_choice_follows_within_and_the_prices(serve):
    prices = {model: {"price": [50, 50] if model == "sharp" else [1, 1]} for model in NOISE}
    labelled(serve, **prices)

    def chosen(within):
        return judges.select("notes", within=within)["selection"].row(by_predicate=pl.col("chosen"), named=True)

    assert chosen(0)["held_out"] == judges.select("notes", within=0)["selection"]["held_out"].max()
    assert "sharp" in chosen(0)["judges"]
    assert "blind" not in chosen(0)["judges"]
    cheap = chosen(0.3)
    assert (cheap["judges"], cheap["calls"], cheap["dollars"]) == ("good", 1, pytest.approx(110e-6))


def test_with_too_few_labels_everyone_is_kept(serve):
    labelled(serve, labels=20)
    result = judges.select("notes", out="chosen.yaml")
    assert result["selection"].select("plan", "chosen").rows() == [("all", False), ("present", True)]
    assert "too few labels" in result.summary[0]
    assert judges.Panel.load("chosen.yaml").aggregate == "median"
    assert [judge.model for judge in judges.Panel.load("chosen.yaml").judges] == list(NOISE)


def test_a_baseline_stands_in_for_people_and_is_no_candidate(serve):
    server = serve(replay("scale"))
    judges.run(task(), ROWS, judge=[server.judge(model) for model in ("good", "blind")])
    before = snapshot()
    with pytest.raises(judges.InputError, match="both a model and people"):
        judges.select("notes", out="chosen.yaml")
    assert snapshot(".").keys() == before.keys() | {Path("task.yaml")}
    judges.run("notes", panel=panel(server.entry("good"), server.entry("blind"), baselines=[server.entry("sharp")]))
    result = judges.select("notes")
    assert result.summary[0].startswith("Against sharp on 120 items, the best single judge is good")
    agreement = dict(result["selection"].select("plan", "agreement").rows())
    assert agreement["best_single"] == pytest.approx(np.corrcoef(SEEN["good"], SEEN["sharp"])[0, 1])


def test_the_command_keeps_the_user_s_file_writes_no_key_and_puts_its_paragraph_on_the_page(serve):
    labelled(serve, sharp={"api_key": "sk-very-secret-key"})
    Path("panel.yaml").write_text("panel: [{model: ollama/mine}]")
    for _ in range(2):
        printed = cli("select", "notes", "--out", "panel.yaml")
    assert [path.read_text() for path in Path().glob("panel.before*")] == ["panel: [{model: ollama/mine}]"]
    assert "secret" not in Path("panel.yaml").read_text()
    paragraph = re.search("^Against people.*", printed.stdout, re.MULTILINE)[0]
    judges.report()
    assert escape(paragraph) in Path("outputs/report.html").read_text(encoding="utf-8")
    header = Path("outputs/results/notes_selection.csv").read_text().splitlines()[0]
    assert header.startswith("plan,judges,agreement,ci_low,ci_high,calls,dollars,chosen")


def test_imported_judges_take_their_addresses_from_a_panel_file(server):
    scores = [
        {"item_id": row["item_id"], "judge": m, "grammar": int(SEEN[m][n])} for m in NOISE for n, row in enumerate(ROWS)
    ]
    judges.import_scores(task(), scores, items=ROWS)
    assert "does not say where they run" in judges.select("notes", against="sharp", out="bare.yaml").warnings[-1]
    known = panel(*(server.entry(model) for model in NOISE))
    assert judges.select("notes", against="sharp", out="chosen.yaml", panel=known).warnings == []
    assert judges.run(task(), items(), panel="chosen.yaml", study="new").status == 0


@needs_data
@pytest.mark.parametrize("load", [vicuna80, llmbar, hanna])
def test_public_data(load):
    load(DATA, "outputs")
    result = judges.select(load.__name__)
    plans = result["selection"]
    agreement = dict(plans.select("plan", "held_out").rows())
    best = max(agreement.values())
    assert best >= max(agreement["best_single"], agreement["all"])
    if load is vicuna80:
        assert (agreement["all"], agreement["best_single"]) == (
            pytest.approx(0.781, abs=5e-4),
            pytest.approx(0.76, abs=0.015),
        )
        assert result["alt_test"].filter(pl.col("judge").str.ends_with("panel"))["n"].to_list() == [480, 480]
    if load is hanna:
        assert (agreement["all"], agreement["present"]) == pytest.approx((0.682, 0.653), abs=5e-4)
        assert "the chosen panel can stand in for a person" in result.summary[0]
    if load is llmbar:
        assert (agreement["all"], agreement["best_single"]) == pytest.approx((0.603, 0.845), abs=5e-4)
        assert plans.filter("chosen")["calls"].item() <= plans.filter(plan="all")["calls"].item() / 3
    assert plans.filter("chosen")["held_out"].item() >= best - 0.02


def test_running_the_chosen_panel_reuses_its_records_and_keeps_the_selection(serve):
    def script(asked):
        model = "good" if asked.body["temperature"] else asked.model
        return int(SEEN[model][PLACE[asked.text]])

    server = serve(script)
    entries = [server.entry("blind"), server.entry("blind", temperature=0.7)]
    judges.run(task(), ROWS, panel=panel(*entries, baselines=[server.entry("sharp", price=[0, 0])]))
    priced = panel(*(entry | {"price": [1, 1]} for entry in entries))
    before = judges.select("notes", out="chosen.yaml", panel=priced)["selection"]
    result = judges.run("notes", panel="chosen.yaml", budget=5)
    assert result["calls"].select("judge", "reused", "new").rows() == [("blind#2", 120, 0)]
    plans = [each.remove(plan="present").select("agreement", "dollars") for each in (before, result["selection"])]
    assert plans[0].equals(plans[1])


def test_an_edited_panel_file_is_kept(serve):
    labelled(serve)
    judges.select("notes", out="chosen.yaml")
    edited = Path("chosen.yaml").read_text() + "  rpm: 60\n"
    Path("chosen.yaml").write_text(edited)
    judges.select("notes", out="chosen.yaml")
    assert Path("chosen.before-select-1.yaml").read_text() == edited


def test_it_goes_by_the_dimensions_that_people_rated_and_says_so():
    two = task(dimensions={"grammar": KINDS["scale"][0], "style": KINDS["scale"][0], "tone": KINDS["choice"][0]})
    table = pl.DataFrame(ROWS).with_columns(style=5, tone=pl.lit("L"))
    for name, other in (("good", "blind"), ("blind", "good")):
        judges.import_scores(two, table.with_columns(grammar=SEEN[name], style=SEEN[other]), name=name)
    judges.import_scores(two, table.select("item_id", grammar=5), role="human", name="ann")
    with pytest.raises(judges.InputError, match="all the same"):
        judges.select("notes")
    judges.import_scores(two, table.select("item_id", grammar=SEEN["sharp"]), role="human", name="ann")
    result = judges.select("notes")
    assert result["selection"]["agreement"][0] == pytest.approx(np.corrcoef(SEEN["good"], SEEN["sharp"])[0, 1])
    assert "no part in the choice of judges: style, tone" in result.warnings[0]


def with_three_people(scores):
    """`scores` are by judge. The people are as noisy as the judge `good`."""
    table = pl.DataFrame(ROWS)
    for name, own in scores.items():
        judges.import_scores(task(), table.with_columns(grammar=np.clip(own, 1, 10)), name=name)
    for n in range(3):
        rated = np.clip(QUALITY + np.random.default_rng(10 + n).normal(0, 1.3, len(ROWS)), 1, 10)
        judges.import_scores("notes", table.select("item_id", grammar=rated), role="human", name=f"person-{n}")
    return judges.select("notes")


def test_the_present_panel_has_a_row_by_its_own_rule(serve):
    server = labelled(serve)
    people = np.clip(np.round(QUALITY), 1, 10)
    present = judges.select("notes")["selection"].row(-1, named=True)
    median = np.corrcoef(np.median(list(SEEN.values()), axis=0), people)[0, 1]
    assert (present["plan"], present["measure"], present["calls"]) == ("present", "Pearson's r", 5)
    assert present["agreement"] == pytest.approx(median)

    members = [server.entry("weak"), server.entry("fair"), server.entry("sharp", role="arbiter")]
    result = judges.run("notes", panel=panel(*members, arbiter="disputes", dispute_gap=1))
    present = result["selection"].row(-1, named=True)
    assert present["agreement"] == pytest.approx(np.corrcoef(result["items"]["grammar"], people)[0, 1])
    assert present["calls"] == pytest.approx(2 + np.mean(np.abs(SEEN["weak"] - SEEN["fair"]) > 1))
    assert "present" not in judges.select("notes", against="weak")["selection"]["plan"]


@pytest.mark.parametrize(("shift", "verdict"), [(0, "can"), (-3, "is not shown to be able to")])
def test_the_chosen_panel_is_tested_for_standing_in(shift, verdict):
    """A judge that is far too harsh still correlates best, and so is chosen."""
    result = with_three_people({"exact": QUALITY + shift, "blind": SEEN["blind"]})
    assert result["selection"].filter("chosen")["judges"].item() == "exact"
    assert result["alt_test"].filter(judge="chosen panel")["passed"].to_list() == [not shift]
    assert f"the chosen panel {verdict} stand in for a person" in result.summary[0]


def test_the_chosen_panel_must_pass_on_held_out_answers_too(monkeypatch):
    monkeypatch.setattr(Search, "held_out_answers", lambda _: SEEN["blind"][:, None].astype(float))
    passed = dict(with_three_people({"exact": QUALITY, "blind": SEEN["blind"]})["alt_test"]["judge", "passed"].rows())
    assert (passed["exact"], passed["chosen panel"]) == (True, False)


def test_held_out_answers_lose_the_luck_of_the_choice():
    """Every judge guesses, so any agreement is luck."""
    own, held_out = [], []
    for seed in range(12):
        votes, measure = simulate(np.random.default_rng(seed), np.zeros(8), 60, of_pairs=False)
        search, everything = Search(votes, measure, np.ones(8), np.arange(60), 0.02), np.ones(60, dtype=bool)
        own.append(search.fitted(search.chosen))
        held_out.append(measure.value(measure.marks(search.held_out_answers()), everything))
    assert np.mean(held_out) < 0.08 < 0.15 < np.mean(own)
