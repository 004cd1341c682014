"""No column or key is taken for another, or left unread, in silence."""

from pathlib import Path

import openpyxl
import pytest

from judges import InputError
from judges.importing.source import Source
from judges.items.read_options import ReadOptions
from judges.items.reading import read_items
from judges.spec.task import Task
from tests.helpers import TASK
from tests.importing import matched

NOTES = Task(**TASK)


def saved(kind, lines):
    path = Path(f"f.{kind}")
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line.split(","))
        book.save(path)
    else:
        path.write_text("\n".join(lines).replace(",", "\t" if kind == "tsv" else ","), encoding="utf-8")
    return path


@pytest.mark.parametrize("kind", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize(
    "header", ["id,model,note,topic", "ID,engine,text,Topic", "id,note,topic", "note,id,x,topic,y"]
)
def test_a_joined_file_with_other_columns_is_refused_even_when_skipping(kind, header):
    file = saved(kind, ["id,system,topic,note", "1,a,t,one", header, "2,b,two,t"])
    with pytest.raises(InputError, match=r"(line|row) 3: this seems to be the header of another table"):
        read_items(NOTES, file, ReadOptions(skip_invalid=True))


def test_a_row_whose_texts_are_column_names_is_an_item():
    file = saved("csv", ["id,system,topic,note", "1,model,topic,note", "x,model,t,Țestoasa"])
    assert list(read_items(NOTES, file, ReadOptions())) == ["1", "x"]


def test_a_second_column_for_a_field_is_named_unless_the_user_chose_or_they_agree(caplog):
    rows = [{"system": "Be kind.", "model": model, "topic": "t", "note": "n"} for model in "ab"]
    assert read_items(NOTES, rows, ReadOptions(map={"system": "model"})).systems() == ["a", "b"]
    read_items(NOTES, [row | {"system": row["model"]} for row in rows], ReadOptions())
    assert not caplog.text
    read_items(NOTES, [row | {"system": "rag"} for row in rows], ReadOptions())
    assert "'system' is read for 'system', and 'model' is not read" in caplog.text


def test_a_second_column_for_the_judge_is_refused():
    with pytest.raises(InputError, match="both 'rater' and 'judge', and either could be 'judge_model'"):
        matched(NOTES, Source([{"id": 1, "judge": "j", "rater": "ann", "grammar": 5}]))
