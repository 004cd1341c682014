"""The equations of a fit on system plus group, and how many groups they give each two systems in effect."""

import numpy as np

from judges.stats.arrays import Floats, Ints, Mask


class NormalInverse:
    """An inverse of the normal matrix of the systems' effects, once the groups' effects are eliminated.

    It is kept as `diagonal + left @ right.T`. With more systems than groups, Woodbury's identity gives that from a
    matrix with a row per group, so thousands of systems cost little.
    """

    def __init__(self, has: Mask, ridge: float = 0) -> None:
        """`has` has a row per system and a column per group.

        `ridge` is added to the diagonal, so that systems with no link between them get an overlap near 0. Without it,
        all the systems must be linked.
        """
        systems, groups = has.shape
        per_system, per_group = has.sum(axis=1) + ridge, has.sum(axis=0)
        if systems <= groups:
            self._diagonal = np.zeros(systems)
            self._right = np.eye(systems)
            normal = np.diag(per_system) - (has / per_group) @ has.T
        else:
            self._diagonal = 1 / per_system
            self._right = has / per_system[:, None]
            normal = np.diag(per_group) - has.T @ self._right
        inverse = np.linalg.inv(normal) if ridge else np.linalg.pinv(normal, rcond=1e-10, hermitian=True)
        self._left = self._right @ inverse
        self._own = self._diagonal + (self._left * self._right).sum(axis=1)

    def effects(self, totals: Floats) -> Floats:
        """Solve for each column of totals. Effects are fixed only up to a constant, so they are made to sum to 0."""
        effects = self._diagonal[:, None] * totals + self._left @ (self._right.T @ totals)
        return np.asarray(effects - effects.mean(axis=0))

    def overlap(self, first: Ints, second: Ints) -> Floats:
        """For each two systems, how many shared groups would give their difference the precision that it has."""
        # In units of one score's variance, a difference has this variance. On n shared groups it would have 2 / n.
        variance = self._own[first, None] + self._own[second] - 2 * self._left[first] @ self._right[second].T
        variance[first[:, None] == second] = 1e-9  # a system overlaps with itself without limit
        return np.asarray(2 / variance)
