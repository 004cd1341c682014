"""Finding a benchmark's bad questions: by judges agreeing against the key, and by the `label_check` task."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import polars as pl

from judges.exams.label_check import LABEL_CHECK
from judges.exams.questions import LETTERS, SOUND, Question, stored_questions, with_subjects
from judges.exams.records import TakenExam
from judges.exams.tables import DETECTION, SUSPECTS
from judges.output.table import Row
from judges.spec.task import Task
from judges.study.store import Store


def checked_labels(store: Store, task: Task, items: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """What the task `label_check` adds to its results, from the panel's answers in `items`. Other tasks add nothing."""
    if task.name != LABEL_CHECK:
        return {}
    classes = dict(items.select("item_id", next(iter(task.dimensions))).rows())
    exams = [TakenExam(store, benchmark) for benchmark in store.manifest.exams]
    return suspects(exams, stored_questions(store, LABEL_CHECK), classes)


def suspects(
    exams: Iterable[TakenExam], questions: Sequence[Question], classes: Mapping[str, str | None]
) -> dict[str, pl.DataFrame]:
    """The doubtful questions, strongest agreement first, and how well each method finds what people faulted.

    `classes` are the panel's answers in `label_check`, by question id; None is a tie.
    """
    answers = answers_by_content(exams)
    flagged_by_agreement, flagged_by_panel = {}, {}
    rows: list[Row] = []
    for question in questions:
        given = answers.get(question.content, {})
        agreed, votes = _against_key(question, given)
        panel_class = classes.get(question.id)
        if len(given) > 1:
            flagged_by_agreement[question.id] = agreed is not None
        if panel_class:
            flagged_by_panel[question.id] = panel_class != SOUND
        if agreed or flagged_by_panel.get(question.id):
            rows.append(
                {
                    "item_id": question.id,
                    "subject": question.subject,
                    "key": LETTERS[question.key],
                    "agreed_answer": agreed,
                    "agreeing": votes,
                    "examined": len(given),
                    "panel_class": panel_class,
                    "people_class": question.error_type,
                    "question": question.text,
                }
            )
    rows.sort(key=lambda row: -row["agreeing"] / max(row["examined"], 1))
    detection = [
        *_detection("agreement", questions, flagged_by_agreement),
        *_detection(LABEL_CHECK, questions, flagged_by_panel),
    ]
    return {"suspects": SUSPECTS.frame(rows), "detection": DETECTION.frame(detection)}


def answers_by_content(exams: Iterable[TakenExam]) -> dict[str, dict[str, int | None]]:
    """Every examined judge's answer, by the question's content, over these exams."""
    found: dict[str, dict[str, int | None]] = {}
    for exam in exams:
        for label in exam.members:
            for key, option in exam.chosen(label).items():
                found.setdefault(exam.records(label)[key].question, {})[label] = option
    return found


def _against_key(question: Question, answers: Mapping[str, int | None]) -> tuple[str | None, int]:
    """The other answer that two or more judges, and more than half, agree on; and their number."""
    others = Counter(option for option in answers.values() if option is not None and option != question.key)
    for option, votes in others.items():
        if votes >= 2 and 2 * votes > len(answers):
            return LETTERS[option], votes
    return None, 0


def _detection(method: str, questions: Sequence[Question], flags: Mapping[str, bool]) -> Iterator[Row]:
    """Precision, recall and F2 of a method's flags, against the questions that people faulted."""
    labelled = [question for question in questions if question.error_type and question.id in flags]
    for subject, group in with_subjects(labelled).items():
        flagged = {question.id for question in group if flags[question.id]}
        faulted = {question.id for question in group if question.error_type != SOUND}
        both = len(flagged & faulted)
        yield {
            "method": method,
            "subject": subject,
            "n": len(group),
            "flagged": len(flagged),
            "faulted": len(faulted),
            "both": both,
            "precision": _ratio(both, len(flagged)),
            "recall": _ratio(both, len(faulted)),
            "f2": _ratio(5 * both, 4 * len(faulted) + len(flagged)),
        }


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
