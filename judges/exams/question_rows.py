"""One table of questions: MMLU's CSV, the hub's Parquet, or MMLU-Redux as people saved it."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from judges.common.errors import InputError, count, suggest
from judges.common.text import fold, well_formed
from judges.common.text_files import unpacked_name
from judges.exams.questions import ERROR_TYPES, LETTERS, SOUND, Question, content_digest
from judges.items.columns import InputTable, open_table, usable
from judges.items.frames import Rows, is_path
from judges.items.problems import Invalid, Problems
from judges.items.read_options import ReadOptions
from judges.items.rows import InputRow, read_rows

FIELDS = {
    "question": ["question"],
    "choices": ["choices", "options"],
    "answer": ["answer", "answer_index", "key"],
    "question_id": ["question_id"],
    "subject": ["subject", "category"],
    "error_type": ["error_type"],
    "correct_answer": ["correct_answer"],
    "cot_content": ["cot_content"],
}
_OPTION_COLUMNS = ("a", "b", "c", "d")
_MMLU_COLUMNS = ("question", *_OPTION_COLUMNS, "answer")
_LONGEST_OPTIONS = 100_000
_FROM_ONE = "The answers seem to be counted from 1. Write each as a letter, or as an index from 0."


def read_table(rows: Rows, subject: str, reading: ReadOptions) -> list[Question]:
    table = _without_header(rows, reading.encoding) or open_table(rows, FIELDS, reading, spare=["answer_index"])
    if "choices" not in table.columns and set(_OPTION_COLUMNS) <= set(table.names):
        table = _with_listed_options(table)
    table.require("question", "choices", "answer")
    table.warn_of_near_misses(["subject", "error_type"])

    problems = Problems(table.source, "question", "leave those questions out")
    questions = []
    places: dict[str, str] = {}
    keys: list[str] = []
    answers = []
    for row in table.rows:
        keys.append(str(table.cell(row, "answer")).strip().removesuffix(".0"))
        try:
            row.check()
            options = options_in(table.cell(row, "choices"))
            answers.append((table.label(row, "answer"), options))
            question = _question(table, row, options, subject)
            if "question_id" in table.columns and places.setdefault(question.id, row.place) != row.place:
                raise ValueError(f"the question_id '{question.id}' is also on {places[question.id]}")
            questions.append(question)
        except ValueError as error:
            problems.add(row.place, error)

    _check_keys_are_not_texts(table, answers)
    # Keys counted from 1 fail only for the last option. Skipping those would leave every other key off by one.
    most_options = max((len(question.options) for question in questions), default=None)
    are_numbers = 2 * sum(key.isdigit() for key in keys) > len(keys)
    if are_numbers and "0" not in keys and str(most_options) in keys:
        raise InputError(f"{table.source}: no answer is 0, and some are {most_options}. {_FROM_ONE}")
    problems.settle(len(keys), reading.skip_invalid)
    return questions


def _check_keys_are_not_texts(table: InputTable, answers: list[tuple[str, list[str]]]) -> None:
    """The answer 2 among the options 1, 2, 3 and 4 is the third as an index, and the second as a text."""
    differing = 0
    for answer, options in answers:
        text = answer.removesuffix(".0")
        by_text = [position for position, option in enumerate(options) if option.strip().removesuffix(".0") == text]
        if not by_text:
            return
        differing += _position(answer, len(options)) not in by_text
    if differing:
        raise InputError(
            f"{table.source}: every answer is the text of an option, and for {count(differing, 'question')} it is not "
            "that option's letter or index. Write each answer as its option's letter or, where the options are "
            "letters themselves, as its index from 0."
        )


def _without_header(source: Rows, encoding: str) -> InputTable | None:
    """MMLU's own CSV files have no header: a question, four options and a letter."""
    if not is_path(source) or unpacked_name(Path(source)).suffix.lower() != ".csv":
        return None
    rows = read_rows(source, (), _MMLU_COLUMNS, encoding)
    try:
        first = next(rows, None)
    except InputError:  # reading it with a header will say what is wrong, if anything is
        return None
    if first is None or str(first.cells.get("answer")).strip().lower() not in _OPTION_COLUMNS:
        return None
    if any(fold(str(cell)) == "question" for cell in first.cells.values()):  # a header, with columns A to D
        return None
    columns = {"question": "question", "answer": "answer"}
    return InputTable(str(source), chain([first], rows), list(_MMLU_COLUMNS), columns)


def _with_listed_options(table: InputTable) -> InputTable:
    """Gather the columns A, B, C and so on into the column `choices`."""
    columns = [letter for letter in LETTERS.lower() if letter in table.names]

    def listed(row: InputRow) -> InputRow:
        options = [row.cells.get(column) for column in columns]
        while len(options) > len(_OPTION_COLUMNS) and not options[-1]:
            options.pop()
        return replace(row, cells=dict(row.cells, choices=options))

    return InputTable(table.source, map(listed, table.rows), table.names, dict(table.columns, choices="choices"))


def _question(table: InputTable, row: InputRow, options: list[str], default_subject: str) -> Question:
    text = well_formed(str(usable("question", table.cell(row, "question")) or ""))
    if not text.strip():
        raise Invalid("'question' is empty", row.cause)
    answer = table.label(row, "answer")
    key = _position(answer, len(options))
    if key is None:
        cause = _FROM_ONE if answer == str(len(options)) else row.cause
        raise Invalid(f"the answer '{answer[:20]}' is not an option's letter, or its index from 0", cause)
    error_type = fold(table.label(row, "error_type")) or None
    if error_type and error_type not in (SOUND, *ERROR_TYPES):
        raise ValueError(f"unknown error_type '{error_type}'. {suggest(error_type, (SOUND, *ERROR_TYPES))}")
    subject = table.label(row, "subject") or default_subject
    return Question(
        id=table.label(row, "question_id") or f"{subject}-{content_digest(text, options)[:10]}",
        subject=subject,
        text=text,
        options=options,
        key=key,
        error_type=error_type,
        corrected=_corrected(error_type, table.label(row, "correct_answer"), key, len(options)),
        reasoning=well_formed(str(table.cell(row, "cot_content") or "")),
    )


def _position(text: str, options: int) -> int | None:
    """An option named by its letter, or by its index from 0."""
    names = {name: position for position in range(options) for name in (LETTERS[position], str(position))}
    return names.get(text.strip().upper().removesuffix(".0"))


def _corrected(error_type: str | None, said: str, key: int, options: int) -> list[int] | None:
    """The options that people found right, from what they wrote under `correct_answer`."""
    if error_type == SOUND:
        return [key]
    if error_type not in ("wrong_groundtruth", "multiple_correct_answers"):
        return None  # elsewhere this column holds values and remarks, and a `3` need not be an option
    named = [_position(part, options) for part in re.split(r"(?:[\s,()]|\band\b|\bor\b)+", said) if part]
    right = {position for position in named if position is not None}
    if error_type == "multiple_correct_answers" and len(right) == 1:
        right.add(key)  # they named the option that is right besides the key
    return sorted(right) if named and None not in named else None


def options_in(value: Any) -> list[str]:
    """A list, or a list written as text in JSON's or Python's way."""
    if isinstance(value, str) and len(value) < _LONGEST_OPTIONS:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                value = parse(value.strip())
                break
    if not isinstance(value, list) or not all(isinstance(option, str | int | float) for option in value):
        raise ValueError('the options are not a list such as ["one", "two"]')
    options = [well_formed(str(option)) for option in value]
    while len(options) > 2 and options[-1] == "N/A":  # MMLU-Pro pads its lists
        options.pop()
    if not 2 <= len(options) <= len(LETTERS):
        raise Invalid(
            f"a question needs 2 to {len(LETTERS)} options, and this has {len(options)}",
            "The options may lack their commas, as when pandas writes arrays to CSV. Save them as Parquet or JSONL.",
        )
    return options
