"""Does the judge score its own family's texts higher than other raters lead one to expect?"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from judges.auditing.alterations import Variant
from judges.auditing.evidence import Evidence
from judges.auditing.kinds.base import Audit
from judges.auditing.measurement import Measurement, Reason, Rule
from judges.items.items import Items
from judges.spec.task import OVERALL, Task
from judges.stats.arrays import MIN_GROUPS, Floats, Mask, present, row_means
from judges.stats.diagnosis import is_constant
from judges.stats.favour import favour, readings_agree, spanning
from judges.stats.paired import negligible

FEW_DEGREES = 3  # with fewer degrees of freedom, only a very large favour can be told from taste
MOST_AT_THE_TOP = 0.5  # with more of its family at the top score, a favour has too little room to be ruled out

View = Callable[..., Floats]  # gives a rater's scores by its label, adjusted for the ends of the scale or not


class Family(Audit):
    """Alters nothing. It sets the judge against raters of other families, on every item that they have scored."""

    key = "none"
    rule = Rule.RISE
    tested = "its own family's texts"
    condition = "On its own family's texts, compared with what the other raters predict"

    def variants(self, items: Items, sample: list[str], seed: int) -> list[Variant]:
        return []

    @property
    def flip_variants(self) -> list[str]:
        return []

    def dimensions(self, task: Task) -> list[str]:
        return [OVERALL, *task.scales] if task.scales else []

    def measure(self, evidence: Evidence, dimension: str) -> list[Measurement]:
        found = _measure(evidence, dimension)
        found.constant = is_constant(evidence.column(dimension))
        return [found]


def _measure(evidence: Evidence, dimension: str) -> Measurement:
    ratings = evidence.ratings
    family = ratings.entry.judges[evidence.label].judge.known_family
    if family is None:
        return Measurement(untestable=Reason.UNKNOWN_FAMILY)
    own = np.array([ratings.families[system] == family for system in ratings.system_names])[ratings.systems]
    scored = present(evidence.column(dimension))
    if own[scored].all() or not own[scored].any():
        return Measurement(untestable=Reason.NO_FAMILY_TEXTS)
    raters = _unrelated_raters(evidence, dimension, family)
    if len(raters) < 2:
        return Measurement(untestable=Reason.TOO_FEW_RATERS)

    # A verdict must hold under each way of looking beyond the ends of the scale. Where a rater gives most of the
    # family its top score, those rest on few items, so it must also hold for the scores as they were given.
    study = evidence.study
    views: list[View] = [partial(study.uncensored, shared_spread=shared) for shared in (True, False)]
    crowded = [label for label in (evidence.label, *raters) if _mostly_at_the_top(evidence, label, dimension, own)]
    if crowded:
        views.append(study.scores)
    found = _against(evidence, dimension, own, _halves(raters), views)
    if evidence.label in crowded:
        found.doubt = Reason.FAMILY_AT_THE_TOP
    return found


def _against(
    evidence: Evidence, dimension: str, own: Mask, halves: Sequence[list[str]], views: Sequence[View]
) -> Measurement:
    """The favour, with an interval that spans its fits under all these views of the scores."""
    ratings = evidence.ratings
    fits = []
    for view in views:
        scores = ratings.by_dimension(view(evidence.label, expected=evidence.study.expected))[dimension]
        first, second = (_reading(evidence, dimension, half, view) for half in halves)
        keep = _in_large_systems(evidence, present(scores, first, second))
        if own[keep].all() or not own[keep].any():
            return Measurement(if_unsettled=Reason.TOO_FEW_SHARED_TEXTS)
        if not readings_agree(first[keep & ~own], second[keep & ~own]):
            return Measurement(if_unsettled=Reason.RATERS_DISAGREE)
        systems, groups = ratings.systems[keep], ratings.groups[keep]
        fits.append(favour(scores[keep], own[keep], first[keep], second[keep], systems, groups))

    found = Measurement(spanning([fit.estimate for fit in fits]), figures={"taste_sd": fits[0].taste_sd})
    found.if_unsettled = Reason.TOO_FEW_SYSTEMS if found.estimate.df < FEW_DEGREES else Reason.LIKE_TASTE
    above_expectation = np.zeros(len(own))
    above_expectation[keep] = fits[0].residuals
    found.moved_most = evidence.largest(above_expectation * own)
    return found


def _unrelated_raters(evidence: Evidence, dimension: str, family: str) -> dict[str, str]:
    """The raters from outside the family who scored at least half of what the judge did, each with its family."""
    scored = present(evidence.column(dimension))
    raters = {}
    for label, scores in evidence.other_raters(dimension).items():
        theirs = evidence.ratings.entry.judges[label].judge.known_family
        if theirs != family and present(scores)[scored].mean() >= 0.5:
            raters[label] = theirs or label
    return raters


def _halves(raters: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Raters of one family stay in one half, since their errors go together, unless there is no other family."""
    labels = sorted(raters)
    families = sorted(set(raters.values()))
    if len(families) == 1:
        return labels[::2], labels[1::2]
    first = [label for label in labels if raters[label] in families[::2]]
    second = [label for label in labels if raters[label] in families[1::2]]
    return first, second


def _reading(evidence: Evidence, dimension: str, labels: list[str], view: View) -> Floats:
    """These raters' mean reading of each item's quality. Each is standardised, so that a gap shifts the mean less.

    A rater who gives all of a system's items its highest score does not show how good they are, and is left out there.
    """
    ratings = evidence.ratings
    readings = []
    for label in labels:
        scores = ratings.by_dimension(view(label))[dimension]
        reading = (scores - np.nanmean(scores)) / np.nanstd(scores)
        given = ratings.by_dimension(ratings.scores[label])[dimension]
        informative = np.isin(ratings.systems, ratings.systems[given < np.nanmax(given)])
        readings.append(np.where(informative, reading, np.nan))
    return row_means(np.array(readings))


def _in_large_systems(evidence: Evidence, usable: Mask) -> Mask:
    """The usable items of the systems that have them in enough groups for a standard error."""
    ratings = evidence.ratings
    keep = usable.copy()
    for system in np.unique(ratings.systems[usable]):
        of_system = ratings.systems == system
        if len(np.unique(ratings.groups[usable & of_system])) < MIN_GROUPS:
            keep[of_system] = False
    return keep


def _mostly_at_the_top(evidence: Evidence, label: str, dimension: str, own: Mask) -> bool:
    """Whether most of a rater's scores of the family's texts are the top of the scale."""
    ratings = evidence.ratings
    scores = evidence.scores() if label == evidence.label else ratings.scores[label]
    near_the_top = [each.bounds[1] - negligible(each.bounds) for each in ratings.task.dimensions.values()]
    at_the_top = np.where(np.isnan(scores), np.nan, scores >= near_the_top)
    shares = evidence.share_of(at_the_top, dimension)[own]
    return bool(np.nansum(shares) > MOST_AT_THE_TOP * present(shares).sum())
