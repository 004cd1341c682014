import numpy as np
import pytest

from judges.stats.system_scores import NormalInverse


@pytest.mark.parametrize(("systems", "groups"), [(4, 30), (30, 4)])
def test_effects_and_their_precision_are_those_of_least_squares(systems, groups):
    rng = np.random.default_rng(0)
    has = rng.random((systems, groups)) < 0.6
    has[0] = has[:, 0] = True
    scores = rng.normal(size=has.shape) * has
    system, group = np.nonzero(has)
    design = np.hstack([np.eye(systems)[system], np.eye(groups)[group]])
    expected = np.linalg.lstsq(design, scores[has])[0][:systems]
    covariance = np.linalg.pinv(design.T @ design, rcond=1e-10)

    inverse = NormalInverse(has)
    totals = ((scores - scores.sum(axis=0) / has.sum(axis=0)) * has).sum(axis=1, keepdims=True)
    assert inverse.effects(totals)[:, 0] == pytest.approx(expected - expected.mean())
    variances = [covariance[0, 0] + covariance[n, n] - 2 * covariance[0, n] for n in range(1, systems)]
    assert 2 / inverse.overlap(np.array([0]), np.arange(1, systems))[0] == pytest.approx(variances)
