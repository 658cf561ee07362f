"""Whether play is moving away from the published personae."""

from collections.abc import Iterable, Iterator, Sequence
from math import sqrt

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.ordering import order_by
from egm_core.personae.mix import local_times
from egm_core.personae.model import FAR
from egm_core.personae.persona import Persona
from egm_core.personae.regulars import shared_variance
from egm_core.personae.shifts import (
    cliffs_delta,
    has_shifted,
    known_in_order,
    shared_by_delta,
    shared_by_shares,
    shifted_shares,
)
from egm_core.personae.summary import Drift, Shift, Week
from egm_core.sessions.features import FEATURES

LEVEL = 0.005  # the chance of a false alarm that each kind of test allows
NAMED_SHIFTS = 3


def drift(
    now: pd.DataFrame, clustered: pd.DataFrame, personae: Sequence[Persona], usual: float, time_zone: str,
    features: Iterable[tuple[str, np.ndarray, np.ndarray]] | None = None,
) -> Drift:  # fmt: skip
    """Hold the new sessions, and their latest week's worth, against those that were clustered.

    Both frames have `session_id` and `cluster`, and `now` has `start`. Where they have `player_id`, the tests allow for
    regulars. The `features` to watch come one at a time, as a name and its values in each frame, or else are columns.
    """
    if features is None:
        features = [(n, now[n].to_numpy(float), clustered[n].to_numpy(float)) for n in FEATURES if n in now]
    now = now.reset_index(drop=True)
    new, far = np.isin(now["session_id"], clustered["session_id"], invert=True), now["cluster"] == FAR
    weeks, fresh = _weeks(now["start"], time_zone, far.to_numpy(), new), np.flatnonzero(new)
    parts = {"recent": fresh[_latest_week(now["start"].dt.tz_localize(None).to_numpy()[fresh])], "new": fresh}
    counts = {name: (int(far.to_numpy()[rows].sum()), len(rows)) for name, rows in parts.items()}
    parts = {name: rows for name, rows in parts.items() if len(rows)}
    earlier, later = _people(clustered, now)
    changes, found = _changes(features if parts else (), parts, earlier, later), list[Shift]()
    for name, rows in parts.items():
        person = np.append(later[rows], earlier)
        found += _share_shifts(now["cluster"].take(rows), clustered["cluster"], person, personae, name == "recent")
        shifted = [one for one in changes[name] if has_shifted(*one[:2], LEVEL / len(changes[name]))]
        found += [shift for _, _, shift in sorted(shifted, key=lambda one: -abs(one[0]))]
    shifts = [shift for place, shift in enumerate(found) if shift["name"] not in {s["name"] for s in found[:place]}]
    excess = far.to_numpy() - drift_limit(usual)
    shared = {name: shared_variance(excess[rows] / len(rows), later[rows]) for name, rows in parts.items()}
    return {
        "drift": bool(shifts) or any(drifted(*counts[name], usual, shared[name]) for name in parts),
        "usual_share": usual,
        "limit": drift_limit(usual),
        "new_unfamiliar": counts["new"][0],
        "new_sessions": counts["new"][1],
        "recent_unfamiliar": counts["recent"][0],
        "recent_sessions": counts["recent"][1],
        "shifts": shifts,
        "weeks": weeks,
    }


def _people(*frames: pd.DataFrame) -> list[np.ndarray]:
    """For each frame, its sessions' cards as numbers that all share, or -1 for none."""
    cards = [pd.Categorical(frame.get("player_id", np.full(len(frame), np.nan))) for frame in frames]
    every = pd.Index(np.concatenate([one.categories.to_numpy(object) for one in cards])).unique()
    return [np.append(every.get_indexer(one.categories), -1).astype(np.int32)[one.codes] for one in cards]


def _weeks(starts: pd.Series, time_zone: str, far: np.ndarray, new: np.ndarray) -> list[Week]:
    week, mondays = pd.factorize(local_times(starts, time_zone)["week"].to_numpy(), sort=True)
    counts = (np.bincount(week[rows], minlength=len(mondays)).tolist() for rows in (slice(None), far, new))
    weeks = zip(np.datetime_as_string(mondays, "D").tolist(), *counts, strict=True)
    return [Week(week=monday, sessions=every, unfamiliar=odd, new=fresh) for monday, every, odd, fresh in weeks]


def _latest_week(starts: np.ndarray) -> np.ndarray:
    """As many of the latest sessions as seven usual days have. A few with wrong dates then change nothing."""
    if not len(starts):
        return np.zeros(0, int)
    days = starts.astype("datetime64[D]").view(np.int64)
    days -= days.min()
    count = min(7 * int(np.median(np.bincount(days)[days])), len(starts))
    rows = np.flatnonzero(starts.view(np.int64) >= np.partition(starts.view(np.int64), -count)[-count])
    return rows[order_by(-starts[rows].view(np.int64))[:count]]


def _share_shifts(
    part: pd.Series, clustered: pd.Series, person: np.ndarray, personae: Sequence[Persona], recent: bool
) -> Iterator[Shift]:
    """The personae whose share has shifted, given the clusters of both sides, and their people in that order."""
    sides = part.value_counts(), clustered.value_counts()
    sizes = np.array([[counts[counts.index.isin(p.clusters)].sum() for p in personae] for counts in sides])
    sizes = np.column_stack([sizes, np.array([len(part), len(clustered)]) - sizes.sum(axis=1)])
    for place in np.flatnonzero(shifted_shares(sizes[:1], sizes[1:], LEVEL)[0, :-1]).tolist():
        persona, (after, before) = personae[place], sizes[:, place]
        member = np.isin(np.append(part, clustered), persona.clusters)
        shared = shared_by_shares(member, np.arange(len(member)) < len(part), person)
        if persona.playstyle and shifted_shares(sizes[:1], sizes[1:], LEVEL, shared)[0, place]:
            yield Shift(
                name=persona.name, feature=False, before=before / len(clustered), after=after / len(part), recent=recent
            )


def _changes(
    features: Iterable[tuple[str, np.ndarray, np.ndarray]],
    parts: dict[str, np.ndarray],
    earlier: np.ndarray,
    later: np.ndarray,
) -> dict[str, list[tuple[float, float, Shift]]]:
    """For each part of the new sessions, each feature that both sides have: its `cliffs_delta`, and it as a shift."""
    changes: dict[str, list[tuple[float, float, Shift]]] = {part: [] for part in parts}
    cards = {part: [_root_of_squares(side) for side in (earlier, later[rows])] for part, rows in parts.items()}
    for name, now, unsorted in features:
        then = known_in_order(unsorted)
        for part, rows in parts.items():
            if len(then) and len(values := known_in_order(now[rows])):
                before, after = _median(then), _median(values)
                if before == after:
                    before, after = float(then.mean()), float(values.mean())
                shift = Shift(name=name, feature=True, before=before, after=after, recent=part == "recent")
                delta, error = cliffs_delta(then, values)
                # The most that regulars could add. A shift that outweighs it needs no closer look.
                shared = (2 * (cards[part][0] / len(then) + cards[part][1] / len(values))) ** 2
                sure = has_shifted(delta, sqrt(error**2 + shared), LEVEL / len(FEATURES))
                if not sure and has_shifted(delta, error, LEVEL):
                    shared = shared_by_delta(unsorted, now[rows], delta, np.append(earlier, later[rows]))
                changes[part].append((delta, sqrt(error**2 + shared), shift))
    return changes


def _root_of_squares(person: np.ndarray) -> float:
    """Of the number of sessions that each card has."""
    return sqrt(np.square(np.bincount(person + 1)[1:]).sum())


def _median(ordered: np.ndarray) -> float:
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def drift_limit(usual: float) -> float:
    """Twice the usual share of unfamiliar sessions, but from one to five points above it."""
    return usual + min(max(usual, 0.01), 0.05)


def drifted(unfamiliar: int, sessions: int, usual: float, shared: float = 0) -> bool:
    """Whether the share is above the limit by more than chance: the score test at 99.5%, with a `shared_variance`."""
    if unfamiliar < 5:  # too few for that test to hold
        return False
    limit = min(drift_limit(usual), 1)
    return unfamiliar / sessions - limit > 2.576 * sqrt(limit * (1 - limit) / sessions + shared)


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
