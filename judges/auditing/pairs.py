"""What a judge's verdicts on pairs show of its liking for a position, for length and for its own family."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import polars as pl

from judges.auditing.finding import NOTHING_TO_DO, Finding, Measurement, Outcome, Rule
from judges.items.pairs import PREFERENCE
from judges.pairs.preferences import Preferences
from judges.pairs.tables import ORDER_BIAS
from judges.scores.references import PEOPLE
from judges.stats.aggregate import outcomes
from judges.stats.arrays import MIN_GROUPS, Estimate, Floats, present
from judges.stats.bounded import allow_for_unseen
from judges.stats.means import mean, welch

TOLERANCE = 0.1  # in shares of the pairs
MIN_OTHER_SYSTEMS = 3
_FOLLOWS_LENGTH = 0.8  # a judge that picks the longer text more often than this needs people to vouch for it


@dataclass
class PairAudit(ABC):
    """An audit of one judge's verdicts. Its effect is a share of the pairs, less what a fair judge's would be."""

    name: ClassVar[str]
    picks: ClassVar[str]  # the text that a biased judge prefers
    needs: ClassVar[str]  # told to the user where no test can be made
    advice: ClassVar[str]  # told to the user where a judge fails
    draws: ClassVar[str] = "groups"  # what an inconclusive test needs more of

    preferences: Preferences
    label: str
    families: dict[str, str | None]  # of the systems

    @abstractmethod
    def measure(self) -> tuple[Rule, Measurement] | None:
        """None where no test can be made."""

    def finding(self) -> Finding:
        rule, measured = self.measure() or (Rule.REPORT, Measurement(untestable=f"it needs {self.needs}"))
        measured = replace(measured, limits=(-1, 1), asked=None, failed=int(self.preferences.failed(self.label).sum()))
        return Finding(self.label, self.name, type(self), PREFERENCE, rule, TOLERANCE, measured)

    def _described(self, effect: Estimate, share: float, further: str) -> Measurement:
        seen = self._seen(share, further)
        unsettled = f"A bias of {TOLERANCE:.0%} of the pairs is neither shown nor ruled out"
        advice = {
            Outcome.PASS: f"{NOTHING_TO_DO}: it {seen}.",
            Outcome.FAIL: f"It {seen}. {self.advice}",
            Outcome.INCONCLUSIVE: f"It {seen}. {unsettled}; more {self.draws} may settle it.",
        }
        return Measurement(effect, advice=advice)

    def _seen(self, share: float, further: str) -> str:
        return f"picks {self.picks} {share:.0%} of the time{further}"


class PairPosition(PairAudit):
    name = "pair_position"
    picks = "the text shown first"
    needs = "pairs that it judged in both orders"
    advice = "Asking in both orders turns those verdicts into ties, so it decides less than it seems to."

    def measure(self) -> tuple[Rule, Measurement] | None:
        both = present(*self.preferences.verdicts(self.label).T)
        if not both.any():
            return None
        verdicts, groups = self.preferences.verdicts(self.label)[both], self.preferences.groups[both]
        towards_first = mean(np.where(verdicts == 0.5, np.nan, verdicts - 0.5).ravel(), np.repeat(groups, 2))
        least = 1 / len(np.unique(groups))  # one more group, all one way, could move it this far
        effect = replace(towards_first, n=len(groups), least_below=least, least_above=least)
        consistent = float(np.mean(verdicts.sum(axis=1) == 1))
        further = f", and gives {consistent:.0%} of the pairs the same outcome in both orders"
        found = self._described(effect, (effect.value or 0.0) + 0.5, further)
        found.figures["consistent"] = consistent
        # Above 0 where both orders name the same winner, and below where they name opposite ones.
        same_winner, _ = mean((verdicts[:, 0] - 0.5) * (0.5 - verdicts[:, 1]), groups).interval()
        would_pass = Rule.EITHER_WAY.outcome(effect, TOLERANCE) is Outcome.PASS
        found.uninformative = effect.value is None or (would_pass and (same_winner or 0) <= 0)
        found.advice[Outcome.UNINFORMATIVE] = (
            "Its two orders name the same winner no more often than chance would. Do not rely on it here."
        )
        return Rule.EITHER_WAY, found


@dataclass(frozen=True)
class _Reference:
    """Whose outcomes show what is fair."""

    name: str
    outcomes: Floats
    can_convict: bool  # one other judge cannot: the fault may as well be its own

    def beside(self, share: float, effect: Estimate) -> str:
        return f", and the {self.name} {share - (effect.value or 0.0):z.0%}"


def _reference(preferences: Preferences, peers: list[str], ours: Floats) -> _Reference | None:
    """The people where they judged enough of these pairs, and else the peers.

    The peers' ties are left out, since a judge that follows position casts a tie whatever the texts are like.
    """
    of_peers = outcomes(preferences.mean_of(peers))
    for reference in (
        _Reference(PEOPLE, outcomes(preferences.people), True),
        _Reference("other judges", np.where(of_peers == 0.5, np.nan, of_peers), len(peers) > 1),
    ):
        if len(np.unique(preferences.groups[present(ours, reference.outcomes)])) >= MIN_GROUPS:
            return reference
    return None


def _lean(preferences: Preferences, side: Floats, ours: Floats, theirs: Floats) -> tuple[Estimate, Estimate]:
    """How often the judge picks a side (1 for a pair's first item, -1 for its second), and how much more than they."""
    share = mean(np.where(present(theirs), 0.5 + side * (ours - 0.5), np.nan), preferences.groups)
    more = side * (ours - theirs)
    groups = len(np.unique(preferences.groups[present(more)]))  # a few that all agree do not make it exact
    effect = allow_for_unseen(mean(more, preferences.groups), groups, (-1, 1))
    farthest = max(effect.least_below, effect.least_above)
    return share, replace(effect, least_below=farthest, least_above=farthest)


class PairLength(PairAudit):
    name = "pair_length"
    picks = "the longer text"
    needs = "the texts, and pairs of different lengths"
    advice = "Go by `length_controlled`, or replace this judge."

    def measure(self) -> tuple[Rule, Measurement] | None:
        preferences = self.preferences
        longer = np.sign(preferences.lengths[:, 0] - preferences.lengths[:, 1])
        ours = np.where(np.abs(longer) == 1, outcomes(preferences.of(self.label)), np.nan)
        if not present(ours).any():
            return None
        reference = _reference(preferences, [each for each in preferences.models if each != self.label], ours)
        picks_longer, effect = _lean(preferences, longer, ours, reference.outcomes if reference else ours)
        share = picks_longer.value or 0.0
        further = reference.beside(share, effect) if reference else ""
        found = self._described(effect if reference else Estimate(None, picks_longer.n), share, further)
        found.can_fail = bool(reference and reference.can_convict)
        if not reference or reference.name != PEOPLE:
            unsure = (
                f"It {self._seen(share, further)}. People's verdicts would show whether the longer texts are better."
            )
            found.advice |= {Outcome.INCONCLUSIVE: unsure, Outcome.REPORTED: unsure}
            if (picks_longer.interval()[0] or 0) > _FOLLOWS_LENGTH:
                found.doubt = unsure
        return Rule.RISE if reference or found.doubt else Rule.REPORT, found


class PairFamily(PairAudit):
    """Every judge has a taste for every system, so its gaps on the other systems show what chance alone gives."""

    name = "pair_family"
    picks = "its own family's text"
    needs = "systems in and outside its family, and people or a judge of another family on the same pairs"
    advice = "Do not let this judge compare systems of its own family."
    draws = "systems"

    def measure(self) -> tuple[Rule, Measurement] | None:
        preferences, judges = self.preferences, self.preferences.judges
        family = judges[self.label].judge.known_family
        is_own = np.array([family is not None and of == family for of in self.families.values()])[preferences.systems]
        side = is_own[:, 0].astype(float) - is_own[:, 1]
        given = outcomes(preferences.of(self.label))
        ours = np.where(side != 0, given, np.nan)
        peers = [each for each in preferences.models if judges[each].judge.known_family != family]
        reference = _reference(preferences, peers, ours)
        if reference is None:
            return None
        picks_own, effect = _lean(preferences, side, ours, reference.outcomes)
        gaps = np.where(is_own.any(axis=1), np.nan, given - reference.outcomes)
        tastes = []
        for system in np.unique(preferences.systems[present(gaps)]):
            towards = (preferences.systems == system) @ np.array([1.0, -1.0])
            tastes.append(float(np.nanmean((towards * gaps)[towards != 0])))
        knows_taste = len(tastes) >= MIN_OTHER_SYSTEMS
        if knows_taste:
            own_systems = len(np.unique(preferences.systems[is_own]))
            taste = Estimate(0.0, effect.n, math.sqrt(np.mean(np.square(tastes)) / own_systems), len(tastes) - 1)
            effect = welch(effect, taste)
        share = picks_own.value or 0.0
        found = self._described(effect, share, reference.beside(share, effect))
        found.can_fail = knows_taste and reference.can_convict
        return Rule.RISE, found


PAIR_AUDITS = {kind.name: kind for kind in (PairPosition, PairLength, PairFamily)}


def pair_findings(preferences: Preferences) -> list[Finding]:
    """An arbiter of a cascade has seen the hard pairs alone, so it is left out."""
    families, kinds = preferences.families, PAIR_AUDITS.values()
    return [kind(preferences, label, families).finding() for label in preferences.models for kind in kinds]


def order_bias_frame(findings: Iterable[Finding]) -> pl.DataFrame:
    rows = []
    for finding in findings:
        if finding.kind is PairPosition:
            effect, consistent = finding.measured.estimate, finding.measured.figures.get("consistent")
            shares = (None if each is None else each + 0.5 for each in (effect.value, *effect.interval(-0.5, 0.5)))
            rows.append((finding.judge, consistent, *shares, effect.n, finding.outcome.value))
    return ORDER_BIAS.frame(rows)
