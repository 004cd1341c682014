"""`learn`: which labels it takes, what it says, and what it refuses."""

import json
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

import judges
from tests.helpers import TASK, cli, snapshot, write_yaml
from tests.learning.corpus import DIMENSIONS, corpus, figures, labels_of, learn, notes_task, rate

FRESH = corpus(100, seed=1)
QUALITY = np.array([row["quality"] for row in FRESH])


def scored(judge="learned/judge", rows=FRESH, **settings):
    return judges.Panel([judge], **settings).score(notes_task(), rows)


def shuffled(labels, seed=0):
    others = random.Random(seed).sample(labels, len(labels))
    return [other | {"item_id": own["item_id"]} for own, other in zip(labels, others, strict=True)]


def test_it_learns_scales_yes_no_answers_and_choices(learnt):
    name, result = learnt
    found, truth = scored(name), pl.DataFrame(labels_of(FRESH))
    assert result["learned"].columns[:8] == [
        *("judge", "dimension", "rho", "ci_low", "ci_high", "rho_within", "before", "labels")
    ]
    assert result["learned"]["dimension"].to_list() == ["overall", *DIMENSIONS]
    for dimension in ("overall", "grammar", "style"):
        assert 0.8 < spearmanr(found[dimension], QUALITY).statistic == pytest.approx(figures(result)["rho"], abs=0.07)
    assert set(found["usable"]) == {0, 1}
    assert (found["usable"] == (truth["usable"] == "yes")).mean() == pytest.approx(
        figures(result, "usable")["accuracy"], abs=0.07
    )
    assert found["usable"].mean() == pytest.approx(0.8, abs=0.08)  # the commonest answer is not given too often
    assert (found["tone"] == truth["tone"]).mean() > 0.6
    assert 0.6 < figures(result, "tone")["accuracy"] < 0.9


@pytest.mark.parametrize(("scale", "unit"), [("0-100", 1), ("z", 0.03)])
def test_ratings_of_the_whole_item_give_an_overall_score_and_no_dimension(scale, unit):
    rows = corpus()
    labels = [label | {"overall": label["overall"] * unit} for label in labels_of(rows, ["overall"])]
    result = learn(rows, labels, scale=scale)
    found = scored()
    assert result["learned"]["dimension"].to_list() == ["overall"]
    assert np.abs(found["overall"] - (1 + 9 * QUALITY)).mean() < 1.2
    assert found.select(*DIMENSIONS).null_count().row(0) == (len(FRESH),) * 4
    ran = judges.run("notes", judge="learned/judge")
    assert ran["ranking"]["score"].is_not_null().all() and ran["ranking"]["grammar"].is_null().all()
    assert ran["items"]["overall"].is_not_null().all()
    assert any("has not learnt grammar, style, usable or tone" in sentence for sentence in ran.summary)
    assert judges.report()["learned"]["rho"].to_list() == result["learned"]["rho"].to_list()
    assert "Learned judges" in Path("outputs/report.html").read_text(encoding="utf-8")


def test_a_dimension_with_no_labels_or_with_noise_gets_no_score():
    rows = corpus()
    noise = shuffled(labels_of(rows, ["usable"]))
    result = learn(rows, [label | other for label, other in zip(labels_of(rows, ["grammar"]), noise, strict=True)])
    found = scored()
    assert dict(result["learned"]["dimension", "learnt"].rows()) == {"overall": True, "grammar": True, "usable": False}
    assert found.select("style", "usable", "tone").null_count().row(0) == (len(FRESH),) * 3
    assert found["overall"].to_numpy() == pytest.approx(found["grammar"].to_numpy(), abs=1e-3)
    assert "usable could be chance" in " ".join(result.warnings)


def test_a_judge_of_only_a_question_that_does_not_count_has_no_overall_score():
    rows = corpus()
    learn(rows, labels_of(rows, ["usable"]))
    found = scored(aggregate="expected")
    assert found["overall"].is_null().all() and spearmanr(found["usable"], QUALITY).statistic > 0.7
    findings = judges.audit("notes", judge="learned/judge", only="injection", sample=30)["findings"]
    assert findings["dimension"].to_list() == ["usable"]
    with pytest.raises(judges.InputError, match="no overall score"):
        judges.compare("notes", judge="learned/judge")


def test_a_panel_or_one_judge_can_teach_and_the_panel_is_set_beside_it():
    rows = corpus()
    rate(rows, role="baseline", name="costly")
    half_right = labels_of(rows[:60]) + shuffled(labels_of(rows[60:]))
    rate(rows, half_right, role="primary", name="weak")
    row = figures(result := judges.learn("notes", out="a", from_="costly", reader="fast"))
    weak, costly = (
        pl.DataFrame(of).select(pl.col("grammar") / 9 + pl.col("style") / 4) for of in (half_right, labels_of(rows))
    )
    assert row["before"] == pytest.approx(spearmanr(weak.to_numpy().round(9), costly.to_numpy().round(9)).statistic)
    assert 0 < row["gain_ci_low"] < row["gain"] == pytest.approx(row["rho"] - row["before"])
    assert "the learned judge is better" in " ".join(result.summary)
    of_panel = figures(judges.learn("notes", out="b", from_="panel", reader="fast"))
    assert of_panel["before"] is None and of_panel["rho"] < row["rho"] - 0.2
    assert set(pl.read_csv("outputs/results/notes_learned.csv")["judge"]) == {"learned/a", "learned/b"}


def test_noise_writes_no_judge_and_keeps_the_earlier_one():
    rows = corpus()
    result = learn(rows, shuffled(labels_of(rows)), study="noise")
    assert result.status == 3 and "No judge is written" in result.summary[0] and not Path("judge").exists()
    learn(rows)
    before = snapshot("judge")
    assert cli("learn", "notes", "--study", "noise", "--out", "judge", "--reader", "fast").exit_code == 3
    assert snapshot("judge") == before


def test_labels_that_only_their_own_group_or_twin_gives_away_are_not_learnt():
    """Every text of a group is the same, and is repeated under another group, so a fit could only memorise them."""
    rows = [
        row | {"item_id": f"{row['item_id']}/{n}", "set": f"{row['item_id']}/{n // 2}"}
        for row in corpus(30, "a")
        for n in range(4)
    ]
    labels = [{"item_id": row["item_id"], "grammar": random.Random(row["note"]).randint(1, 10)} for row in rows]
    assert learn(rows, labels, task=notes_task(group_field="set")).status == 3


def test_near_copies_are_held_out_together():
    rows = [
        row | {"item_id": f"{row['item_id']}/{n}", "note": row["note"] + ending, "label": random.Random(row["note"])}
        for row in corpus(40, "a")
        for n, ending in enumerate(["", " Yes!", " So."])
    ]
    labels = [{"item_id": row["item_id"], "grammar": row.pop("label").randint(1, 10)} for row in rows]
    assert learn(rows, labels, task=notes_task(blocks=TASK["blocks"][1:])).status == 3


def test_a_stray_label_on_another_dimension_is_no_part_of_the_panels_figure():
    rows = corpus()
    styles = shuffled(labels_of(rows, ["style"]))
    rate(rows, [own | other for own, other in zip(labels_of(rows), styles, strict=True)], role="primary", name="m")
    result = learn(rows, labels_of(rows[:1], ["grammar", "style"]) + labels_of(rows[1:], ["grammar"]))
    assert figures(result)["before"] == pytest.approx(1) and figures(result)["gain"] < 0
    assert "made of grammar alone" in " ".join(result.summary)


def test_an_overall_score_that_could_be_chance_is_not_given():
    rows, heavy = corpus(), DIMENSIONS | {"style": DIMENSIONS["style"] | {"weight": 30}}
    styles = shuffled(labels_of(rows, ["style"]))
    labels = [own | other for own, other in zip(labels_of(rows, ["grammar"]), styles, strict=True)]
    assert not figures(learn(rows, labels, task=notes_task(dimensions=heavy)))["learnt"]
    found = scored()
    assert found["overall"].is_null().all() and found["grammar"].is_not_null().all()


def test_a_learned_judge_cannot_teach(learnt):
    judges.run(notes_task(), corpus(), judge=learnt[0])
    for source in ("panel", learnt[0]):
        with pytest.raises(judges.InputError, match="cannot teach"):
            judges.learn("notes", out="judge", from_=source, reader="fast")


def test_a_slip_on_a_scale_with_no_ends_and_ratings_on_a_second_scale_are_named():
    rows = corpus()
    rate(rows, labels_of(rows[:30]), name="bob")
    labels = labels_of(rows, ["overall"])
    labels[0]["overall"] = 9999
    warnings = " ".join(learn(rows, labels, scale="z").warnings)
    assert "but for 1 far beyond" in warnings and "30 items on the scale of the task are left out" in warnings
    assert scored()["overall"].mean() == pytest.approx(5.5, abs=0.5)


def test_a_damaged_judge_can_be_learnt_again_and_a_users_task_file_is_kept():
    learn(corpus())
    Path("judge/judge.json").write_text("{")
    assert judges.learn("notes", out="judge", reader="fast").status == 0
    Path("own").mkdir()
    write_yaml("own/task.yaml", TASK)
    with pytest.raises(judges.InputError, match="has other files"):
        judges.learn("notes", out="own", reader="fast")


def test_the_folder_holds_no_text_and_no_pickle(learnt):
    folder = Path(learnt[0].removeprefix("learned/"))
    card = json.loads((folder / "judge.json").read_bytes())
    assert (card["task"]["name"], card["reader"]["revision"], card["labels"]["items"]) == ("notes", "1", 120)
    assert card["agreement"][0]["rho"] == figures(learnt[1])["rho"]
    with np.load(next(folder.glob("*.npz")), allow_pickle=False) as arrays:
        assert all(arrays[name].dtype.kind in "fiub" for name in arrays)
        contents = [arrays[name].tobytes() for name in arrays] + list(snapshot(folder).values())
    assert sorted(path.suffix for path in folder.iterdir()) == [".json", ".npz", ".yaml"]
    assert not any(word in content for content in contents for word in (b"harbour", b"Write about"))


def test_the_rubrics_examples_stay_out_of_the_folder():
    example = {"topic": "Cats", "note": "A private example.", "answers": {"grammar": 5}}
    learn(corpus(), task=notes_task(examples=[example]))
    assert not any(b"private" in content for content in snapshot("judge").values())
    assert scored()["overall"].is_not_null().all()


def test_the_same_labels_give_the_same_judge_in_any_order(learnt):
    learn(corpus()[::-1])
    assert scored()["overall"].to_numpy() == pytest.approx(scored(learnt[0])["overall"].to_numpy(), abs=2e-3)


def test_items_that_were_picked_for_dispute_teach_and_are_no_test():
    rows = corpus()
    rate(rows, labels_of(rows[:90]) + shuffled(labels_of(rows[90:])))
    everything = figures(judges.learn("notes", out="judge", reader="fast"))
    manifest = json.loads(Path("outputs/manifest.json").read_bytes())
    manifest["tasks"]["notes"]["reviews"]["disputed"] = [row["item_id"] for row in rows[90:]]
    Path("outputs/manifest.json").write_text(json.dumps(manifest))
    fair = figures(judges.learn("notes", out="judge", reader="fast"))
    assert fair["labels"] == 120 and fair["rho"] > everything["rho"] + 0.1


@pytest.mark.parametrize(
    ("rows", "options", "said"),
    [
        (corpus(6), {}, "18 items in 6 groups. Learning needs 20"),
        (corpus(4, "abcdefgh"), {}, "give the task a `group_field`"),
        ([row | {"quality": 0.5} for row in corpus()], {}, "all the same"),
        (corpus(), {"from_": "panel"}, "has no panel"),
        (corpus(), {"from_": "an"}, "Did you mean 'ann'"),
        (corpus(), {"reader": "fats"}, "Did you mean 'fast'"),
        (corpus(), {"out": "outputs"}, "has other files in it"),
        (corpus(), {"out": "outputs/manifest.json/judge"}, "is a file"),
    ],
)
def test_what_cannot_be_learnt_is_refused_before_a_model_is_fetched(rows, options, said, monkeypatch):
    monkeypatch.setattr("judges.learning.lesson.reader_named", None)
    rate(rows)
    before = snapshot()
    with pytest.raises(judges.InputError, match=said):
        judges.learn("notes", **{"out": "judge"} | options)
    assert snapshot() == before


def test_a_study_with_no_people_or_no_texts_says_what_it_lacks():
    rate(corpus(), role="baseline", name="costly")
    assert "--from costly" in cli("learn", "notes", "--out", "judge").output
    judges.import_scores(notes_task(), labels_of(corpus()), role="human", name="ann", study="bare")
    assert "--items" in cli("learn", "notes", "--out", "judge", "--study", "bare").output


def test_another_rubric_or_another_tasks_judge_is_refused():
    learn(corpus())
    reworded = write_yaml(
        "other.yaml", notes_task(instructions="Other.").model_dump(mode="json", exclude_defaults=True)
    )
    with pytest.raises(judges.InputError, match="another rubric"):
        judges.learn(reworded, out="new", reader="fast")
    rate(corpus(), task=notes_task(name="memos"))
    with pytest.raises(judges.InputError, match="holds a judge of the task 'notes'"):
        judges.learn("memos", out="judge", reader="fast")
