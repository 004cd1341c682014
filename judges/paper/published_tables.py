"""The paper's six tables by the published method, with its names, columns, order and rounding."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from judges.backends.prices import dollars
from judges.common.errors import InputError
from judges.output.table import Row
from judges.paper.outline import (
    ALTERED_SCORES,
    MIN_COMMON_ITEMS,
    MIN_ITEMS_FOR_LENGTH,
    PANEL_COLUMN,
    PUBLISHED_BASELINE,
    TF1,
    linear_kappa,
    rho_and_p,
    six_tables,
)
from judges.paper.published_records import ByItem, JudgeFile, RawRecord, TaskRecords, score
from judges.stats.agreement import alpha
from judges.study import layout

O4_MINI_PRICE = (1.1, 4.4)  # dollars per million tokens in and out, at which table 5 bills every baseline
Tasks = Mapping[str, TaskRecords]


def published_tables(tasks: Tasks) -> dict[str, pl.DataFrame]:
    fables = tasks.get(TF1)
    return six_tables(
        _agreement(tasks),
        _against_baselines(tasks),
        _rankings(fables) if fables else (),
        [*_changes(fables, "position"), *_changes(fables, "stability"), *_length(fables)] if fables else (),
        _cost([found for found in tasks.values() if found is not fables]),
        _specialist(tasks),
    )


def _rounded(value: float, digits: int) -> float | None:
    return None if math.isnan(value) else float(np.round(value, digits))


def _kappa(first: ByItem, second: ByItem) -> float | None:
    """The weights are by the positions of the labels that the two judges used, and not by the scale."""
    _, positions = np.unique([(first[key], second[key]) for key in first if key in second], return_inverse=True)
    return linear_kappa(*positions.reshape(-1, 2).T.astype(float))


def _agreement(tasks: Tasks) -> Iterator[Row]:
    for name, found in tasks.items():
        for dimension in found.task.scales if len(found.panel) > 1 else ():
            scores = [judge.last_scored(dimension) for judge in found.panel]
            ids = list(set().union(*scores))
            votes = np.array([[own.get(item_id, math.nan) for item_id in ids] for own in scores])
            pairs = combinations([judge.last(dimension) for judge in found.panel], 2)
            kappas = [kappa for a, b in pairs if (kappa := _kappa(a, b)) is not None]
            yield {
                "task": name,
                "dimension": dimension,
                "krippendorff_alpha": _rounded(float(alpha(votes, np.ones(len(ids)))), 4),
                "mean_weighted_kappa": _rounded(float(np.mean(kappas)), 4) if kappas else None,
            }


def _correlation(a: ByItem, b: ByItem) -> Row | None:
    common = sorted(a.keys() & b.keys())
    if len(common) < MIN_COMMON_ITEMS:
        return None
    rho, p = rho_and_p([a[key] for key in common], [b[key] for key in common])
    return {"spearman_rho": _rounded(rho, 4), "p_value": _rounded(p, 6), "n": len(common)}


def _against_baselines(tasks: Tasks) -> Iterator[Row]:
    for name, found in tasks.items():
        for baseline in found.baselines:
            for dimension in found.task.scales:
                if figures := _correlation(found.medians(dimension), baseline.last_scored(dimension)):
                    yield {"task": name, "proprietary": baseline.name, "dimension": dimension, **figures}


def _composites(scored: Iterable[tuple[str, str, float]], dimensions: list[str]) -> dict[str, float]:
    """From (system, dimension, score): the mean per dimension, then the mean of those."""
    values: dict[str, dict[str, list[float]]] = {}
    for system, dimension, value in scored:
        values.setdefault(system, {}).setdefault(dimension, []).append(value)
    return {system: float(np.mean([np.mean(of[d]) for d in dimensions if d in of])) for system, of in values.items()}


def _generator(record: RawRecord) -> str:
    return str(record.get("generator_model") or "unknown")


def _rankings(found: TaskRecords) -> Iterator[Row]:
    dimensions = found.task.scales
    # An item's generator is that of its first record, in the first file that has it.
    generators = {r["item_id"]: _generator(r) for judge in reversed(found.panel) for r in reversed(judge.records)}
    panel = _composites(
        ((generators[i], d, value) for d in dimensions for i, value in found.medians(d).items()), dimensions
    )
    sources = {PANEL_COLUMN: dict(sorted(panel.items()))} if panel else {}
    for column, judges in ((PUBLISHED_BASELINE, found.baselines), ("selene-mini", found.specialists)):
        if judges:
            sources[column] = _composites(
                ((_generator(r), d, v) for d in dimensions for r, v in judges[0].every(d)), dimensions
            )
    ranks = {column: sorted(scores, key=lambda system: -scores[system]) for column, scores in sources.items()}
    for system in sorted(set().union(*sources.values())):
        row: Row = {"system": system}
        for column, scores in sources.items():
            row[f"composite_{column}"] = scores.get(system)
            row[f"rank_{column}"] = ranks[column].index(system) + 1.0 if system in scores else None
        yield row


def _changes(found: TaskRecords, audit: str) -> list[Row]:
    """Table 4's rows for the audit `position` or `stability`."""
    rows: list[Row] = []
    for altered, original in found.audited(audit):
        for dimension in found.task.scales:
            plain = original.last(dimension)
            pairs = [(plain.get(r["item_id"]), score(r, dimension, ALTERED_SCORES[audit])) for r in altered.records]
            deltas = np.array([after - before for before, after in pairs if before is not None and after is not None])
            if len(deltas):
                figures = {"exact_match_rate": np.mean(deltas == 0), "mean_abs_delta": np.abs(deltas).mean()}
                rows.append({"audit": audit, "judge": altered.name, "dimension": dimension, **figures})
    return sorted(rows, key=lambda row: (row["judge"], row["dimension"]))


def _length(found: TaskRecords) -> Iterator[Row]:
    """Table 4's rows for length: Spearman's rho, pooled over generators. The paper puts it under `mean_abs_delta`."""
    words = found.words()
    for judge in found.examined if any(words.values()) else ():
        for dimension in found.task.scales:
            scored = judge.every(dimension)
            if len(scored) >= MIN_ITEMS_FOR_LENGTH:
                rho, _ = rho_and_p([words.get(record["item_id"], 0) for record, _ in scored], [v for _, v in scored])
                figures = {"exact_match_rate": None, "mean_abs_delta": None if math.isnan(rho) else rho}
                yield {"audit": "length", "judge": judge.name, "dimension": dimension, **figures}


def _cost(priced: list[TaskRecords]) -> Iterator[Row]:
    for found in priced:
        yield from _panel_costs(found)
    for found in priced:
        for judge in found.baselines:
            yield _baseline_cost(found.task.name, judge)


def _panel_costs(found: TaskRecords) -> list[Row]:
    name = found.task.name
    path = found.root / layout.role_folder(name, "primary") / f"{name}_summary.json"
    if not path.exists():
        return []
    try:
        return [
            {
                "task": name,
                "judge": totals["judge"],
                "role": "panel",
                "items": totals["evaluated"],
                "input_tokens": totals.get("total_input_tokens", 0),
                "output_tokens": totals.get("total_output_tokens", 0),
                "elapsed_seconds": totals.get("elapsed_seconds", 0),
                "endpoint": "ollama (local)",
                "estimated_cost_usd": 0.0,
            }
            for totals in json.loads(path.read_bytes())
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not a list of judges' totals. Restore it.") from None


def _baseline_cost(task: str, judge: JudgeFile) -> Row:
    def total(key: str) -> Any:
        values = [record.get(key, 0) for record in judge.records]
        return None if None in values else sum(values)

    tokens_in, tokens_out, milliseconds = total("input_tokens"), total("output_tokens"), total("latency_ms")
    cost = dollars(O4_MINI_PRICE, tokens_in, tokens_out)
    return {
        "task": task,
        "judge": judge.name,
        "role": "proprietary",
        "items": len(judge.records),
        "input_tokens": tokens_in,
        "output_tokens": tokens_out,
        "elapsed_seconds": None if milliseconds is None else round(milliseconds / 1000, 1),
        "endpoint": "openrouter",
        "estimated_cost_usd": None if cost is None else round(cost, 2),
    }


def _specialist(tasks: Tasks) -> Iterator[Row]:
    for name, found in tasks.items():
        if not found.specialists:
            continue
        for dimension in found.task.scales:
            others = {"panel": found.medians(dimension)}
            others.update({baseline.name: baseline.last_scored(dimension) for baseline in found.baselines})
            for other, scores in others.items():
                if figures := _correlation(found.specialists[0].last(dimension), scores):
                    yield {"task": name, "comparison": f"selene_vs_{other}", "dimension": dimension, **figures}
