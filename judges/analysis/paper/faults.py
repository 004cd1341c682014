"""Where the published method goes wrong on a task's records."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from judges.analysis.paper.records import JudgeFile, TaskRecords
from judges.spec.families import infer_family
from judges.stats.arrays import codes
from judges.stats.correlation import rho, rho_within
from judges.stats.diagnosis import is_constant

NOTABLE_GAP = 0.05  # between a pooled correlation and that within generators


@dataclass(frozen=True)
class LengthEffect:
    judge: str
    dimension: str
    pooled: float
    within: float


def repeated_ids(found: TaskRecords) -> set[str]:
    repeated = set()
    for judge in found.panel + found.baselines:
        times = Counter(record["item_id"] for record in judge.records)
        repeated |= {item_id for item_id, n in times.items() if n > 1}
    return repeated


def constant_dimensions(found: TaskRecords, judge: JudgeFile) -> list[str]:
    return [name for name in found.task.scales if is_constant(np.array([value for _, value in judge.every(name)]))]


def members_lack_items(found: TaskRecords) -> bool:
    return len({len(judge.last_scored(found.task.scales[0])) for judge in found.panel}) > 1


def majority_family(found: TaskRecords) -> str | None:
    """The family that has several members, and more than half of the panel."""
    for family, members in Counter(infer_family(judge.name) for judge in found.panel).items():
        if members > 1 and 2 * members > len(found.panel):
            return family
    return None


def has_texts_of_a_judges_family(found: TaskRecords) -> bool:
    for judge in found.panel + found.audited:
        family = infer_family(judge.name)
        if family and any(infer_family(str(record.get("generator_model"))) == family for record in judge.records):
            return True
    return False


def most_confounded_length_effect(found: TaskRecords) -> LengthEffect | None:
    """The correlation with length that changes most when it is taken within generators, if it changes notably."""
    words = found.words()
    effects = []
    for judge in found.panel:
        for dimension in found.task.scales:
            scored = judge.every(dimension)
            lengths = np.array([words.get(record["item_id"], np.nan) for record, _ in scored], float)
            scores = np.array([value for _, value in scored])
            pooled = rho(lengths, scores)
            within = rho_within(lengths, scores, codes(record.get("generator_model") for record, _ in scored))
            if pooled is not None and within is not None and abs(pooled - within) > NOTABLE_GAP:
                effects.append(LengthEffect(judge.name, dimension, pooled, within))
    return max(effects, key=lambda effect: abs(effect.pooled - effect.within), default=None)
