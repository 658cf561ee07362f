"""A clustering's sessions, cut down to what profiles, rules and examples need."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd

KEPT = 4_000  # values of each cluster


@dataclass(frozen=True)
class ClusterFigures:
    """In `ranks` and `sample`, a row stands for `weight` sessions. A cluster of up to `KEPT` sessions is whole."""

    ranks: pd.DataFrame  # evenly spaced values of each feature, each column sorted within a cluster, with NaN last
    sample: pd.DataFrame  # real sessions, drawn at random
    moments: pd.DataFrame  # exact, by cluster and feature, of the sessions that have it: mean, variance and both ends

    @classmethod
    def of(cls, sessions: pd.DataFrame, clusters: np.ndarray, features: Sequence[str]) -> "ClusterFigures":
        """`clusters` has a number for each row of `sessions`. A feature that no session has is left out."""
        random = np.random.default_rng(0)
        ids = sessions["session_id"].to_numpy()
        columns = {name: sessions[name].to_numpy(float) for name in features if sessions[name].notna().any()}
        ranks, samples, moments = [], [], []
        for cluster in np.unique(clusters):
            rows = np.flatnonzero(clusters == cluster)
            size = min(len(rows), KEPT)
            drawn = np.sort(random.choice(rows, size, replace=False))
            shared = {"cluster": np.full(size, cluster), "weight": len(rows) / size}
            spaced = {}
            for name, column in columns.items():
                values = column[rows]
                spaced[name] = np.sort(values)[((np.arange(size) + 0.5) * len(rows) / size).astype(int)]
                having = rows
                if (gaps := np.isnan(values)).any():
                    having, values = rows[~gaps], values[~gaps]
                if len(values):
                    ends = values.min(), values.max(), ids[having[values.argmin()]], ids[having[values.argmax()]]
                    moments.append((cluster, name, len(values), values.mean(), values.var(), *ends))
            ranks.append(pd.DataFrame(shared | spaced))
            samples.append(
                pd.DataFrame({**shared, "session_id": ids[drawn]} | {n: c[drawn] for n, c in columns.items()})
            )
        names = ["cluster", "feature", "sessions", "mean", "variance", "min", "max", "min_session", "max_session"]
        return cls(
            pd.concat(ranks, ignore_index=True),
            pd.concat(samples, ignore_index=True),
            pd.DataFrame(moments, columns=names),
        )

    @classmethod
    def read(cls, folder: Path) -> "ClusterFigures":
        return cls(*(pd.read_parquet(folder / f"digest-{part.name}.parquet") for part in fields(cls)))

    def write(self, folder: Path) -> None:
        for part in fields(self):
            getattr(self, part.name).to_parquet(folder / f"digest-{part.name}.parquet", index=False)

    @property
    def features(self) -> list[str]:
        return list(self.ranks.columns.drop(["cluster", "weight"]))


def cluster_sizes(folder: Path) -> dict[int, int]:
    """Sessions in each cluster, from a stored digest."""
    moments = pd.read_parquet(folder / "digest-moments.parquet", columns=["cluster", "sessions"])
    sizes = moments.groupby("cluster")["sessions"].max()
    return dict(zip(sizes.index.tolist(), sizes.tolist(), strict=True))
