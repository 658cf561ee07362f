"""Dynamic time warping (DTW): a distance between curves that lets one run a little ahead of the other."""

from dataclasses import dataclass

import numpy as np

CHUNK = 50_000


def as_series(points: np.ndarray, curves: int) -> np.ndarray:
    """Rows that hold one curve after another, by row, step and curve."""
    return np.ascontiguousarray(points.reshape(len(points), curves, -1).transpose(0, 2, 1), float)


@dataclass(frozen=True, eq=False)
class Warped:
    """The cluster of the nearest shape by DTW. A row's curves are warped together, by up to `warp` steps."""

    clusters: np.ndarray
    shapes: np.ndarray  # by cluster, step and curve
    warp: int

    def assign(self, points: np.ndarray) -> np.ndarray:
        chunks = np.array_split(points, len(points) // CHUNK + 1)
        return self.clusters[np.concatenate([self.distances(chunk).argmin(axis=1) for chunk in chunks])]

    def distances(self, points: np.ndarray) -> np.ndarray:
        """From each point (rows) to each shape (columns)."""
        from dtaidistance import dtw_ndim

        count, _, curves = self.shapes.shape
        series = np.concatenate([self.shapes, as_series(points, curves)])
        block = (0, count), (count, len(series))
        found = dtw_ndim.distance_matrix_fast(
            series, curves, window=self.warp + 1, block=block, compact=True, parallel=False
        )
        return np.asarray(found).reshape(count, -1).T
