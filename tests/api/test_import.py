from pathlib import Path

import openpyxl
import polars as pl
import pytest
from scipy import stats

import judges
from judges import InputError
from tests.helpers import DATA, TASK, items, needs_data, notes, panel, read_jsonl, task, write_jsonl

TWO = dict.fromkeys(("grammar", "style"), TASK["dimensions"]["grammar"])


def table(text, name="scores.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("item_id,system,grammar,style\n1,a,7.5,2\n1,b,3,\n", {}),
        ("Scores\n\nID;Model;Grammar ;Style\n1;a;7,5;2E+00\n1;b;3.0;n/a\n", {}),
        ("seg,who,g,style\n1,a,7.5,2/10\n1,b,3,NA\n", {"map": {"item_id": "seg", "system": "who", "grammar": "g"}}),
        ("id,dimension,a,b\n1,grammar,7.5,3\n1,Style,2,\n", {"systems": "a,b"}),
    ],
)
def test_tables_of_scores(text, options):
    result = judges.import_scores(task(dimensions=TWO), table(text), **options)
    assert result["items"].rows() == [("1/a", "a", 1, 7.5, 2), ("1/b", "b", 1, 3, None)]


def test_scores_off_the_scale_are_refused_or_left_empty():
    file = table("item_id,grammar,style\n1,0,5\n2,11,5\n3,5,5\n")
    with pytest.raises(InputError, match=r"2 invalid scores:\n  line 2, grammar: '0'"):
        judges.import_scores(task(dimensions=TWO), file)
    assert not Path("outputs").exists()
    assert judges.import_scores(task(dimensions=TWO), file, skip_invalid=True)["items"]["grammar"].to_list() == [
        None,
        None,
        5,
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("item_id,grammar\na0,5\na0,6\n", "line 3: scores already scored 'a0' on line 2"),
        ("item_id,grammar\na0,5\nzz,6\n", "line 3: no item has the id 'zz'"),
        ("item_id,system,grammar\nzz,a,5\n", "line 2: no item has the id 'zz'"),
        ("item_id,system,grammar\na0,b,5\n", "is by a, not by b"),
        ("item_id,rater,grammar\na0,x,5\na1,y,5\nb0,,5\n", "line 4: the judge's name is empty"),
        ("item_id,grammer\na0,5\n", "no column 'grammar'"),
        ("item_id,grammar\na0,\n", "holds no score"),
    ],
)
def test_ambiguous_scores_are_refused(text, said):
    with pytest.raises(InputError, match=said):
        judges.import_scores(task(), table(text), items=items())


def test_a_late_fraction_still_reads_with_plain_polars_and_a_second_import_replaces():
    judges.import_scores(task(), table("id,grammar\n" + "".join(f"{n},5\n" for n in range(300)) + "last,5.5\n"))
    judges.import_scores(task(), table("id,grammar\n0,9\n"))
    scores = pl.read_ndjson("outputs/notes_panel/notes_scores.jsonl")["scores"].struct["grammar"].struct["score"]
    assert (len(scores), scores.sum()) == (301, 299 * 5 + 5.5 + 9)
    assert len(read_jsonl("outputs/notes_panel/superseded/superseded.notes_scores.jsonl")) == 1


def test_a_row_of_averages_is_no_item():
    with pytest.raises(InputError, match="line 3: no item has the id 'Mean'"):
        judges.import_scores(task(), table("item_id,system,grammar\n1,a,5\nMean,,5\n"))


def test_a_mapped_column_must_exist():
    with pytest.raises(InputError, match="no column 'who'"):
        judges.import_scores(task(), table("item_id,grammar\n1,5\n"), map={"system": "who"})


def test_aliases_make_one_judge():
    file = table("item_id,judge_model,grammar\na0,old,5\nb0,new,6\n")
    judges.import_scores(task(), file, items=items(), panel=panel({"model": "new", "aliases": ["old"]}))
    assert judges.report()["usage"].select("judge", "records").rows() == [("new", 2)]


def test_a_studys_own_records_import_into_another(server):
    made = judges.run("tf1", judge=server.judge(), study="first")
    again = judges.import_scores("tf1", "first/tf1_panel/tf1_generation_m.jsonl", study="second")
    assert again["items"].sort("item_id").equals(made["items"].sort("item_id"))


@needs_data
def test_the_real_scores_of_o3_mini():
    folder = DATA / "tinyfabulist"
    ranking = judges.import_scores("tf1", folder / "tf1_generation_o3-mini.jsonl", items=folder / "tf1_samples.jsonl")[
        "ranking"
    ]
    assert ranking.select("system", pl.col("score").round(3)).gather([0, -1]).rows() == [
        ("allenai/Llama-3.1-Tulu-3-8B", 7.87),
        ("meta-llama/Llama-3.2-1B-Instruct", 6.205),
    ]
    published = pl.read_csv(DATA / "study-published/paper_tables/table3_system_rankings.csv")
    both = ranking.join(published.with_columns(pl.col("system").str.strip_chars()), on="system")
    assert stats.spearmanr(both["rank"], both["rank_panel_median"]).statistic == pytest.approx(0.976, abs=5e-4)
    length = judges.audit("tf1", only="length")["findings"].filter(dimension="adherence_to_prompt")
    assert length.select(pl.col("rho_pooled", "rho_within").round(2)).row(0) == (-0.23, -0.01)


@pytest.fixture
def scored():
    rows = [row | {"item_id": row["topic"], "note": f"=SUM({n})"} for n, row in enumerate(notes(40, ["=1+1", "plain"]))]
    lines = [
        f"{r['item_id']},{r['system']},{j},{3 + n % 4 + (j == 'y' and n < 20) * 4}"
        for n, r in enumerate(rows)
        for j in "xy"
    ]
    judges.import_scores(
        task(), table("\n".join(["item_id,system,judge_model,grammar", *lines])), items=write_jsonl("f.jsonl", rows)
    )


def rate(result, score, name):
    """Fill in a sheet as a person would, and read it back."""
    book = openpyxl.load_workbook(result["file"].item())
    for row in book["Ratings"].iter_rows(min_row=2):
        row[3].value = score(int(row[2].value[5:-1]))
    book.save("filled.xlsx")
    return judges.import_scores("notes", "filled.xlsx", role="human", name=name)


def test_a_sheet_is_blind_seeded_and_holds_only_text(scored):
    first, second = judges.review("notes", sample=20), judges.review("notes", sample=20)
    assert first["sheet"].equals(second["sheet"])
    assert first["file"].item() != second["file"].item()
    book = openpyxl.load_workbook(first["file"].item())
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value]
    assert {cell.data_type for cell in cells} == {"s"}
    assert not [cell for cell in cells if "=1+1" in cell.value or "plain" in cell.value]
    assert "Is it correct?" in book["Rubric"]["A2"].value
    text = Path(judges.review("notes", format="csv")["file"].item()).read_text(encoding="utf-8-sig")
    assert (",=SUM" in text, ",'=SUM" in text, "Is it correct?" in text) == (False, True, True)


def test_people_correct_the_estimate_and_disputed_ratings_do_not(scored):
    sheet = judges.review("notes", sample=30)
    rate(sheet, lambda n: 1 + n % 4, "ann")
    before = rate(sheet, lambda n: 1 + n % 4, "bob")
    assert before["people"].filter(judge="ann", dimension="overall").select("against", "item_rho").row(0) == (
        "other people",
        pytest.approx(1),
    )
    corrected = before["corrected"].filter(dimension="overall")
    assert dict(corrected.select("system", "estimate").rows()) == pytest.approx({"plain": 3, "=1+1": 2}, abs=0.4)
    assert corrected["worth"].sum() > corrected["n"].sum()
    disputed = judges.review("notes", disputed=True, sample=5)
    assert all(int(note[5:-1]) < 20 for note in disputed["sheet"]["note"])
    after = rate(disputed, lambda n: 10, "ann")
    assert after["corrected"].equals(before["corrected"])
    assert set(after["people"]["sample"]) == {"random", "disputed"}


@pytest.mark.parametrize("failure", [{"grammar": None}, {"grammar": None, "error": "timeout"}])
def test_rows_with_no_score_count_as_unscored_without_a_file_of_items(failure):
    rows = [{"item_id": f"a{n}", "system": "a", "topic": str(n), "grammar": 8 + n % 5 // 3} for n in range(200)]
    for n in range(200):
        score = failure if n % 7 == 0 else {"grammar": 9}
        rows.append({"item_id": f"b{n}", "system": "b", "topic": str(n)} | score)
    result = judges.import_scores(task(), rows, name="ann")
    assert result["ranking"].select("system", "unscored").rows() == [("b", 29), ("a", 0)]
    assert "beyond chance" not in " ".join(result.summary)


def test_of_several_files_none_replaces_another():
    def ratings(name, rater, score):
        return write_jsonl(name, [{"item_id": "a0", "rater": rater, "grammar": score}])

    files = [ratings("1.jsonl", "ann", 1), ratings("2.jsonl", "bo", 2), ratings("3.jsonl", "ann", 3)]
    with pytest.raises(
        judges.InputError, match=r"3\.jsonl is not imported, since it would replace 1 answer.*before it"
    ):
        judges.import_scores(task(), files, items=notes(), role="human")
    verdicts = judges.export("notes", "rows.jsonl")["rows"]["verdicts"][0]
    assert [(each["judge"], each["answer"]) for each in verdicts] == [("ann", 1), ("bo", 2)]
