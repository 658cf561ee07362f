"""One-way ANOVA and Tukey's test between personae, from exact moments, allowing for people who play again and again."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd

from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.personae.regulars import shared_variance

PAIRED = 15  # Tukey's test lists the pairs among this many of the largest groups
_STEPS = (1, 2, 3, 4, 6, 8, 12, 20, 35, 60, 200)  # of degrees of freedom, since each critical value is slow to find


def group_moments(digest: ClusterFigures, groups: Mapping[int, int], cards: np.ndarray | None = None) -> pd.DataFrame:
    """Sessions, mean and squares about the mean, by feature and group. Clusters not in `groups` are left out.

    With `cards`, those of the digest's sample, it counts the `people`, and the variance of each mean that is `shared`.
    `doubt` is one over the degrees of freedom on which that variance is known, and 0 if nobody comes back.
    """
    parts = digest.moments[digest.moments["cluster"].isin(list(groups))]
    parts = parts.assign(group=parts["cluster"].map(groups), total=parts["sessions"] * parts["mean"])
    by = parts.groupby(["feature", "group"])
    mean = by["total"].transform("sum") / by["sessions"].transform("sum")
    parts = parts.assign(squares=parts["sessions"] * (parts["variance"] + (parts["mean"] - mean) ** 2), mean=mean)
    moments = parts.groupby(["feature", "group"]).agg({"sessions": "sum", "mean": "first", "squares": "sum"})
    if cards is None or moments.empty:
        return moments.assign(people=moments["sessions"], shared=0.0, doubt=0.0)
    person, members = pd.factorize(cards)[0], digest.sample.groupby(digest.sample["cluster"].map(groups)).indices
    found = []
    for (feature, group), mean in zip(moments.index, moments["mean"], strict=True):
        values, weights = (digest.sample[name].to_numpy()[members[group]] for name in (feature, "weight"))
        known = ~np.isnan(values)
        found.append(_people(values[known] - mean, weights[known], person[members[group]][known]))
    return moments.join(pd.DataFrame(found, moments.index, ["people", "shared", "doubt"]))


def _people(residuals: np.ndarray, weights: np.ndarray, person: np.ndarray) -> tuple[int, float, float]:
    """How many people a group's sample has, what their returning adds to the variance of its mean, and its doubt."""
    people, shares = len(np.unique(person[person >= 0])) + int((person < 0).sum()), weights / weights.sum()
    if people < 2:  # one person's mean is worth one session
        return people, float(shares @ residuals**2), 1.0
    # The mean leans towards those with many sessions, so their residuals are too small.
    shared = shared_variance(shares * residuals, person) / (1 - shared_variance(shares, person))
    # A variance that a few regulars make up is known only as well as from a sample of that few.
    carded = person >= 0
    parts = np.bincount(person[carded], shares[carded]) ** 2
    whole = parts.sum() + np.square(shares[~carded]).sum()
    doubt = np.square(parts[np.bincount(person[carded]) > 1] / whole).sum()
    return people, shared, float(doubt * people / (people - 1))


def anova(moments: pd.DataFrame) -> pd.DataFrame:
    """For each feature: eta squared, F and p. The feature that differs most comes first."""
    rows = []
    for feature, groups in moments.groupby(level="feature"):
        sizes, within = groups["sessions"], groups["squares"].sum()
        mean = np.average(groups["mean"], weights=sizes)
        between = (sizes * (groups["mean"] - mean) ** 2).sum()
        degrees = len(groups) - 1, sizes.sum() - len(groups)
        # A feature with one value throughout leaves only rounding error to test.
        if min(degrees) > 0 and between + within > 1e-20 * sizes.sum() * mean**2:
            rows.append((feature, between / (between + within), *_f_test(groups, between, within / degrees[1])))
    table = pd.DataFrame(rows, columns=["feature", "eta_squared", "f", "p"])
    return table.sort_values("eta_squared", ascending=False, ignore_index=True)


def _f_test(groups: pd.DataFrame, between: float, variance: float) -> tuple[float, float]:
    """F and p with Rao and Scott's second-order correction: groups whose means vary most count for most."""
    from scipy.special import fdtrc

    sizes = groups["sessions"].to_numpy(float)
    form = (np.diag(sizes) - np.outer(sizes, sizes) / sizes.sum()) * (variance / sizes + groups["shared"].to_numpy())
    chance = np.trace(form)  # what chance alone would put between the groups
    if not chance:
        return np.inf, 0.0
    doubt = np.square(np.diag(form) / chance) @ groups["doubt"].to_numpy()
    return between / chance, fdtrc(chance**2 / np.trace(form @ form), _degrees(groups, doubt), between / chance)


def tukey(moments: pd.DataFrame, feature: str) -> pd.DataFrame:
    """Tukey and Kramer's test of each pair: the difference of means, its 95% interval, Cohen's d and p."""
    from scipy.stats import studentized_range

    groups = moments.loc[feature]
    count = len(groups)
    spread = np.sqrt(groups["squares"].sum() / (groups["sessions"].sum() - count))
    rows = []
    for first, second in combinations(groups.nlargest(PAIRED, "sessions").sort_index().itertuples(), 2):
        difference = first.mean - second.mean
        variances = np.array([spread**2 / one.sessions + one.shared for one in (first, second)])
        error = np.sqrt(variances.mean())
        with np.errstate(divide="ignore", invalid="ignore"):
            q, d = abs(difference) / error, difference / spread
            degrees = _degrees(groups, np.square(variances / variances.sum()) @ [first.doubt, second.doubt])
        if degrees < _degrees(groups, 0):
            degrees = max(step for step in _STEPS if step <= degrees)
        margin = _critical(count, degrees) * error
        # The integral is slow, and this far out it is zero to the precision that it has.
        p = 0.0 if q > 15 and degrees > 100 else studentized_range.sf(q, count, degrees)
        rows.append((first.Index, second.Index, difference, difference - margin, difference + margin, d, p))
    return pd.DataFrame(rows, columns=["first", "second", "difference", "low", "high", "d", "p"])


@lru_cache(256)
def _critical(count: int, degrees: float) -> float:
    from scipy.stats import studentized_range

    return studentized_range.ppf(0.95, count, degrees)


def _degrees(groups: pd.DataFrame, doubt: float) -> float:
    """Those of the error, by Satterthwaite's rule."""
    most = groups["people"].sum() - len(groups)
    return max(min(most, 1 / doubt) if doubt > 0 else most, 1)
