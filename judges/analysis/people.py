"""The judges against people, and each system's mean on the people's scale."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from judges.analysis.agreement import agreement_frame
from judges.analysis.answers import Answers
from judges.analysis.frames import Row, as_frame
from judges.analysis.members import PANEL
from judges.analysis.ranking import Ranking
from judges.spec.task import OVERALL
from judges.stats.arrays import MIN_GROUPS, Floats, present, row_means
from judges.stats.correlation import rho, rho_within, spearman, system_rho
from judges.stats.means import mean
from judges.stats.ppi import corrected_mean
from judges.study.ratings import Ratings


def people_frames(answers: Answers, ranking: Ranking | None) -> dict[str, pl.DataFrame]:
    ratings = answers.ratings
    if answers.people is None or answers.people_at_random is None:
        return {}
    raters = list(ratings.entry.members("human"))
    others = _other_people(ratings, raters)
    frames = {}
    if others:
        frames["people_agreement"] = agreement_frame(ratings, raters)
    frames["people"] = as_frame(_against_people(answers, answers.people, others))
    if ranking:
        frames["panel_or_person"] = as_frame(_panel_or_person(answers, others))
        frames["corrected"] = corrected_frame(answers, answers.people_at_random, ranking)
    return frames


def has_unchecked_ratings(answers: Answers) -> bool:
    """Whether people rated only some items, and some of those came from no sheet."""
    ratings = answers.ratings
    if answers.people_at_random is None:
        return False
    rated = present(ratings.overall(answers.people_at_random))
    on_sheets = set(ratings.entry.reviews.random)
    return not rated.all() and any(ratings.ids[row] not in on_sheets for row in np.flatnonzero(rated))


def has_items_to_predict(answers: Answers) -> bool:
    """Whether any system has enough groups that the panel scored and no person rated, for a correction to use."""
    ratings = answers.ratings
    unrated = present(answers.item_scores[OVERALL].values)
    if answers.people_at_random is not None:
        unrated &= ~present(ratings.overall(answers.people_at_random))
    return any(
        len(np.unique(ratings.groups[unrated & (ratings.systems == system)])) >= MIN_GROUPS
        for system in range(len(ratings.system_names))
    )


def _other_people(ratings: Ratings, raters: list[str]) -> dict[str, Floats]:
    """For each person, the mean of the others' ratings."""
    if len(raters) < 2:
        return {}
    return {
        label: row_means(np.array([ratings.scores[other] for other in raters if other != label])) for label in raters
    }


def _against_people(answers: Answers, people: Floats, others: dict[str, Floats]) -> Iterator[Row]:
    ratings = answers.ratings
    contests = []
    if ratings.entry.voters:
        contests.append((PANEL, "people", answers.panel, people))
    for label, member in ratings.entry.members().items():
        if member.judge.role != "human" and label not in answers.partial_arbiters:
            contests.append((label, "people", ratings.scores[label], people))
    for label, rest in others.items():
        contests.append((label, "other people", ratings.scores[label], rest))
    for sample, chosen in (("random", ~ratings.disputed), ("disputed", ratings.disputed)):
        for label, against, ours, theirs in contests:
            reference = ratings.by_dimension(np.where(chosen[:, None], theirs, np.nan))
            for name, scores in ratings.by_dimension(ours).items():
                estimate = spearman(scores, reference[name], ratings.groups)
                if estimate.n:
                    yield {
                        "judge": label,
                        "against": against,
                        "sample": sample,
                        "dimension": name,
                        **estimate.columns("item_rho", -1, 1),
                        "system_rho": system_rho(scores, reference[name], ratings.systems, ratings.groups),
                        "offset": mean(scores - reference[name]).value,
                        "reason": estimate.reason,
                        "rho_within": rho_within(scores, reference[name], ratings.systems),
                    }


def _panel_or_person(answers: Answers, others: dict[str, Floats]) -> Iterator[Row]:
    """Each person and the panel, against the same other people on the same items."""
    ratings = answers.ratings
    panel = ratings.by_dimension(answers.panel)
    for label, rest in others.items():
        person = ratings.by_dimension(ratings.scores[label])
        for name, rated in ratings.by_dimension(rest).items():
            common = present(panel[name], person[name], rated) & ~ratings.disputed
            reference = np.where(common, rated, np.nan)
            if common.any():
                yield {
                    "person": label,
                    "dimension": name,
                    "n": int(common.sum()),
                    "person_rho": rho(person[name], reference),
                    "panel_rho": rho(panel[name], reference),
                    "person_rho_within": rho_within(person[name], reference, ratings.systems),
                    "panel_rho_within": rho_within(panel[name], reference, ratings.systems),
                }


def corrected_frame(answers: Answers, people: Floats, ranking: Ranking) -> pl.DataFrame:
    ratings = answers.ratings
    rows = []
    for name, rated in ratings.by_dimension(people).items():
        scale = ratings.task.range_of(name)
        predicted = answers.item_scores[name].values
        for system, system_name in enumerate(ratings.system_names):
            own = ratings.systems == system
            shift = ranking.prompt_shifts[name][system]
            found = corrected_mean(rated[own], predicted[own], ratings.groups[own], scale, shift)
            if not found.alone.n:
                continue
            low, high = found.alone.interval(*scale)
            rows.append(
                {
                    "system": system_name,
                    "dimension": name,
                    **found.estimate.columns("estimate", *scale),
                    "worth": found.effective_ratings,
                    "people_mean": found.alone.value,
                    "people_ci_low": low,
                    "people_ci_high": high,
                    "panel_weight": found.weight,
                }
            )
    if not rows:
        return pl.DataFrame()
    return as_frame(rows).sort(pl.col("dimension") != OVERALL, "dimension", -pl.col("estimate"))
