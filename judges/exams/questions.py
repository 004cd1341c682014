"""A benchmark's questions, and the file that a study keeps them in."""

from dataclasses import asdict, dataclass
from string import ascii_uppercase

import orjson

from judges.spec.text import digest, squeeze
from judges.study import layout
from judges.study.disk import read_objects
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
    examples: dict[str, list[Question]]  # worked examples, by subject


def content_digest(text: str, options: list[str]) -> str:
    """Joins a question across files, which space it differently."""
    return digest(squeeze(text), *map(squeeze, options))


def questions_file(questions: list[Question]) -> bytes:
    return b"".join(orjson.dumps(asdict(question), option=orjson.OPT_APPEND_NEWLINE) for question in questions)


def stored_questions(study: Study, benchmark: str) -> list[Question]:
    return [Question(**fields) for fields in read_objects(study.root / layout.questions(benchmark))]
