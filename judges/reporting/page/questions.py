"""A benchmark's doubtful questions, as a list of the page and as a table to take away."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from judges.exams.questions import LETTERS, Question, stored_questions
from judges.exams.records import TakenExam
from judges.exams.suspects import answers_by_content
from judges.output.table import Row
from judges.reporting.page.listing import Block, Entry, Listing, Order, Votes, within_room
from judges.study.folder import Study

_Given = Mapping[str, int | None]  # the option that each judge chose


@dataclass(frozen=True)
class Doubtful:
    listing: Listing
    frame: pl.DataFrame  # `suspects`, with the options and a column for each judge's answer


def doubtful(study: Study, name: str, benchmarks: Sequence[str], suspects: pl.DataFrame, room: int) -> Doubtful | None:
    """The questions are those stored under `name`, and the answers are from the exams `benchmarks`."""
    if suspects.is_empty():
        return None
    questions = {question.id: question for question in stored_questions(study, name)}
    answers = answers_by_content(TakenExam(study, benchmark) for benchmark in benchmarks)
    entries, details = [], []
    for row in suspects.to_dicts():
        question = questions[row["item_id"]]
        given = answers.get(question.content, {})
        entries.append(_entry(row, question, given))
        details.append(
            {"options": "\n".join(question.lettered)} | {f"answer_of_{judge}": _letter(given[judge]) for judge in given}
        )
    listing = Listing(
        noun="question",
        prefix="questions_",
        filters={"subject": "Subject", "people": "People found"},
        orders=[Order("file", "Strongest agreement first")],
        columns=["answer"],
        legend="Answers that differ from the key are marked.",
        entries=within_room(enumerate(entries), room),
        total=len(entries),
    )
    return Doubtful(listing, suspects.hstack(pl.DataFrame(details, infer_schema_length=None)))


def _letter(option: int | None) -> str:
    return "" if option is None else LETTERS[option]


def _entry(row: Row, question: Question, given: _Given) -> Entry:
    figures = [f"key {row['key']}"]
    if row["agreed_answer"]:
        figures.append(f"{row['agreeing']} of {row['examined']} judges say {row['agreed_answer']}")
    blocks = [
        Block("Question", question.text),
        Block("Options", "\n".join(question.lettered)),
        Block("Key", row["key"]),
    ]
    for heading, column in (("The panel's check", "panel_class"), ("People found", "people_class")):
        if row[column]:
            blocks.append(Block(heading, row[column].replace("_", " ")))
    return Entry(
        id=question.id,
        title=question.id,
        figures=" · ".join(figures),
        start=0,
        blocks=blocks,
        votes=[
            Votes(judge, [_letter(option)], [] if option in (None, question.key) else [0])
            for judge, option in given.items()
        ],
        facets={"subject": [question.subject], "people": [row["people_class"]] if row["people_class"] else []},
        keys={},
    )
