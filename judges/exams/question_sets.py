"""A benchmark's questions and worked examples, gathered from all of its tables."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from judges.backends.hub import dataset_folder
from judges.common.errors import InputError, log, some
from judges.exams.folders import TEST, QuestionSource, question_files, used_splits
from judges.exams.question_rows import read_table
from judges.exams.questions import Question, QuestionSet
from judges.items.frames import Rows, is_path, source_name
from judges.items.identity import numbered
from judges.items.problems import pass_over, warn_of_lookalikes
from judges.items.read_options import ReadOptions


def read_questions(source: Rows, reading: ReadOptions) -> QuestionSet:
    """`source` is a file, a folder, `hf:OWNER/NAME`, rows in memory, or a dictionary of such rows by split."""
    called = source_name(source)
    questions = []
    examples: dict[str, list[Question]] = {}
    copies: Counter[str] = Counter()
    seen: set[tuple[str, str]] = set()
    subjects_of_examples = {}  # by file
    for table, part in _distinct(source, reading):
        if table.split != TEST:
            subjects_of_examples[source_name(table.rows)] = {question.subject for question in part}
            for question in part:
                examples.setdefault(question.subject, []).append(question)
            continue
        contents = [(question.subject, question.content) for question in part]
        if 2 * sum(content in seen for content in contents) > len(part):
            raise InputError(
                f"Most questions in {source_name(table.rows)} repeat those of another file in {called}, "
                "and would count twice. Remove one of the two, or name the file to use."
            )
        seen.update(contents)
        # Benchmarks do repeat questions, and published figures count each copy.
        questions += [replace(question, id=numbered(question.id, copies)) for question in part]
    if not questions:
        raise InputError(f"{called} holds no question. Name a benchmark's file or folder, or hf:OWNER/NAME.")
    subjects = dict.fromkeys(question.subject for question in questions)
    unused = [name for name, own in subjects_of_examples.items() if own.isdisjoint(subjects)]
    pass_over(called, unused, "file", "of worked examples for a subject with no question", len(unused))
    warn_of_lookalikes(called, subjects, "subjects")
    return QuestionSet(questions, examples)


def _distinct(source: Rows, reading: ReadOptions) -> Iterator[tuple[QuestionSource, list[Question]]]:
    """Each table with its questions, less those that were read from the folder `all`."""
    combined: set[tuple[str, str]] = set()
    copied = []
    for table in _tables(source):
        questions = read_table(table.rows, table.subject, reading)
        if table.beside_combined:
            own = [question for question in questions if (table.split, question.content) not in combined]
            if len(own) < len(questions):
                copied.append(source_name(table.rows))
            questions = own
        else:
            combined.update((table.split, question.content) for question in questions)
        if questions:
            yield table, questions
    if copied:
        log.warning("Questions in %s are in the folder `all` too, and are read only from there.", some(copied, 3))


def _tables(source: Any) -> list[QuestionSource]:
    if is_path(source):
        if str(source).startswith("hf:"):
            source = dataset_folder(str(source), skip=["*auxiliary_train*", "*.tar", "*.py"])
        return question_files(Path(source))
    if isinstance(source, Mapping) and TEST in source:
        used = used_splits(source)
        unused = [str(split) for split in source if split not in used]
        pass_over(source_name(source), unused, "split", "that the exam does not use")
        return [QuestionSource(source[split], split) for split in used if split in source]
    return [QuestionSource(source, TEST)]
