"""Coverage and false leads on real scores, by resampling their prompts:  python -m benchmarks.resampled DATA"""

import logging
import sys
from pathlib import Path

import numpy as np

from benchmarks.settling import real_tables
from judges.stats.arrays import LEVEL
from judges.stats.ranking import ItemScores, Standings, adjusted_p_values


def _standings(table, scale):
    """From a row per system and a column per prompt."""
    systems, groups = np.indices(table.shape).reshape(2, -1)
    scores = table.ravel()
    return Standings(ItemScores(scores, scores, scores), systems, groups, [list(range(len(table)))], scale)


def resample(table, scale, prompts, draws=2000):
    """Draw two systems and some prompts. The truth is the mean over all prompts.

    In the placebo the two systems' scores are swapped on a random half of the prompts, so that neither is better.
    """
    rng = np.random.default_rng(0)
    covered, false_leads = [], []
    for _ in range(draws):
        two = table[rng.choice(len(table), 2, replace=False)]
        sample = two[:, rng.integers(two.shape[1], size=prompts)]
        low, high = _standings(sample, scale).interval(0)
        covered.append(low <= two[0].mean() <= high)
        placebo = _standings(rng.permuted(sample, axis=0), scale).compare(0, 1)
        false_leads.append(adjusted_p_values([placebo.at_worst], pairs=1)[0] < 1 - LEVEL)
    return np.mean(covered), np.mean(false_leads)


if __name__ == "__main__":
    logging.disable()
    for name, (table, scale) in real_tables(Path(sys.argv[1])).items():
        for prompts in (20, 40, 100):
            covered, false_leads = resample(table, scale, prompts)
            print(f"{name}, {prompts} prompts: coverage {covered:.1%}, false leads {false_leads:.1%}")
