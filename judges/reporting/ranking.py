"""The ranking of systems, the differences between them, and what would make it mislead."""

from itertools import combinations, pairwise
from typing import Any

import numpy as np
import polars as pl

from judges.reporting.analysis import Analysis
from judges.spec.errors import count, some
from judges.spec.task import OVERALL
from judges.stats.arrays import FEW_GROUPS, LEVEL, MIN_GROUPS, Floats, means_by, present
from judges.stats.means import adjusted_means, holm, sample_needed
from judges.stats.ranking import Comparison, Sample, compare, sample

MAX_SYSTEMS_FOR_ALL_PAIRS = 60
PAIRS: dict[str, type] = {
    **{"system_a": str, "system_b": str, "dimension": str},
    **dict.fromkeys(("difference", "ci_low", "ci_high", "p_holm", "win_rate"), float),
    **{"n": int, "paired": bool},
}


def add_items(analysis: Analysis) -> None:
    ratings = analysis.ratings
    votes = np.sum(
        [ratings.answered(label) for label in ratings.entry.voters] or np.zeros((1, len(ratings.ids))), axis=0
    )
    about = {
        "item_id": ratings.ids,
        "system": pl.Series(ratings.system_names).gather(ratings.systems),
        "votes": votes.astype(int),
    }
    analysis.frames["items"] = pl.DataFrame(about).hstack(ratings.frame(analysis.panel)).filter(pl.col("votes") > 0)


def add_ranking(analysis: Analysis) -> None:
    ratings = analysis.ratings
    dimensions, names, dropped = ratings.by_dimension(analysis.panel), ratings.system_names, ratings.entry.dropped
    members = [np.flatnonzero(ratings.systems == n) for n in range(len(names))]
    samples = {d: [sample(values[rows], ratings.groups[rows]) for rows in members] for d, values in dimensions.items()}
    overall = samples[OVERALL]
    scored = [n for n in range(len(names)) if overall[n].mean.n]
    uneven = len({overall[n].groups.tobytes() for n in scored}) > 1
    adjusted = adjusted_means(dimensions[OVERALL], ratings.systems, ratings.groups) if uneven else None

    def standing(n: int) -> tuple[bool, float]:
        """A system that stopped early was scored on fewer groups, so its plain mean does not compare."""
        value = adjusted[n] if dropped and adjusted is not None else overall[n].mean.value
        return names[n] in dropped, -round(float(value or 0), 10)

    order = sorted(scored, key=lambda n: (standing(n), names[n]))
    first_at = {standing(n): place for place, n in reversed(list(enumerate(order, 1)))}
    rows: list[dict[str, Any]] = []
    for n in order + [n for n in range(len(names)) if n not in scored]:
        estimate = overall[n].mean.columns("score", *ratings.task.scale)
        rows.append(
            {"system": names[n], **estimate, "rank": first_at[standing(n)] if n in scored else None}
            | {d: samples[d][n].mean.value for d in ratings.task.scales}
            | {"adjusted_score": None if adjusted is None or n not in scored else float(adjusted[n])}
        )
    schema = {"system": str, "score": float, "ci_low": float, "ci_high": float, "rank": int, "n": int}
    analysis.frames["ranking"] = pl.DataFrame(
        rows, schema | dict.fromkeys([*ratings.task.scales, "adjusted_score"], float)
    )
    _add_pairs(analysis, order, samples)
    _warn(analysis, dimensions[OVERALL], [overall[n] for n in order], uneven, adjusted is not None)
    _summarise(analysis)


def _add_pairs(analysis: Analysis, order: list[int], samples: dict[str, list[Sample]]) -> None:
    names = analysis.ratings.system_names
    tests = len(order) * (len(order) - 1) // 2
    pairs = list(combinations(order, 2) if len(order) <= MAX_SYSTEMS_FOR_ALL_PAIRS else pairwise(order))
    rows, overall = [], dict[tuple[int, int], tuple[Comparison, float | None]]()
    for dimension, of_system in samples.items():
        compared = [compare(of_system[a], of_system[b]) for a, b in pairs]
        for (a, b), c, p in zip(pairs, compared, holm([c.difference.p_value() for c in compared], tests), strict=True):
            about = {"system_a": names[a], "system_b": names[b], "dimension": dimension}
            rows.append(
                about | c.difference.columns("difference") | {"p_holm": p, "win_rate": c.win_rate, "paired": c.paired}
            )
            overall.setdefault((a, b), (c, p))
    analysis.frames["pairs"] = pl.DataFrame(rows, PAIRS)
    neighbours: list[dict[str, object]] = []
    for a, b in pairwise(order):
        (comparison, p), difference = overall[a, b], overall[a, b][0].difference
        separable = p is not None and p < 1 - LEVEL and (difference.value or 0) > 0
        needed = None if separable else sample_needed(difference, abs(difference.value or 0), tests)
        per_draw = samples[OVERALL][a].mean.n / len(samples[OVERALL][a].groups) if comparison.paired else 1
        more = needed and round((needed - difference.n) * per_draw)
        neighbours.append(
            {
                "system_a": names[a],
                "system_b": names[b],
                "difference": difference.value,
                "p_holm": p,
                "separable": separable,
                "more_items": more,
            }
        )
    analysis.add("neighbours", neighbours)


def _warn(analysis: Analysis, overall: Floats, samples: list[Sample], uneven: bool, adjusted: bool) -> None:
    ratings, warn = analysis.ratings, analysis.warnings.append
    answered, dropped = present(overall), ratings.entry.dropped
    if not answered.all() and not dropped:
        warn(
            f"{answered.sum():,} of {count(len(overall), 'item')} are in the ranking. The rest lack a whole answer from"
            " more than half of the panel."
        )
    groups = min((len(s.groups) for s in samples), default=FEW_GROUPS + 1)
    if groups < MIN_GROUPS:
        warn(
            f"A system with fewer than {MIN_GROUPS} groups has no interval, and one here has {groups}. Score more"
            " prompts."
        )
    elif groups <= FEW_GROUPS:
        warn(
            f"Only {groups} groups for some systems, so the intervals are rough. Score more than {FEW_GROUPS} prompts."
        )
    if dropped:
        warn(
            f"{count(len(dropped), 'system')} stopped early, and rank below those left. Ranks follow `adjusted_score`,"
            " which allows for the groups that each missed. Intervals and p-values do not allow for the stopping."
        )
    elif uneven and any(item.group for item in ratings.items.values()):
        remedy = (
            "`adjusted_score` allows for that, and pairs use shared prompts"
            if adjusted
            else "their scores mix quality with how hard their prompts are"
        )
        warn(f"The systems were not all scored on the same prompts: {remedy}.")
    coverage = {
        label: means_by(ratings.answered(label)[answered].astype(float), ratings.systems[answered])
        for label in analysis.comparable
    }
    if patchy := [
        label for label, share in coverage.items() if len(share) and np.nanmax(share) - np.nanmin(share) > 0.05
    ]:
        warn(
            f"The systems were scored by different judges: {some(patchy)} missed more of some systems than of others,"
            " so leniency can pass for quality. Fill the gaps."
        )


def _summarise(analysis: Analysis) -> None:
    ranked = analysis.frames["ranking"].drop_nulls("rank").to_dicts()
    if not ranked:
        analysis.summary["best"] = "No item has an answer from more than half of the panel, so there is no ranking."
        return
    best, (low, high) = ranked[0], analysis.ratings.task.scale
    interval = f" (95% interval {best['ci_low']:.2f} to {best['ci_high']:.2f})" if best["ci_low"] is not None else ""
    score = f"{best['score']:.2f} on a scale of {low} to {high}{interval}"
    if len(ranked) == 1:
        analysis.summary["best"] = f"There is one system, {best['system']}. It scores {score}."
        return
    firsts = [row["system"] for row in ranked if row["rank"] == 1]
    analysis.summary["best"] = (
        f"{some(firsts, 3, ' and ')} {'tie for' if firsts[1:] else 'ranks'} first of {len(ranked)}, with {score}."
    )
    against = analysis.frames["pairs"].filter(system_a=best["system"], dimension=OVERALL).to_dicts()
    close = [r["system_b"] for r in against if r["p_holm"] is None or r["p_holm"] >= 1 - LEVEL or r["difference"] <= 0]
    more = analysis.frames["neighbours"]["more_items"][0]
    if dropped := analysis.ratings.entry.dropped:
        left = [row["system"] for row in ranked if row["system"] not in dropped]
        sure = (
            f"Not separable: {some(left, 10)}. Each other system was surely beaten."
            if left[1:]
            else "It surely beats every other system."
        )
    elif all(row["p_holm"] is None for row in against):
        sure = "There are too few groups to tell whether that lead is real."
    elif close:
        sure = f"It cannot be told apart from {some(close, 3, ' or ' if len(close) <= 3 else ', ')}."
        sure += f" About {more:,} more items per system would settle the top two, if their gap is real." if more else ""
    else:
        sure = (
            f"Its lead over every other system is beyond chance; the nearest is {against[0]['difference']:.2f} points"
            " behind."
        )
    analysis.summary["sure"] = sure
