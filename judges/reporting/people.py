"""The judges against people, and each system's mean on the people's scale."""

import numpy as np
import polars as pl

from judges.reporting.agreement import agreement_rows
from judges.reporting.analysis import Analysis
from judges.reporting.worth import PANEL
from judges.spec.errors import count
from judges.spec.task import OVERALL
from judges.stats.arrays import Floats, present, row_means
from judges.stats.correlation import spearman, system_rho
from judges.stats.means import mean
from judges.stats.ppi import corrected_mean


def add_people(analysis: Analysis) -> None:
    ratings = analysis.ratings
    raters = {label: ratings.scores[label] for label in ratings.entry.members("human")}
    if not raters:
        return
    people = row_means(np.array(list(raters.values())))
    models = [
        label for label in ratings.entry.members() if label not in raters and label not in analysis.partial_arbiters
    ]
    contests = [(PANEL, "people", analysis.panel, people)] if ratings.entry.voters else []
    contests += [(label, "people", ratings.scores[label], people) for label in models]
    if len(raters) > 1:
        for label, own in raters.items():
            contests.append(
                (label, "other people", own, row_means(np.array([s for other, s in raters.items() if other != label])))
            )
        analysis.add("people_agreement", list(agreement_rows(ratings, list(raters))))
    rows: list[dict[str, object]] = []
    for sample, chosen in (("random", ~ratings.disputed), ("disputed", ratings.disputed)):
        for label, against, ours, theirs in contests:
            reference = ratings.by_dimension(np.where(chosen[:, None], theirs, np.nan))
            for name, scores in ratings.by_dimension(ours).items():
                if (estimate := spearman(scores, reference[name], ratings.groups)).n:
                    rows.append(
                        {
                            "judge": label,
                            "against": against,
                            "sample": sample,
                            "dimension": name,
                            **estimate.columns("item_rho", -1, 1),
                        }
                        | {
                            "system_rho": system_rho(scores, reference[name], ratings.systems),
                            "offset": mean(scores - reference[name]).value,
                            "reason": estimate.reason,
                        }
                    )
    analysis.add("people", rows)
    headline = [
        r for r in rows if r["dimension"] == OVERALL and r["sample"] == "random" and isinstance(r["item_rho"], float)
    ]
    if headline and headline[0]["judge"] == PANEL:
        among = [float(str(r["item_rho"])) for r in headline if r["against"] == "other people"]
        beside = f"; a person against the other people reaches {np.mean(among):.2f}" if among else ""
        analysis.summary["people"] = (
            f"Against people, the panel's rank correlation is {headline[0]['item_rho']:.2f} on {headline[0]['n']:,}"
            f" items{beside}."
        )
    if ratings.entry.voters:
        _add_corrected(analysis, people)


def _add_corrected(analysis: Analysis, people: Floats) -> None:
    ratings = analysis.ratings
    if hard := int((present(ratings.overall(people)) & ratings.disputed).sum()):
        analysis.warnings.append(
            f"Ratings of {count(hard, 'disputed item')} are no random sample, and are left out of the corrected"
            " estimates."
        )
    truth = ratings.by_dimension(np.where(ratings.disputed[:, None], np.nan, people))
    rows: list[dict[str, object]] = []
    rated = worth = 0.0
    for name, predicted in ratings.by_dimension(analysis.panel).items():
        for n, system in enumerate(ratings.system_names):
            own = ratings.systems == n
            found = corrected_mean(truth[name][own], predicted[own], ratings.groups[own])
            if found.alone.n:
                low, high = found.alone.interval(*ratings.task.scale)
                rows.append(
                    {
                        "system": system,
                        "dimension": name,
                        **found.estimate.columns("estimate", *ratings.task.scale),
                        "worth": found.worth,
                    }
                    | {
                        "people_mean": found.alone.value,
                        "people_ci_low": low,
                        "people_ci_high": high,
                        "panel_weight": found.weight,
                    }
                )
                if name == OVERALL and found.worth:
                    rated, worth = rated + found.alone.n, worth + found.worth
    analysis.add("corrected", rows)
    if rows:
        analysis.frames["corrected"] = analysis.frames["corrected"].sort(
            pl.col("dimension") != OVERALL, "dimension", -pl.col("estimate")
        )
    if rated:
        gain = f"{rated:,.0f} rated items are worth about {worth:,.0f} ({worth / rated - 1:+.0%})"
        analysis.summary["corrected"] = (
            f"With the panel's help, the {gain} for each system's mean on the people's scale."
        )
    sheets = set(ratings.entry.reviews.random)
    fair = present(truth[OVERALL])
    if rows and not fair.all() and any(ratings.ids[n] not in sheets for n in np.flatnonzero(fair)):
        analysis.warnings.append(
            "The corrected estimates hold only if the rated items were drawn at random. Some came from no `judges"
            " review` sheet, so that is unchecked."
        )
