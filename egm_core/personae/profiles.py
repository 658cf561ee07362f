"""What sets each group of sessions apart, in real units."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core.personae.cluster_figures import ClusterFigures

# Romano and others' bounds for Cliff's delta, which is 2 * chance - 1.
SIZES = ((0.474, "large"), (0.33, "moderate"), (0.147, "small"), (0.0, "negligible"))


@dataclass(frozen=True)
class Profiles:
    """A chance is that of a session drawn from one side having the higher value, with ties as half.

    Each figure is of the sessions that have the feature. Their share of the group is `known`.
    """

    table: pd.DataFrame  # by group and feature: low, median, high, others, everyone (medians), chance, known
    pairs: pd.DataFrame  # by group and feature, with the chance against each other group as columns

    def of(self, group: int) -> pd.DataFrame:
        """One group's rows by feature, the largest difference first. One that few of them show counts for less."""
        rows = self.table.loc[group]
        return rows.loc[
            ((rows["chance"] - 0.5).abs() * rows["known"]).sort_values(ascending=False, kind="stable").index
        ]


def profile(digest: ClusterFigures, groups: Mapping[int, int]) -> Profiles:
    """Compare groups of clusters on every feature. `groups` gives each cluster's group."""
    member, numbers = pd.factorize(digest.ranks["cluster"].map(groups), sort=True)
    weight = digest.ranks["weight"].to_numpy()
    rows, pairs, whole = [], [], np.bincount(member, weight)
    for feature in digest.features:
        known = digest.ranks[feature].notna().to_numpy()
        values, position = np.unique(digest.ranks[feature].fillna(0).to_numpy(), return_inverse=True)
        mass = np.bincount(member * len(values) + position, weight * known, len(numbers) * len(values))
        mass = mass.reshape(len(numbers), len(values))
        up_to = mass.cumsum(axis=1)
        sizes, everyone = up_to[:, -1], up_to.sum(axis=0)
        wins = mass @ (up_to - mass / 2).T
        with np.errstate(invalid="ignore"):
            pairs.append(wins / np.outer(sizes, sizes))
        for index, group in enumerate(numbers):
            low, median, high = (_quantile(values, up_to[index], share) for share in (0.25, 0.5, 0.75))
            others = chance = np.nan
            if rest := np.delete(sizes, index).sum():
                others = _quantile(values, everyone - up_to[index], 0.5)
                chance = (wins[index].sum() - wins[index, index]) / (sizes[index] * rest or np.nan)
            middle, share = _quantile(values, everyone, 0.5), round(sizes[index] / whole[index], 9)
            rows.append((group, feature, low, median, high, others, middle, chance, share))
    columns = ["group", "feature", "low", "median", "high", "others", "everyone", "chance", "known"]
    table = pd.DataFrame(rows, columns=columns).set_index(["group", "feature"])
    return Profiles(table, pd.DataFrame(np.vstack(pairs), table.index, numbers))


def size_of(chance: float) -> str:
    """The word for a difference."""
    return next((word for bound, word in SIZES if abs(2 * chance - 1) >= bound), "negligible")


def _quantile(values: np.ndarray, up_to: np.ndarray, share: float) -> float:
    if not up_to[-1]:
        return np.nan
    # Where the share falls exactly between two values, their mean: the usual median.
    below, above = np.searchsorted(up_to, up_to[-1] * share * np.array([1 - 1e-9, 1 + 1e-9]))
    return float(values[below] + values[above]) / 2
