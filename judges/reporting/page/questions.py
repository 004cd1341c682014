"""A benchmark's doubtful questions, as a list of the page and as a table to take away."""

from collections.abc import Mapping, Sequence

import polars as pl

from judges.exams.questions import LETTERS, SOUND, Question, stored_questions
from judges.exams.records import TakenExam
from judges.exams.suspects import answers_by_content
from judges.exams.tables import SUSPECTS
from judges.output.table import Column, Row
from judges.reporting.page.listing import Ballot, Entry, Listing, Order, Passage
from judges.scores.references import PEOPLE
from judges.study.folder import Study

DOUBTFUL = SUSPECTS.like(
    "doubtful",
    SUSPECTS.title,
    "The suspects, and then the other questions that people faulted.",
    folder=None,
    main=f"{SUSPECTS.main} people_answer",
).with_columns(Column("people_answer", str, "The options that people found right.", "people named none"))


def doubtful(study: Study, name: str, benchmarks: Sequence[str], suspects: pl.DataFrame, room: int) -> Row | None:
    """The `listing`, and as `frame` the rows of `DOUBTFUL` with the options and a column for each judge's answer.

    The questions are those stored under `name`, and the answers are from the exams `benchmarks`.
    """
    questions = {question.id: question for question in stored_questions(study, name)}
    answers = answers_by_content(TakenExam(study, benchmark) for benchmark in benchmarks)
    rows = {row["item_id"]: row for row in suspects.to_dicts()}
    faulted = [each for each in questions.values() if _is_faulted(each) and each.id not in rows]
    for question in sorted(faulted, key=lambda each: each.content not in answers):
        rows[question.id] = _faulted_row(question, examined=len(answers.get(question.content, {})))
    if not rows:
        return None
    entries, details = [], []
    for row in rows.values():
        question = questions[row["item_id"]]
        row["people_answer"] = ", ".join(LETTERS[option] for option in question.corrected or ()) or None
        given = answers.get(question.content, {})
        letters = {judge: "" if option is None else LETTERS[option] for judge, option in given.items()}
        entries.append(_entry(row, question, letters))
        details.append({"options": "\n".join(question.lettered)} | {f"answer_of_{of}": letters[of] for of in letters})
    listing = Listing(
        noun="question",
        prefix="questions_",
        filters={"subject": "Subject", "doubted": "Doubted by", "people": "People found"},
        orders=[Order("file", "Strongest agreement first")],
        columns=["answer"],
        legend="Answers that differ from the key are marked.",
    ).fill(enumerate(entries), len(entries), room)
    frame = DOUBTFUL.frame(rows.values()).hstack(pl.DataFrame(details, infer_schema_length=None))
    return {"listing": listing, "frame": frame}


def _is_faulted(question: Question) -> bool:
    return question.error_type not in (None, SOUND)


def _faulted_row(question: Question, examined: int) -> Row:
    return {
        "item_id": question.id,
        "subject": question.subject,
        "key": LETTERS[question.key],
        "agreed_answer": None,
        "agreeing": 0,
        "examined": examined,
        "panel_class": None,
        "people_class": question.error_type,
        "question": question.text,
    }


def _entry(row: Row, question: Question, letters: Mapping[str, str]) -> Entry:
    figures = [f"key {row['key']}"]
    if row["agreed_answer"]:
        figures.append(f"{row['agreeing']} of {row['examined']} judges say {row['agreed_answer']}")
    texts = {"Question": question.text, "Options": "\n".join(question.lettered), "Key": row["key"]}
    for heading, column in (("The panel's check", "panel_class"), ("People found", "people_class")):
        if row[column]:
            texts[heading] = row[column].replace("_", " ")
    votes = [_ballot(judge, letter, row["key"]) for judge, letter in letters.items()]
    if row["people_answer"]:
        figures.append(f"{PEOPLE} say {row['people_answer']}")
        votes.append(_ballot(PEOPLE, row["people_answer"], row["key"], joint=True))
    elif row["people_class"]:
        figures.append(f"{PEOPLE} found: {texts['People found']}")
    return Entry(
        id=question.id,
        title=question.id,
        figures=" · ".join(figures),
        blocks=[Passage(heading, text) for heading, text in texts.items()],
        votes=votes,
        facets={
            "subject": [question.subject],
            "doubted": _doubters(row, question),
            "people": [row["people_class"]] if row["people_class"] else [],
        },
    )


def _ballot(whose: str, answer: str, key: str, joint: bool = False) -> Ballot:
    return Ballot(whose, [answer], [] if answer in ("", key) else [0], joint=joint)


def _doubters(row: Row, question: Question) -> list[str]:
    doubts = {
        "the examined judges": row["agreed_answer"],
        "the panel's check": row["panel_class"] not in (None, SOUND),
        PEOPLE: _is_faulted(question),
    }
    doubters = [who for who, doubt in doubts.items() if doubt]
    return [PEOPLE, f"{PEOPLE} alone"] if doubters == [PEOPLE] else doubters
