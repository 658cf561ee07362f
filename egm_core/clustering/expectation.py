"""Expectation maximisation for Gaussians with full covariances, as two matrix products a step.

A Gaussian's log density is linear in 1, a point's coordinates and their products in pairs. The weighted sums of those
same terms give its weight, mean and covariance. So the terms are worked out once, for every Gaussian and every step.
The steps are those of scikit-learn's `GaussianMixture`, which passes over the points several times for each Gaussian.
"""

from collections.abc import Iterator

import numpy as np

from egm_core.clustering.rules import Likeliest

STEPS = 15
TOLERANCE = 3e-4  # of the mean log-likelihood
BLOCK, KEPT = 2**18, 2**23  # terms at a time, and in all: those of a wide table are worked out again at each step
ROUNDING = 1e-13  # of a mean square: added to a variance, so that a far outlier cannot leave it below 0
LEAST_LOG = -230.0  # a lower share is a subnormal number in the making, and those are slow


class Terms:
    """The terms of some points. Shares have a row for each Gaussian and a column for each point."""

    def __init__(self, points: np.ndarray) -> None:
        self.middle = np.median(points[:: len(points) // 500 + 1], axis=0)  # far from 0, covariances lose their digits
        self.columns = np.vstack([np.ones(len(points)), (points - self.middle).T])
        self.first, self.second = np.triu_indices(len(self.columns))
        step = max(BLOCK // len(self.first), 64)
        self.parts = [slice(start, start + step) for start in range(0, len(points), step)]
        self.kept = [self._block(part) for part in self.parts[: KEPT // (step * len(self.first))]]

    def fit(self, shares: np.ndarray, floor: float) -> Likeliest:
        """The mixture that the steps reach from these shares, with `floor` added to every variance."""
        sums = sum((shares[:, part] + 1e-12) @ block.T for part, block in zip(self.parts, self._blocks(), strict=True))
        gaussians, before = self._gaussians(np.asarray(sums), floor), -np.inf
        for _ in range(STEPS):
            slopes = self._slopes(gaussians)
            totals, likelihood = np.zeros_like(slopes), 0.0
            for block in self._blocks():
                found, logs = _normalised(slopes @ block)
                totals += found @ block.T
                likelihood += logs / self.columns.shape[1]
            gaussians = self._gaussians(totals, floor)
            if abs(likelihood - before) < TOLERANCE:
                break
            before = likelihood
        return gaussians

    def shares(self, gaussians: Likeliest) -> np.ndarray:
        slopes = self._slopes(gaussians)
        return np.hstack([_normalised(slopes @ block)[0] for block in self._blocks()])

    def _blocks(self) -> Iterator[np.ndarray]:
        yield from self.kept
        yield from map(self._block, self.parts[len(self.kept) :])

    def _block(self, part: slice) -> np.ndarray:
        columns = self.columns[:, part]
        return np.vstack([column * columns[place:] for place, column in enumerate(columns)])

    def _gaussians(self, sums: np.ndarray, floor: float) -> Likeliest:
        sizes = sums[:, 0] + 10 * np.finfo(float).eps
        moments = np.empty((len(sums), len(self.columns), len(self.columns)))
        moments[:, self.first, self.second] = moments[:, self.second, self.first] = sums / sizes[:, None]
        means = moments[:, 0, 1:]
        added = (floor + ROUNDING * moments[:, 1:, 1:]) * np.eye(len(self.middle))
        covariances = moments[:, 1:, 1:] - means[:, :, None] * means[:, None] + added
        whiteners = np.triu(np.linalg.inv(np.linalg.cholesky(covariances).mT))
        return Likeliest(np.arange(len(sums)), sizes / sizes.sum(), means + self.middle, whiteners)

    def _slopes(self, gaussians: Likeliest) -> np.ndarray:
        """What each term adds to the log density of each Gaussian."""
        shift = (self.middle - gaussians.means)[:, None] @ gaussians.whiteners
        whitening = np.concatenate([shift, gaussians.whiteners], axis=1)
        slopes = -(whitening @ whitening.mT)[:, self.first, self.second] / (1 + (self.first == self.second))
        slopes[:, 0] += gaussians.log_peaks()
        return slopes


def _normalised(log_densities: np.ndarray) -> tuple[np.ndarray, float]:
    """The shares, in the place of the densities, and the points' log-likelihood."""
    highest = log_densities.max(axis=0)
    log_densities -= highest
    shares = np.exp(np.maximum(log_densities, LEAST_LOG, out=log_densities), out=log_densities)
    totals = shares.sum(axis=0)
    shares /= totals
    return shares, float((highest + np.log(totals)).sum())
