"""Answers recorded elsewhere, joined to the questions."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from judges.common.errors import InputError, log, some
from judges.common.text import squeeze, well_formed
from judges.common.text_files import unpacked_name
from judges.exams.asking import Exam, exam_record
from judges.exams.question_rows import FIELDS, options_in
from judges.exams.question_sets import data_files
from judges.exams.questions import Question, content_digest
from judges.items.columns import InputTable, open_table, usable
from judges.items.frames import Rows, is_path, source_name
from judges.items.problems import Invalid, Problems, pass_over, warn_of_lookalikes
from judges.items.read_options import ReadOptions
from judges.items.rows import InputRow
from judges.spec.record import ExamRecord

RECORDED = "recorded elsewhere"

# A reply in full outranks a letter that someone else's scorer took from it, which may be a guess.
_FIELDS = FIELDS | {
    "reply": ["reply", "generated_text", "model_outputs", "response", "output", "prediction", "pred"],
    "judge_model": ["judge_model", "model"],
}
_OTHER_COLUMNS = {"answer_index", "src", "source", "potential_reason", "id", "index"}  # that hold no model's replies


def read_predictions(
    source: Rows, exam: Exam, reading: ReadOptions, taken: Collection[str]
) -> dict[str, list[ExamRecord]]:
    """The records of each model. `source` is a file, a folder or rows in memory.

    `taken` are the names of models whose answers came from elsewhere. A file's name does not stand for one of those.
    """
    called = source_name(source)
    replies = _Replies(exam.asked)
    parts: Sequence[Rows] = data_files(Path(source)) if is_path(source) else [source]
    for part in parts:
        replies.read(part, reading, taken)

    found, not_models = {}, []
    for model, texts in replies.by_model.items():
        given = {key: text for key, text in texts.items() if text.strip()}  # a failed call leaves a blank
        answers = [exam_record(replies.questions[key], text, exam.reasons) for key, text in given.items()]
        if any(record.answer for record in answers):
            found[model] = answers
            pass_over(called, [key for key in texts if key not in given], "question", f"with no reply from {model}")
        else:
            not_models.append(model)
    if not_models:
        log.warning("%s: %s never names an option, so it is not taken for a model.", called, some(not_models))
    if not found:
        needed = "`question_id`, or `question` and `choices`"
        raise InputError(f"No answer in {called} matches a question. Give {needed}, and the replies.")
    pass_over(called, replies.unmatched, "row", "for other questions")
    pass_over(called, replies.repeated, "row", "for questions that were already answered")
    warn_of_lookalikes(called, found, "models")
    return found


class _Replies:
    """Gathers each model's replies from tables."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.by_model: dict[str, dict[str, str]] = {}  # and then by question id
        self.unmatched: list[str] = []
        self.repeated: list[str] = []
        self.questions = {question.id: question for question in questions}
        self._by_content: dict[str, list[Question]] = {}
        for question in questions:
            self._by_content.setdefault(question.content, []).append(question)
        self._times_answered: Counter[tuple[str, str]] = Counter()  # by model and content

    def read(self, source: Rows, reading: ReadOptions, taken: Collection[str]) -> None:
        table = open_table(source, _FIELDS, reading, also=list(FIELDS), spare=["answer_index", "pred"])
        by_text = "question" in table.columns and "choices" in table.columns
        if not by_text:
            table.require("question_id")
        model = ""
        if "reply" in table.columns and "judge_model" not in table.columns:
            if not is_path(source):
                raise InputError("Say whose replies these are: add a column `judge_model`.")
            model = re.sub(r"^(replies|predictions|model_outputs)_", "", unpacked_name(Path(source)).stem)
            if model in taken:
                raise InputError(
                    f"{table.source} names no model, and the study has answers by '{model}' from elsewhere. Name the "
                    "file after its model, or say whose these are in a column `judge_model`."
                )

        problems = Problems(table.source, "row", "leave those rows out")
        total = 0
        for row in table.rows:
            total += 1
            place = f"{Path(table.source).name} {row.place}" if is_path(source) else row.place
            try:
                row.check()
                if by_text:
                    text = well_formed(str(table.cell(row, "question")))
                    copies = self._by_content.get(content_digest(text, options_in(table.cell(row, "choices"))), [])
                else:
                    copies = self._with_same_id(table, row)
                if not copies:
                    self.unmatched.append(place)
                elif not self._add(copies, _replies_in(table, row, model), may_repeat=by_text):
                    self.repeated.append(place)
            except ValueError as error:
                problems.add(row.place, error)
        problems.settle(total, reading.skip_invalid)

    def _with_same_id(self, table: InputTable, row: InputRow) -> list[Question]:
        question = self.questions.get(table.label(row, "question_id"))
        if question is None:
            return []
        namesake = self.questions.get(f"{question.id}-2", question)
        text = table.cell(row, "question")
        if not text and namesake.subject != question.subject:
            raise Invalid(
                f"{question.subject} and {namesake.subject} both have a question {question.id}",
                "The benchmark's ids repeat. Add the columns `question` and `choices` to match by text.",
            )
        if text and squeeze(question.text) not in squeeze(str(text)):  # the column may hold the whole prompt
            raise Invalid(
                f"its 'question' is not that of the question {question.id}",
                "These ids are of another version of the benchmark. Add the column `choices` to match by text.",
            )
        return [question]

    def _add(self, copies: list[Question], replies: dict[str, str], may_repeat: bool) -> bool:
        """Whether the row was used. The nth row for a repeated question answers its nth copy, and any later ones."""
        if not may_repeat and (twice := [model for model in replies if copies[0].id in self.by_model.get(model, ())]):
            raise Invalid(
                f"{twice[0]} answers question {copies[0].id} twice",
                "Many questions are answered more than once. Name each model or run in a column `judge_model`.",
            )
        used = False
        for model, text in replies.items():
            earlier = self._times_answered[model, copies[0].content] if may_repeat else 0
            self._times_answered[model, copies[0].content] += 1
            for question in copies[earlier:]:
                self.by_model.setdefault(model, {})[question.id] = text
                used = True
        return used


def _replies_in(table: InputTable, row: InputRow, default_model: str) -> dict[str, str]:
    """Each model's reply in a row: one in a `reply` column, or a column per model."""
    if "reply" in table.columns:
        model = table.label(row, "judge_model") if "judge_model" in table.columns else default_model
        if not model:
            raise Invalid("the model's name is empty", row.cause)
        cells = {model: table.cell(row, "reply")}
    else:
        others = {*table.columns.values(), *_OTHER_COLUMNS}
        spelled = row.spelled()
        cells = {spelled[name]: cell for name, cell in row.cells.items() if name not in others}
    replies = {model: well_formed(str(usable(model, cell) or "")) for model, cell in cells.items()}
    for model, text in replies.items():
        if re.fullmatch(r"\s*\d(\.0)?\s*", text):
            raise Invalid(
                f"{model} answers '{text.strip()}'; write a letter, as counting may start at 0 or 1",
                f"The column of {model} holds numbers. Turn them into letters, or remove it if it is no model's.",
            )
    return replies
