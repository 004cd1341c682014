"""The ranking of systems and the differences between them, all from one estimate."""

import math
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations, pairwise

import numpy as np
import polars as pl

from judges.analysis.answers import Answers
from judges.analysis.frames import Row, as_frame
from judges.spec.task import OVERALL
from judges.stats.arrays import LEVEL, Floats, means_by, present
from judges.stats.means import holm
from judges.stats.ranking import Standings, adjusted_p_values, win_rate
from judges.stats.system_scores import Sample, SystemScores, linked_sets, samples
from judges.study.ratings import Ratings

MAX_SYSTEMS_FOR_ALL_PAIRS = 60
# Beyond these, `more_items` is no practical number, and mostly noise.
MAX_GROWTH = 20
MAX_MORE_ITEMS = 50_000

_PAIRS: dict[str, type] = {
    "system_a": str,
    "system_b": str,
    "dimension": str,
    "difference": float,
    "ci_low": float,
    "ci_high": float,
    "p_holm": float,
    "win_rate": float,
    "n": int,
    "paired": bool,
    "reason": str,
}
_NEIGHBOURS: dict[str, type] = {
    "system_a": str,
    "system_b": str,
    "difference": float,
    "p_holm": float,
    "separable": bool,
    "more_items": int,
    "reason": str,
}


class Doubt(StrEnum):
    """Why a difference is not beyond chance."""

    DIFFERENT_PROMPTS = "different prompts"
    FEW_GROUPS = "too few groups"
    CHANCE = "within chance"
    UNSEEN_OUTLIERS = "too few groups to rule out rare outliers"
    MISSING_ANSWERS = "missing answers"
    REVERSED_ON_SHARED = "reversed on the shared prompts"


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


@dataclass(frozen=True)
class _Design:
    """Which systems can be compared, and how."""

    ranked: list[int]
    linked: list[list[int]]  # the sets within which prompts are allowed for; none where the items have no prompts
    unlinked: list[int]  # scored, but not ranked

    @property
    def unranked_sets(self) -> list[list[int]]:
        return [systems for systems in self.linked if systems != self.ranked]


def _design(ratings: Ratings, of_system: list[Sample]) -> _Design:
    scored = [system for system, sample in enumerate(of_system) if len(sample.groups)]
    if not ratings.has_prompts or len(scored) < 2:
        return _Design(scored, [], [])
    linked = linked_sets(of_system)
    largest = max(linked, key=len, default=[])
    ranked = largest if 2 * len(largest) > len(scored) else []
    return _Design(ranked, linked, sorted(set(scored) - set(ranked)))


def first_systems(ratings: Ratings, overall: Floats) -> list[str]:
    """The system that these item scores rank first, or those that tie; none if they rank nothing."""
    of_system = samples(overall, ratings.systems, ratings.groups)
    design = _design(ratings, of_system)
    fit = SystemScores(of_system, design.linked)
    scores = {
        ratings.system_names[system]: round(float(np.clip(fit.score(system).value or 0, *ratings.task.scale)), 10)
        for system in design.ranked
    }
    best = max(scores.values(), default=None)
    return sorted(name for name, score in scores.items() if score == best)


def rank_systems(answers: Answers) -> Ranking:
    ratings = answers.ratings
    names = ratings.system_names
    of_system = samples(answers.item_scores[OVERALL].values, ratings.systems, ratings.groups)
    design = _design(ratings, of_system)
    standings = {
        dimension: Standings(scores, ratings.systems, ratings.groups, design.linked, ratings.task.scale)
        for dimension, scores in answers.item_scores.items()
    }
    overall = standings[OVERALL]

    def best_first(systems: list[int]) -> list[int]:
        return sorted(systems, key=lambda system: (-round(overall.scores[system].value or 0, 10), names[system]))

    ranked = best_first(design.ranked)
    scored = ranked + best_first(design.unlinked)
    prompt_lists = {of_system[system].groups.tobytes() for system in ranked}
    prompts_differ = ratings.has_prompts and len(prompt_lists) > 1
    missing = _missing(answers, overall)
    pairs = [
        row
        for dimension, of_dimension in standings.items()
        for row in _pair_rows(names, dimension, of_dimension, scored, [ranked, *design.unranked_sets])
    ]
    frames = {
        "ranking": _ranking(answers, standings, scored, ranked, prompts_differ, missing),
        "pairs": pl.DataFrame(pairs, _PAIRS),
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
        prompts_first_lacks=_prompts_lacking(ratings, of_system, ranked) if prompts_differ else 0,
        groups={names[system]: len(of_system[system].groups) for system in scored},
        prompt_shifts={dimension: _prompt_shifts(each) for dimension, each in standings.items()},
    )


def _prompts_lacking(ratings: Ratings, of_system: list[Sample], ranked: list[int]) -> int:
    scored_groups = np.concatenate([of_system[system].groups for system in ranked])
    return len(np.setdiff1d(scored_groups, ratings.groups[ratings.systems == ranked[0]]))


def _prompt_shifts(standings: Standings) -> list[float]:
    own_means = [sample.mean() for sample in standings.fit.samples]
    return [(score.value or 0) - (own.value or 0) for score, own in zip(standings.scores, own_means, strict=True)]


def _missing(answers: Answers, overall: Standings) -> pl.DataFrame:
    ratings = answers.ratings
    scored = present(ratings.overall(answers.panel))
    votes = np.zeros(len(scored))
    for label in answers.comparable:
        votes += present(ratings.overall(ratings.scores[label]))
    rows = []
    for system, name in enumerate(ratings.system_names):
        own = ratings.systems == system
        lowest, highest = overall.extremes(system)
        rows.append(
            {
                "system": name,
                "items": int(own.sum()),
                "scored": int((own & scored).sum()),
                "unscored": int((own & ~scored & answers.due).sum()),
                "not_asked": int((own & ~answers.due).sum()),
                "missing_votes": int((len(answers.comparable) - votes[own & scored]).sum()),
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
    prompts_differ: bool,
    missing: pl.DataFrame,
) -> pl.DataFrame:
    ratings = answers.ratings
    overall = standings[OVERALL]
    ranks = {}
    first_place: dict[float, int] = {}
    for place, system in enumerate(ranked, 1):
        ranks[system] = first_place.setdefault(round(overall.scores[system].value or 0, 10), place)
    raw_scores = means_by(ratings.overall(answers.panel), ratings.systems)
    unscored = sorted(set(range(len(ratings.system_names))) - set(scored))
    rows = []
    for system in scored + unscored:
        score = overall.scores[system]
        low, high = overall.interval(system)
        row: Row = {
            "system": ratings.system_names[system],
            "score": score.value,
            "ci_low": low,
            "ci_high": high,
            "rank": ranks.get(system),
            "n": score.n,
        }
        for dimension in ratings.task.scales:
            row[dimension] = standings[dimension].scores[system].value
        row["adjusted_score"] = score.value if prompts_differ and system in ranks else None
        row.setdefault("raw_score", float(raw_scores[system]))  # a dimension of the same name keeps its column
        row.setdefault("unscored", missing["unscored"][system])
        rows.append(row)
    decimals = ["score", "ci_low", "ci_high", *ratings.task.scales, "adjusted_score"]
    return as_frame(rows).cast({"rank": pl.Int64}).with_columns(pl.col(decimals).cast(pl.Float64)).fill_nan(None)


def _pair_rows(
    names: list[str], dimension: str, standings: Standings, scored: list[int], comparable: list[list[int]]
) -> list[Row]:
    """A pair is tested if one of the `comparable` sets has both of its systems."""
    if len(scored) <= MAX_SYSTEMS_FOR_ALL_PAIRS:
        pairs = list(combinations(scored, 2))
    else:
        pairs = [(scored[0], other) for other in scored[1:]] + list(pairwise(scored[1:]))
    comparisons = [standings.compare(a, b) for a, b in pairs]
    tested = [index for index, (a, b) in enumerate(pairs) if any(a in each and b in each for each in comparable)]
    tests = sum(math.comb(len(systems), 2) for systems in comparable)
    as_scored = [comparisons[index].as_scored for index in tested]
    at_worst = [comparisons[index].at_worst for index in tested]
    # Each of these three asks for more than the one before, so the first that fails is the reason.
    plain = holm([test.p_value if test else None for test in as_scored], tests)
    with_unseen = adjusted_p_values(as_scored, tests)
    with_missing = adjusted_p_values(at_worst, tests)
    p_values = dict(zip(tested, zip(plain, with_unseen, with_missing, strict=True), strict=True))
    rows = []
    for index, ((a, b), comparison) in enumerate(zip(pairs, comparisons, strict=True)):
        paired = standings.fit.are_linked(a, b)
        wins, groups = win_rate(standings.fit.samples[a], standings.fit.samples[b], paired)
        doubt: Doubt | None = Doubt.DIFFERENT_PROMPTS
        if index in p_values:
            doubt = _doubt(*p_values[index], comparison.reversed_on_shared)
        rows.append(
            {
                "system_a": names[a],
                "system_b": names[b],
                "dimension": dimension,
                "difference": comparison.difference.value,
                "ci_low": comparison.interval[0],
                "ci_high": comparison.interval[1],
                "p_holm": p_values[index][-1] if index in p_values else None,
                "win_rate": wins,
                "n": groups,
                "paired": paired,
                "reason": doubt,
            }
        )
    return rows


def _doubt(
    plain: float | None, with_unseen: float | None, with_missing: float | None, reversed_on_shared: bool
) -> Doubt | None:
    if plain is None or with_unseen is None or with_missing is None:
        return Doubt.FEW_GROUPS
    if with_missing < 1 - LEVEL:
        return None
    if plain >= 1 - LEVEL:
        return Doubt.CHANCE
    if with_unseen >= 1 - LEVEL:
        return Doubt.UNSEEN_OUTLIERS
    return Doubt.REVERSED_ON_SHARED if reversed_on_shared else Doubt.MISSING_ANSWERS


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
