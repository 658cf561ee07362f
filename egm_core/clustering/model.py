"""A finished clustering as plain numbers, which labels new sessions as it labelled its own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from egm_core.clustering.rules import NOISE, ClusterRule
from egm_core.tables.scaling import Scaler


@dataclass(frozen=True, eq=False)
class ClusterModel:
    scaler: Scaler
    centres: dict[int, np.ndarray]  # each cluster's mean in the scaled space; noise has none
    rule: ClusterRule

    @property
    def features(self) -> tuple[str, ...]:
        return self.scaler.features

    def knows(self, frame: pd.DataFrame) -> np.ndarray:
        """Which rows it can label: those with every feature, but for any that a session may be too short to show."""
        needed = [name for name in self.features if name not in self.scaler.fill or name not in frame]
        return frame.reindex(columns=needed).notna().all(axis=1).to_numpy()

    def assign(self, frame: pd.DataFrame) -> np.ndarray:
        """The cluster of each row of features, -1 for noise."""
        return self.rule.assign(self.scaler.transform(frame))

    def to_json(self) -> dict[str, Any]:
        return {
            "features": list(self.features),
            "scaler": self.scaler.to_json(),
            "centres": {str(cluster): centre.tolist() for cluster, centre in self.centres.items()},
            "rule": self.rule.to_json(),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "ClusterModel":
        centres = {int(cluster): np.array(centre) for cluster, centre in stored["centres"].items()}
        return cls(Scaler.from_json(stored["scaler"]), centres, ClusterRule.from_json(stored["rule"]))


def group_means(points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The groups in order, noise included, with their sizes and mean points."""
    sizes = np.bincount(labels - NOISE)
    sums = np.column_stack([np.bincount(labels - NOISE, column) for column in points.T])
    present = np.flatnonzero(sizes)
    return present + NOISE, sizes[present], sums[present] / sizes[present, None]


def centres_of(points: np.ndarray, labels: np.ndarray) -> dict[int, np.ndarray]:
    groups, _, means = group_means(points, labels)
    return {int(group): mean for group, mean in zip(groups, means, strict=True) if group != NOISE}
