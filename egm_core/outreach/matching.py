"""Compare approached players with players who played alike before, and had not been approached by then.

Controls are the nearest neighbours on the weeks before. What difference remains is taken out by regression (Abadie and
Imbens 2011). The estimate is then a weighted sum of outcomes, and its variance is summed by player, which allows for a
control who is used several times.

A control may be approached later. To leave such players out would choose on what came after, so they stay, and the
difference in play is divided by the difference in time spent approached, as in Wald's estimator.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from egm_core.errors import UserError

NEIGHBOURS = 4
CALIPER = 1.0  # the furthest that the nearest control may be: standard deviations, on the average figure
LEAST_BEFORE, MOST_BEFORE = 2, 8  # weeks
LEAST_MATCHED, LEAST_CONTRAST = 10, 0.2
NEVER = 10**6  # the day of a contact that has not been made
COVARIATES = (
    "The last week",
    "The week before it",
    "An average week",
    "Stakes in an average week",
    "Days of play a week",
)
LEFT_OUT = EXCLUDED, TOO_EARLY, TOO_LATE, NO_PLAY, UNLIKE = "excluded", "too_early", "too_late", "no_play", "unlike"


@dataclass(frozen=True)
class Matched:
    rows: pd.DataFrame  # of the approached and their controls. `exposed` is the share of the weeks after a contact
    weekly: pd.DataFrame  # means by week from the contact, which ends week -1: `approached` and `matched`
    everyone: pd.Series  # COVARIATES of all who could have been controls
    left_out: dict[str, int]


def match(daily: Mapping[str, sparse.csc_array], contact: np.ndarray, excluded: np.ndarray, weeks: int) -> Matched:
    """`daily` has the `outcome`, `wagered` and `played`, by player and day. The others are each player's first day.

    The day of a contact belongs to the weeks before it, since that day's play is often its cause.
    """
    days, parts, curves, pools = daily["outcome"].shape[1], [], [], []
    left_out = dict.fromkeys(LEFT_OUT, 0) | {EXCLUDED: int(((excluded <= contact) & (contact < NEVER)).sum())}
    for day in np.unique(contact[contact < np.minimum(excluded, NEVER)]):
        treated, back = (contact == day) & (excluded > day), min((day + 1) // 7, MOST_BEFORE)
        if back < LEAST_BEFORE or day + 7 * weeks > days:  # the last week may lack one day
            left_out[TOO_EARLY if back < LEAST_BEFORE else TOO_LATE] += int(treated.sum())
            continue
        edges = np.minimum(day + 1 + 7 * np.arange(-back, weeks + 1), days)
        outcome = _sums(daily["outcome"], edges) * (7 / np.diff(edges))
        others = [_sums(daily[name], edges[[0, back]])[:, 0] / back for name in ("wagered", "played")]
        figures = np.column_stack([outcome[:, back - 1], outcome[:, back - 2], outcome[:, :back].mean(axis=1), *others])
        active = figures[:, -1] > 0
        pool, chosen = np.flatnonzero(active & (contact > day) & (excluded > day)), np.flatnonzero(active & treated)
        left_out[NO_PLAY] += int(treated.sum()) - len(chosen)
        near, uses = _neighbours(figures, chosen, pool)
        left_out[UNLIKE] += len(chosen) - len(near)
        if len(near):
            players, weight = np.append(near, uses.index), np.append(np.ones(len(near)), uses)
            own = {"player": players, "treated": treated[players], "weight": weight, "day": day}
            after = outcome[players, back:].mean(axis=1)
            own["exposed"] = np.clip((edges[-1] - 1 - contact[players]) / (edges[-1] - 1 - day), 0, 1)
            parts.append(pd.DataFrame(figures[players], columns=list(COVARIATES)).assign(**own, after=after))
            curves.append(pd.DataFrame(outcome[players], columns=[*range(-back, 0), *range(1, weeks + 1)]))
            pools += [figures[pool].mean(axis=0)] * len(near)
    if not parts:
        return Matched(pd.DataFrame({"treated": []}), pd.DataFrame(), pd.Series(), left_out)
    rows, curve = pd.concat(parts, ignore_index=True), pd.concat(curves, ignore_index=True).sort_index(axis=1)
    sides = {"approached": rows["weight"] * rows["treated"], "matched": rows["weight"] * ~rows["treated"]}
    weekly = {side: curve.mul(w, axis=0).sum() / curve.notna().mul(w, axis=0).sum() for side, w in sides.items()}
    return Matched(rows, pd.DataFrame(weekly), pd.Series(np.mean(pools, axis=0), COVARIATES), left_out)


def estimate(rows: pd.DataFrame) -> tuple[float, float, float]:
    """The approached players' weekly total after, less what it would have been, with its 95% interval."""
    from scipy.special import stdtrit

    treated, weight, after = (rows[name].to_numpy() for name in ("treated", "weight", "after"))
    figures, count = rows[list(COVARIATES)].to_numpy(), int(treated.sum())
    spread = figures.std(axis=0)
    design = np.column_stack(
        [np.ones(len(rows)), (figures - figures[treated].mean(axis=0)) / np.where(spread, spread, 1)]
    )
    # The controls' regression as weights on their outcomes. Its first coefficient is at the approached players' mean.
    weighted = design * (weight * ~treated)[:, None]
    solver = np.linalg.pinv(design.T @ weighted, 1e-9) @ weighted.T
    shares = treated / count - solver[0]
    exposed = rows["exposed"].to_numpy()
    if (contrast := shares @ exposed) < LEAST_CONTRAST:
        raise UserError("Nearly all the matched players were approached soon after.", "Look at fewer weeks.")
    effect = float(shares @ after / contrast)
    after = after - effect * exposed
    leverage = np.where(treated, 1 / count, np.einsum("ij,ji->i", design, solver))
    residuals = (after - design @ (solver @ after)) / np.sqrt(np.maximum(1 - leverage, 0.1))
    variance = (np.bincount(rows["player"], shares * residuals) ** 2).sum()
    margin = float(stdtrit(count - 1, 0.975) * np.sqrt(variance) / contrast)
    return effect, effect - margin, effect + margin


def balance(matched: Matched) -> pd.DataFrame:
    """Each figure before the contact, for the approached, their controls and everyone, and the standardised gap."""
    rows, treated = matched.rows, matched.rows["treated"]
    ours, controls = rows.loc[treated, list(COVARIATES)], rows.loc[~treated, list(COVARIATES)]
    theirs = controls.mul(rows["weight"][~treated], axis=0).sum() / treated.sum()
    gap = ((ours.mean() - theirs) / ours.std().where(lambda spread: spread > 0)).fillna(0)
    return pd.DataFrame({"approached": ours.mean(), "matched": theirs, "everyone": matched.everyone, "gap": gap})


def _sums(daily: sparse.csc_array, edges: np.ndarray) -> np.ndarray:
    return np.column_stack([daily[:, first:stop].sum(axis=1) for first, stop in pairwise(edges)])


def _neighbours(figures: np.ndarray, chosen: np.ndarray, pool: np.ndarray) -> tuple[np.ndarray, pd.Series]:
    """Those of the chosen who have a near control, and how much each control stands for."""
    from scipy.spatial import KDTree

    if not len(chosen) or len(pool) < NEIGHBOURS:
        return chosen[:0], pd.Series()
    points = np.sign(figures) * np.sqrt(np.abs(figures))  # money and time are skewed
    spread = points[np.append(pool, chosen)].std(axis=0)
    points /= np.where(spread, spread, 1) * np.sqrt(points.shape[1])
    distance, found = KDTree(points[pool], balanced_tree=False).query(points[chosen], NEIGHBOURS)
    near = distance[:, 0] <= CALIPER
    return chosen[near], pd.Series(pool[found[near].ravel()]).value_counts() / NEIGHBOURS
