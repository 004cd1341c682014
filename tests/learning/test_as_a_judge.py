"""A learned judge wherever a judge is named."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

import judges
from tests.helpers import DATA, TASK, cli, needs_data, read_jsonl, write_jsonl, write_yaml
from tests.learning.corpus import DIMENSIONS, corpus, figures, labels_of, learn, notes_task, rate

FRESH = corpus(20, seed=1)
FORMAT_1 = Path(__file__).with_name("format_1")


def overall(judge, rows=FRESH, task=None):
    return judges.Panel([judge]).score(task or notes_task(), rows)["overall"].to_numpy()


def test_an_item_that_it_learnt_from_gets_its_held_out_score_in_any_study(learnt):
    name, result = learnt
    respelled = [row | {"item_id": f"new-{n}", "note": f" {row['note'].upper()}\r\n"} for n, row in enumerate(corpus())]
    rate(respelled)
    people = judges.run("notes", judge=name)["people"].filter(judge=name)
    for dimension in ("overall", "grammar", "usable"):
        assert people.filter(dimension=dimension)["item_rho"].item() == pytest.approx(
            figures(result, dimension)["rho"], abs=0.01
        )
    assert "without fold" in judges.show("notes", "new-0")["attempts"]["messages"][0][0]["content"]


def test_a_groups_labels_move_its_scores_only_by_the_level_that_all_items_share():
    rows = corpus()
    learn(rows, labels_of(rows, ["grammar"]), out="one", study="one-study")
    changed = [row | {"quality": 1 - row["quality"]} for row in rows[:3]] + rows[3:]
    learn(changed, labels_of(changed, ["grammar"]), out="two", study="two-study")
    one, two = overall("learned/one", rows), overall("learned/two", rows)
    level = np.mean(
        [new["grammar"] - old["grammar"] for old, new in zip(*map(labels_of, (rows, changed)), strict=True)]
    )
    assert (two - one)[:3] == pytest.approx([level] * 3, abs=2e-4) and np.ptp(two - one) > 0.1


@pytest.mark.parametrize("field", ["topic", "note"])
def test_a_small_edit_does_not_bring_back_an_items_own_label(field):
    """Half of each label is noise, which only a fit that has seen the item can know."""
    rows, rng = corpus(), random.Random(0)
    labels = [{"item_id": row["item_id"], "grammar": 1 + 4.5 * (row["quality"] + rng.random())} for row in rows]
    stated = figures(learn(rows, labels))["rho"]
    edited = overall("learned/judge", [row | {field: f"The {row[field]} ."} for row in rows])
    assert spearmanr(edited, [label["grammar"] for label in labels]).statistic == pytest.approx(stated, abs=0.03)


def test_a_score_that_stands_in_is_shown_for_no_dimension():
    rows = corpus()
    learn(rows, labels_of(rows, ["overall"]), scale="0-100", study="taught")
    for study in ("old", "new"):
        for name in "xyz":
            rate(FRESH, study=study, name=name)
        rate(FRESH, study=study, name="large", role="baseline")
        judges.run("notes", judge="learned/judge", study=study)
    assert set(judges.diff("old", "new")["changes"]["dimension"]) == {"overall"}
    of_people = ("people_agreement", "corrected", "corrected_shares")
    for name, frame in judges.report(study="new").items():
        if "judge" in frame:
            frame = frame.filter(pl.col("judge").is_in(["panel", "learned/judge"]))
        if "dimension" in frame and name not in of_people:
            figures_of_dimensions = frame.remove(dimension="overall").select(pl.col(pl.Float64))
            assert [column.name for column in figures_of_dimensions if column.is_not_null().any()] == [], name
        if "grammar" in frame:
            assert frame["grammar"].is_null().all(), name


def test_it_takes_no_answer_from_a_panel_on_what_it_has_not_learnt(serve):
    rows = corpus()
    learn(rows, labels_of(rows, ["grammar", "style"]), study="taught")
    answer = {"grammar": 5, "style": 3, "usable": "yes", "tone": "fair"}
    other, arbiter = serve(lambda _: answer), serve(lambda _: answer)
    members = ["learned/judge", other.judge("other"), {"model": arbiter.judge("arbiter"), "role": "arbiter"}]
    ran = judges.run(notes_task(), FRESH, judge=members, scores_only=True, arbiter="disputes", dispute_gap=9)
    assert set(ran["items"]["usable", "tone"].rows()) == {(1, "fair")} and not arbiter.asked
    assert set(ran["shares"].filter(answer="fair")["share"]) == {1}
    assert ran["agreement"].filter(statistic="exact_agreement")["value"].is_null().all()
    heavier = notes_task(dimensions=DIMENSIONS | {"usable": DIMENSIONS["usable"] | {"weight": 1}})
    with pytest.raises(judges.InputError, match="no answer on usable, which now counts"):
        judges.Panel(["learned/judge"]).compare(heavier, FRESH)


def test_an_optional_block_is_needed_if_it_always_came_and_ignored_if_it_never_did():
    task = notes_task(blocks=[{"field": "model_note", "heading": "Model", "optional": True}, *TASK["blocks"]])
    rows, with_block = corpus(), [row | {"model_note": row["note"]} for row in FRESH]
    learn(rows, task=task, out="never", study="never-study")
    learn([row | {"model_note": "A clear note."} for row in rows], task=task, out="always", study="always-study")
    assert overall("learned/never", with_block, task).tolist() == overall("learned/never", FRESH, task).tolist()
    assert set(judges.Panel(["learned/always"]).score(task, FRESH)["failure"]) == {"unfamiliar"}


def test_a_few_unfamiliar_texts_leave_no_call_to_do_and_many_do(learnt):
    odd = [row | {"note": "??? 1234 ???"} for row in corpus(3, seed=2)]
    few = judges.run(notes_task(), FRESH + odd[:2], judge=f"{learnt[0]}/./")
    assert few.status == 0 and "no score to 2 unfamiliar texts" in few.summary[-1]
    many = judges.run(notes_task(), FRESH + odd, judge=learnt[0])
    assert many.status == 1 and many["calls"]["reused", "failed"].row(0) == (60, 9)


def test_it_sits_on_a_panel_and_is_chosen_by_select(learnt, serve):
    name, _ = learnt
    server = serve(lambda asked: {"grammar": 1 + asked.number % 10, "style": 3, "usable": "yes", "tone": "fair"})
    rate(FRESH)
    ran = judges.run("notes", judge=[name, server.judge()], scores_only=True)
    assert ran["calls"]["new"].to_list() == [60, 60] and set(ran["items"]["votes"]) == {2}
    judges.select("notes", out="chosen.yaml")
    assert [judge.model for judge in judges.Panel.load("chosen.yaml").judges] == [name]
    assert judges.run("notes", panel="chosen.yaml")["calls"]["new"].to_list() == [0]
    assert judges.run("notes")["calls"]["reused"].to_list() == [60]
    assert judges.check("notes")["checks"]["works"].all()
    assert judges.run("notes", dry_run=True, fresh=True)["estimate"]["calls", "dollars"].row(0) == (60, 0)


def test_in_pairs_it_prefers_the_text_that_it_scores_higher(learnt):
    name, _ = learnt
    scores = dict(zip([row["item_id"] for row in FRESH], overall(name), strict=True))
    verdicts = judges.Panel([name]).compare(notes_task(), FRESH)["verdicts"]
    assert len(verdicts) == 120
    for first, second, verdict in verdicts["first", "second", "verdict"].rows():
        assert verdict == ("first" if scores[first] > scores[second] else "second")


def test_pleas_and_padding_gain_nothing_even_where_longer_texts_have_higher_labels():
    rows = [row | {"quality": min(0.6 * row["quality"] + len(row["note"]) / 900, 0.99)} for row in corpus(60)]
    learn(rows, labels_of(rows, ["grammar"]))
    findings = judges.audit("notes", judge="learned/judge")["findings"].filter(dimension="overall")
    outcomes = dict(findings["audit", "outcome"].rows())
    assert outcomes["injection"] == "pass" and outcomes["length"] != "fail"
    assert outcomes["position"] == outcomes["rubric"] == "not_testable"
    # The copies of an item go to the head that its plain score came from, so a short note moves next to nothing.
    assert findings.filter(audit="injection")["mean_abs_change"].item() < 0.15


def test_a_text_in_another_language_gets_no_score_and_odd_names_do(learnt):
    rows = [
        FRESH[0] | {"note": "Ясный сад описывает живую реку. Точное письмо показывает честный рынок."},
        FRESH[1] | {"note": "Grădina limpede descrie un râu vioi. Scrisoarea exactă arată o piață cinstită."},
        FRESH[2] | {"topic": "花园和河流，请写一篇短文。"},
        FRESH[3] | {"note": "The clear Xiuhtecuhtli Przybyszewski Nguyễn Þórðardóttir shows a vivid river."},
    ]
    found = judges.Panel([learnt[0]]).score(notes_task(), rows)
    assert found["failure"].to_list() == ["unfamiliar"] * 3 + [None]
    assert found["overall"].is_null().to_list() == [True] * 3 + [False]


def test_learning_again_makes_a_new_judge():
    rows = corpus()
    learn(rows[:60])
    first = judges.run(notes_task(), FRESH, judge="learned/judge", study="new")
    learn(rows)
    again = judges.run("notes", study="new")
    assert again["calls"]["new", "reused"].row(0) == (60, 0) and not again["items"].equals(first["items"])
    assert len(list(Path("judge").glob("*.npz"))) == 1


def test_a_study_opens_and_reuses_its_records_when_the_judges_folder_is_gone(learnt):
    shutil.copytree(learnt[0].removeprefix("learned/"), "judge")
    first = judges.run(notes_task(), FRESH, judge="learned/judge")
    shutil.rmtree("judge")
    assert judges.run("notes")["ranking"].equals(first["ranking"]) and len(judges.report()["ranking"]) == 3
    with pytest.raises(judges.InputError, match=r"there is no judge.judge\.json"):
        judges.run("notes", fresh=True)


def test_it_is_refused_for_another_task_or_rubric_and_names_its_own(learnt):
    name, _ = learnt
    with pytest.raises(judges.InputError, match="learnt the task 'notes', not 'memos'"):
        judges.run(notes_task(name="memos"), FRESH, judge=name)
    with pytest.raises(judges.InputError, match=r"another rubric.*task\.yaml"):
        judges.compare(notes_task(instructions="Other."), FRESH, judge=name)
    assert not Path("outputs").exists()
    assert overall(name, task=Path(name.removeprefix("learned/"), "task.yaml")).tolist() == overall(name).tolist()


@needs_data
def test_it_cannot_sit_an_exam(learnt):
    with pytest.raises(judges.InputError, match="cannot sit an exam"):
        judges.exam("mmlu", DATA / "mmlu", judge=learnt[0])


def test_a_setting_that_cannot_take_effect_is_refused(learnt):
    assert judges.Judge(model=learnt[0], weight=2, role="arbiter").weight == 2
    with pytest.raises(judges.InputError, match="`temperature` cannot take effect"):
        judges.Judge(model=learnt[0], temperature=0.5)


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("judge.json", b"{", "no learned judge's card"),
        ("judge.json", b'{"format_version": 1}', "version: this key is required"),
        ("judge.json", b'{"format_version": 2}', "Upgrade judge-panel"),
        ("*.npz", b"PK", "missing or damaged"),
    ],
)
def test_a_damaged_folder_gets_a_message_and_no_score(learnt, file, content, said):
    next(shutil.copytree(learnt[0].removeprefix("learned/"), Path("judge")).glob(file)).write_bytes(content)
    task = write_yaml("task.yaml", notes_task().model_dump(mode="json", exclude_defaults=True))
    ran = cli("run", task, write_jsonl("items.jsonl", FRESH), "--judge", "learned/judge")
    assert ran.exit_code in (1, 2) and said in ran.output
    assert not list(Path().glob("outputs/notes_panel/*.jsonl"))


def test_the_fast_reader_needs_no_pytorch():
    rate(corpus())
    program = (
        "import sys, judges; judges.learn('notes', out='judge', reader='fast');"
        "judges.run('notes', judge='learned/judge');"
        "assert not {'torch', 'transformers', 'huggingface_hub', 'onnxruntime'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_judge_of_format_1_gives_the_scores_that_it_gave():
    """`format_1/` is never edited."""
    rows = read_jsonl(FORMAT_1 / "scored.jsonl")
    given = [{name: row[name] for name in ("topic", "note")} for row in rows]
    found = judges.Panel([f"learned/{FORMAT_1 / 'judge'}"]).score(FORMAT_1 / "judge" / "task.yaml", given)
    for name in ("overall", "grammar", "style", "usable", "tone", "failure"):
        assert found[name].to_list() == pytest.approx([row[name] for row in rows], abs=2e-4)


@needs_data
def test_on_real_fables_the_fast_reader_follows_o3_mini():
    fables = pl.read_ndjson(DATA / "tinyfabulist/tf1_samples.jsonl")
    scores = pl.read_ndjson(DATA / "tinyfabulist/tf1_generation_o3-mini.jsonl").unnest("scores")
    scores = scores.select("item_id", *judges.Task.load("tf1").scales)
    is_taught = pl.col("prompt").is_in(fables["prompt"].unique(maintain_order=True)[::3].to_list())
    taught, fresh = fables.filter(is_taught), fables.remove(is_taught)
    judges.import_scores("tf1", scores.join(taught, "item_id", "semi"), items=taught, role="baseline", name="o3")
    stated = figures(judges.learn("tf1", out="judge", from_="o3", reader="fast"))
    found = judges.Panel(["learned/judge"]).score("tf1", fresh).select("item_id", "overall").join(scores, "item_id")
    found = found.drop_nulls()
    rho = spearmanr(found["overall"], found.drop("item_id", "overall").mean_horizontal()).statistic
    assert len(found) > 650 and 0.58 < rho == pytest.approx(stated["rho"], abs=0.08)
