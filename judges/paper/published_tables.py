"""The paper's six tables by the published method, with its names, columns, order and rounding."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, combinations, product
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
    change_figures,
    cost_row,
    linear_kappa,
    rho_and_p,
    six_tables,
)
from judges.paper.published_records import ByItem, JudgeFile, RawRecord, TaskRecords, audit_paths, score
from judges.stats.agreement import alpha
from judges.study import layout
from judges.study.published import published_rows

O4_MINI_PRICE = (1.1, 4.4)  # dollars per million tokens in and out, at which table 5 bills every baseline
Tasks = Mapping[str, TaskRecords]


def published_tables(tasks: Tasks) -> dict[str, pl.DataFrame]:
    fables = tasks.get(TF1)
    priced = [found for found in tasks.values() if found is not fables]
    return six_tables(
        _agreement(tasks),
        _against_baselines(tasks),
        _rankings(fables) if fables else (),
        [*_changes(fables, "position"), *_changes(fables, "stability"), *_length(fables)] if fables else (),
        chain(*map(_panel_costs, priced), *map(_baseline_costs, priced)),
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


def _correlation(about: Row, a: ByItem, b: ByItem) -> Iterator[Row]:
    """One row, or none on too few items."""
    if len(common := sorted(a.keys() & b.keys())) >= MIN_COMMON_ITEMS:
        rho, p = rho_and_p([a[key] for key in common], [b[key] for key in common])
        yield about | {"spearman_rho": _rounded(rho, 4), "p_value": _rounded(p, 6), "n": len(common)}


def _against_baselines(tasks: Tasks) -> Iterator[Row]:
    for name, found in tasks.items():
        for baseline, dimension in product(found.baselines, found.task.scales):
            about = {"task": name, "proprietary": baseline.name, "dimension": dimension}
            yield from _correlation(about, found.medians(dimension), baseline.last_scored(dimension))


def _composites(scored: Iterable[tuple[str, str, float]]) -> dict[str, float]:
    """From (system, dimension, score): the mean per dimension, then the mean of those."""
    values: dict[str, dict[str, list[float]]] = {}
    for system, dimension, value in scored:
        values.setdefault(system, {}).setdefault(dimension, []).append(value)
    return {system: float(np.mean([np.mean(own) for own in of.values()])) for system, of in values.items()}


def _generator(record: RawRecord) -> str:
    return str(record.get("generator_model") or "unknown")


def _rankings(found: TaskRecords) -> Iterator[Row]:
    dimensions = found.task.scales
    # An item's generator is that of its first record, in the first file that has it.
    generators = {r["item_id"]: _generator(r) for judge in reversed(found.panel) for r in reversed(judge.records)}
    panel = _composites((generators[i], d, value) for d in dimensions for i, value in found.medians(d).items())
    sources = {PANEL_COLUMN: dict(sorted(panel.items()))} if panel else {}
    for column, judges in ((PUBLISHED_BASELINE, found.baselines), ("selene-mini", found.specialists)):
        if judges:
            sources[column] = _composites((_generator(r), d, v) for d in dimensions for r, v in judges[0].every(d))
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
    for path, plain_name in audit_paths(found.root, found.task.name, audit):
        altered = JudgeFile(path, list(published_rows(path)))
        if not altered.records:
            continue
        # The plain records that go with it: by the file's name, or by any name in them.
        originals = [judge for judge in found.examined if judge.path.name == plain_name]
        originals += [own for own in found.examined if any(r.get("judge_model") == altered.name for r in own.records)]
        for dimension in found.task.scales if originals else ():
            plain = originals[0].last(dimension)
            pairs = [(plain.get(r["item_id"]), score(r, dimension, ALTERED_SCORES[audit])) for r in altered.records]
            deltas = np.array([after - before for before, after in pairs if before is not None and after is not None])
            if len(deltas):
                rows.append({"audit": audit, "judge": altered.name, "dimension": dimension, **change_figures(deltas)})
    return sorted(rows, key=lambda row: (row["judge"], row["dimension"]))


def _length(found: TaskRecords) -> Iterator[Row]:
    """Table 4's rows for length: Spearman's rho, pooled over generators. The paper puts it under `mean_abs_delta`."""
    path = found.root / layout.samples(found.task.name)
    samples = published_rows(path) if path.exists() else ()
    words = {sample["item_id"]: len((sample.get("fable") or "").split()) for sample in samples}
    for judge in found.examined if any(words.values()) else ():
        for dimension in found.task.scales:
            scored = judge.every(dimension)
            if len(scored) >= MIN_ITEMS_FOR_LENGTH:
                rho, _ = rho_and_p([words.get(record["item_id"], 0) for record, _ in scored], [v for _, v in scored])
                figures = {"exact_match_rate": None, "mean_abs_delta": None if math.isnan(rho) else rho}
                yield {"audit": "length", "judge": judge.name, "dimension": dimension, **figures}


def _panel_costs(found: TaskRecords) -> Iterator[Row]:
    name = found.task.name
    path = found.root / layout.role_folder(name, "primary") / f"{name}_summary.json"
    try:
        for totals in json.loads(path.read_bytes()) if path.exists() else ():
            used = [totals.get(key, 0) for key in ("total_input_tokens", "total_output_tokens", "elapsed_seconds")]
            yield cost_row(name, totals["judge"], "panel", totals["evaluated"], *used, "ollama (local)", 0.0)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is not a list of judges' totals. Restore it.") from None


def _baseline_costs(found: TaskRecords) -> Iterator[Row]:
    for judge in found.baselines:
        tokens_in, tokens_out, latency = (_total(judge, key) for key in ("input_tokens", "output_tokens", "latency_ms"))
        used = len(judge.records), tokens_in, tokens_out, None if latency is None else round(latency / 1000, 1)
        cost = dollars(O4_MINI_PRICE, tokens_in, tokens_out)
        yield cost_row(found.task.name, judge.name, "proprietary", *used, "openrouter", cost and round(cost, 2))


def _total(judge: JudgeFile, key: str) -> Any:
    values = [record.get(key, 0) for record in judge.records]
    return None if None in values else sum(values)


def _specialist(tasks: Tasks) -> Iterator[Row]:
    for name, found in tasks.items():
        for dimension in found.task.scales if found.specialists else ():
            others = {"panel": found.medians(dimension)}
            others.update({baseline.name: baseline.last_scored(dimension) for baseline in found.baselines})
            for other, scores in others.items():
                about = {"task": name, "comparison": f"selene_vs_{other}", "dimension": dimension}
                yield from _correlation(about, found.specialists[0].last(dimension), scores)
