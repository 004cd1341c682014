"""A benchmark's questions, and the file that a study keeps them in."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import compress
from string import ascii_uppercase
from typing import NamedTuple

import orjson

from judges.common.text import digest, squeeze
from judges.study import layout
from judges.study.store import Store

MMLU_PRO = "mmlu-pro"
BENCHMARKS = ("mmlu", MMLU_PRO, "mmlu-redux")
ALL = "all"  # in place of a subject or a subset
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

    @property
    def lettered(self) -> list[str]:
        """The options, each after its letter."""
        return [f"{letter}. {option}" for letter, option in zip(LETTERS, self.options, strict=False)]


class QuestionSet(NamedTuple):
    questions: list[Question]
    examples: dict[str, list[Question]]  # worked examples, by subject


def content_digest(text: str, options: list[str]) -> str:
    """Joins a question across files, which space it differently."""
    return digest(squeeze(text), *map(squeeze, options))


def by_subject(questions: Sequence[Question], kept: Iterable[object]) -> dict[str, list[int]]:
    """The places of the kept questions: all of them under `all`, and then each subject's. Empty if none is kept."""
    groups: dict[str, list[int]] = {}
    for place, question in compress(enumerate(questions), kept):
        for subject in dict.fromkeys((ALL, question.subject)):
            groups.setdefault(subject, []).append(place)
    return groups


def questions_file(questions: list[Question]) -> bytes:
    return b"".join(orjson.dumps(asdict(question), option=orjson.OPT_APPEND_NEWLINE) for question in questions)


def stored_questions(store: Store, benchmark: str) -> list[Question]:
    return [Question(**fields) for fields in store.file(layout.questions(benchmark)).objects()]
