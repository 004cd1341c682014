"""Accuracy, shared mistakes, and the faults that people found in the questions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations
from statistics import fmean
from typing import Any

import polars as pl

from judges.exams.answers import official_letter
from judges.exams.questions import ERROR_TYPES, LETTERS, SOUND, Question
from judges.exams.records import Answers, Records, chosen_options, left_cut, standard_records
from judges.spec.judge import VOTING
from judges.stats.means import wilson
from judges.study.folder import Study

PANEL = "panel"
ALL = "all"
OF_SUBJECTS = "mean of subjects"
OF_QUESTIONS = "share of questions"
RANKED_SHARE = 0.9  # of the most questions that any judge took; a judge with fewer has no rank


def mark(study: Study, benchmark: str, questions: Sequence[Question]) -> dict[str, pl.DataFrame]:
    """Accuracy for every judge that has taken the benchmark in this study, and for the majority of its panel."""
    members = study.manifest.exams[benchmark].judges
    records = standard_records(study, benchmark, questions)
    answers = {label: chosen_options(own) for label, own in records.items()}
    voters = {label: given for label, given in answers.items() if given and members[label].judge.role in VOTING}
    if len(voters) > 1 and PANEL not in answers:
        answers[PANEL] = _majority(list(voters.values()))

    subsets = [ALL]
    if any(question.error_type for question in questions):
        subsets += ["sound", "corrected"]
    by_subject = benchmark != "mmlu-pro"
    groups = with_subjects(questions)
    examined = {label: answers[label] for label in members}  # the majority is no judge, so it has no rank
    ranks = {
        (subject, subset): _ranks(group, examined, subset, by_subject)
        for subject, group in groups.items()
        for subset in subsets
    }
    rows = []
    for label, given in answers.items():
        departures = "; ".join(members[label].notes) if label in members else ""
        official = _official_answers(benchmark, records[label]) if label in records else None
        cut = left_cut(study, benchmark, label, records[label]) if label in records else set()
        for subset in subsets:
            for row in _accuracies(questions, given, official, subset, by_subject):
                row["rank"], row["ranked_on"] = ranks[row["subject"], subset].get(label, (None, None))
                row["cut"] = sum(q.id in cut for q in groups[row["subject"]] if _right_options(q, subset))
                rows.append({"judge": label, **row, "departures": departures})

    exam = pl.DataFrame(rows, infer_schema_length=None)
    if rows:
        exam = exam.cast({"rank": pl.UInt32, "ranked_on": pl.Int64})
    return {
        "exam": exam,
        "mistakes": pl.DataFrame(_shared_mistakes(questions, voters)),
        "errors": pl.DataFrame(_errors(questions, set(chain.from_iterable(examined.values())))),
    }


def share(groups: Sequence[Sequence[bool]], name: str = "accuracy") -> dict[str, Any]:
    """The mean of the groups' shares, with Wilson's interval at the effective number of questions."""
    value = fmean(fmean(group) for group in groups)
    effective = len(groups) ** 2 / sum(1 / len(group) for group in groups)
    low, high = wilson(value * effective, effective)
    return {name: value, "ci_low": low, "ci_high": high, "n": sum(map(len, groups))}


def with_subjects(questions: Sequence[Question]) -> dict[str, list[Question]]:
    """All the questions under `all`, and then each subject's. Empty for no questions."""
    groups = {ALL: list(questions)} if questions else {}
    for question in questions:
        if question.subject != ALL:
            groups.setdefault(question.subject, []).append(question)
    return groups


def _majority(voters: Sequence[Answers]) -> Answers:
    """The most chosen option, where more than half of the voters took the question. A tie is no answer."""
    answers: Answers = {}
    for key, takers in Counter(chain.from_iterable(voters)).items():
        if 2 * takers <= len(voters):
            continue
        votes = Counter(voter[key] for voter in voters if voter.get(key) is not None)
        leaders = [option for option, n in votes.items() if n == max(votes.values())]
        answers[key] = leaders[0] if len(leaders) == 1 else None
    return answers


def _right_options(question: Question, subset: str) -> list[int]:
    """Empty for a question that is not in the subset."""
    if subset == "corrected":
        return question.corrected or []
    if subset == ALL or question.error_type == SOUND:
        return [question.key]
    return []


def _accuracies(
    questions: Sequence[Question], answers: Answers, official: Answers | None, subset: str, by_subject: bool
) -> Iterator[dict[str, Any]]:
    """A row for the whole benchmark, then one for each subject. `official` is read by the benchmark's own rule."""
    taken = [question for question in questions if question.id in answers and _right_options(question, subset)]
    for subject, group in with_subjects(taken).items():
        marks = _marks(group, answers, subset, by_subject)
        row = {"subject": subject, "subset": subset, **share(marks)}
        row["unanswered"] = sum(answers[question.id] is None for question in group)
        row["average"] = OF_SUBJECTS if len(marks) > 1 else OF_QUESTIONS
        row["subjects"] = len({question.subject for question in group})
        row["pooled_accuracy"] = fmean(chain.from_iterable(marks))
        row["official_accuracy"] = None
        if official is not None:
            row["official_accuracy"] = share(_marks(group, official, subset, by_subject))["accuracy"]
        yield row


def _ranks(
    questions: Sequence[Question], judges: Mapping[str, Answers], subset: str, by_subject: bool
) -> dict[str, tuple[int, int]]:
    """Each judge's place, and the number of questions behind it: those that all the ranked judges took."""
    marked = [question for question in questions if _right_options(question, subset)]
    taken = {label: sum(question.id in given for question in marked) for label, given in judges.items()}
    ranked = {label: given for label, given in judges.items() if taken[label] >= RANKED_SHARE * max(taken.values())}
    shared = [question for question in marked if all(question.id in given for given in ranked.values())]
    if not shared:
        return {}
    scores = {
        label: round(fmean(map(fmean, _marks(shared, given, subset, by_subject))), 10)
        for label, given in ranked.items()
    }
    return {label: (1 + sum(other > own for other in scores.values()), len(shared)) for label, own in scores.items()}


def _marks(questions: Sequence[Question], answers: Answers, subset: str, by_subject: bool) -> list[list[bool]]:
    """Whether each answer is right, in a list for each subject or in one list."""
    marks: dict[str, list[bool]] = {}
    for question in questions:
        part = question.subject if by_subject else ALL
        marks.setdefault(part, []).append(answers[question.id] in _right_options(question, subset))
    return list(marks.values())


def _official_answers(benchmark: str, records: Records) -> Answers:
    letters = {key: official_letter(benchmark, record.reply) for key, record in records.items()}
    return {key: LETTERS.index(letter) if letter else None for key, letter in letters.items()}


def _shared_mistakes(questions: Sequence[Question], voters: Mapping[str, Answers]) -> Iterator[dict[str, Any]]:
    for (a, first), (b, second) in combinations(voters.items(), 2):
        both_wrong = [question for question in questions if _is_wrong(question, first) and _is_wrong(question, second)]
        if both_wrong:
            same = [first[question.id] == second[question.id] for question in both_wrong]
            by_chance = fmean(1 / (len(question.options) - 1) for question in both_wrong)
            yield {"judge_a": a, "judge_b": b, **share([same], "same_mistake"), "by_chance": by_chance}


def _is_wrong(question: Question, answers: Answers) -> bool:
    return answers.get(question.id) not in (None, question.key)


def _errors(questions: Sequence[Question], taken: set[str]) -> Iterator[dict[str, Any]]:
    """Over all of the benchmark's questions, and in the last two columns over those that some judge has taken."""
    labelled = [question for question in questions if question.error_type]
    for subject, group in with_subjects(labelled).items():
        flawed = [question.error_type != SOUND for question in group]
        row = {"subject": subject, "flawed": sum(flawed), **share([flawed], "error_rate")}
        for error_type in ERROR_TYPES:
            row[error_type] = sum(question.error_type == error_type for question in group)
        row["taken"] = sum(question.id in taken for question in group)
        row["flawed_taken"] = sum(question.id in taken and question.error_type != SOUND for question in group)
        yield row
