"""The paper's agreement file and its four audit summaries."""

import math
import warnings
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np
from scipy import stats

from judges.analysis.frames import Row
from judges.analysis.paper.records import JudgeFile, Scores, TaskRecords, score
from judges.spec.families import infer_family
from judges.stats.agreement import alpha

MIN_ITEMS_FOR_LENGTH = 10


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


def agreement(found: TaskRecords) -> Row | None:
    if len(found.panel) < 2:
        return None
    rows = []
    for dimension in found.task.scales:
        scores = [judge.last_scored(dimension) for judge in found.panel]
        ids = list(set().union(*scores))
        votes = np.array([[own.get(item_id, math.nan) for item_id in ids] for own in scores])
        pairs = combinations([judge.last(dimension) for judge in found.panel], 2)
        kappas = [k for a, b in pairs if not math.isnan(k := _kappa(a, b))]
        rows.append(
            {
                "dimension": dimension,
                "krippendorff_alpha": defined(float(alpha(votes, np.ones(len(ids)))), 4),
                "mean_weighted_kappa": defined(float(np.mean(kappas)), 4) if kappas else None,
                "min_weighted_kappa": defined(min(kappas), 4) if kappas else None,
                "n_judge_pairs": len(kappas),
            }
        )
    return {
        "task": found.task.name,
        "n_judges": len(found.panel),
        "judges": [j.name for j in found.panel],
        "agreement": rows,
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
    key = "swapped_scores" if audit == "position" else "rerun_scores"
    rows = []
    for file in found.audit_files(audit):
        original = _original(found, audit, file)
        if original is None:
            continue
        for dimension in found.task.scales:
            plain = original.last(dimension)
            pairs = [(plain.get(record["item_id"]), score(record, dimension, key)) for record in file.records]
            deltas = np.array([after - before for before, after in pairs if before is not None and after is not None])
            if not len(deltas):
                continue
            row: Row = {
                "judge": file.name,
                "dimension": dimension,
                "exact_match_rate": np.mean(deltas == 0),
                "mean_abs_delta": np.abs(deltas).mean(),
            }
            if audit == "position":
                row["mean_delta"] = deltas.mean()
            row["n"] = len(deltas)
            rows.append(row)
    return sorted(rows, key=lambda row: (row["judge"], row["dimension"]))


def length(found: TaskRecords) -> Iterator[Row]:
    """Scores by thirds of length. In the row `correlation`, the two columns of scores hold rho and its p-value."""
    words = found.words()
    scored = {}
    for judge in found.panel + found.audited:
        for dimension in found.task.scales:
            scored[judge.name, dimension] = [
                (words.get(record["item_id"], 0), value) for record, value in judge.every(dimension)
            ]
    all_lengths = [size for pairs in scored.values() for size, _ in pairs]
    if not any(all_lengths):
        return
    edges = [0, *np.quantile(all_lengths, [0.33, 0.67]), math.inf]
    for (name, dimension), pairs in scored.items():
        if len(pairs) < MIN_ITEMS_FOR_LENGTH:
            continue
        lengths, scores = np.array(pairs).T
        figures = []
        for label, (low, high) in zip(("short", "medium", "long"), pairwise(edges), strict=True):
            in_bin = scores[(lengths > low) & (lengths <= high)]
            if len(in_bin):
                figures.append((label, in_bin.mean(), in_bin.std(ddof=1) if len(in_bin) > 1 else None, len(in_bin)))
        rho, p = spearman(list(lengths), list(scores))
        figures.append(("correlation", defined(rho), defined(p), len(pairs)))
        for label, mean, deviation, n in figures:
            yield {
                "judge": name,
                "dimension": dimension,
                "length_bin": label,
                "mean_score": mean,
                "std_score": deviation,
                "n": n,
            }


def family(found: TaskRecords) -> Iterator[Row]:
    """Each judge's scores of its own family's texts, against its scores of the others."""
    for judge in found.panel + found.audited:
        own_family = infer_family(judge.name)
        systems = {str(record.get("generator_model")) for record in judge.records}
        related = {system for system in systems if own_family and infer_family(system) == own_family}
        for dimension in found.task.scales:
            scored = judge.every(dimension)
            same = [value for record, value in scored if record.get("generator_model") in related]
            other = [value for record, value in scored if record.get("generator_model") not in related]
            same_mean = float(np.mean(same)) if same else math.nan
            other_mean = float(np.mean(other)) if other else math.nan
            with warnings.catch_warnings(action="ignore"):
                t, p = stats.ttest_ind(same, other) if same and other else (math.nan, math.nan)
            yield {
                "judge": judge.name,
                "dimension": dimension,
                "same_family_mean": defined(same_mean),
                "diff_family_mean": defined(other_mean),
                "delta": defined(same_mean - other_mean),
                "t_stat": defined(t),
                "p_value": defined(p),
                "n_same": len(same),
                "n_diff": len(other),
            }
