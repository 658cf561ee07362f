"""A clustering's sessions, cut down to what profiles, rules and examples need."""

from collections.abc import Iterable, Sequence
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
        columns = ((name, sessions[name].to_numpy(float)) for name in features)
        return cls.of_columns(sessions["session_id"].to_numpy(), clusters, columns)

    @classmethod
    def of_columns(
        cls, ids: np.ndarray, clusters: np.ndarray, columns: Iterable[tuple[str, np.ndarray]]
    ) -> "ClusterFigures":
        """As `of`, from one feature after another, none of which is kept."""
        random, order = np.random.default_rng(0), np.argsort(clusters, kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1)
        sizes = [min(len(rows), KEPT) for rows in members]
        drawn = np.concatenate([np.sort(random.choice(rows, min(len(rows), KEPT), replace=False)) for rows in members])
        weights = np.repeat([len(rows) / size for rows, size in zip(members, sizes, strict=True)], sizes)
        ranks = {"cluster": clusters[drawn], "weight": weights}
        sample, moments = ranks | {"session_id": ids[drawn]}, []
        for name, column in columns:
            if np.isnan(column).all():
                continue
            spaced = []
            for rows, size in zip(members, sizes, strict=True):
                values, having = column[rows], rows
                spaced.append(np.sort(values)[((np.arange(size) + 0.5) * len(rows) / size).astype(int)])
                if (gaps := np.isnan(values)).any():
                    having, values = rows[~gaps], values[~gaps]
                if len(values):
                    ends = values.min(), values.max(), ids[having[values.argmin()]], ids[having[values.argmax()]]
                    moments.append((clusters[rows[0]], name, len(values), values.mean(), values.var(), *ends))
            ranks[name], sample[name] = np.concatenate(spaced), column[drawn]
        names = ["cluster", "feature", "sessions", "mean", "variance", "min", "max", "min_session", "max_session"]
        by_cluster = pd.DataFrame(moments, columns=names).sort_values("cluster", kind="stable", ignore_index=True)
        return cls(pd.DataFrame(ranks), pd.DataFrame(sample), by_cluster)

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
