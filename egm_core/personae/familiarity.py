"""Whether a session is like any that the personae were made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

COVERED = 0.995  # of a cluster's own sessions lie within its reach
LANDMARKS, SESSIONS_PER_LANDMARK = 8, 100
BLOCK = 20_000


@dataclass(frozen=True)
class Territory:
    """Balls in the scaled space. Several cover each cluster, so that they follow a long or bent one."""

    landmarks: np.ndarray
    reaches: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray, clusters: np.ndarray) -> "Territory":
        from sklearn.cluster import KMeans

        landmarks, distances = [], []
        for cluster in np.unique(clusters):
            own = points[clusters == cluster]
            count = int(np.clip(len(np.unique(own, axis=0)) // SESSIONS_PER_LANDMARK, 1, LANDMARKS))
            fitted = KMeans(count, n_init=1, random_state=0).fit(own)
            landmarks.append(fitted.cluster_centers_)
            distances.append(fitted.transform(own).min(axis=1))
        # A cluster of identical sessions has no width of its own to go by.
        least = max(np.median(np.concatenate(distances)), 1e-6)
        reaches = [max(np.quantile(own, COVERED, method="higher"), least) * (1 + 1e-6) for own in distances]
        return cls(np.vstack(landmarks), np.repeat(reaches, [len(own) for own in landmarks]))

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Territory":
        return cls(np.array(values["landmarks"]), np.array(values["reaches"]))

    def to_json(self) -> dict[str, Any]:
        return {"landmarks": self.landmarks.tolist(), "reaches": self.reaches.tolist()}

    def outside(self, points: np.ndarray) -> np.ndarray:
        far = np.empty(len(points), bool)
        limits = self.reaches**2 - (self.landmarks**2).sum(axis=1)
        for start in range(0, len(points), BLOCK):
            block = points[start : start + BLOCK].astype(float)
            squares = (block**2).sum(axis=1, keepdims=True) - 2 * block @ self.landmarks.T
            far[start : start + BLOCK] = (squares > limits).all(axis=1)
        return far


def expected_outside(points: np.ndarray, clusters: np.ndarray, weight: np.ndarray) -> float:
    """The share of fresh sessions that would fall outside if nothing changed, by two-fold cross-validation."""
    if len(points) < 2:
        return 1.0
    half = np.random.default_rng(0).permutation(len(points)) % 2 == 0
    far = np.empty(len(points), bool)
    for fold in (half, ~half):
        far[~fold] = Territory.fit(points[fold], clusters[fold]).outside(points[~fold])
    return float(np.average(far, weights=weight))
