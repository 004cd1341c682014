"""The difference between each two systems, and whether it is beyond chance."""

import math
from enum import StrEnum
from itertools import combinations, pairwise

from judges.output.frames import Row
from judges.stats.arrays import LEVEL
from judges.stats.means import holm
from judges.stats.ranking import Standings, adjusted_p_values, win_rate

MAX_SYSTEMS_FOR_ALL_PAIRS = 60

PAIRS: dict[str, type] = {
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


class Doubt(StrEnum):
    """Why a difference is not beyond chance."""

    DIFFERENT_PROMPTS = "different prompts"
    FEW_GROUPS = "too few groups"
    CHANCE = "within chance"
    UNSEEN_OUTLIERS = "too few groups to rule out rare outliers"
    MISSING_ANSWERS = "missing answers"
    REVERSED_ON_SHARED = "reversed on the shared prompts"


def pair_rows(
    names: list[str], dimension: str, standings: Standings, scored: list[int], comparable: list[list[int]]
) -> list[Row]:
    """A pair is tested if one of the `comparable` sets has both of its systems."""
    if len(scored) <= MAX_SYSTEMS_FOR_ALL_PAIRS:
        pairs = list(combinations(scored, 2))
    else:
        pairs = [(scored[0], other) for other in scored[1:]] + list(pairwise(scored[1:]))
    comparisons = [standings.compare(a, b) for a, b in pairs]
    set_of = {system: number for number, systems in enumerate(comparable) for system in systems}
    tested = [index for index, (a, b) in enumerate(pairs) if a in set_of and set_of[a] == set_of.get(b)]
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
