"""Where a table could be read in two ways, it is refused with the cause."""

from pathlib import Path

import openpyxl
import pytest

import judges
from judges import InputError
from tests.helpers import TASK, cli, task

BLOCKS = [*TASK["blocks"], {"field": "reference", "heading": "Reference", "optional": True}]
WITH_REFERENCE = TASK | {"blocks": BLOCKS}
ROW = {"id": 1, "topic": "t", "note": "A note."}
MODEL = "The note that was wanted."


@pytest.mark.parametrize(
    "column", ["refs", "ref_1", "references", "Reference text", "refrence", "ground_truth", "gold_answer", "human_ref"]
)
def test_a_reference_under_another_name_is_refused(server, column):
    rows = [ROW | {column: MODEL}]
    with pytest.raises(InputError, match=f"would not see its column '{column.lower().replace(' ', '_')}'"):
        judges.run(WITH_REFERENCE, rows, judge=server.judge())
    assert not server.asked
    for chosen, is_shown in (("", False), (column, True)):
        judges.run(WITH_REFERENCE, rows, judge=server.judge(), map={"reference": chosen})
        assert (MODEL in str(server.asked[-1].body)) == is_shown


def test_any_other_column_of_texts_is_named(server, caplog):
    rows = [ROW | {"musterlösung": MODEL, "reference_id": "r7", "length": 3, "system": "a"}]
    judges.run(WITH_REFERENCE, rows, judge=server.judge())
    assert "no column 'reference', and the judges do not see 'musterlösung', 'reference_id'." in caplog.text


def test_the_command_line_can_go_without_a_column(server):
    Path("f.csv").write_text(f"topic,note,refs\nt,n,{MODEL}\n")
    run = ["run", task(blocks=BLOCKS), "f.csv", "--judge", f"m@{server.url}"]
    assert "--map reference=refs" in " ".join(cli(*run).output.split())
    assert cli(*run, "--map", "reference=").exit_code == 0


@pytest.mark.parametrize(
    ("mapped", "said"),
    [({"grammar": "a"}, "there is no field"), ({"note": "a"}, "cannot name"), ({"system": "topic"}, "cannot name")],
)
def test_a_map_that_would_not_be_read_is_refused(server, mapped, said):
    with pytest.raises(InputError, match=said):
        judges.run(TASK, [{"topic": "t", "a": "x", "b": "y"}], judge=server.judge(), systems="a,b", map=mapped)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('id,system,topic,note\n1,a,t,"open\n2,a,t,closed"\n', "a quotation that opens on line 2"),
        ("topic,note,remark\nt,The first half\nand the second,fine\n", "lines 2 to 3 have fewer cells"),
        ("topic,note\nt,Lost.\nid,topic,note\n1,t,Kept.\n", "line 1: this seems to start another table"),
        ("topic,response,output\nt,One.,Two.\n", "both 'response' and 'output'"),
        ("system,model,topic,note\nBe kind.,a,t,One.\n", "'system' holds sentences"),
    ],
)
def test_an_unclear_csv_file_is_refused(server, text, said):
    Path("f.csv").write_text(text)
    with pytest.raises(InputError, match=said):
        judges.run(TASK | {"aliases": {"note": ["response", "output"]}}, "f.csv", judge=server.judge())


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ('topic,note\nt,"Dear Bob\nYes, we can."\n', ["Dear Bob\nYes, we can."]),
        ("id,topic,note,remark\n1,t,A note.\n2,t,One more.\n", ["A note.", "One more."]),
        ("Notes,spring\nby,Ann\ntopic,note\nt,A note.\n", ["A note."]),
    ],
)
def test_an_ordinary_csv_file_is_read(server, text, notes):
    Path("f.csv").write_text(text)
    judges.run(TASK, "f.csv", judge=server.judge())
    assert judges.export("notes", "out.csv")["rows"]["note"].to_list() == notes


def test_a_second_sheet_of_the_same_table_is_refused(server):
    book = openpyxl.Workbook()
    for sheet, rows in (
        (book.active, [["id", "topic", "note"], [1, "t", "One."]]),
        (book.create_sheet("More"), [["topic", "note"], ["t", "Two."]]),
    ):
        for row in rows:
            sheet.append(row)
    book.save("f.xlsx")
    with pytest.raises(InputError, match=r"several sheets \(Sheet, More\)"):
        judges.run(TASK, "f.xlsx", judge=server.judge())


def test_a_percentage_is_refused_only_in_a_column_that_is_read(server):
    book = openpyxl.Workbook()
    book.active.append(["id", "topic", "note", "grammar"])
    book.active.append([1, "t", "One.", 0.85])
    book.active["D2"].number_format = "0%"
    book.save("f.xlsx")
    judges.run(TASK, "f.xlsx", judge=server.judge())
    assert judges.export("notes", "out.csv")["rows"]["grammar"].to_list() == [0.85]
    of_a_hundred = TASK | {"dimensions": {"grammar": {"question": "?", "scale": [0, 100]}}}
    with pytest.raises(InputError, match=r"a percentage, which may mean 0\.85 or 85"):
        judges.import_scores(of_a_hundred, "f.xlsx", study="other")


def test_a_panel_takes_no_sentences_for_the_systems_of_a_study(server):
    rows = [{"system": "Be kind.", "model": "a", "topic": "t", "note": "One."}]
    panel = judges.Panel(server.judge())
    with pytest.raises(InputError, match="'system' holds sentences"):
        panel.score(TASK, rows, study="study")
    assert panel.score(TASK, rows)["votes"].to_list() == [1]
