"""The ranking of systems and the differences between them, all from one estimate."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from judges.output.frames import Row, as_frame
from judges.scores.answers import Answers
from judges.scores.design import best_first, design_of, ranking_row, ranks_of
from judges.scores.leads import PAIRS, Doubt, pair_rows
from judges.spec.task import OVERALL
from judges.stats.arrays import Floats, means_by, present
from judges.stats.ranking import Standings
from judges.stats.system_scores import Sample, SystemScores, samples
from judges.study.ratings import Ratings

# Beyond these, `more_items` is no practical number, and mostly noise.
MAX_GROWTH = 20
MAX_MORE_ITEMS = 50_000

_NEIGHBOURS: dict[str, type] = {
    "system_a": str,
    "system_b": str,
    "difference": float,
    "p_holm": float,
    "separable": bool,
    "more_items": int,
    "reason": str,
}


@dataclass(frozen=True)
class Ranking:
    frames: dict[str, pl.DataFrame]  # ranking, pairs, neighbours and missing
    unlinked: list[str]  # scored, but on too few of the others' prompts to be ranked
    unranked_sets: list[list[str]]  # those of them that can be compared among themselves
    prompts_differ: bool  # among the ranked systems
    shared_prompts: int  # those that two or more systems were scored on
    prompts: int
    prompts_first_lacks: int  # those that another ranked system has, and for which the first has no item
    groups: dict[str, int]  # how many each scored system has
    prompt_shifts: dict[str, list[float]]  # by dimension, what each system gains from allowing for its prompts


def first_systems(ratings: Ratings, overall: Floats) -> list[str]:
    """The system that these item scores rank first, or those that tie; none if they rank nothing."""
    of_system = samples(overall, ratings.systems, ratings.groups)
    design = design_of(of_system, ratings.has_prompts)
    fit = SystemScores(of_system, design.linked)
    lowest = np.nanmin(overall, initial=ratings.task.scale[0])
    scores = {
        ratings.system_names[system]: round(
            float(np.clip(fit.score(system).value or 0, lowest, ratings.task.scale[1])), 10
        )
        for system in design.ranked
    }
    best = max(scores.values(), default=None)
    return sorted(name for name, score in scores.items() if score == best)


def rank_systems(answers: Answers) -> Ranking:
    task, names = answers.task, answers.system_names
    of_system = samples(answers.item_scores[OVERALL].values, answers.systems, answers.groups)
    design = design_of(of_system, answers.has_prompts)
    standings = {
        name: Standings(
            scores, answers.systems, answers.groups, design.linked, task.range_of(name), task.is_share(name)
        )
        for name, scores in answers.item_scores.items()
    }
    overall = standings[OVERALL]
    ranked = best_first(overall, design.ranked, names)
    scored = ranked + best_first(overall, design.unlinked, names)
    prompt_lists = {of_system[system].groups.tobytes() for system in ranked}
    prompts_differ = answers.has_prompts and len(prompt_lists) > 1
    missing = _missing(answers, overall, design.linked)
    pairs = [
        row
        for dimension, of_dimension in standings.items()
        for row in pair_rows(names, dimension, of_dimension, scored, design.comparable)
    ]
    frames = {
        "ranking": _ranking(answers, standings, scored, ranked, missing),
        "pairs": pl.DataFrame(pairs, PAIRS),
        "neighbours": _neighbours(names, overall, ranked, pairs),
        "missing": missing,
    }
    systems_per_group = np.bincount(np.concatenate([sample.groups for sample in of_system]))
    return Ranking(
        frames,
        unlinked=[names[system] for system in design.unlinked],
        unranked_sets=sorted(sorted(names[system] for system in systems) for systems in design.unranked_sets),
        prompts_differ=prompts_differ,
        shared_prompts=int((systems_per_group > 1).sum()),
        prompts=int((systems_per_group > 0).sum()),
        prompts_first_lacks=_prompts_lacking(answers, of_system, ranked) if prompts_differ else 0,
        groups={names[system]: len(of_system[system].groups) for system in scored},
        prompt_shifts={dimension: _prompt_shifts(each) for dimension, each in standings.items()},
    )


def _prompts_lacking(ratings: Ratings, of_system: list[Sample], ranked: list[int]) -> int:
    scored_groups = np.concatenate([of_system[system].groups for system in ranked])
    return len(np.setdiff1d(scored_groups, ratings.groups[ratings.systems == ranked[0]]))


def _prompt_shifts(standings: Standings) -> list[float]:
    own_means = [sample.mean() for sample in standings.fit.samples]
    return [(score.value or 0) - (own.value or 0) for score, own in zip(standings.scores, own_means, strict=True)]


def _missing(answers: Answers, overall: Standings, linked: list[list[int]]) -> pl.DataFrame:
    scored = answers.scored
    unscored = ~scored & answers.due
    if answers.missing_votes.any():
        # Without its gap, it cannot be told which votes an arbiter of disputes should have given.
        voters = answers.voters if answers.task_panel.is_cascade else answers.comparable
        scores = answers.doubting(voters).item_scores[OVERALL]
        overall = Standings(scores, answers.systems, answers.groups, linked, answers.task.scale)
    rows = []
    for system, name in enumerate(answers.system_names):
        own = answers.rows_of_system[system]
        lowest, highest = overall.extremes(system)
        rows.append(
            {
                "system": name,
                "items": len(own),
                "scored": int(scored[own].sum()),
                "unscored": int(unscored[own].sum()),
                "not_asked": int((~answers.due[own]).sum()),
                "missing_votes": int(answers.missing_votes[own].sum()),
                "lowest_score": lowest,
                "highest_score": highest,
            }
        )
    return as_frame(rows)


def _ranking(
    answers: Answers,
    standings: dict[str, Standings],
    scored: list[int],
    ranked: list[int],
    missing: pl.DataFrame,
) -> pl.DataFrame:
    overall = standings[OVERALL]
    ranks = ranks_of(overall, ranked)
    raw_scores = means_by(answers.overall(answers.combined), answers.systems)
    unscored = sorted(set(range(len(answers.system_names))) - set(scored))
    rows = []
    for system in scored + unscored:
        row = ranking_row(overall, system, answers.system_names[system], ranks.get(system))
        for dimension in answers.task.scales:
            row[dimension] = standings[dimension].scores[system].value
        row.setdefault("raw_score", float(raw_scores[system]))  # a dimension of the same name keeps its column
        row.setdefault("unscored", missing["unscored"][system])
        rows.append(row)
    decimals = ["score", "ci_low", "ci_high", *answers.task.scales]
    return as_frame(rows).cast({"rank": pl.Int64}).with_columns(pl.col(decimals).cast(pl.Float64)).fill_nan(None)


def _neighbours(names: list[str], overall: Standings, ranked: list[int], pairs: list[Row]) -> pl.DataFrame:
    by_names = {(row["system_a"], row["system_b"]): row for row in pairs if row["dimension"] == OVERALL}
    rows = []
    for a, b in pairwise(ranked):
        pair = by_names[names[a], names[b]]
        more_items = None
        if pair["reason"] in (Doubt.CHANCE, Doubt.UNSEEN_OUTLIERS):
            more_items = _practical(overall.more_items(a, b, len(ranked)), overall.scores[a].n)
        rows.append({**pair, "separable": pair["reason"] is None, "more_items": more_items})
    return pl.DataFrame(rows, _NEIGHBOURS) if rows else pl.DataFrame()


def _practical(more_items: int | None, items_now: int) -> int | None:
    """The number to two significant digits, if it is one that someone might act on."""
    if more_items is None or more_items > min(MAX_GROWTH * items_now, MAX_MORE_ITEMS):
        return None
    return int(float(f"{more_items:.2g}"))
