"""Whether play is moving away from the published personae."""

from math import sqrt
from typing import cast

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.personae.mix import local_times
from egm_core.personae.summary import Drift, Week


def later_sessions(sessions: pd.DataFrame, clustered: pd.DataFrame) -> np.ndarray:
    """Which sessions lie outside the period that was clustered, or on a machine that was not."""
    outside = ~sessions["start"].between(clustered["start"].min(), clustered["start"].max())
    return (outside | ~sessions["machine_id"].isin(clustered["machine_id"].unique())).to_numpy()


def drift(starts: pd.Series, far: np.ndarray, new: np.ndarray, usual: float, time_zone: str) -> Drift:
    """Unfamiliar sessions by week. It is drift if they are too many among all new sessions, or their last 7 days."""
    frame = local_times(starts, time_zone)[["week"]].assign(sessions=1, unfamiliar=far, new=new)
    weeks = frame.groupby("week").sum().reset_index()
    last_days = new & (starts > starts[new].max() - pd.Timedelta(days=7)).to_numpy() if new.any() else new
    counts = {name: (int(far[part].sum()), int(part.sum())) for name, part in (("new", new), ("recent", last_days))}
    return {
        "drift": any(drifted(*pair, usual) for pair in counts.values()),
        "usual_share": usual,
        "limit": drift_limit(usual),
        "new_unfamiliar": counts["new"][0],
        "new_sessions": counts["new"][1],
        "recent_unfamiliar": counts["recent"][0],
        "recent_sessions": counts["recent"][1],
        "weeks": cast(list[Week], weeks.assign(week=weeks["week"].dt.strftime("%Y-%m-%d")).to_dict("records")),
    }


def drift_limit(usual: float) -> float:
    """Twice the usual share of unfamiliar sessions, but from one to five points above it."""
    return usual + min(max(usual, 0.01), 0.05)


def drifted(unfamiliar: int, sessions: int, usual: float) -> bool:
    """Whether the share is above the limit by more than chance: Wilson's lower bound, at 99.5%."""
    if unfamiliar < 5:  # too few for that bound to hold
        return False
    z, share = 2.576, unfamiliar / sessions
    margin = z * sqrt(share * (1 - share) / sessions + z**2 / (4 * sessions**2))
    return (share + z**2 / (2 * sessions) - margin) / (1 + z**2 / sessions) > drift_limit(usual)


def drift_sentence(summary: Drift) -> str:
    """What an assignment's summary says, for a researcher."""
    if not summary["new_sessions"]:
        return "There are no sessions newer than those that were clustered."
    new = wording.percent(summary["new_unfamiliar"] / summary["new_sessions"])
    recent = wording.percent(summary["recent_unfamiliar"] / summary["recent_sessions"])
    return (
        f"{'Drift' if summary['drift'] else 'No sign of drift'}: {new} of the "
        f"{wording.count(summary['new_sessions'], 'new session')} are far from every persona, and {recent} in their "
        f"last 7 days, against a usual {wording.percent(summary['usual_share'])}."
        + " Cluster again to see what has changed; the names will be proposed anew."
        * summary["drift"]
    )
