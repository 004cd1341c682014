"""The paper's six tables, with the published names, columns, order and rounding. They serve only to check it."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from judges.output.frames import Row
from judges.paper import summaries
from judges.paper.records import JudgeFile, Scores, TaskRecords
from judges.paper.summaries import defined, spearman
from judges.spec.errors import InputError
from judges.study import layout

TF1 = "tf1_generation"
RANKINGS = "table3_system_rankings"
PANEL_COLUMN = "panel_median"
PUBLISHED_BASELINE = "o4-mini"
MIN_COMMON_ITEMS = 5
O4_MINI_PRICE = (1.1, 4.4)  # dollars per million tokens in and out, at which table 5 bills every baseline
Tasks = Mapping[str, TaskRecords]


def _correlation(a: Scores, b: Scores) -> Row | None:
    common = sorted(a.keys() & b.keys())
    if len(common) < MIN_COMMON_ITEMS:
        return None
    rho, p = spearman([a[key] for key in common], [b[key] for key in common])
    return {"spearman_rho": defined(rho, 4), "p_value": defined(p, 6), "n": len(common)}


def _agreement(tasks: Tasks) -> Iterator[Row]:
    for name, found in tasks.items():
        yield from ({"task": name, **row} for row in summaries.agreement(found))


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


def _generator(record: Mapping[str, Any]) -> str:
    return str(record.get("generator_model") or "unknown")


def _rankings(tasks: Tasks) -> Iterator[Row]:
    if TF1 not in tasks:
        return
    found = tasks[TF1]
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


def _bias(tasks: Tasks) -> Iterator[Row]:
    if TF1 not in tasks:
        return

    def table_row(audit: str, row: Row, exact_match_rate: float | None, mean_abs_delta: float | None) -> Row:
        return {
            "audit": audit,
            "judge": row["judge"],
            "dimension": row["dimension"],
            "exact_match_rate": exact_match_rate,
            "mean_abs_delta": mean_abs_delta,
        }

    for audit in ("position", "stability"):
        for row in summaries.changes(tasks[TF1], audit):
            yield table_row(audit, row, row["exact_match_rate"], row["mean_abs_delta"])
    for row in summaries.length_correlations(tasks[TF1]):
        yield table_row("length", row, None, row["rho"])  # the paper puts rho in this column


def _cost(tasks: Tasks) -> Iterator[Row]:
    priced = [found for name, found in tasks.items() if name != TF1]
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

    tokens_in = total("input_tokens")
    tokens_out = total("output_tokens")
    milliseconds = total("latency_ms")
    cost = None
    if tokens_in is not None and tokens_out is not None:
        cost = round((tokens_in * O4_MINI_PRICE[0] + tokens_out * O4_MINI_PRICE[1]) / 1e6, 2)
    return {
        "task": task,
        "judge": judge.name,
        "role": "proprietary",
        "items": len(judge.records),
        "input_tokens": tokens_in,
        "output_tokens": tokens_out,
        "elapsed_seconds": None if milliseconds is None else round(milliseconds / 1000, 1),
        "endpoint": "openrouter",
        "estimated_cost_usd": cost,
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


@dataclass(frozen=True)
class PaperTable:
    rows: Callable[[Tasks], Iterable[Row]]
    keys: tuple[str, ...]  # the columns that identify a row


TABLES = {
    "table1_panel_agreement": PaperTable(_agreement, ("task", "dimension")),
    "table2_panel_vs_proprietary": PaperTable(_against_baselines, ("task", "proprietary", "dimension")),
    RANKINGS: PaperTable(_rankings, ("system",)),
    "table4_bias_audit": PaperTable(_bias, ("audit", "judge", "dimension")),
    "table5_cost": PaperTable(_cost, ("task", "judge", "role")),
    "table6_selene_comparison": PaperTable(_specialist, ("task", "comparison", "dimension")),
}


def headline(ranks: Iterable[Mapping[str, Any]], baseline: str) -> Row | None:
    """The panel's ranking against a baseline's, from the rows of table 3."""
    pairs = [(row.get(f"rank_{PANEL_COLUMN}"), row.get(f"rank_{baseline}")) for row in ranks]
    both = [(float(a), float(b)) for a, b in pairs if a and b]
    if len(both) < 3:
        return None
    ours, theirs = zip(*both, strict=True)
    rho, p = spearman(ours, theirs)
    if math.isnan(rho):
        return None
    p = max(p, 2 / math.factorial(len(both)))  # so few systems fall in the same order by luck this often
    return {"rho": rho, "p_value": p, "tau": float(stats.kendalltau(ours, theirs)[0]), "systems": len(both)}
