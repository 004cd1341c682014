"""The paper's agreement file and its four audit summaries."""

import math
import warnings
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from judges.reporting.paper.records import JudgeFile, Scores, TaskRecords, score
from judges.spec.families import infer_family
from judges.stats.agreement import alpha

Row = dict[str, Any]


def defined(value: float, digits: int | None = None) -> float | None:
    return None if math.isnan(value) else float(value) if digits is None else float(np.round(value, digits))


def spearman(a: Sequence[float], b: Sequence[float]) -> tuple[float, float]:
    from scipy import stats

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
                "krippendorff_alpha": defined(alpha(votes, np.ones(len(ids))), 4),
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
    named = (j for j in candidates if any(record.get("judge_model") == file.name for record in j.records))
    return next((j for j in candidates if j.path.name == plain_name), None) or next(named, None)


def changes(found: TaskRecords, audit: str) -> list[Row]:
    """The position or the stability summary."""
    key, rows = "swapped_scores" if audit == "position" else "rerun_scores", []
    for file in found.audit_files(audit):
        original = _original(found, audit, file)
        for dimension in found.task.scales if original else ():
            before = original.last(dimension) if original else {}
            after = [(before.get(r["item_id"]), score(r, dimension, key)) for r in file.records]
            if len(deltas := np.array([b - a for a, b in after if a is not None and b is not None])):
                rows.append(
                    {
                        "judge": file.name,
                        "dimension": dimension,
                        "exact_match_rate": np.mean(deltas == 0),
                        "mean_abs_delta": np.abs(deltas).mean(),
                    }
                    | ({"mean_delta": deltas.mean()} if audit == "position" else {})
                    | {"n": len(deltas)}
                )
    return sorted(rows, key=lambda row: (row["judge"], row["dimension"]))


def length(found: TaskRecords) -> Iterator[Row]:
    words = found.words()
    pairs = {
        (judge.name, dimension): (
            np.array([(words.get(r["item_id"], 0), value) for r, value in judge.every(dimension)]).reshape(-1, 2)
        )
        for judge in found.panel + found.audited
        for dimension in found.task.scales
    }
    counts = np.concatenate([pair[:, 0] for pair in pairs.values()] or [np.zeros(0)])
    if not counts.any():
        return
    edges = [0, *np.quantile(counts, [0.33, 0.67]), math.inf]
    for (judge, dimension), pair in pairs.items():
        if len(pair) < 10:
            continue
        about = {"judge": judge, "dimension": dimension}
        for name, low, high in zip(("short", "medium", "long"), edges, edges[1:], strict=False):
            if len(scores := pair[(pair[:, 0] > low) & (pair[:, 0] <= high), 1]):
                deviation = scores.std(ddof=1) if len(scores) > 1 else None
                yield about | {
                    "length_bin": name,
                    "mean_score": scores.mean(),
                    "std_score": deviation,
                    "n": len(scores),
                }
        rho, p = spearman(list(pair[:, 0]), list(pair[:, 1]))
        yield about | {"length_bin": "correlation", "mean_score": defined(rho), "std_score": defined(p), "n": len(pair)}


def family(found: TaskRecords) -> Iterator[Row]:
    from scipy import stats

    for judge in found.panel + found.audited:
        kin = infer_family(judge.name)
        systems = {str(record.get("generator_model")) for record in judge.records}
        related = {system for system in systems if kin and infer_family(system) == kin}
        for dimension in found.task.scales:
            same, other = (
                [v for r, v in judge.every(dimension) if (r.get("generator_model") in related) == side]
                for side in (True, False)
            )
            with warnings.catch_warnings(action="ignore"):
                t, p = stats.ttest_ind(same, other) if same and other else (math.nan, math.nan)
            means = [float(np.mean(scores)) if scores else math.nan for scores in (same, other)]
            figures = {
                "same_family_mean": means[0],
                "diff_family_mean": means[1],
                "delta": means[0] - means[1],
                "t_stat": t,
                "p_value": p,
            }
            yield (
                {"judge": judge.name, "dimension": dimension}
                | {k: defined(v) for k, v in figures.items()}
                | {"n_same": len(same), "n_diff": len(other)}
            )
