"""Ranks, and whether the lead of one system over another is beyond chance. Scores and pairs go by the same rules."""

from collections.abc import Mapping
from enum import StrEnum
from itertools import combinations, pairwise

from judges.stats.arrays import LEVEL

MAX_SYSTEMS_FOR_ALL_LEADS = 60


class Doubt(StrEnum):
    """Why a lead is not beyond chance."""

    DIFFERENT_PROMPTS = "different prompts"
    FEW_GROUPS = "too few groups"
    CHANCE = "within chance"
    UNSEEN_OUTLIERS = "too few groups to rule out rare outliers"
    MISSING_ANSWERS = "missing answers"
    REVERSED_ON_SHARED = "reversed on the shared prompts"


def ranks_of(figures: Mapping[int, float]) -> dict[int, int]:
    """The rank of each system, from their figures with the best first. Systems that tie share the better rank."""
    first_place: dict[float, int] = {}
    return {system: first_place.setdefault(figure, place) for place, (system, figure) in enumerate(figures.items(), 1)}


def rivals(best_first: list[int]) -> list[tuple[int, int]]:
    """Each two systems. Of very many, only the first with each other, and each with the next."""
    if len(best_first) <= MAX_SYSTEMS_FOR_ALL_LEADS:
        return list(combinations(best_first, 2))
    first, *others = best_first
    return [(first, other) for other in others] + list(pairwise(others))


def doubt_of(p_values: Mapping[Doubt, float | None]) -> Doubt | None:
    """The first doubt that its test does not dispel. Each test allows for more than the one before."""
    known = {doubt: p_value for doubt, p_value in p_values.items() if p_value is not None}
    if len(known) < len(p_values):
        return Doubt.FEW_GROUPS
    return next((doubt for doubt, p_value in known.items() if p_value >= 1 - LEVEL), None)
