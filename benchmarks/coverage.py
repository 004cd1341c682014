"""How often the 95% intervals hold the truth:  python -m benchmarks.coverage"""

import numpy as np
from scipy.stats import norm

from judges.stats.agreement import agreement
from judges.stats.means import mean

QUALITY = np.linspace(4.5, 8.5, 5)


def _covers(estimate, truth):
    low, high = estimate.interval()
    return low <= truth <= high


def of_scores(runs=2000, groups=100):
    """Five systems, one to three items a group, a shared prompt effect, and scores rounded and cut at 1 and 10."""
    rng, hits = np.random.default_rng(0), []
    truths = [1 + norm.sf(np.arange(1.5, 10), quality, np.hypot(1, 1)).sum() for quality in QUALITY]
    for _ in range(runs):
        group = np.repeat(np.arange(groups), rng.integers(1, 4, groups))
        prompts = rng.normal(0, 1, groups)[group]
        for quality, truth in zip(QUALITY, truths, strict=True):
            scores = np.clip(np.round(quality + prompts + rng.normal(0, 1, len(group))), 1, 10)
            hits.append(_covers(mean(scores, group), truth))
    return np.mean(hits)


def of_agreement(runs=2000, groups=100):
    """Three judges of unequal leniency, and three items a group. The truth is the value on 600,000 items."""
    rng = np.random.default_rng(0)

    def draw(size):
        group = np.arange(3 * size) // 3
        quality = rng.normal(6, 1, size)[group] + rng.normal(0, 1, 3 * size)
        votes = quality + rng.normal(0, 1, (3, 3 * size)) + np.array([[-0.5], [0], [0.7]])
        return agreement(np.clip(np.round(votes), 1, 10), group, 1, 10)

    truths, draws = draw(200_000), [draw(groups) for _ in range(runs)]
    return {name: np.mean([_covers(found[name], truth.value) for found in draws]) for name, truth in truths.items()}


if __name__ == "__main__":
    print(f"system scores: {of_scores():.1%}")
    for name, share in of_agreement().items():
        print(f"{name}: {share:.1%}")
