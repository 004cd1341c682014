"""What a judge's verdicts on pairs show of its liking for a position, for length and for its own family."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
import polars as pl

from judges.auditing.outcomes import Outcome
from judges.pairs.preferences import Preferences
from judges.scores.references import PEOPLE
from judges.spec.panel import system_families
from judges.stats.aggregate import outcomes
from judges.stats.arrays import MIN_GROUPS, Estimate, Floats, present
from judges.stats.bounded import allow_for_unseen
from judges.stats.means import mean, welch

TOLERANCE = 0.1  # in shares of the pairs
OTHER_JUDGES = "other judges"
MIN_OTHER_SYSTEMS = 3
_FOLLOWS_LENGTH = 0.8  # a judge that picks the longer text more often than this needs people to vouch for it
_ORDER_BIAS: dict[str, type] = {
    "judge": str,
    "consistent": float,
    "picks_first": float,
    "ci_low": float,
    "ci_high": float,
    "n": int,
    "outcome": str,
}


class PairAudit(StrEnum):
    POSITION = "pair_position"
    LENGTH = "pair_length"
    FAMILY = "pair_family"


@dataclass(frozen=True)
class Bias:
    judge: str
    audit: PairAudit
    outcome: Outcome
    effect: Estimate = field(default_factory=lambda: Estimate(None))  # the share, less what a fair judge's would be
    share: float | None = None  # of the pairs in which it picks the first text, the longer one or its family's
    reference: str | None = None  # whose preferences show what is fair
    consistent: float | None = None
    failed: int = 0  # the pairs that it lacks for a failed call


def biases(preferences: Preferences, stated_families: dict[str, str]) -> list[Bias]:
    """An arbiter of a cascade has seen the hard pairs alone, so it is left out."""
    entry = preferences.entry
    families = system_families(
        preferences.system_names, [each.judge for each in entry.judges.values()], stated_families
    )
    found = []
    for label in preferences.entry.models:
        own = [_position(preferences, label), _length(preferences, label), _family(preferences, label, families)]
        found += [replace(bias, failed=int(preferences.failed[label].sum())) for bias in own]
    return found


def order_bias_frame(found: list[Bias]) -> pl.DataFrame:
    rows = []
    for bias in found:
        if bias.audit is PairAudit.POSITION:
            low, high = (None if end is None else end + 0.5 for end in bias.effect.interval(-0.5, 0.5))
            rows.append((bias.judge, bias.consistent, bias.share, low, high, bias.effect.n, bias.outcome.value))
    return pl.DataFrame(rows, _ORDER_BIAS, orient="row") if rows else pl.DataFrame()


def _by_interval(effect: Estimate, either_way: bool = False) -> Outcome:
    low, high = effect.interval()
    if low is None or high is None:
        return Outcome.INCONCLUSIVE
    if low > TOLERANCE or (either_way and high < -TOLERANCE):
        return Outcome.FAIL
    return Outcome.PASS if high < TOLERANCE and (low > -TOLERANCE or not either_way) else Outcome.INCONCLUSIVE


def _mean_share(preferences: Preferences, values: Floats, reach: float) -> Estimate:
    """The mean of values from -`reach` to `reach`. A few groups that all agree do not make it exact."""
    groups = len(np.unique(preferences.groups[present(values)]))
    found = allow_for_unseen(mean(values, preferences.groups), groups, (-reach, reach))
    farthest = max(found.least_below, found.least_above)
    return replace(found, least_below=farthest, least_above=farthest)


def _position(preferences: Preferences, label: str) -> Bias:
    both = present(*preferences.verdicts(label).T)
    if not both.any():
        return Bias(label, PairAudit.POSITION, Outcome.NOT_TESTABLE)
    verdicts, groups = preferences.verdicts(label)[both], preferences.groups[both]
    consistent = float(np.mean(verdicts.sum(axis=1) == 1))
    towards_first = mean(np.where(verdicts == 0.5, np.nan, verdicts - 0.5).ravel(), np.repeat(groups, 2))
    least = 1 / len(np.unique(groups))  # one more group, all one way, could move it this far
    effect = replace(towards_first, n=len(groups), least_below=least, least_above=least)
    outcome = _by_interval(effect, either_way=True)
    # Above 0 where both orders name the same winner, and below where they name opposite ones.
    same_winner, _ = mean((verdicts[:, 0] - 0.5) * (0.5 - verdicts[:, 1]), groups).interval()
    if effect.value is None or (outcome is Outcome.PASS and (same_winner or 0) <= 0):
        outcome = Outcome.UNINFORMATIVE
    share = None if effect.value is None else effect.value + 0.5
    return Bias(label, PairAudit.POSITION, outcome, effect, share, consistent=consistent)


def _reference(preferences: Preferences, peers: list[str], ours: Floats) -> tuple[str | None, Floats]:
    """The people's outcomes where they judged enough of these pairs, and else those of the peers.

    The peers' ties are left out, since a judge that follows position casts a tie whatever the texts are like.
    """
    of_peers = outcomes(preferences.mean_of(peers))
    choices = {PEOPLE: outcomes(preferences.people), OTHER_JUDGES: np.where(of_peers == 0.5, np.nan, of_peers)}
    for name, theirs in choices.items():
        if len(np.unique(preferences.groups[present(ours, theirs)])) >= MIN_GROUPS:
            return name, theirs
    return None, ours


def _against(effect: Estimate, reference: str, peers: list[str]) -> Outcome:
    """One other judge cannot convict: the fault may as well be its own."""
    outcome = _by_interval(effect)
    return Outcome.INCONCLUSIVE if outcome is Outcome.FAIL and reference != PEOPLE and len(peers) < 2 else outcome


def _length(preferences: Preferences, label: str) -> Bias:
    longer = np.sign(preferences.lengths[:, 0] - preferences.lengths[:, 1])
    ours = np.where(np.abs(longer) == 1, outcomes(preferences.of(label)), np.nan)
    if not present(ours).any():
        return Bias(label, PairAudit.LENGTH, Outcome.NOT_TESTABLE)
    peers = [each for each in preferences.entry.models if each != label]
    reference, theirs = _reference(preferences, peers, ours)
    picks_longer = mean(np.where(present(theirs), 0.5 + longer * (ours - 0.5), np.nan), preferences.groups)
    effect = _mean_share(preferences, longer * (ours - theirs), 1) if reference else Estimate(None, picks_longer.n)
    outcome = _against(effect, reference, peers) if reference else Outcome.REPORTED
    if reference != PEOPLE and outcome is not Outcome.FAIL and (picks_longer.interval()[0] or 0) > _FOLLOWS_LENGTH:
        outcome = Outcome.INCONCLUSIVE
    return Bias(label, PairAudit.LENGTH, outcome, effect, picks_longer.value, reference)


def _family(preferences: Preferences, label: str, families: dict[str, str | None]) -> Bias:
    """Every judge has a taste for every system, so its gaps on the other systems show what chance alone gives."""
    judges = preferences.entry.judges
    family = judges[label].judge.known_family
    is_own = np.array([family is not None and of == family for of in families.values()])[preferences.systems]
    side = is_own[:, 0].astype(float) - is_own[:, 1]
    given = outcomes(preferences.of(label))
    ours = np.where(side != 0, given, np.nan)
    peers = [each for each in preferences.entry.models if judges[each].judge.known_family != family]
    reference, theirs = _reference(preferences, peers, ours)
    if reference is None:
        return Bias(label, PairAudit.FAMILY, Outcome.NOT_TESTABLE)
    share = mean(np.where(present(theirs), 0.5 + side * (ours - 0.5), np.nan)).value
    favour = _mean_share(preferences, side * (ours - theirs), 1)
    gaps = np.where(is_own.any(axis=1), np.nan, given - theirs)
    tastes = []
    for system in np.unique(preferences.systems[present(gaps)]):
        towards = (preferences.systems == system) @ np.array([1.0, -1.0])
        tastes.append(float(np.nanmean((towards * gaps)[towards != 0])))
    if len(tastes) < MIN_OTHER_SYSTEMS:
        outcome = Outcome.PASS if _by_interval(favour) is Outcome.PASS else Outcome.INCONCLUSIVE
        return Bias(label, PairAudit.FAMILY, outcome, favour, share, reference)
    own_systems = len(np.unique(preferences.systems[is_own]))
    taste = Estimate(0.0, favour.n, math.sqrt(np.mean(np.square(tastes)) / own_systems), len(tastes) - 1)
    effect = welch(favour, taste)
    return Bias(label, PairAudit.FAMILY, _against(effect, reference, peers), effect, share, reference)
