"""A benchmark's questions and recorded answers, as the hub and people lay them out."""

from collections import Counter
from pathlib import Path

import datasets
import pandas as pd
import polars as pl
import pytest

import judges
from judges import InputError
from judges.exams.question_sets import read_questions
from judges.items.read_options import ReadOptions
from tests.helpers import write_jsonl

datasets.disable_progress_bars()


def rows(n=4, about="", **extra):
    return [{"question": f"{about} {k}?", "choices": list("wxyz"), "answer": k % 4} | extra for k in range(n)]


def subjects(source, **reading):
    return Counter(question.subject for question in read_questions(source, ReadOptions(**reading)).questions)


def test_mmlu_redux_has_a_folder_per_subject_with_a_stale_copy(caplog):
    for subject in ("anatomy", "virology", "world_religions"):
        datasets.Dataset.from_list(rows(about=subject, error_type="ok")).save_to_disk(f"hub/{subject}")
    for subject in ("anatomy", "virology"):
        pd.DataFrame(rows(3, "stale", error_type="expert")).to_csv(f"hub/{subject}/test.csv")
    assert subjects("hub") == {"anatomy": 4, "virology": 4, "world_religions": 4}
    assert "2 files beside the data set's own shards (anatomy/test.csv, virology/test.csv)" in caplog.text
    assert subjects("hub/anatomy") == {"anatomy": 4}


def test_mmlu_has_every_question_by_subject_and_under_all():
    for folder, subject_names in {"all": "ab", "a": "a", "b": "b", "auxiliary_train": "c"}.items():
        Path("hub", folder).mkdir(parents=True)
        for split, n in {"test": 4, "dev": 5, "validation": 2}.items():
            frame = pl.DataFrame([row for name in subject_names for row in rows(n, split, subject=name)])
            frame.write_parquet(f"hub/{folder}/{split}-00000-of-00001.parquet")
    found = read_questions("hub", ReadOptions())
    assert (len(found.questions), {name: len(own) for name, own in found.examples.items()}) == (8, {"a": 5, "b": 5})


def test_a_subjects_folder_may_hold_splits_as_folders_or_as_plain_files():
    splits = {"test": datasets.Dataset.from_list(rows()), "dev": datasets.Dataset.from_list(rows(5))}
    datasets.DatasetDict(splits).save_to_disk("hub/anatomy")
    Path("hub/virology").mkdir()
    write_jsonl("hub/virology/test.jsonl", rows(3))
    write_jsonl("hub/virology/dev.jsonl", rows(5))
    assert subjects("hub") == {"anatomy": 4, "virology": 3}
    assert set(read_questions("hub", ReadOptions()).examples) == {"anatomy", "virology"}
    assert len(read_questions(datasets.DatasetDict(splits), ReadOptions()).examples["general_knowledge"]) == 5


def test_a_file_that_is_left_out_is_named(caplog):
    Path("q").mkdir()
    write_jsonl("q/anatomy.jsonl", rows())
    write_jsonl("q/virology_test.jsonl", rows())
    assert subjects("q") == {"virology": 4}
    assert "1 file with no `test` in the name (anatomy.jsonl)" in caplog.text


@pytest.mark.parametrize("skip", [False, True])
def test_keys_counted_from_one_are_refused_even_when_skipping(skip):
    with pytest.raises(InputError, match="counted from 1"):
        subjects([row | {"answer": row["answer"] + 1} for row in rows()], skip_invalid=skip)


def test_a_column_for_each_option():
    Path("q.csv").write_text("Question,Answer,A,B,C,D\nWhich?,C,w,x,y,z\n")
    question = read_questions("q.csv", ReadOptions()).questions[0]
    assert (question.options, question.key) == (list("wxyz"), 2)


def accuracy(questions, predictions):
    return judges.exam("mmlu", questions, predictions=predictions)["exam"].filter(subject="all")["accuracy"].item()


def test_answers_by_id_must_be_about_the_same_question():
    file = write_jsonl("q.jsonl", [row | {"question_id": n} for n, row in enumerate(rows())])
    shifted = [{"question_id": n, "question": f"{n + 1}?", "reply": "A"} for n in range(4)]
    with pytest.raises(InputError, match="another version of the benchmark"):
        accuracy(file, write_jsonl("p.jsonl", shifted))


def test_each_copy_of_a_question_has_its_own_answer_and_other_rows_are_counted(caplog):
    first, other = ({"question": row["question"], "choices": row["choices"]} for row in rows(2))
    recorded = [first | {"m": "A"}, first | {"m": "B"}, first | {"m": "A"}, other | {"m": "A"}]
    assert accuracy(write_jsonl("q.jsonl", rows(1) * 2), write_jsonl("p.jsonl", recorded)) == 0.5
    assert "1 row for other questions (p.jsonl line 4)" in caplog.text
    assert "1 row for questions that were already answered (p.jsonl line 3)" in caplog.text


@pytest.mark.parametrize("make", [list, pl.DataFrame, pd.DataFrame, datasets.Dataset.from_list])
def test_questions_and_answers_in_memory(make):
    questions = [row | {"question_id": n} for n, row in enumerate(rows())]
    replies = [{"question_id": n, "reply": letter} for n, letter in enumerate("ABCA")]
    assert accuracy(make(questions), make([reply | {"judge_model": "m"} for reply in replies])) == 0.75
    with pytest.raises(InputError, match="add a column `judge_model`"):
        accuracy(make(questions), make(replies))


def test_a_pandas_frame_read_from_parquet_holds_its_options_as_arrays():
    pl.DataFrame(rows()).write_parquet("q.parquet")
    assert read_questions(pd.read_parquet("q.parquet"), ReadOptions()).questions[0].options == list("wxyz")


def folder(files):
    """Each file has as many questions as given, all its own."""
    for name, n in files.items():
        Path("q", name).parent.mkdir(parents=True, exist_ok=True)
        write_jsonl(f"q/{name}", rows(n, name))
    return "q"


@pytest.mark.parametrize(
    ("test", "examples"),
    [
        ("Test/bio.jsonl", "Dev/bio.jsonl"),
        ("bio_test.jsonl", "bio_validation.jsonl"),
        ("bio-test.jsonl", "bio-dev.jsonl"),
        ("bio.TEST.jsonl", "bio.Val.jsonl"),
        ("test_bio.jsonl", "dev_bio.jsonl"),
        ("bio/Test.jsonl", "bio/valid.jsonl"),
        ("bio_test/data.jsonl", "bio_dev/data.jsonl"),
        ("bio.jsonl", "bio_dev.jsonl"),
    ],
)
def test_a_split_may_be_named_in_any_case_and_with_any_separator(test, examples, caplog):
    found = read_questions(folder({test: 2, examples: 5, "Train/bio.jsonl": 3}), ReadOptions())
    assert [question.subject for question in found.questions] == ["bio", "bio"]
    assert {name: len(own) for name, own in found.examples.items()} == {"bio": 5}
    assert "1 file of the split `train`, which the exam does not use (Train/bio.jsonl)" in caplog.text


@pytest.mark.parametrize("source", ["q/Test", "q/Test/bio.jsonl"])
def test_worked_examples_are_found_beside_the_test_folder(source):
    folder({"Test/bio.jsonl": 2, "Dev/bio.jsonl": 5})
    assert len(read_questions(source, ReadOptions()).examples["bio"]) == 5


@pytest.mark.parametrize("name", ["{}.jsonl", "test/{}.jsonl", "{}/test.jsonl", "{}_test.jsonl", "{}/data.jsonl"])
def test_a_subject_may_have_a_splits_word_in_its_name(name):
    sizes = {"bio": 1, "web_dev": 2, "data_validation": 3}
    assert subjects(folder({name.format(subject): n for subject, n in sizes.items()})) == sizes


def test_every_file_that_is_left_out_is_named(caplog):
    others = ["web_dev.jsonl", "law.xls", "a.jsonl", "b.jsonl", "c.jsonl", "d.jsonl"]
    assert subjects(folder(dict.fromkeys(["bio_test.jsonl", "README.md", *others], 1))) == {"bio": 1}
    assert [name for name in [*others, "README.md"] if name in caplog.text] == others


def test_the_folder_all_hides_only_the_questions_that_it_has(caplog):
    folder({"all/test.jsonl": 1, "bio/test.jsonl": 1, "extra/test.jsonl": 3})
    write_jsonl("q/all/test.jsonl", rows(2, subject="bio"))
    write_jsonl("q/bio/test.jsonl", rows(3))
    assert subjects("q") == {"bio": 3, "extra": 3}
    assert "test.jsonl are in the folder `all` too" in caplog.text


def test_keys_that_can_only_be_texts_are_refused_even_when_skipping():
    questions = [{"question": f"{key}?", "choices": ["1", "2", "3", "56"], "answer": key} for key in ("1", "2", "56")]
    with pytest.raises(InputError, match="every answer is the text of an option"):
        subjects(questions, skip_invalid=True)
