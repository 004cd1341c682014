"""A study's items as their rows were given, with the panel's answers and the verdicts behind them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from judges.output.frames import Row
from judges.scores.answers import Answers
from judges.scores.rows import verdict_entries
from judges.scores.spans import marked_by, merged
from judges.spec.answers.errors import Errors
from judges.spec.causes import Cause
from judges.spec.task import OVERALL
from judges.spec.text import fold
from judges.study.folder import Study
from judges.study.ratings import Ratings, current_records


@dataclass(frozen=True)
class Exported:
    rows: list[Row]
    columns: list[str]
    renamed: dict[str, str]  # the added columns whose names the items have too
    unanswered: int


def exported_rows(study: Study, answers: Answers) -> Exported:
    given = [answers.items.row(item_id) for item_id in answers.ids]
    added = _added_columns(study, answers)
    own = list(dict.fromkeys(name for row in given for name in row))
    if any([str(row.get(name)) for row in given] == answers.ids for name in own if fold(name) == "item_id"):
        del added["item_id"]
    taken = {fold(name) for name in own}
    names = {name: _unused(name, taken) for name in added}
    rows = [row | {names[name]: values[number] for name, values in added.items()} for number, row in enumerate(given)]
    renamed = {name: new for name, new in names.items() if new != name}
    return Exported(rows, [*own, *names.values()], renamed, sum(cause is not None for cause in added["failure"]))


def _unused(name: str, taken: set[str]) -> str:
    while fold(name) in taken:
        name = f"panel_{name}"
    taken.add(fold(name))
    return name


def _added_columns(study: Study, answers: Answers) -> dict[str, list[object]]:
    task = answers.task
    columns: dict[str, list[object]] = {"item_id": list(answers.ids)}
    columns |= answers.frame(answers.combined).to_dict(as_series=False)
    overall = answers.overall(answers.combined) if task.scales else np.full(len(answers.ids), np.nan)
    columns[OVERALL] = [None if np.isnan(score) else float(score) for score in overall]
    columns["votes"] = [int(votes) for votes in answers.votes_per_item]
    columns["failure"] = list(_failures(study, answers))
    verdicts, voters = _verdicts(study, answers), answers.voters
    for name in task.dimensions:
        reasons = [_reasons(of_item, name, voters) for of_item in verdicts]
        if any(reasons):
            columns[f"{name}_reason"] = list(reasons)
    for name, dimension in task.dimensions.items():
        if isinstance(dimension, Errors):
            marked = [marked_by(answers, voters, name, row) for row in range(len(answers.ids))]
            columns[f"{name}_spans"] = [merged(dimension, errors) if errors else None for errors in marked]
    columns["verdicts"] = list(verdicts)
    return columns


def _verdicts(study: Study, ratings: Ratings) -> list[list[Row]]:
    task = ratings.task
    found: list[list[Row]] = [[] for _ in ratings.ids]
    for label, member in ratings.members().items():
        answered = ratings.answered(label)
        rated = task.as_rated(member.scale, member.whole_item)
        latest = {record.item_id: record for record in current_records(study, member, ratings.items) if record.scores}
        for item_id, record in latest.items():
            if answered[ratings.row[item_id]]:
                entries = verdict_entries(task, label, record.verdict(rated))
                found[ratings.row[item_id]] += [entry for entry in entries if entry["answer"] is not None]
    return found


def _reasons(verdicts: list[Row], dimension: str, voters: list[str]) -> str | None:
    """The voters' reasons, a line each."""
    written = {v["judge"]: v["reason"] for v in verdicts if v["dimension"] == dimension and v["reason"]}
    if len(voters) == 1:
        return written.get(voters[0])
    return "\n".join(f"{label}: {written[label]}" for label in voters if label in written) or None


def _failures(study: Study, answers: Answers) -> list[str | None]:
    """Why an item has no answer: a tie, the commonest cause among the judges that failed, or that none was asked."""
    voters = answers.voters
    causes: dict[str, Counter[str]] = {}
    for label in voters:
        failures = (failure for path in answers.judges[label].files for failure in study.file(path).failures())
        answered = answers.answered(label)
        for item_id, cause in {failure["item_id"]: failure["cause"] for failure in failures}.items():
            if item_id in answers.row and not answered[answers.row[item_id]]:
                causes.setdefault(item_id, Counter())[cause] += 1
    found: list[str | None] = [None] * len(answers.ids)
    for row in np.flatnonzero(np.isnan(answers.combined).all(axis=1)):
        item_id = answers.ids[row]
        if answers.items[item_id].empty:
            found[row] = Cause.EMPTY_TEXT.value
        elif 2 * answers.votes_per_item[row] > len(voters):
            found[row] = Cause.TIE.value
        elif item_id in causes:
            found[row] = causes[item_id].most_common(1)[0][0]
        else:
            is_outdated = any(answers.outdated[label][row] for label in voters)
            found[row] = (Cause.OUTDATED if is_outdated else Cause.NOT_ASKED).value
    return found
