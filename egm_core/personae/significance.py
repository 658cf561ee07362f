"""One-way ANOVA and Tukey's test between personae, from exact moments."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from egm_core.personae.cluster_figures import ClusterFigures

PAIRED = 15  # Tukey's test lists the pairs among this many of the largest groups


def group_moments(digest: ClusterFigures, groups: Mapping[int, int]) -> pd.DataFrame:
    """Sessions, mean and squares about the mean, by feature and group. Clusters not in `groups` are left out."""
    parts = digest.moments[digest.moments["cluster"].isin(list(groups))]
    parts = parts.assign(group=parts["cluster"].map(groups), total=parts["sessions"] * parts["mean"])
    by = parts.groupby(["feature", "group"])
    mean = by["total"].transform("sum") / by["sessions"].transform("sum")
    parts = parts.assign(squares=parts["sessions"] * (parts["variance"] + (parts["mean"] - mean) ** 2), mean=mean)
    return parts.groupby(["feature", "group"]).agg({"sessions": "sum", "mean": "first", "squares": "sum"})


def anova(moments: pd.DataFrame) -> pd.DataFrame:
    """For each feature: eta squared, F and p. The feature that differs most comes first."""
    from scipy.special import fdtrc

    rows = []
    for feature, groups in moments.groupby(level="feature"):
        sizes, within = groups["sessions"], groups["squares"].sum()
        mean = np.average(groups["mean"], weights=sizes)
        between = (sizes * (groups["mean"] - mean) ** 2).sum()
        degrees = len(groups) - 1, sizes.sum() - len(groups)
        # A feature with one value throughout leaves only rounding error to test.
        if min(degrees) > 0 and between + within > 1e-20 * sizes.sum() * mean**2:
            f = between / degrees[0] / (within / degrees[1]) if within else np.inf
            rows.append((feature, between / (between + within), f, fdtrc(*degrees, f)))
    table = pd.DataFrame(rows, columns=["feature", "eta_squared", "f", "p"])
    return table.sort_values("eta_squared", ascending=False, ignore_index=True)


def tukey(moments: pd.DataFrame, feature: str) -> pd.DataFrame:
    """Tukey and Kramer's test of each pair: the difference of means, its 95% interval, Cohen's d and p."""
    from scipy.stats import studentized_range

    groups = moments.loc[feature]
    count, degrees = len(groups), groups["sessions"].sum() - len(groups)
    spread = np.sqrt(groups["squares"].sum() / degrees)
    critical = studentized_range.ppf(0.95, count, degrees)
    rows = []
    for first, second in combinations(groups.nlargest(PAIRED, "sessions").sort_index().itertuples(), 2):
        difference = first.mean - second.mean
        error = spread * np.sqrt((1 / first.sessions + 1 / second.sessions) / 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            q, d = abs(difference) / error, difference / spread
        # The integral is slow, and this far out it is zero to the precision that it has.
        p = 0.0 if q > 15 and degrees > 100 else studentized_range.sf(q, count, degrees)
        rows.append(
            (first.Index, second.Index, difference, difference - critical * error, difference + critical * error, d, p)
        )
    return pd.DataFrame(rows, columns=["first", "second", "difference", "low", "high", "d", "p"])
