"""The data of the item browser, kept within a size that can be sent by mail."""

import random
from itertools import chain
from typing import Any

import numpy as np
import orjson

from judges.analysis.answers import Answers
from judges.analysis.review import disagreement
from judges.spec.errors import count
from judges.spec.task import Task
from judges.stats.arrays import Floats
from judges.study.folder import Study
from judges.study.ratings import Ratings, current_records

MAX_ITEMS = 5000
MAX_TEXT = 20_000
MAX_REASON = 1000


def _for_script(value: object) -> str:
    """JSON that cannot end its <script> element."""
    return orjson.dumps(value).decode().replace("<", "\\u003c")


def browser_data(study: Study, answers: Answers, room: int) -> tuple[str, str]:
    """Up to `room` bytes of JSON, and a sentence that says which items it holds."""
    ratings = answers.ratings
    task = ratings.task
    members = ratings.entry.members()
    gaps = disagreement(ratings)
    scored = np.flatnonzero(np.any([ratings.answered(label) for label in members], axis=0)).tolist()
    chosen = _disputed_and_random(scored, gaps)
    reasons = _reasons(study, ratings, {ratings.ids[row] for row in chosen})
    overall = ratings.overall(answers.panel) if task.scales else np.full(len(gaps), np.nan)
    held: dict[int, str] = {}
    for row in chosen:
        item = ratings.items[ratings.ids[row]]
        fields = ratings.items.fields(item.id)
        entry = {
            "id": item.id,
            "system": item.system,
            "score": round(float(overall[row]), 2),
            "gap": round(float(gaps[row]), 2),
            "texts": [_cut(fields.get(block.field, "")) for block in task.blocks],
            "panel": _as_answers(task, answers.panel[row]),
            "votes": [_as_answers(task, ratings.scores[label][row]) for label in members],
            "reasons": [reasons.get((item.id, label)) for label in members],
        }
        encoded = _for_script(entry)
        room -= len(encoded.encode()) + 1
        if room < 0:
            break
        held[row] = encoded
    about = {
        "blocks": [block.heading for block in task.blocks],
        "dimensions": list(task.dimensions),
        "judges": list(members),
        "roles": [member.judge.role for member in members.values()],
        "judged": [block.judged for block in task.blocks].index(True),
    }
    items = ",".join(held[row] for row in sorted(held))
    data = f'{{"about":{_for_script(about)},"items":[{items}]}}'
    if len(held) == len(scored):
        return data, f"All {count(len(scored), 'scored item')}."
    return data, (
        f"This page holds {len(held):,} of {count(len(scored), 'scored item')}: half are the most disputed, and "
        f"half a random sample. Every item's scores are in results/{task.name}_items.csv."
    )


def _disputed_and_random(rows: list[int], gaps: Floats) -> list[int]:
    """The most disputed rows and random ones by turns, so that any first part of the list has both."""
    shuffled = random.Random(0).sample(rows, len(rows))
    most_disputed = sorted(shuffled, key=lambda row: -gaps[row])
    by_turns = chain.from_iterable(zip(most_disputed, shuffled, strict=True))
    return list(dict.fromkeys(by_turns))[:MAX_ITEMS]


def _reasons(study: Study, ratings: Ratings, ids: set[str]) -> dict[tuple[str, str], list[str]]:
    """A reason per dimension, by item and judge."""
    found = {}
    for label, member in ratings.entry.members().items():
        for record in current_records(study, member, ratings.items, ids):
            written = dict(record.verdict(ratings.task).reasons)
            for name in ratings.task.with_spans:
                errors = ratings.spans[label, name].get(ratings.row[record.item_id], [])
                listed = [f"{error['severity']} {error['category']} “{error['span']}”" for error in errors]
                written[name] = "; ".join(filter(None, [*listed, written.get(name)]))
            if any(written.values()):
                found[record.item_id, label] = [written.get(name, "")[:MAX_REASON] for name in ratings.task.dimensions]
    return found


def _cut(text: str) -> str:
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]} [cut for this page]"


def _as_answers(task: Task, values: Floats) -> list[Any]:
    return [
        None if np.isnan(value) else dimension.from_number(round(float(value), 2))
        for value, dimension in zip(values, task.dimensions.values(), strict=True)
    ]
