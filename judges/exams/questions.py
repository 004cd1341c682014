"""A benchmark's questions, from its own files: MMLU's CSV, the hub's Parquet, or MMLU-Redux as people saved it."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import orjson

from judges.backends.hub import dataset_folder
from judges.reading.columns import Reading, Table, open_table
from judges.reading.rows import Row, read_rows
from judges.spec.errors import InputError, refuse_or_skip, suggest
from judges.spec.text import digest, fold, squeeze, well_formed
from judges.study import layout
from judges.study.disk import read_objects, replace_file
from judges.study.folder import Study

LETTERS = ascii_uppercase[:10]
SOUND = "ok"
ERROR_TYPES = (
    "bad_question_clarity",
    "bad_options_clarity",
    "no_correct_answer",
    "multiple_correct_answers",
    "wrong_groundtruth",
    "expert",
)
SUFFIXES = {".csv", ".tsv", ".jsonl", ".json", ".parquet", ".arrow", ".xlsx"}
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
_BARE = ("question", "a", "b", "c", "d", "answer")
_SPLIT = re.compile(r"(?:^|[_./-])(dev|validation|val|test|auxiliary_train|train)(?=$|[_./-])")


@dataclass(frozen=True)
class Question:
    id: str
    subject: str
    text: str
    options: list[str]
    key: int
    error_type: str | None = None  # what people found
    corrected: list[int] | None = None  # the options that people found right; None where they named none
    reasoning: str = ""  # of a worked example

    @property
    def content(self) -> str:
        return content_digest(self.text, self.options)


@dataclass(frozen=True)
class QuestionSet:
    questions: list[Question]
    examples: dict[str, list[Question]]  # by subject


def content_digest(text: str, options: list[str]) -> str:
    """Joins a question across files, which space it differently."""
    return digest(squeeze(text), *map(squeeze, options))


def options_in(value: Any) -> list[str]:
    """A list, or a list written as text in JSON's or Python's way."""
    if isinstance(value, str) and len(value) < 100_000:
        for parse in (json.loads, ast.literal_eval):
            try:
                value = parse(value.strip())
                break
            except (ValueError, SyntaxError, RecursionError, MemoryError):
                continue
    if not isinstance(value, list) or not all(isinstance(option, str | int | float) for option in value):
        raise ValueError('the options are not a list such as ["one", "two"]')
    options = [well_formed(str(option)) for option in value]
    while len(options) > 2 and options[-1] == "N/A":  # MMLU-Pro pads its lists
        options.pop()
    if not 2 <= len(options) <= len(LETTERS):
        raise ValueError(f"a question needs 2 to {len(LETTERS)} options, and this has {len(options)}")
    return options


def _position(text: str, options: int) -> int | None:
    """An option named by its letter, or by its index from 0."""
    text = text.strip().upper().removesuffix(".0")
    position = (
        LETTERS.find(text) if len(text) == 1 and text.isalpha() else int(text) if re.fullmatch("[0-9]", text) else -1
    )
    return position if 0 <= position < options else None


def _corrected(error_type: str | None, said: str, key: int, options: int) -> list[int] | None:
    if error_type == SOUND:
        return [key]
    if error_type not in ("wrong_groundtruth", "multiple_correct_answers"):
        return None  # elsewhere this column holds values and remarks, and a `3` need not be an option
    named = [_position(part, options) for part in re.split(r"(?:[\s,()]|\band\b|\bor\b)+", said) if part]
    if not named or None in named:
        return None
    right = {position for position in named if position is not None}
    return sorted(right | {key} if error_type == "multiple_correct_answers" and len(right) == 1 else right)


def _open(path: Path, reading: Reading) -> Table:
    if path.suffix.lower() == ".csv":  # MMLU's own files have no header
        rows = read_rows(path, (), _BARE)
        first = next(rows, None)
        if first and str(first.cells.get("answer")).strip() in tuple("ABCD"):
            listed = (
                replace(r, cells=r.cells | {"choices": [r.cells.get(c) for c in "abcd"]}) for r in chain([first], rows)
            )
            return Table(str(path), listed, list(_BARE), {name: name for name in ("question", "choices", "answer")})
    table = open_table(path, FIELDS, reading)
    table.require("question", "choices", "answer")
    return table


def _question(table: Table, row: Row, subject: str) -> Question:
    if row.fault:
        raise ValueError(row.fault)
    text, options = well_formed(str(table.cell(row, "question") or "")), options_in(table.cell(row, "choices"))
    key = _position(table.label(row, "answer"), len(options))
    if not text.strip():
        raise ValueError("'question' is empty")
    if key is None:
        raise ValueError(
            f"the answer '{table.label(row, 'answer')[:20]}' is not an option's letter, or its index from 0"
        )
    error_type = fold(table.label(row, "error_type")) or None
    if error_type not in (None, SOUND, *ERROR_TYPES):
        raise ValueError(f"unknown error_type '{error_type}'. {suggest(str(error_type), (SOUND, *ERROR_TYPES))}")
    subject = table.label(row, "subject") or subject
    return Question(
        table.label(row, "question_id") or f"{subject}-{content_digest(text, options)[:10]}",
        *(subject, text, options, key, error_type),
        _corrected(error_type, table.label(row, "correct_answer"), key, len(options)),
        well_formed(str(table.cell(row, "cot_content") or "")),
    )


def _read(path: Path, reading: Reading) -> list[Question]:
    sharded = re.search(r"-\d+-of-\d+", path.stem)
    subject = path.parent.name if sharded else re.sub(r"^mmlu_|_(dev|val|test)$", "", path.stem)
    table, questions, problems = _open(path, reading), [], []
    places: dict[str, str] = {}
    for row in table.rows:
        try:
            question = _question(table, row, subject)
            if "question_id" in table.columns and places.setdefault(question.id, row.place) != row.place:
                raise ValueError(f"the question_id '{question.id}' is also on {places[question.id]}")
            questions.append(question)
        except ValueError as error:
            problems.append(f"{row.place}: {error}")
    refuse_or_skip(path, problems, "question", reading.skip_invalid, "leave those questions out")
    return questions


def data_files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    found = (path for path in sorted(source.rglob("*")) if path.suffix.lower() in SUFFIXES)
    hidden = re.compile(r"(^|/)([.~]|(dataset_(info|infos|dict)|state)\.json$)")
    return [path for path in found if not hidden.search(path.relative_to(source).as_posix())]


def _splits(source: Path) -> Iterator[tuple[str, Path]]:
    """Each file with its split. The hub's MMLU has every question twice: by subject, and under all/."""
    if not source.is_dir():
        beside = source.parent.parent / "dev" / source.name.replace("_test.", "_dev.")
        yield "test", source
        yield from [("dev", beside)] if source.parent.name == "test" and beside.is_file() else []
        return
    root = source / "all" if (source / "all").is_dir() else source
    named = {path: _SPLIT.findall(path.relative_to(root).as_posix())[-1:] for path in data_files(root)}
    unnamed = "other" if ["test"] in named.values() else "test"
    yield from ((split[0] if split else unnamed, path) for path, split in named.items())
    if source.name == "test" and (source.parent / "dev").is_dir():
        yield from (("dev", path) for path in data_files(source.parent / "dev"))


def read_questions(source: str | Path, reading: Reading) -> QuestionSet:
    """`source` is a file, a folder, or `hf:OWNER/NAME`."""
    path = (
        dataset_folder(str(source), skip=["*auxiliary_train*", "*.tar", "*.py"])
        if str(source).startswith("hf:")
        else Path(source)
    )
    files = list(_splits(path))
    worked = "dev" if any(split == "dev" for split, _ in files) else "validation"
    questions, examples = [], dict[str, list[Question]]()
    copies: Counter[str] = Counter()
    for split, file in files:
        for question in _read(file, reading) if split in ("test", worked) else ():
            if split == worked:
                examples.setdefault(question.subject, []).append(question)
                continue
            copies[question.id] += 1  # benchmarks do repeat questions, and published figures count each copy
            questions.append(
                question if copies[question.id] == 1 else replace(question, id=f"{question.id}-{copies[question.id]}")
            )
    if not questions:
        raise InputError(f"{source} holds no question. Name a benchmark's file or folder, or hf:OWNER/NAME.")
    return QuestionSet(questions, examples)


def store_questions(study: Study, benchmark: str, questions: list[Question]) -> None:
    lines = (orjson.dumps(asdict(question), option=orjson.OPT_APPEND_NEWLINE) for question in questions)
    replace_file(study.root / layout.questions(benchmark), lines)


def stored_questions(study: Study, benchmark: str) -> list[Question]:
    return [Question(**fields) for fields in read_objects(study.root / layout.questions(benchmark))]
