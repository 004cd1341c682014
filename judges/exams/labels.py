"""Finding a benchmark's bad questions: by judges agreeing against the key, and by the `label_check` task."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from judges.exams.marking import ALL, sheets
from judges.exams.questions import LETTERS, SOUND, Question, stored_questions
from judges.spec.items import Items
from judges.spec.task import Task
from judges.study.folder import Study

LABEL_CHECK = "label_check"


def as_items(task: Task, questions: Sequence[Question]) -> Items:
    items = Items(task)
    for q in questions:
        options = [f"{LETTERS[n]}. {option}" for n, option in enumerate(q.options)]
        items.add(
            {
                "item_id": q.id,
                "subject": q.subject,
                "question": q.text,
                "options": "\n".join(options),
                "key": options[q.key],
            }
        )
    return items


def _examined(study: Study, benchmarks: Iterable[str]) -> dict[str, dict[str, int | None]]:
    """Every examined judge's answer, by the question's content, over these exams."""
    found: dict[str, dict[str, int | None]] = {}
    for benchmark in benchmarks:
        questions = stored_questions(study, benchmark)
        content = {question.id: question.content for question in questions}
        for label, answers in sheets(study, benchmark, questions).items():
            for key, option in answers.items():
                found.setdefault(content[key], {})[label] = option
    return found


def _against_key(question: Question, answers: Mapping[str, int | None]) -> tuple[str | None, int]:
    """The other answer that two or more judges, and more than half, agree on; and their number."""
    top = Counter(option for option in answers.values() if option not in (None, question.key)).most_common(1)
    if top and top[0][0] is not None and top[0][1] > max(1, len(answers) / 2):
        return LETTERS[top[0][0]], top[0][1]
    return None, 0


def _detection(method: str, flags: Sequence[tuple[Question, bool]]) -> Iterator[dict[str, Any]]:
    labelled = [(question, flag) for question, flag in flags if question.error_type]
    for subject in (ALL, *dict.fromkeys(question.subject for question, _ in labelled)) if labelled else ():
        pairs = [(flag, q.error_type != SOUND) for q, flag in labelled if subject in (ALL, q.subject)]
        flagged, faulted, both = (sum(column) for column in zip(*((f, p, f and p) for f, p in pairs), strict=True))
        yield {
            **{
                "method": method,
                "subject": subject,
                "n": len(pairs),
                "flagged": flagged,
                "faulted": faulted,
                "both": both,
            },
            "precision": both / flagged if flagged else None,
            "recall": both / faulted if faulted else None,
            "f2": 5 * both / (4 * faulted + flagged) if faulted + flagged else None,
        }


def suspects(
    study: Study, benchmarks: Iterable[str], questions: Sequence[Question], classes: Mapping[str, str | None]
) -> dict[str, pl.DataFrame]:
    """The doubtful questions, strongest agreement first, and how well each method finds what people faulted.

    `classes` are the panel's answers in `label_check`, by question id; None is a tie.
    """
    answers, by_agreement, by_panel = _examined(study, benchmarks), [], []
    rows: list[dict[str, Any]] = []
    for question in questions:
        given = answers.get(question.content, {})
        agreed, votes = _against_key(question, given)
        if len(given) > 1:
            by_agreement.append((question, bool(agreed)))
        if classes.get(question.id):
            by_panel.append((question, classes[question.id] != SOUND))
        if agreed or classes.get(question.id) not in (None, SOUND):
            rows.append(
                {
                    "item_id": question.id,
                    "subject": question.subject,
                    "key": LETTERS[question.key],
                    "agreed_answer": agreed,
                }
                | {"agreeing": votes, "examined": len(given), "panel_class": classes.get(question.id)}
                | {"people_class": question.error_type, "question": question.text}
            )
    rows.sort(key=lambda row: -row["agreeing"] / max(row["examined"], 1))
    scores = [*_detection("agreement", by_agreement), *_detection(LABEL_CHECK, by_panel)]
    return {
        "suspects": pl.DataFrame(rows, infer_schema_length=None),
        "detection": pl.DataFrame(scores, infer_schema_length=None),
    }
