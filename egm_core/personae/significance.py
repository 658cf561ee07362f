"""One-way ANOVA and Tukey's test between personae, from exact moments, allowing for people who play again and again."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.personae.regulars import shared_variance

PAIRED = 15  # Tukey's test lists the pairs among this many of the largest groups


def group_moments(digest: ClusterFigures, groups: Mapping[int, int], cards: np.ndarray | None = None) -> pd.DataFrame:
    """Sessions, mean and squares about the mean, by feature and group. Clusters not in `groups` are left out.

    With `cards`, those of the digest's sample, it counts the `people`, and the variance of each mean that is `shared`.
    """
    parts = digest.moments[digest.moments["cluster"].isin(list(groups))]
    parts = parts.assign(group=parts["cluster"].map(groups), total=parts["sessions"] * parts["mean"])
    by = parts.groupby(["feature", "group"])
    mean = by["total"].transform("sum") / by["sessions"].transform("sum")
    parts = parts.assign(squares=parts["sessions"] * (parts["variance"] + (parts["mean"] - mean) ** 2), mean=mean)
    moments = parts.groupby(["feature", "group"]).agg({"sessions": "sum", "mean": "first", "squares": "sum"})
    if cards is None or moments.empty:
        return moments.assign(people=moments["sessions"], shared=0.0)
    person, members = pd.factorize(cards)[0], digest.sample.groupby(digest.sample["cluster"].map(groups)).indices
    found = []
    for (feature, group), mean in zip(moments.index, moments["mean"], strict=True):
        values, weights = (digest.sample[name].to_numpy()[members[group]] for name in (feature, "weight"))
        known = ~np.isnan(values)
        found.append(_people(values[known] - mean, weights[known], person[members[group]][known]))
    return moments.assign(people=[people for people, _ in found], shared=[shared for _, shared in found])


def _people(residuals: np.ndarray, weights: np.ndarray, person: np.ndarray) -> tuple[int, float]:
    """How many people a group's sample has, and what their returning adds to the variance of its mean."""
    people, shares = len(np.unique(person[person >= 0])) + int((person < 0).sum()), weights / weights.sum()
    if people < 2:  # one person's mean is worth one session
        return people, float(shares @ residuals**2)
    # The mean leans towards those with many sessions, so their residuals are too small.
    return people, shared_variance(shares * residuals, person) / (1 - shared_variance(shares, person))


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
            # What chance alone would put between the groups: Rao and Scott's correction.
            chance = degrees[0] * within / degrees[1] + (groups["shared"] * sizes * (1 - sizes / sizes.sum())).sum()
            f = between / chance if chance else np.inf
            rows.append((feature, between / (between + within), f, fdtrc(degrees[0], _degrees(groups), f)))
    table = pd.DataFrame(rows, columns=["feature", "eta_squared", "f", "p"])
    return table.sort_values("eta_squared", ascending=False, ignore_index=True)


def tukey(moments: pd.DataFrame, feature: str) -> pd.DataFrame:
    """Tukey and Kramer's test of each pair: the difference of means, its 95% interval, Cohen's d and p."""
    from scipy.stats import studentized_range

    groups = moments.loc[feature]
    count, degrees = len(groups), _degrees(groups)
    spread = np.sqrt(groups["squares"].sum() / (groups["sessions"].sum() - count))
    critical = studentized_range.ppf(0.95, count, degrees)
    rows = []
    for first, second in combinations(groups.nlargest(PAIRED, "sessions").sort_index().itertuples(), 2):
        difference = first.mean - second.mean
        error = np.sqrt((spread**2 * (1 / first.sessions + 1 / second.sessions) + first.shared + second.shared) / 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            q, d = abs(difference) / error, difference / spread
        # The integral is slow, and this far out it is zero to the precision that it has.
        p = 0.0 if q > 15 and degrees > 100 else studentized_range.sf(q, count, degrees)
        rows.append(
            (first.Index, second.Index, difference, difference - critical * error, difference + critical * error, d, p)
        )
    return pd.DataFrame(rows, columns=["first", "second", "difference", "low", "high", "d", "p"])


def _degrees(groups: pd.DataFrame) -> int:
    return max(groups["people"].sum() - len(groups), 1)
