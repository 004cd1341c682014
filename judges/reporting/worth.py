"""Is the panel worth it? It and its members against the baselines, and without each member."""

import numpy as np

from judges.reporting.analysis import Analysis
from judges.spec.task import OVERALL
from judges.stats.arrays import TINY, Floats, means_by, present, row_means
from judges.stats.correlation import effective_judges, rho, spearman, system_rho
from judges.stats.means import mean

PANEL = "panel"


def _reference(analysis: Analysis) -> tuple[str, Floats] | None:
    """The best outside opinion: the people where they rated a fair sample, else the first baseline."""
    ratings = analysis.ratings
    if people := [ratings.scores[label] for label in ratings.entry.members("human")]:
        scores = np.where(ratings.disputed[:, None], np.nan, row_means(np.array(people)))
        if present(ratings.overall(scores)).any():
            return "people", scores
    return next(((label, ratings.scores[label]) for label in ratings.entry.members("baseline")), None)


def add_baselines(analysis: Analysis) -> None:
    ratings = analysis.ratings
    ours = {PANEL: analysis.panel} | {
        label: ratings.scores[label] for label in analysis.comparable if len(ratings.entry.voters) > 1
    }
    rows: list[dict[str, object]] = []
    for baseline in ratings.entry.members("baseline", "specialist") if ratings.entry.voters else ():
        theirs = ratings.by_dimension(ratings.scores[baseline])
        for label, values in ours.items():
            for name, scores in ratings.by_dimension(values).items():
                estimate = spearman(scores, theirs[name], ratings.groups)
                systems = system_rho(scores, theirs[name], ratings.systems)
                rows.append(
                    {
                        "judge": label,
                        "baseline": baseline,
                        "dimension": name,
                        **estimate.columns("item_rho", -1, 1),
                        "system_rho": systems,
                        "reason": estimate.reason,
                    }
                )
    analysis.add("baselines", rows)
    if rows and rows[0]["item_rho"] is not None:
        by_system = f" and {rows[0]['system_rho']:.2f} on systems" if rows[0]["system_rho"] is not None else ""
        analysis.summary["baseline"] = (
            f"Against {rows[0]['baseline']}, the panel's rank correlation is {rows[0]['item_rho']:.2f} on"
            f" items{by_system}."
        )


def _errors(scores: Floats, truth: Floats) -> Floats:
    """What is left of each judge's scores after the part that follows the reference."""
    scores, truth = scores[:, present(*scores, truth)], truth[present(*scores, truth)]
    if len(truth) < 3 or truth.std() < TINY:
        return scores[:, :0]
    truth = truth - truth.mean()
    return np.asarray(scores - np.outer(scores @ truth / (truth @ truth), truth))


def add_members(analysis: Analysis) -> None:
    ratings, labels, reference = analysis.ratings, analysis.comparable, _reference(analysis)
    if len(labels) < 2:
        return
    scores = {label: ratings.by_dimension(ratings.scores[label]) for label in labels}
    truth = ratings.by_dimension(reference[1]) if reference else None
    rows: list[dict[str, object]] = []
    for name in scores[labels[0]]:
        stacked = np.array([scores[label][name] for label in labels])
        by_errors = effective_judges(_errors(stacked, truth[name])) if truth else None
        rows.append(
            {
                "dimension": name,
                "judges": len(labels),
                "effective_judges": effective_judges(stacked),
                "effective_by_errors": by_errors,
            }
        )
    analysis.add("independence", rows)
    whole, rows = ratings.overall(analysis.panel), []
    for left_out in (None, *labels):
        rest = (
            ratings.overall(ratings.panel(analysis.how, [label for label in labels if label != left_out]))
            if left_out
            else whole
        )
        by_system = means_by(rest, ratings.systems)
        rows.append(
            {
                "left_out": left_out or "(nobody)",
                "first_system": ratings.system_names[int(np.nanargmax(by_system))]
                if present(by_system).any()
                else None,
                "system_rho": system_rho(rest, whole, ratings.systems),
                "mean_abs_change": mean(np.abs(rest - whole)).value,
                "reference": reference[0] if reference else None,
                "reference_rho": rho(rest, truth[OVERALL]) if truth else None,
            }
        )
    analysis.add("leave_one_out", rows)
