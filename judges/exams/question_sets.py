"""A benchmark's questions and worked examples, gathered from all of its tables."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from judges.backends.hub import dataset_folder
from judges.exams.folders import NO_SUBJECT, TEST, question_files
from judges.exams.question_rows import read_table
from judges.exams.questions import Question, QuestionSet
from judges.items.columns import Reading
from judges.items.frames import Rows, is_path, source_name
from judges.items.identity import numbered
from judges.items.problems import pass_over, warn_of_lookalikes
from judges.spec.errors import InputError, log, some


class _Part(NamedTuple):
    """One table of questions. The fields are those of a `QuestionFile`."""

    rows: Rows
    split: str
    subject: str = NO_SUBJECT
    beside_combined: bool = False


def read_questions(source: Rows, reading: Reading) -> QuestionSet:
    """`source` is a file, a folder, `hf:OWNER/NAME`, rows in memory, or a dictionary of such rows by split."""
    questions = []
    examples: dict[str, list[Question]] = {}
    copies: Counter[str] = Counter()
    seen: set[tuple[str, str]] = set()
    subjects_of_examples = {}  # by file
    for table, part in _distinct_parts(source, reading):
        if table.split != TEST:
            subjects_of_examples[source_name(table.rows)] = {question.subject for question in part}
            for question in part:
                examples.setdefault(question.subject, []).append(question)
            continue
        contents = [(question.subject, question.content) for question in part]
        if 2 * sum(content in seen for content in contents) > len(part):
            raise InputError(
                f"Most questions in {source_name(table.rows)} repeat those of another file in {source_name(source)}, "
                "and would count twice. Remove one of the two, or name the file to use."
            )
        seen.update(contents)
        # Benchmarks do repeat questions, and published figures count each copy.
        questions += [replace(question, id=numbered(question.id, copies)) for question in part]
    if not questions:
        raise InputError(
            f"{source_name(source)} holds no question. Name a benchmark's file or folder, or hf:OWNER/NAME."
        )
    subjects = dict.fromkeys(question.subject for question in questions)
    unused = [name for name, own in subjects_of_examples.items() if own.isdisjoint(subjects)]
    pass_over(source_name(source), unused, "file", "of worked examples for a subject with no question", len(unused))
    warn_of_lookalikes(source_name(source), subjects, "subjects")
    return QuestionSet(questions, examples)


def _distinct_parts(source: Rows, reading: Reading) -> Iterator[tuple[_Part, list[Question]]]:
    """Each table with its questions, less those that were read from the folder `all`."""
    combined: set[tuple[str, str]] = set()
    copied = []
    for part in _parts(source):
        questions = read_table(part.rows, part.subject, reading)
        if part.beside_combined:
            own = [question for question in questions if (part.split, question.content) not in combined]
            if len(own) < len(questions):
                copied.append(source_name(part.rows))
            questions = own
        else:
            combined.update((part.split, question.content) for question in questions)
        if questions:
            yield part, questions
    if copied:
        log.warning("Questions in %s are in the folder `all` too, and are read only from there.", some(copied, 3))


def _parts(source: Any) -> Iterator[_Part]:
    if is_path(source):
        path = Path(source)
        if str(source).startswith("hf:"):
            path = dataset_folder(str(source), skip=["*auxiliary_train*", "*.tar", "*.py"])
        for file in question_files(path):
            yield _Part(file.path, file.split, file.subject, file.beside_combined)
    elif isinstance(source, Mapping) and TEST in source:
        examples = "dev" if "dev" in source else "validation"
        unused = [str(split) for split in source if split not in (TEST, examples)]
        pass_over(source_name(source), unused, "split", "that the exam does not use")
        for split in (TEST, examples):
            if split in source:
                yield _Part(source[split], split)
    else:
        yield _Part(source, TEST)
