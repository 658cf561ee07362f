"""Whether play is moving away from the published personae."""

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import cast

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.personae.mix import local_times
from egm_core.personae.model import FAR
from egm_core.personae.persona import Persona
from egm_core.personae.shifts import shifted_shares, shifted_values
from egm_core.personae.summary import Drift, Shift, Week
from egm_core.sessions.features import FEATURES

LEVEL = 0.005  # the chance of a false alarm that each kind of test allows
NAMED_SHIFTS = 3


def drift(
    now: pd.DataFrame, clustered: pd.DataFrame, personae: Sequence[Persona], usual: float, time_zone: str
) -> Drift:
    """Hold the new sessions, and their latest week's worth, against those that were clustered.

    Both frames have `session_id`, `start`, `cluster` and the features to watch.
    """
    new, far = ~now["session_id"].isin(clustered["session_id"]), now["cluster"] == FAR
    frame = local_times(now["start"], time_zone)[["week"]].assign(sessions=1, unfamiliar=far, new=new)
    weeks = frame.groupby("week").sum().reset_index()
    parts = {"recent": _latest_week(now[new]), "new": now[new]}
    counts = {name: (int((part["cluster"] == FAR).sum()), len(part)) for name, part in parts.items()}
    found = [
        shift
        for name, part in parts.items()
        if len(part)
        for shift in _shifts(part, clustered, personae, name == "recent")
    ]
    shifts = [shift for place, shift in enumerate(found) if shift["name"] not in {s["name"] for s in found[:place]}]
    return {
        "drift": bool(shifts) or any(drifted(*pair, usual) for pair in counts.values()),
        "usual_share": usual,
        "limit": drift_limit(usual),
        "new_unfamiliar": counts["new"][0],
        "new_sessions": counts["new"][1],
        "recent_unfamiliar": counts["recent"][0],
        "recent_sessions": counts["recent"][1],
        "shifts": shifts,
        "weeks": cast(list[Week], weeks.assign(week=weeks["week"].dt.strftime("%Y-%m-%d")).to_dict("records")),
    }


def _latest_week(sessions: pd.DataFrame) -> pd.DataFrame:
    """As many of the latest sessions as seven usual days have. A few with wrong dates then change nothing."""
    daily = sessions.groupby(sessions["start"].dt.floor("D"))["start"].transform("size")
    return sessions.nlargest(7 * int(daily.median()), "start") if len(sessions) else sessions


def _shifts(part: pd.DataFrame, clustered: pd.DataFrame, personae: Sequence[Persona], recent: bool) -> Iterator[Shift]:
    """The personae whose share has shifted, and then the features that have, the largest shift first."""
    sizes = np.array([[side["cluster"].isin(p.clusters).sum() for p in personae] for side in (part, clustered)])
    sizes = np.column_stack([sizes, np.array([len(part), len(clustered)]) - sizes.sum(axis=1)])
    for persona, after, before, shifted in zip(
        personae, *sizes, shifted_shares(sizes[:1], sizes[1:], LEVEL)[0], strict=False
    ):
        if shifted and persona.playstyle:
            yield Shift(
                name=persona.name, feature=False, before=before / len(clustered), after=after / len(part), recent=recent
            )
    names = [name for name in FEATURES if name in part and part[name].count() and clustered[name].count()]
    deltas = {
        name: shifted_values(np.sort(clustered[name].dropna()), part[name].dropna().to_numpy(), LEVEL / len(names))
        for name in names
    }
    for name in sorted(filter(deltas.get, names), key=lambda name: -abs(deltas[name])):
        before, after = (
            side[name].agg("median" if part[name].median() != clustered[name].median() else "mean")
            for side in (clustered, part)
        )
        yield Shift(name=name, feature=True, before=before, after=after, recent=recent)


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
    shifts = "".join(f"{describe_shift(shift)} " for shift in summary.get("shifts", [])[:NAMED_SHIFTS])
    return (
        f"{'Drift' if summary['drift'] else 'No sign of drift'}. {shifts}Of the "
        f"{wording.count(summary['new_sessions'], 'new session')}, {new} are far from every persona, and "
        f"{recent} in their latest week, against a usual {wording.percent(summary['usual_share'])}."
        + " Cluster again to see what has changed; the names will be proposed anew."
        * summary["drift"]
    )


def describe_shift(shift: Shift) -> str:
    feature = FEATURES[shift["name"]] if shift["feature"] else None
    what, unit = (
        (f"A typical session's “{feature.label}”", feature.unit)
        if feature
        else (f"The share of {shift['name']}", "share")
    )
    before, after = wording.quantity(shift["before"], unit), wording.quantity(shift["after"], unit)
    return f"{what} went from {before} to {after}{' in the latest week' * shift['recent']}."
