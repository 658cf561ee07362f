"""How a fitted algorithm labels any point, as plain numbers. A run's own labels come from the same rule."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from egm_core.clustering.warping import Warped

NOISE = -1
CHUNK = 16_384
FEW_ANCHORS = 256
TREE_FEATURES = 15  # with more, a k-d tree visits most of its points and loses to plain matrix products


def nearest(points: np.ndarray, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the position of its nearest anchor and the distance to it."""
    if len(anchors) > FEW_ANCHORS and points.shape[1] <= TREE_FEATURES:
        from scipy.spatial import KDTree

        distances, found = KDTree(anchors, leafsize=32, balanced_tree=False).query(points, workers=-1)
        return found, distances
    # Measured from the anchors' middle, since squares of values far from 0 would lose the digits that differ.
    middle = anchors.mean(axis=0)
    shifted = anchors - middle
    half_squares = (shifted * shifted).sum(axis=1) / 2
    found, distances = np.empty(len(points), np.intp), np.empty(len(points))
    step = max(min(CHUNK, 2**21 // len(anchors)), 64)
    for start in range(0, len(points), step):
        part = slice(start, start + step)
        closeness = (points[part] - middle) @ shifted.T
        closeness -= half_squares
        found[part] = closeness.argmax(axis=1)
        gaps = points[part] - anchors[found[part]]
        distances[part] = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
    return found, distances


@dataclass(frozen=True, eq=False)
class Nearest:
    """The cluster of the nearest anchor (a centre, core point or representative), or noise beyond `reach`."""

    clusters: np.ndarray
    anchors: np.ndarray
    reach: float | None = None

    def assign(self, points: np.ndarray) -> np.ndarray:
        if not len(self.anchors):
            return np.full(len(points), NOISE)
        found, distances = nearest(points, self.anchors)
        return (
            self.clusters[found]
            if self.reach is None
            else np.where(distances > self.reach, NOISE, self.clusters[found])
        )


@dataclass(frozen=True, eq=False)
class Likeliest:
    """The cluster of the Gaussian under which a point is most probable."""

    clusters: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    whiteners: np.ndarray  # the Cholesky factor of each Gaussian's inverse covariance

    def assign(self, points: np.ndarray) -> np.ndarray:
        chunks = np.array_split(points, len(points) // CHUNK + 1)
        return self.clusters[np.concatenate([self.log_densities(chunk).argmax(axis=1) for chunk in chunks])]

    def log_densities(self, points: np.ndarray) -> np.ndarray:
        """The logarithm of each weighted Gaussian's density (columns) at each point (rows)."""
        white = ((points - mean) @ whitener for mean, whitener in zip(self.means, self.whiteners, strict=True))
        squares = np.column_stack([np.einsum("ij,ij->i", gaps, gaps) for gaps in white])
        return self.log_peaks() - squares / 2

    def log_peaks(self) -> np.ndarray:
        """The logarithm of each weighted Gaussian's density at its own mean."""
        narrowness = np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        return np.log(self.weights) + narrowness - self.means.shape[1] * np.log(2 * np.pi) / 2


@dataclass(frozen=True, eq=False)
class Taught:
    """The label with the highest score, which is a weighted sum of a point's likeness to labelled examples."""

    clusters: np.ndarray
    weights: np.ndarray  # of the features
    anchors: np.ndarray  # the examples, times those weights
    slopes: np.ndarray  # by example and label
    offsets: np.ndarray

    def assign(self, points: np.ndarray) -> np.ndarray:
        return self.clusters[self.scores(points).argmax(axis=1)]

    def scores(self, points: np.ndarray) -> np.ndarray:
        """The logarithm of each label's odds (columns) at each point (rows)."""
        chunks = np.array_split(points, len(points) * len(self.anchors) // 2**18 + 1)
        return np.concatenate([self.likeness(chunk) @ self.slopes for chunk in chunks]) + self.offsets

    def likeness(self, points: np.ndarray) -> np.ndarray:
        """The Gaussian kernel of each point (rows) and each example (columns)."""
        points = points * self.weights
        return np.exp(2 * points @ self.anchors.T - (points**2).sum(axis=1)[:, None] - (self.anchors**2).sum(axis=1))


Stage = Nearest | Likeliest | Taught | Warped
_KINDS: dict[str, type[Stage]] = {"nearest": Nearest, "likeliest": Likeliest, "taught": Taught, "warped": Warped}


@dataclass(frozen=True)
class ClusterRule:
    """Stages in order, each with the cluster whose points it relabels. All points begin as noise."""

    stages: tuple[tuple[int, Stage], ...]

    @classmethod
    def of(cls, stage: Stage) -> Self:
        return cls(((NOISE, stage),))

    @classmethod
    def centres(cls, centres: np.ndarray, reach: float | None = None) -> Self:
        return cls.of(Nearest(np.arange(len(centres)), centres, reach))

    def assign(self, points: np.ndarray) -> np.ndarray:
        labels = np.full(len(points), NOISE, np.int32)
        for cluster, stage in self.stages:
            inside = labels == cluster
            if inside.any():
                labels[inside] = stage.assign(points if inside.all() else points[inside])
        return labels

    def numbers(self) -> list[int]:
        """Every cluster number that a stage gives out, also those that a later stage splits."""
        return sorted({int(number) for _, stage in self.stages for number in stage.clusters} - {NOISE})

    def renumbered(self, numbers: Mapping[int, int]) -> "ClusterRule":
        """The same rule with new cluster numbers. Noise stays noise."""
        new = {**numbers, NOISE: NOISE}
        return ClusterRule(
            tuple(
                (new[cluster], replace(stage, clusters=np.array([new[old] for old in stage.clusters.tolist()], int)))
                for cluster, stage in self.stages
            )
        )

    def split(self, cluster: int, parts: "ClusterRule") -> "ClusterRule":
        """This rule, then `parts` on one cluster. The two must not share cluster numbers."""
        (_, first), *rest = parts.stages
        return ClusterRule((*self.stages, (cluster, first), *rest))

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"within": cluster, "kind": next(name for name, kind in _KINDS.items() if isinstance(stage, kind))}
            | {field.name: np.asarray(getattr(stage, field.name)).tolist() for field in fields(stage)}
            for cluster, stage in self.stages
        ]

    @classmethod
    def from_json(cls, stored: list[dict[str, Any]]) -> Self:
        def stage(entry: dict[str, Any]) -> Stage:
            kind = _KINDS[entry["kind"]]
            values = [entry[field.name] for field in fields(kind)]
            return kind(*(np.array(value) if isinstance(value, list) else value for value in values))  # type: ignore[arg-type]

        return cls(tuple((entry["within"], stage(entry)) for entry in stored))
