"""A benchmark's doubtful questions, as a list of the page and as a table to take away."""

from collections.abc import Mapping, Sequence

import polars as pl

from judges.exams.questions import LETTERS, Question, stored_questions
from judges.exams.records import TakenExam
from judges.exams.suspects import answers_by_content
from judges.output.table import Row
from judges.reporting.page.listing import Ballot, Entry, Listing, Order, Passage
from judges.study.folder import Study


def doubtful(study: Study, name: str, benchmarks: Sequence[str], suspects: pl.DataFrame, room: int) -> Row | None:
    """The `listing`, and as `frame` the suspects with the options and a column for each judge's answer.

    The questions are those stored under `name`, and the answers are from the exams `benchmarks`.
    """
    if suspects.is_empty():
        return None
    questions = {question.id: question for question in stored_questions(study, name)}
    answers = answers_by_content(TakenExam(study, benchmark) for benchmark in benchmarks)
    entries, details = [], []
    for row in suspects.to_dicts():
        question = questions[row["item_id"]]
        given = answers.get(question.content, {})
        letters = {judge: "" if option is None else LETTERS[option] for judge, option in given.items()}
        entries.append(_entry(row, question, letters))
        details.append({"options": "\n".join(question.lettered)} | {f"answer_of_{of}": letters[of] for of in letters})
    listing = Listing(
        noun="question",
        prefix="questions_",
        filters={"subject": "Subject", "people": "People found"},
        orders=[Order("file", "Strongest agreement first")],
        columns=["answer"],
        legend="Answers that differ from the key are marked.",
    ).fill(enumerate(entries), len(entries), room)
    return {"listing": listing, "frame": suspects.hstack(pl.DataFrame(details, infer_schema_length=None))}


def _entry(row: Row, question: Question, letters: Mapping[str, str]) -> Entry:
    figures = [f"key {row['key']}"]
    if row["agreed_answer"]:
        figures.append(f"{row['agreeing']} of {row['examined']} judges say {row['agreed_answer']}")
    texts = {"Question": question.text, "Options": "\n".join(question.lettered), "Key": row["key"]}
    for heading, column in (("The panel's check", "panel_class"), ("People found", "people_class")):
        if row[column]:
            texts[heading] = row[column].replace("_", " ")
    return Entry(
        id=question.id,
        title=question.id,
        figures=" · ".join(figures),
        blocks=[Passage(heading, text) for heading, text in texts.items()],
        votes=[Ballot(judge, [letter], [] if letter in ("", row["key"]) else [0]) for judge, letter in letters.items()],
        facets={"subject": [question.subject], "people": [row["people_class"]] if row["people_class"] else []},
    )
