"""How each system's scores changed from one study to another."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import polars as pl

from judges.analysis.answers import Answers
from judges.analysis.frames import Row
from judges.spec.task import OVERALL
from judges.stats.arrays import LEVEL, MIN_GROUPS, Floats, Ints, Mask, Scale, codes, present
from judges.stats.ranking import Comparison, ItemScores, PValues, Standings, adjusted_p_values

OLD, NEW = 0, 1

_SCHEMA: dict[str, type] = {
    "system": str,
    "dimension": str,
    "old": float,
    "new": float,
    "change": float,
    "ci_low": float,
    "ci_high": float,
    "p_holm": float,
    "n": int,
    "paired": bool,
    "outcome": str,
    "old_system": str,
    "left_out": int,
}


class Change(StrEnum):
    FELL = "fell"  # by more than the tolerance, beyond chance
    ROSE = "rose"
    UNCLEAR = "no clear change"
    MAY_HAVE_FALLEN = "may have fallen"  # it did, if the texts that lack a score are bad ones
    TOO_FEW_GROUPS = "too few groups"


UNDECIDED = (Change.MAY_HAVE_FALLEN.value, Change.TOO_FEW_GROUPS.value)


@dataclass(frozen=True)
class _Sides:
    """One system's items in both studies. The arrays have the old ones first."""

    rows: tuple[Mask, Mask]  # in each study
    sides: Ints  # OLD or NEW
    groups: Ints
    paired: bool
    left_out: int  # scored groups that only one of the studies has


def matched_systems(old: Answers, new: Answers) -> dict[str, str]:
    """The old name of each system of the new study that has one. Two studies of one system each are of the same."""
    before, after = old.ratings.system_names, new.ratings.system_names
    if len(before) == len(after) == 1:
        return {after[0]: before[0]}
    return {name: name for name in after if name in before}


def changes_frame(old: Answers, new: Answers, tolerance: float) -> pl.DataFrame:
    """The tolerance is in points of the overall score, and is carried onto each dimension's range."""
    task = new.ratings.task
    systems = matched_systems(old, new)
    sides = [_sides(old, new, before, after) for after, before in systems.items()]
    rows: list[Row] = []
    for dimension in new.item_scores:
        low, high = task.range_of(dimension)
        margin = tolerance * (high - low) / (task.scale[1] - task.scale[0])
        found = _on_dimension(old, new, dimension, sides, margin)
        for (after, before), of_system, row in zip(systems.items(), sides, found, strict=True):
            about = {"paired": of_system.paired, "old_system": before, "left_out": of_system.left_out}
            rows.append({"system": after, "dimension": dimension, **row, **about})
    return pl.DataFrame(rows, _SCHEMA)


def _sides(old: Answers, new: Answers, before: str, after: str) -> _Sides:
    """With enough groups in both studies, only those count: other prompts may be harder or easier."""
    names, own, scored = [], [], []
    for answers, system in ((old, before), (new, after)):
        ratings = answers.ratings
        names.append(np.array([ratings.items[item_id].group or f"id {item_id}" for item_id in ratings.ids]))
        own.append((ratings.systems == ratings.system_names.index(system)) & answers.due)
        scored.append(names[-1][own[-1] & present(answers.item_scores[OVERALL].values)])
    paired = len(np.intersect1d(*scored)) >= MIN_GROUPS
    left_out = 0
    if paired:
        shared = np.intersect1d(names[OLD][own[OLD]], names[NEW][own[NEW]])
        left_out = len(np.setdiff1d(np.concatenate(scored), shared))
        own = [mask & np.isin(of_side, shared) for mask, of_side in zip(own, names, strict=True)]
    groups = codes([*names[OLD][own[OLD]], *names[NEW][own[NEW]]])
    sides = np.repeat([OLD, NEW], [own[OLD].sum(), own[NEW].sum()])
    return _Sides((own[OLD], own[NEW]), sides, groups, paired, left_out)


@dataclass(frozen=True)
class _Tests:
    """One system on one dimension. A test is None where it cannot be made."""

    row: Row
    rose: PValues | None = None
    fell: PValues | None = None
    may_have_fallen: PValues | None = None


def _on_dimension(old: Answers, new: Answers, dimension: str, of_systems: list[_Sides], margin: float) -> list[Row]:
    """A row for each system, with Holm's correction over the systems."""
    scale = new.ratings.task.range_of(dimension)
    before, after = old.item_scores[dimension], new.item_scores[dimension]
    tests = [_tests(before, after, sides, scale, margin) for sides in of_systems]
    rose = adjusted_p_values([each.rose for each in tests], len(tests))
    fell = adjusted_p_values([each.fell for each in tests], len(tests))
    may_have = adjusted_p_values([each.may_have_fallen for each in tests], len(tests))
    rows = []
    for each, p_rose, p_fell, p_may_have in zip(tests, rose, fell, may_have, strict=True):
        if p_rose is None or p_fell is None:
            rows.append(each.row | {"outcome": Change.TOO_FEW_GROUPS.value})
            continue
        outcome = Change.UNCLEAR
        if p_fell < 1 - LEVEL:
            outcome = Change.FELL
        elif p_may_have is not None and p_may_have < 1 - LEVEL:
            outcome = Change.MAY_HAVE_FALLEN
        elif p_rose < 1 - LEVEL:
            outcome = Change.ROSE
        rows.append(each.row | {"p_holm": min(p_rose, p_fell), "outcome": outcome.value})
    return rows


def _tests(before: ItemScores, after: ItemScores, sides: _Sides, scale: Scale, margin: float) -> _Tests:
    def joined(first: Floats, second: Floats) -> Floats:
        return np.concatenate([first[sides.rows[OLD]], second[sides.rows[NEW]]])

    def standings(scores: ItemScores, lift: float) -> Standings:
        """A fall of more than the margin is one that is still there when the new scores are lifted by it."""
        added = lift * (sides.sides == NEW)
        lifted = ItemScores(scores.values + added, scores.lowest + added, scores.highest + added)
        linked = [[OLD, NEW]] if sides.paired else []
        return Standings(lifted, sides.sides, sides.groups, linked, (scale[0], scale[1] + lift))

    values = joined(before.values, after.values)
    if set(sides.sides[present(values)]) != {OLD, NEW}:
        return _Tests({"n": 0})
    scores = ItemScores(values, joined(before.lowest, after.lowest), joined(before.highest, after.highest))
    plain = standings(scores, 0)
    change = plain.compare(NEW, OLD)
    row = {
        "old": plain.scores[OLD].value,
        "new": plain.scores[NEW].value,
        "change": change.difference.value,
        "ci_low": change.interval[0],
        "ci_high": change.interval[1],
        "n": change.difference.n,
    }
    beyond_margin = standings(scores, margin).compare(NEW, OLD) if margin else change
    may_have_fallen = None
    if plain.has_gaps:  # the two studies are treated alike, so that failures which were always there raise no doubt
        at_worst = standings(ItemScores(scores.lowest, scores.lowest, scores.lowest), margin).compare(NEW, OLD)
        readings = [_one_way(at_worst, at_worst.as_scored, -1), _one_way(beyond_margin, beyond_margin.as_scored, -1)]
        may_have_fallen = min(filter(None, readings), key=lambda p: max(p.p_value, p.p_unseen), default=None)
    rose = _one_way(change, change.at_worst, 1)
    return _Tests(row, rose, _one_way(beyond_margin, beyond_margin.at_worst, -1), may_have_fallen)


def _one_way(comparison: Comparison, test: PValues | None, sign: int) -> PValues | None:
    """A difference of the other sign is no evidence."""
    if test is None or (comparison.difference.value or 0) * sign > 0:
        return test
    return PValues(1.0, 1.0)
