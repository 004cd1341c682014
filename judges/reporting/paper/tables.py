"""The paper's six tables, with the published names, columns, order and rounding."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from judges.reporting.paper import summaries
from judges.reporting.paper.records import JudgeFile, Scores, TaskRecords
from judges.reporting.paper.summaries import Row, defined, spearman
from judges.spec.errors import InputError
from judges.study import layout

TF1 = "tf1_generation"
Tasks = Mapping[str, TaskRecords]


def _correlation(a: Scores, b: Scores) -> Iterator[Row]:
    common = sorted(a.keys() & b.keys())
    if len(common) >= 5:
        rho, p = spearman([a[key] for key in common], [b[key] for key in common])
        yield {"spearman_rho": defined(rho, 4), "p_value": defined(p, 6), "n": len(common)}


def _agreement(tasks: Tasks) -> Iterator[Row]:
    for name, found in tasks.items():
        for row in (summaries.agreement(found) or {}).get("agreement", ()):
            yield {"task": name} | {key: row[key] for key in ("dimension", "krippendorff_alpha", "mean_weighted_kappa")}


def _against_baselines(tasks: Tasks) -> Iterator[Row]:
    for name, found in tasks.items():
        for baseline in found.baselines:
            for dimension in found.task.scales:
                for figures in _correlation(found.medians(dimension), baseline.last_scored(dimension)):
                    yield {"task": name, "proprietary": baseline.name, "dimension": dimension} | figures


def _composites(scored: Iterable[tuple[str, str, float]], dimensions: list[str]) -> dict[str, float]:
    """From (system, dimension, score): the mean per dimension, then the mean of those."""
    values: dict[str, dict[str, list[float]]] = {}
    for system, dimension, value in scored:
        values.setdefault(system, {}).setdefault(dimension, []).append(value)
    return {system: float(np.mean([np.mean(of[d]) for d in dimensions if d in of])) for system, of in values.items()}


def _generator(record: Mapping[str, Any]) -> str:
    return str(record.get("generator_model") or "unknown")


def _rankings(tasks: Tasks) -> Iterator[Row]:
    if TF1 not in tasks:
        return
    found, dimensions = tasks[TF1], tasks[TF1].task.scales
    # An item's generator is that of its first record, in the first file that has it.
    generators = {r["item_id"]: _generator(r) for judge in reversed(found.panel) for r in reversed(judge.records)}
    panel = _composites(
        ((generators[i], d, value) for d in dimensions for i, value in found.medians(d).items()), dimensions
    )
    sources = {"panel_median": dict(sorted(panel.items()))} if panel else {}
    for column, judges in (("o4-mini", found.baselines), ("selene-mini", found.specialists)):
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


def _bias(tasks: Tasks) -> Iterator[Row]:
    if TF1 not in tasks:
        return
    for audit in ("position", "stability"):
        for row in summaries.changes(tasks[TF1], audit):
            yield (
                {"audit": audit}
                | {key: row[key] for key in ("judge", "dimension", "exact_match_rate", "mean_abs_delta")}
            )
    for row in summaries.length(tasks[TF1]):
        if row["length_bin"] == "correlation":
            yield {
                "audit": "length",
                "judge": row["judge"],
                "dimension": row["dimension"],
                "exact_match_rate": None,
                "mean_abs_delta": row["mean_score"],
            }


def _sum(judge: JudgeFile, key: str) -> Any:
    values = [record.get(key, 0) for record in judge.records]
    return None if None in values else sum(values)


def _cost(tasks: Tasks) -> Iterator[Row]:
    columns = (
        "task",
        "judge",
        "role",
        "items",
        "input_tokens",
        "output_tokens",
        "elapsed_seconds",
        "endpoint",
        "estimated_cost_usd",
    )
    priced = {name: found for name, found in tasks.items() if name != TF1}
    for name, found in priced.items():
        path = found.root / layout.role_folder(name, "primary") / f"{name}_summary.json"
        try:
            for s in json.loads(path.read_bytes()) if path.exists() else ():
                totals = (s.get(key, 0) for key in ("total_input_tokens", "total_output_tokens", "elapsed_seconds"))
                yield dict(
                    zip(
                        columns,
                        (name, s["judge"], "panel", s["evaluated"], *totals, "ollama (local)", 0.0),
                        strict=True,
                    )
                )
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{path} is not a list of judges' totals. Restore it.") from None
    for name, found in priced.items():
        for judge in found.baselines:
            tokens_in, tokens_out, milliseconds = (
                _sum(judge, key) for key in ("input_tokens", "output_tokens", "latency_ms")
            )
            cost = None if None in (tokens_in, tokens_out) else round((tokens_in * 1.1 + tokens_out * 4.4) / 1e6, 2)
            seconds = None if milliseconds is None else round(milliseconds / 1000, 1)
            yield dict(
                zip(
                    columns,
                    (
                        name,
                        judge.name,
                        "proprietary",
                        len(judge.records),
                        tokens_in,
                        tokens_out,
                        seconds,
                        "openrouter",
                        cost,
                    ),
                    strict=True,
                )
            )


def _specialist(tasks: Tasks) -> Iterator[Row]:
    for name, found in tasks.items():
        for dimension in found.task.scales if found.specialists else ():
            others = {"panel": found.medians(dimension)} | {b.name: b.last_scored(dimension) for b in found.baselines}
            for other, scores in others.items():
                for figures in _correlation(found.specialists[0].last(dimension), scores):
                    yield {"task": name, "comparison": f"selene_vs_{other}", "dimension": dimension} | figures


@dataclass(frozen=True)
class PaperTable:
    rows: Callable[[Tasks], Iterable[Row]]
    keys: tuple[str, ...]
    needs: str


TABLES = {
    "table1_panel_agreement": PaperTable(
        _agreement, ("task", "dimension"), "`judges run tf1` (or tf2, tf3) with two or more panel members"
    ),
    "table2_panel_vs_proprietary": PaperTable(
        _against_baselines,
        ("task", "proprietary", "dimension"),
        "`judges run` with a panel and `baselines`, on 5 or more items",
    ),
    "table3_system_rankings": PaperTable(_rankings, ("system",), "`judges run tf1`"),
    "table4_bias_audit": PaperTable(
        _bias, ("audit", "judge", "dimension"), "`judges audit tf1 --only position,stability`"
    ),
    "table5_cost": PaperTable(_cost, ("task", "judge", "role"), "`judges run tf2` or `judges run tf3`"),
    "table6_selene_comparison": PaperTable(
        _specialist, ("task", "comparison", "dimension"), "`judges run` with `specialists`, on 5 or more items"
    ),
}


def as_frame(rows: Iterable[Row]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), infer_schema_length=None, strict=False)


def headline(ranks: Iterable[Mapping[str, Any]]) -> Row | None:
    """The panel's ranking against the baseline's, from the rows of table 3."""
    from scipy import stats

    pairs = [(row.get("rank_panel_median"), row.get("rank_o4-mini")) for row in ranks]
    both = [(float(a), float(b)) for a, b in pairs if a and b]
    if len(both) < 3:
        return None
    panel, baseline = zip(*both, strict=True)
    rho, p = spearman(panel, baseline)
    return {"rho": rho, "p_value": p, "tau": float(stats.kendalltau(panel, baseline)[0]), "systems": len(both)}
