"""The figures behind the published tables 1 and 4."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy import stats

from judges.output.frames import Row
from judges.paper.records import JudgeFile, Scores, TaskRecords, score
from judges.stats.agreement import alpha

MIN_ITEMS_FOR_LENGTH = 10
ALTERED_SCORES = {"position": "swapped_scores", "stability": "rerun_scores"}  # the key in each audit's records


def defined(value: float, digits: int | None = None) -> float | None:
    if math.isnan(value):
        return None
    return float(value if digits is None else np.round(value, digits))


def spearman(a: Sequence[float], b: Sequence[float]) -> tuple[float, float]:
    if len(set(a)) < 2 or len(set(b)) < 2:
        return math.nan, math.nan
    rho, p = stats.spearmanr(a, b)
    return float(rho), float(p)


def _kappa(first: Scores, second: Scores) -> float:
    """Linear weights over the positions of the labels that the pair used, not over the scale."""
    pairs = np.array([(first[key], second[key]) for key in first if key in second])
    if len(pairs) < 2:
        return math.nan
    labels, positions = np.unique(pairs, return_inverse=True)
    a, b = positions.reshape(-1, 2).T
    steps = np.abs(np.subtract.outer(np.arange(len(labels)), np.arange(len(labels))))
    chance = np.bincount(a, minlength=len(labels)) @ steps @ np.bincount(b, minlength=len(labels)) / len(a)
    return float(1 - np.abs(a - b).sum() / chance) if chance else math.nan


def agreement(found: TaskRecords) -> Iterator[Row]:
    if len(found.panel) < 2:
        return
    for dimension in found.task.scales:
        scores = [judge.last_scored(dimension) for judge in found.panel]
        ids = list(set().union(*scores))
        votes = np.array([[own.get(item_id, math.nan) for item_id in ids] for own in scores])
        pairs = combinations([judge.last(dimension) for judge in found.panel], 2)
        kappas = [k for a, b in pairs if not math.isnan(k := _kappa(a, b))]
        yield {
            "dimension": dimension,
            "krippendorff_alpha": defined(float(alpha(votes, np.ones(len(ids)))), 4),
            "mean_weighted_kappa": defined(float(np.mean(kappas)), 4) if kappas else None,
        }


def _original(found: TaskRecords, audit: str, file: JudgeFile) -> JudgeFile | None:
    """The plain records that an audit file goes with: by the file's name, or by any name in it."""
    candidates = found.panel + found.audited
    plain_name = file.path.name.replace(f"_{audit}_", "_", 1)
    by_file = [judge for judge in candidates if judge.path.name == plain_name]
    by_name = [judge for judge in candidates if any(r.get("judge_model") == file.name for r in judge.records)]
    return next(iter(by_file + by_name), None)


def changes(found: TaskRecords, audit: str) -> list[Row]:
    """The position or the stability summary."""
    key = ALTERED_SCORES[audit]
    rows: list[Row] = []
    for file in found.audit_files(audit):
        original = _original(found, audit, file)
        if original is None:
            continue
        for dimension in found.task.scales:
            plain = original.last(dimension)
            pairs = [(plain.get(record["item_id"]), score(record, dimension, key)) for record in file.records]
            deltas = np.array([after - before for before, after in pairs if before is not None and after is not None])
            if len(deltas):
                figures = {"exact_match_rate": np.mean(deltas == 0), "mean_abs_delta": np.abs(deltas).mean()}
                rows.append({"judge": file.name, "dimension": dimension, **figures})
    return sorted(rows, key=lambda row: (row["judge"], row["dimension"]))


def length_correlations(found: TaskRecords) -> Iterator[Row]:
    """Spearman's rho of the scores against the fables' lengths, pooled over generators."""
    words = found.words()
    if not any(words.values()):
        return
    for judge in found.panel + found.audited:
        for dimension in found.task.scales:
            scored = judge.every(dimension)
            if len(scored) >= MIN_ITEMS_FOR_LENGTH:
                rho, _ = spearman([words.get(record["item_id"], 0) for record, _ in scored], [v for _, v in scored])
                yield {"judge": judge.name, "dimension": dimension, "rho": defined(rho)}
