"""Does the judge score its own family's texts higher than other raters lead one to expect?"""

from collections.abc import Mapping

import numpy as np

from judges.auditing.alterations import Variant
from judges.auditing.evidence import Evidence
from judges.auditing.kinds.base import Audit
from judges.auditing.measurement import Measurement, Reason, Rule
from judges.spec.items import Items
from judges.stats.arrays import MIN_GROUPS, Floats, Mask, present, row_means
from judges.stats.diagnosis import is_constant
from judges.stats.favour import favour, readings_agree
from judges.stats.paired import AT_THE_END

FEW_DEGREES = 3  # with fewer degrees of freedom, only a very large favour can be told from taste
MOST_AT_THE_TOP = 0.5  # with more of its family at the top score, a favour has too little room to be ruled out


class Family(Audit):
    """Alters nothing. It sets the judge against raters of other families, on every item that they have scored."""

    key = "none"
    rule = Rule.RISE

    def variants(self, items: Items, sample: list[str], seed: int) -> list[Variant]:
        return []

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

    first, second = (_reading(evidence, dimension, half) for half in _halves(raters))
    scores = ratings.by_dimension(evidence.study.uncensored(evidence.label, evidence.study.expected))[dimension]
    keep = _in_large_systems(evidence, present(scores, first, second))
    if own[keep].all() or not own[keep].any():
        return Measurement(if_unsettled=Reason.TOO_FEW_SHARED_TEXTS)
    if not readings_agree(first[keep & ~own], second[keep & ~own]):
        return Measurement(if_unsettled=Reason.RATERS_DISAGREE)

    fit = favour(scores[keep], own[keep], first[keep], second[keep], ratings.systems[keep], ratings.groups[keep])
    above = np.zeros(len(own))
    above[keep] = fit.residuals
    found = Measurement(fit.estimate, moved_most=evidence.largest(above * own), figures={"taste_sd": fit.taste_sd})
    found.if_unsettled = Reason.TOO_FEW_SYSTEMS if fit.estimate.df < FEW_DEGREES else Reason.LIKE_TASTE
    if _share_at_the_top(evidence, dimension, keep & own) > MOST_AT_THE_TOP:
        found.doubt = Reason.FAMILY_AT_THE_TOP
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


def _reading(evidence: Evidence, dimension: str, labels: list[str]) -> Floats:
    """These raters' mean reading of each item's quality. Each is standardised, so that a gap shifts the mean less."""
    readings = []
    for label in labels:
        scores = evidence.ratings.by_dimension(evidence.study.uncensored(label))[dimension]
        readings.append((scores - np.nanmean(scores)) / np.nanstd(scores))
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


def _share_at_the_top(evidence: Evidence, dimension: str, items: Mask) -> float:
    at_the_top = evidence.scores() >= evidence.ratings.task.scale[1] - AT_THE_END
    return float(evidence.ratings.by_dimension(at_the_top.astype(float))[dimension][items].mean())
