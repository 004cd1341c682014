"""Finding a benchmark's bad questions: by judges agreeing against the key, and by the `label_check` task."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import polars as pl

from judges.exams.label_check import LABEL_CHECK
from judges.exams.questions import LETTERS, SOUND, Question, by_subject, stored_questions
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
    by_agreement, by_panel = {}, {}  # whether each method flags a question, where it has a say
    rows: list[Row] = []
    for question in questions:
        given = answers.get(question.content, {})
        # The other answer that two or more judges, and more than half, agree on.
        others = Counter(LETTERS[option] for option in given.values() if option is not None and option != question.key)
        agreed, votes = next(((other, n) for other, n in others.items() if n >= 2 and 2 * n > len(given)), (None, 0))
        if len(given) > 1:
            by_agreement[question.id] = agreed is not None
        if panel_class := classes.get(question.id):
            by_panel[question.id] = panel_class != SOUND
        if agreed or by_panel.get(question.id):
            about = {"item_id": question.id, "subject": question.subject, "question": question.text}
            judged = {"key": LETTERS[question.key], "agreed_answer": agreed, "agreeing": votes, "examined": len(given)}
            rows.append(about | judged | {"panel_class": panel_class, "people_class": question.error_type})
    rows.sort(key=lambda row: -row["agreeing"] / max(row["examined"], 1))
    detection = [*_detection("agreement", questions, by_agreement), *_detection(LABEL_CHECK, questions, by_panel)]
    return {"suspects": SUSPECTS.frame(rows), "detection": DETECTION.frame(detection)}


def answers_by_content(exams: Iterable[TakenExam]) -> dict[str, dict[str, int | None]]:
    """Every examined judge's answer, by the question's content, over these exams."""
    found: dict[str, dict[str, int | None]] = {}
    for exam in exams:
        for label in exam.members:
            for record in exam.records(label).values():
                found.setdefault(record.question, {})[label] = LETTERS.index(record.answer) if record.answer else None
    return found


def _detection(method: str, questions: Sequence[Question], flags: Mapping[str, bool]) -> Iterator[Row]:
    """Precision, recall and F2 of a method's flags, against the questions that people faulted."""
    labelled = [question.error_type and question.id in flags for question in questions]
    for subject, places in by_subject(questions, labelled).items():
        flagged = {place for place in places if flags[questions[place].id]}
        faulted = {place for place in places if questions[place].error_type != SOUND}
        both = len(flagged & faulted)
        yield {
            "method": method,
            "subject": subject,
            "n": len(places),
            "flagged": len(flagged),
            "faulted": len(faulted),
            "both": both,
            "precision": both / len(flagged) if flagged else None,
            "recall": both / len(faulted) if faulted else None,
            "f2": 5 * both / (4 * len(faulted) + len(flagged)) if flagged or faulted else None,
        }
