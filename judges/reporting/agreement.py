"""How far the judges agree, and why not."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from judges.reporting.analysis import Analysis
from judges.spec.errors import some
from judges.spec.task import OVERALL
from judges.stats.agreement import agreement
from judges.stats.arrays import Floats, present
from judges.stats.diagnosis import GOOD_ALPHA, is_constant, shares
from judges.study.ratings import Ratings

SCHEMA: dict[str, type] = {
    "dimension": str,
    "statistic": str,
    "value": float,
    "ci_low": float,
    "ci_high": float,
    "n": int,
    "reason": str,
}
MAX_JUDGES_FOR_PAIRS = 12
_CAUSES = {
    "offset": "an offset: some judges are more lenient than others, which does not harm a ranking",
    "compression": "compression: some judges use a narrower part of the scale, so try --aggregate mean or expected",
    "disagreement": "real disagreement on which items are better, so one item's score says little",
}


def votes_by_dimension(ratings: Ratings, labels: Sequence[str]) -> dict[str, Floats]:
    """A row per judge, for each dimension."""
    votes = np.array([ratings.scores[label] for label in labels]).reshape(
        len(labels), len(ratings.ids), len(ratings.task.dimensions)
    )
    return {name: votes[:, :, n] for n, name in enumerate(ratings.task.dimensions)}


def agreement_rows(ratings: Ratings, labels: Sequence[str]) -> Iterator[dict[str, Any]]:
    for name, votes in votes_by_dimension(ratings, labels).items():
        dimension = ratings.task.dimensions[name]
        low, high = dimension.bounds
        for statistic, estimate in agreement(votes, ratings.groups, low, high, nominal=dimension.nominal).items():
            floor = 0 if statistic.endswith("agreement") else -1
            reason = estimate.reason if len(labels) > 1 else "needs two judges"
            yield {"dimension": name, "statistic": statistic, **estimate.columns("value", floor, 1), "reason": reason}


def _diagnosis(labels: Sequence[str], votes: Floats, alpha: float | None) -> dict[str, Any]:
    constant = [label for label, scores in zip(labels, votes, strict=True) if is_constant(scores)]
    split = shares(votes)
    parts = vars(split) if split else dict.fromkeys(_CAUSES, 0.0)
    causes = sorted(parts, key=lambda cause: -parts[cause])
    if alpha is None:
        cause, said = (
            ("no variation", "Every judge gives every item the same score")
            if constant
            else ("no overlap", "No item has two scores")
        )
    elif alpha >= GOOD_ALPHA and not constant:
        cause, said = "none", "The judges agree"
    elif constant:
        cause, said = (
            "constant judge",
            f"{some(constant)} gives nearly every item the same score, which holds alpha down whatever the others do",
        )
    else:
        cause, said = causes[0], f"Mostly {_CAUSES[causes[0]]}"
        said += f". Also {_CAUSES[causes[1]].split(':')[0].split(' on ')[0]}" if parts[causes[1]] >= 0.25 else ""
    return {
        "alpha": alpha,
        "cause": cause,
        **{f"{name}_share": part if split else None for name, part in parts.items()},
        "reading": said + ".",
    }


def readings(diagnosis: pl.DataFrame) -> pl.DataFrame:
    """Each reading once, with the dimensions that it holds for."""
    joined = diagnosis.group_by("reading", maintain_order=True).agg(dimensions=pl.col("dimension").str.join(", "))
    return joined.select("dimensions", "reading")


def add_agreement(analysis: Analysis) -> None:
    ratings, labels = analysis.ratings, analysis.comparable
    table = analysis.frames["agreement"] = pl.DataFrame(agreement_rows(ratings, labels), SCHEMA)
    if partial := analysis.partial_arbiters:
        analysis.warnings.append(
            f"{some(partial)} saw only disputed items, so it votes but is left out of agreement and of each comparison"
            " of judges."
        )
        if analysis.how != "median":
            analysis.warnings.append(
                "A mean takes in the arbiter's leniency on disputed items alone. Use the median with --arbiter"
                " disputes."
            )
    pairs = combinations(labels, 2) if len(labels) <= MAX_JUDGES_FOR_PAIRS else ()
    analysis.add(
        "agreement_pairs",
        [{"judge_a": a, "judge_b": b, **row} for a, b in pairs for row in agreement_rows(ratings, [a, b])],
    )
    if len(labels) < 2:
        analysis.summary["agreement"] = (
            "One judge gave these scores, so there is no second opinion to check it against." if labels else ""
        )
        return
    alphas = dict(table.filter(statistic="krippendorff_alpha").select("dimension", "value").rows())
    votes = votes_by_dimension(ratings, labels)
    rows = [{"dimension": name, **_diagnosis(labels, votes[name], alphas[name])} for name in ratings.task.scales]
    analysis.add("diagnosis", rows)
    defined = [alphas[name] for name in ratings.task.scales or alphas if alphas[name] is not None]
    if not defined:
        analysis.summary["agreement"] = f"Agreement cannot be measured: {table['reason'][0]}."
        return
    level = "well" if min(defined) >= GOOD_ALPHA else "in part" if np.mean(defined) >= 0.4 else "little"
    span = " to ".join(dict.fromkeys(f"{value:.2f}" for value in (min(defined), max(defined))))
    causes = [str(row["cause"]) for row in rows if row["cause"] != "none"]
    main = max(causes, key=causes.count, default=None)
    why = f" The main cause is {_CAUSES.get(main, f'a {main}' if main == 'constant judge' else main)}." if main else ""
    analysis.summary["agreement"] = f"The {len(labels)} judges agree {level} on single items (alpha {span}).{why}"


def add_scale_use(analysis: Analysis) -> None:
    ratings, rows = analysis.ratings, []
    for label, seat in ratings.entry.members().items():
        flat = []
        for name, scores in ratings.by_dimension(ratings.scores[label]).items():
            if len(scores := scores[present(scores)]):
                flat += [name] if name != OVERALL and len(scores) >= 5 and is_constant(scores) else []
                rows.append(
                    {"judge": label, "role": seat.judge.role, "dimension": name, "mean": scores.mean()}
                    | {
                        "sd": scores.std(ddof=1) if len(scores) > 1 else None,
                        "lowest": scores.min(),
                        "highest": scores.max(),
                    }
                    | {"constant": is_constant(scores), "n": len(scores)}
                )
        if (
            flat
            and label not in analysis.partial_arbiters
            and not (analysis.how == "expected" and label in ratings.entry.voters)
        ):
            analysis.warnings.append(
                f"{label} gives nearly every item the same score on {some(flat)}, so it is uninformative there."
            )
    analysis.add("scale_use", rows)
