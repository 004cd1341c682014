"""Real LLM judges against real people, on HANNA:  python -m benchmarks.people DATA"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np

import judges
from judges.stats.arrays import row_means
from judges.stats.correlation import rho
from judges.stats.ppi import corrected_mean
from judges.study.folder import Study
from judges.study.ratings import load_ratings


def hanna(data, study=None):
    folder, study = Path(data, "hanna"), Path(study or tempfile.mkdtemp())
    for file, role in (("llm_scores.csv", "primary"), ("human_scores.csv", "human")):
        judges.import_scores(
            folder / "task.yaml", folder / file, items=folder / "items.csv", role=role, study=study, skip_invalid=True
        )
    return load_ratings(Study(study), "hanna")


def _people(ratings):
    return row_means(np.array([ratings.scores[label] for label in ratings.members("human")]))


def aggregates(ratings):
    """Spearman's rho per criterion against the raters' mean, then averaged."""

    def against_people(scores):
        return np.mean([rho(ours, theirs) for ours, theirs in zip(scores.T, _people(ratings).T, strict=True)])

    single = {label: against_people(ratings.scores[label]) for label in ratings.voters}
    return (
        single
        | {"best single judge": max(single.values())}
        | {how: against_people(ratings.under(how).combined) for how in ("median", "mean")}
    )


def corrected(ratings, draws=200, rated=19):
    """People rate a random 19 of each system's stories. The truth is their mean over all 96."""
    rng, rows = np.random.default_rng(0), []
    truth, panel = ratings.overall(_people(ratings)), ratings.overall(ratings.under("median").combined)
    for _ in range(draws):
        for system in range(len(ratings.system_names)):
            own = ratings.systems == system
            seen = np.where(rng.permutation(own.sum()) < rated, truth[own], np.nan)
            found = corrected_mean(seen, panel[own], ratings.groups[own], ratings.task.scale)
            (low, high), (plain_low, plain_high) = found.estimate.interval(), found.alone.interval()
            rows.append((low <= truth[own].mean() <= high, high - low, plain_high - plain_low, found.effective_ratings))
    covered, width, plain, worth = np.mean(rows, axis=0)
    return {"coverage": covered, "width_against_ratings_alone": width / plain, "ratings_worth": worth}


if __name__ == "__main__":
    logging.disable()
    ratings = hanna(sys.argv[1])
    for name, value in (aggregates(ratings) | corrected(ratings)).items():
        print(f"{name}: {value:.3f}")
