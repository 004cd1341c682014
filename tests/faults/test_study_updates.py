"""No update of a study loses a rating, replaces a text or leaves a stale result."""

import json
import multiprocessing
from pathlib import Path

import pytest

import judges
from judges import InputError
from tests.helpers import TASK, cli, notes, read_jsonl, snapshot, write_jsonl

GRAMMAR = TASK["dimensions"]["grammar"]
STYLE = {"question": "Is it well put?", "scale": [1, 5]}
ROWS = notes(6)


def with_dimensions(**dimensions):
    return TASK | {"dimensions": dimensions}


def reworded(rows, words="Other words"):
    return [row | {"note": f"{words} for {row['item_id']}."} for row in rows]


def rate(task="notes", **dimensions):
    ratings = [{"item_id": row["item_id"], **dimensions} for row in ROWS]
    judges.import_scores(task, ratings, name="ann", role="human")


def anns(item_id="a0"):
    scores = judges.show("notes", item_id)["scores"].filter(judge="ann")
    return {dimension: float(score) for dimension, score in scores.select("dimension", "score").rows()}


@pytest.fixture
def rated(server):
    judges.run(TASK, ROWS, judge=server.judge())
    ratings = [{"item_id": row["item_id"], "grammar": 1 + n % 9} for n, row in enumerate(ROWS)]
    judges.import_scores("notes", ratings, name="ann", role="human")
    return judges.run("notes")["people"]


WITH_A_BLOCK = TASK | {"blocks": [{"field": "reader", "heading": "Reader"}, *TASK["blocks"]]}
CHANGES = {
    "a wrong file": (TASK, reworded(ROWS)),
    "a shorter file": (TASK, reworded(ROWS[:2])),
    "another scale": (with_dimensions(grammar=GRAMMAR | {"scale": [1, 20], "levels": {}}), ROWS),
    "another dimension": (with_dimensions(style=STYLE), ROWS),
    "another context": (WITH_A_BLOCK, [row | {"reader": "A child."} for row in ROWS]),
    "both": (with_dimensions(grammar=STYLE) | {"score_format": "flat"}, reworded(ROWS)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_ratings_do_not_count_during_a_change_and_return_when_it_is_undone(rated, server, change):
    during = judges.run(*CHANGES[change])
    assert any("of ann" in warning for warning in during.warnings)
    assert anns() == {}
    asked = len(server.asked)
    assert judges.run(TASK, ROWS)["people"].equals(rated)
    assert (anns(), len(server.asked)) == ({"grammar": 1}, asked)


def test_a_new_dimension_leaves_the_ratings_of_the_others_alone(rated):
    people = judges.run(with_dimensions(style=STYLE, grammar=GRAMMAR), ROWS)["people"]
    assert people.filter(judge="panel", dimension="grammar")["n"].to_list() == [12]
    rate(style=4)
    assert anns() == {"grammar": 1, "style": 4}


def test_a_new_optional_block_leaves_the_ratings_alone(rated):
    task = TASK | {"blocks": [{"field": "hint", "heading": "Hint", "optional": True}, *TASK["blocks"]]}
    judges.run(task, [row | {"hint": "Be kind."} for row in ROWS])
    assert anns() == {"grammar": 1}


def test_each_text_and_each_scale_gets_its_own_rating_back(rated):
    judges.run(TASK, reworded(ROWS))
    rate(grammar=9)
    judges.run(with_dimensions(grammar=STYLE), reworded(ROWS))
    rate(grammar=3)
    seen = []
    for task, rows in [(TASK, ROWS), (TASK, reworded(ROWS)), (with_dimensions(grammar=STYLE), reworded(ROWS))]:
        judges.run(task, rows)
        seen.append(anns()["grammar"])
    assert seen == [1, 9, 3]


def test_a_rating_that_was_replaced_does_not_return(rated):
    rate(grammar=7)
    judges.run(TASK, reworded(ROWS))
    judges.run(TASK, ROWS)
    assert anns() == {"grammar": 7}


def test_a_rating_of_a_bare_id_stays_with_the_first_text_that_it_gets(server):
    judges.import_scores(TASK, [{"item_id": row["item_id"], "grammar": 5} for row in ROWS], name="ann", role="baseline")
    judges.run(TASK, ROWS, judge=server.judge())
    judges.run(TASK, ROWS[1:])
    judges.run(TASK, reworded(ROWS))
    assert anns() == {}
    judges.run(TASK, ROWS)
    assert anns() == {"grammar": 5}


def test_a_vote_on_a_pair_returns_with_its_texts(server):
    def vote(verdict):
        votes = [{"first": "a0", "second": "b0", "verdict": verdict}]
        judges.import_scores("notes", votes, name="ann", role="human", pairs=True)

    judges.run(TASK, ROWS, judge=server.judge())
    vote("first")
    judges.run(TASK, reworded(ROWS))
    vote("second")
    judges.run(TASK, ROWS)
    assert judges.show("notes", "a0")["verdicts"]["verdict"].to_list() == ["first"]


def test_scores_return_when_another_command_undoes_a_rewording(server):
    before = judges.run(TASK, ROWS, judge=server.judge())["ranking"]
    during = judges.compare(TASK | {"instructions": "You weigh notes."})
    assert any("the rubric" in warning and "12 of m" in warning for warning in during.warnings)
    assert during["ranking"]["score"].null_count() == 2
    assert judges.compare(TASK)["ranking"].equals(before)


WAYS_IN = {
    "run --add": lambda judge, rows: judges.run(TASK, rows, add=True),
    "audit": lambda judge, rows: judges.audit(TASK, rows, only="stability"),
    "import": lambda judge, rows: judges.import_scores(TASK, [{"item_id": "a0", "grammar": 2}], items=rows, name="x"),
    "Panel.score": lambda judge, rows: judges.Panel([judge]).score(TASK, rows, study="outputs"),
    "Panel.compare": lambda judge, rows: judges.Panel([judge]).compare(TASK, rows, study="outputs"),
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_no_way_of_adding_items_replaces_a_stored_text(server, way):
    judges.run(TASK, ROWS, judge=server.judge())
    before, asked = snapshot(), len(server.asked)
    with pytest.raises(InputError, match=r"another text.* under the id 'a0'"):
        WAYS_IN[way](server.judge(), reworded(ROWS))
    assert (snapshot(), len(server.asked)) == (before, asked)


def test_items_that_are_given_again_keep_their_systems(server):
    before = judges.run(TASK, ROWS, judge=server.judge())["ranking"]
    judges.audit(TASK, [{key: row[key] for key in ("item_id", "topic", "note")} for row in ROWS], only="stability")
    assert judges.report()["ranking"].drop("task").equals(before)
    with pytest.raises(InputError, match="another 'system' under the id 'a0'"):
        judges.audit(TASK, [row | {"system": "c"} for row in ROWS], only="stability")


LATER = {
    "run": lambda: judges.run(TASK, notes(8)),
    "import": lambda: rate(grammar=3),
    "compare": lambda: judges.compare("notes"),
    "audit": lambda: judges.audit("notes", only="stability"),
}


@pytest.mark.parametrize("later", LATER)
def test_the_page_and_the_charts_do_not_stay_beside_newer_tables(server, later):
    judges.run(TASK, ROWS, judge=server.judge())
    judges.report()
    own = Path("outputs/results/notes_my_own.svg")
    own.write_text("<svg/>")
    assert Path("outputs/results/notes_ranking.svg").exists()
    LATER[later]()
    assert [*Path("outputs").rglob("*.html"), *Path("outputs").rglob("*.svg")] == [own]
    assert Path("outputs/results/notes_ranking.csv").exists()


def test_an_edited_samples_file_is_named_as_the_cause(server):
    judges.run(TASK, ROWS, judge=server.judge())
    samples = read_jsonl("outputs/notes_samples.jsonl")
    write_jsonl("outputs/notes_samples.jsonl", reworded(samples[:3]) + samples[3:])
    assert any("notes_samples.jsonl, has changed" in said and "3 of m" in said for said in judges.report().warnings)
    assert judges.export("notes", "out.jsonl")["rows"]["failure"].to_list() == ["outdated"] * 3 + [None] * 9


def test_the_rows_of_a_file_can_be_in_another_encoding(server):
    Path("rows.csv").write_bytes("topic,note\nHava,Yağmur yağıyor.\n".encode("cp1254"))
    scored = judges.Panel([server.judge()]).score(TASK, "rows.csv", encoding="cp1254")
    assert (scored["note"][0], server.asked[0].text) == ("Yağmur yağıyor.",) * 2


def score_into_a_study(judge):
    try:
        return len(judges.Panel([judge]).score(TASK, ROWS, study="of_the_worker"))
    except judges.JudgesError as error:
        return str(error)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system does not fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_raises_where_it_would_hang(server):
    judges.run(TASK, ROWS, judge=server.judge())
    asked = len(server.asked)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert "spawn" in pool.apply_async(score_into_a_study, [server.judge()]).get(60)
    assert len(server.asked) == asked


def count_verdicts(judge):
    return [len(verdicts) for verdicts in judges.Panel([judge]).score(TASK, ROWS)["verdicts"].to_list()]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system does not fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_scores_rows_with_no_study(server):
    judges.run(TASK, ROWS, judge=server.judge())  # which starts polars' threads
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_verdicts, [server.judge()]).get(60) == [1] * len(ROWS)


NAME = "evil\x1b[2J\nGate passed."


def test_names_stay_text_in_the_terminal_the_files_and_the_log(serve, caplog):
    server = serve(lambda asked: 9 if "writer 0" in asked.text else 2)
    task = with_dimensions(**{"=1+1": GRAMMAR})
    Path("task.yaml").write_text(json.dumps(task))
    rows = notes(12, (NAME, "llama\x1b[31m\nGate passed."))
    run = cli("run", "task.yaml", write_jsonl("items.jsonl", rows), "--judge", server.judge("llama3"))
    printed = run.stdout + run.stderr
    assert "evil" in printed
    assert "\x1b" not in printed + caplog.text + Path("outputs/results/notes_ranking.md").read_text()
    assert not [line for line in (printed + caplog.text).splitlines() if line.lstrip().startswith("Gate passed")]
    assert ",'=1+1" in Path("outputs/results/notes_items.csv").read_text().splitlines()[0]


@pytest.mark.parametrize("way", WAYS_IN)
def test_items_that_are_given_again_keep_their_other_columns(server, way):
    judges.run(TASK, [row | {"level": "easy", "tag": "old"} for row in ROWS], judge=server.judge())
    WAYS_IN[way](server.judge(), [row | {"tag": "new"} for row in ROWS])
    rows = judges.export("notes", "out.jsonl")["rows"]
    assert rows.select("note", "level", "tag").rows() == [(row["note"], "easy", "new") for row in ROWS]
    (earlier,) = Path("outputs/superseded").glob("*notes_columns.jsonl")
    assert [row["columns"]["tag"] for row in read_jsonl(earlier)] == ["old"] * 12


def test_the_user_s_own_report_html_is_neither_removed_nor_overwritten(server):
    Path("report.html").write_text("<title>My report</title>")
    judges.run(TASK, ROWS, judge=server.judge(), study=".")
    with pytest.raises(InputError, match=r"report\.html is not a page that this program wrote"):
        judges.report(study=".")
    assert Path("report.html").read_text() == "<title>My report</title>"
