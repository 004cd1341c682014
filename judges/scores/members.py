"""What the panel's members add: against the baselines, to each other, and to the choice of a winner."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from judges.scores.answers import Answers
from judges.scores.leaderboard import Leaderboard
from judges.scores.tables import BASELINES, INDEPENDENCE, LEAVE_ONE_OUT
from judges.spec.panel import Aggregate, TaskPanel
from judges.spec.task import OVERALL
from judges.stats.arrays import Floats, present
from judges.stats.correlation import effective_judges, errors, rho, rho_within, spearman, system_rho
from judges.stats.means import mean
from judges.stats.ranking import ItemScores

PANEL = "panel"
NOBODY = "(nobody)"
# One judge decides where the median is its vote this often, and no other judge's more than half the time.
DECIDING_SHARE = 0.85
MIN_ITEMS_TO_DECIDE = 10


@dataclass(frozen=True)
class Dependence:
    """How far the first place rests on which judges vote, and on how their votes are combined."""

    decider: tuple[str, float] | None  # a judge, and how often the median is its vote
    other_aggregate: Aggregate
    first_by_other_aggregate: str | None  # where that is another system
    first_without: dict[str, str]  # by the judge who is left out, where that is another system


def baselines_frame(answers: Answers) -> pl.DataFrame:
    if not answers.voters:
        return pl.DataFrame()
    ours = {PANEL: answers.combined}
    if len(answers.voters) > 1:
        ours.update({label: answers.scores[label] for label in answers.comparable})
    rows = []
    for baseline in answers.members("baseline", "specialist"):
        theirs = as_reference(answers, baseline)
        for label, values in ours.items():
            for name, scores in answers.by_dimension(values).items():
                estimate = spearman(scores, theirs[name], answers.groups)
                rows.append(
                    {
                        "judge": label,
                        "baseline": baseline,
                        "dimension": name,
                        **estimate.columns("item_rho", -1, 1),
                        "system_rho": system_rho(scores, theirs[name], answers.systems, answers.groups),
                        "reason": estimate.reason,
                        "rho_within": rho_within(scores, theirs[name], answers.systems),
                    }
                )
    return BASELINES.frame(rows)


def as_reference(answers: Answers, label: str) -> dict[str, Floats]:
    """A model's scores by dimension, for others to be set against. The rubric's examples are left out."""
    return answers.by_dimension(np.where(answers.examples[:, None], np.nan, answers.scores[label]))


def _reference(answers: Answers) -> tuple[str | None, dict[str, Floats]]:
    """The best outside opinion, by dimension: the people where they rated a fair sample, else the first baseline."""
    for people in answers.references:
        at_random = {name: np.where(answers.picked_for_dispute, np.nan, rated) for name, rated in people.mean.items()}
        if present(at_random[OVERALL]).any():
            return people.name, at_random
    baselines = list(answers.members("baseline"))
    if baselines:
        return baselines[0], as_reference(answers, baselines[0])
    return None, {}


def independence_frame(answers: Answers) -> pl.DataFrame:
    _, reference = _reference(answers)
    members = [answers.by_dimension(answers.scores[label]) for label in answers.comparable]
    rows = []
    for name in members[0]:
        scores = np.array([member[name] for member in members])
        rows.append(
            {
                "dimension": name,
                "judges": len(members),
                "effective_judges": effective_judges(scores),
                "effective_by_errors": effective_judges(errors(scores, reference[name])) if name in reference else None,
            }
        )
    return INDEPENDENCE.frame(rows)


def leave_one_out(answers: Answers) -> tuple[pl.DataFrame, Dependence]:
    """The panel without each of its members, of which it must have two or more."""
    reference_name, reference = _reference(answers)
    whole = answers.overall(answers.combined)
    panel = answers.panel
    panels = {NOBODY: panel}
    firsts = {NOBODY: _first_by(answers, answers.item_scores[OVERALL].values)}
    for left_out in answers.comparable:
        panels[left_out] = panel.only(label for label in answers.comparable if label != left_out)
        firsts[left_out] = _firsts(answers, panels[left_out])
    rows = []
    for left_out, smaller in panels.items():
        rest = whole if left_out == NOBODY else answers.overall(smaller.combine(answers))
        rows.append(
            {
                "left_out": left_out,
                "first_system": next(iter(firsts[left_out]), None),
                "system_rho": system_rho(rest, whole, answers.systems, answers.groups),
                "mean_abs_change": mean(np.abs(rest - whole)).value,
                "reference": reference_name,
                "reference_rho": rho(rest, reference[OVERALL]) if reference else None,
                "reference_rho_within": rho_within(rest, reference[OVERALL], answers.systems) if reference else None,
            }
        )

    def other_winner(systems: list[str]) -> str | None:
        is_other = firsts[NOBODY] and systems and not set(systems) & set(firsts[NOBODY])
        return systems[0] if is_other else None

    other_aggregate: Aggregate = "mean" if answers.aggregate == "median" else "median"
    first_without = {label: winner for label in answers.comparable if (winner := other_winner(firsts[label]))}
    by_other_aggregate = other_winner(_firsts(answers, replace(panel, aggregate=other_aggregate)))
    return LEAVE_ONE_OUT.frame(rows), Dependence(_decider(answers), other_aggregate, by_other_aggregate, first_without)


def _first_by(answers: Answers, overall: Floats) -> list[str]:
    return Leaderboard(answers, ItemScores(overall, overall, overall)).firsts


def _firsts(answers: Answers, panel: TaskPanel) -> list[str]:
    """The systems that this other panel puts first. There are none if it lacks the answers for a fair comparison.

    A smaller panel may leave items unscored. If the whole panel too has another winner without those items, then the
    change says nothing about the judges.
    """
    whole = answers.item_scores[OVERALL].values
    other = answers.overall(answers.for_ranking(panel))
    lost = present(whole) & ~present(other)
    if lost.any():
        on_the_rest = _first_by(answers, np.where(lost, np.nan, whole))
        if not set(on_the_rest) & set(_first_by(answers, whole)):
            return []
    return _first_by(answers, other)


def _decider(answers: Answers) -> tuple[str, float] | None:
    has_scale = [name in answers.task.scales for name in answers.task.dimensions]
    medians = answers.combined[:, has_scale]
    scored = ~np.isnan(medians)
    if answers.aggregate != "median" or scored.any(axis=1).sum() < MIN_ITEMS_TO_DECIDE:
        return None
    shares = {
        label: float(np.mean((answers.scores[label][:, has_scale] == medians)[scored])) for label in answers.comparable
    }
    first, second, *_ = sorted(shares, key=lambda label: -shares[label])
    if shares[first] >= DECIDING_SHARE and shares[second] <= 0.5:
        return first, shares[first]
    return None
