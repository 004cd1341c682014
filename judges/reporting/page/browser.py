"""The data of the item browser, kept within a size that can be sent by mail."""

import random
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import orjson

from judges.reporting.analysis import Analysis
from judges.reporting.sheet import disagreement
from judges.spec.errors import count
from judges.stats.arrays import Floats
from judges.study.folder import Study
from judges.study.ratings import current_records

MAX_ITEMS = 5000
MAX_TEXT = 20_000
MAX_REASON = 1000


def _for_script(value: object) -> str:
    """JSON that cannot end its <script> element."""
    return orjson.dumps(value).decode().replace("<", "\\u003c")


def browser_data(study: Study, analysis: Analysis, room: int) -> tuple[str, str]:
    """Up to `room` bytes of JSON, and a sentence that says which items it holds."""
    ratings = analysis.ratings
    task, seats, gaps = ratings.task, ratings.entry.members(), disagreement(ratings)
    scored = np.flatnonzero(np.any([ratings.answered(label) for label in seats], axis=0)).tolist()
    shuffled = random.Random(0).sample(scored, len(scored))
    by_turns = chain.from_iterable(zip_longest(sorted(shuffled, key=lambda n: -gaps[n]), shuffled))
    chosen = list(dict.fromkeys(by_turns))[:MAX_ITEMS]
    reasons: dict[str, dict[str, list[str]]] = {ratings.ids[n]: {} for n in chosen}
    for label, seat in seats.items():
        for record in current_records(study, seat, ratings.items):
            if record.item_id in reasons:
                written = record.verdict(task).reasons
                if any(written.values()):
                    reasons[record.item_id][label] = [written.get(name, "")[:MAX_REASON] for name in task.dimensions]

    def answers(values: Floats) -> list[Any]:
        return [
            None if np.isnan(value) else d.from_number(round(float(value), 2))
            for value, d in zip(values, task.dimensions.values(), strict=True)
        ]

    overall = ratings.overall(analysis.panel) if task.scales else np.full(len(gaps), np.nan)
    rows: dict[int, str] = {}
    for n in chosen:
        item, fields = ratings.items[ratings.ids[n]], ratings.items.fields(ratings.ids[n])
        texts = [fields.get(block.field, "") for block in task.blocks]
        row = _for_script(
            {
                "id": item.id,
                "system": item.system,
                "score": round(float(overall[n]), 2),
                "gap": round(float(gaps[n]), 2),
            }
            | {"texts": [text[:MAX_TEXT] + " [cut for this page]" * (len(text) > MAX_TEXT) for text in texts]}
            | {"panel": answers(analysis.panel[n]), "votes": [answers(ratings.scores[label][n]) for label in seats]}
            | {"reasons": [reasons[item.id].get(label) for label in seats]}
        )
        room -= len(row.encode()) + 1
        if room < 0:
            break
        rows[n] = row
    about: dict[str, Any] = {
        "blocks": [block.heading for block in task.blocks],
        "dimensions": list(task.dimensions),
        "judges": list(seats),
    }
    about["roles"] = [seat.judge.role for seat in seats.values()]
    about["judged"] = [block.judged for block in task.blocks].index(True)
    data = f'{{"about":{_for_script(about)},"items":[{",".join(rows[n] for n in sorted(rows))}]}}'
    if len(rows) == len(scored):
        return data, f"All {count(len(scored), 'scored item')}."
    return (
        data,
        (
            f"This page holds {len(rows):,} of {count(len(scored), 'scored item')}: half are the most disputed, and"
            f" half a random sample. Every item's scores are in results/{task.name}_items.csv."
        ),
    )
