"""The sessions to cluster, as points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.clustering.feature_sets import about_gaps, choose_features, shown_by_none
from egm_core.clustering.sampling import duration_strata
from egm_core.clustering.shapes import RATIOS, without_shape
from egm_core.clustering.summary import Basis
from egm_core.errors import UserError
from egm_core.results.features import formulas_for, read_features
from egm_core.results.formulas import formulas_of
from egm_core.results.sessions import Sessions
from egm_core.sessions.curves import curves_in
from egm_core.sessions.features import FEATURES, partial_features
from egm_core.sessions.players import TOO_LITTLE_PLAY, of_people
from egm_core.steps.subsets import subset
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.tables.scaling import SCALER, WINSORIZE, Scaler

SINGLE_BETS = 0.5


@dataclass(frozen=True, eq=False)
class ScaledSessions:
    sessions: Sessions
    frame: pd.DataFrame  # the features in their own units, by session_id
    scaler: Scaler
    points: np.ndarray
    strata: np.ndarray
    basis: Basis
    missing: dict[str, str]  # the features of a set that these sessions lack, with the reason
    notes: list[str]
    # Where the points are players, `frame` has one session of each, and this gives the row of every session of theirs.
    rows: pd.Series | None = None

    @property
    def noun(self) -> str:
        return "session" if self.rows is None else "player"

    def by_session(self, labels: np.ndarray) -> pd.DataFrame:
        """`session_id` and `cluster`, from a label for each point."""
        if self.rows is None:
            return pd.DataFrame({"session_id": self.frame.index, "cluster": labels})
        return pd.DataFrame({"session_id": self.rows.index, "cluster": labels[self.rows]})


def scaled_sessions(
    workspace: Workspace, sessions: Sessions | int | None, features: str | Sequence[str] | None, scaler: str | None,
    winsorize: float | None, where: str | None = None,
) -> ScaledSessions:  # fmt: skip
    """Scale the chosen features of the kept sessions, or of those that pass `where`."""
    source, ids = workspace.get(kinds.SESSIONS, sessions), None
    traits, stored = source.summary["traits"], source.summary["features"]
    names, missing = choose_features(features, traits, stored, formulas_of(workspace))
    scaler = scaler or (RATIOS if curves_in(names) else None)
    basis: Basis = {"features": names, "scaler": SCALER.check(scaler), "winsorize": WINSORIZE.check(winsorize)}
    if formulas := formulas_for(workspace, names):
        basis["formulas"] = formulas
    if where is not None:
        basis["where"], ids = subset(workspace, source, where)
    return scale(source, basis, missing, ids)


def scale(
    sessions: Sessions, basis: Basis, missing: dict[str, str], ids: np.ndarray | None, scaler: Scaler | None = None
) -> ScaledSessions:
    """The sessions with these ids, or all, by the scaler that is given or else by one fitted to them."""
    names = basis["features"]
    if of_people(names):
        return _scale_players(sessions, basis, missing, ids, scaler)
    loaded = read_features(sessions, [*names, "duration", "bets"], basis.get("formulas")).set_index("session_id")
    if loaded.empty:
        raise UserError(
            "There are no kept sessions to cluster: each is weak, or the log holds none.",
            "Loosen the weak-session rules, or add a longer log.",
        )
    notes = [] if ids is None else [f"Only sessions where {basis['where']}."] if "where" in basis else []
    loaded = loaded if ids is None else loaded[loaded.index.isin(ids)]
    missing = missing | shown_by_none(loaded, names)
    names, basis = [name for name in names if name not in missing], basis.copy()
    basis["features"], partial = names, partial_features(names)
    if curves_in(names) and (shapeless := loaded[names].isna().any(axis=1)).any():
        why, loaded = without_shape(loaded["bets"][shapeless].tolist()), loaded[~shapeless]
        if loaded.empty:
            raise UserError(f"{why} That leaves none to cluster.", "Choose other features.")
        notes.append(f"{why} They get no cluster and, if this run is published, no persona.")
    if (lacking := loaded[names].drop(columns=partial).isna()).any(axis=None):
        labels = ", ".join(FEATURES[name].label for name in lacking.columns[lacking.any()])
        loaded, left_out = loaded[~lacking.any(axis=1)], int(lacking.any(axis=1).sum())
        if loaded.empty:
            raise UserError(f"No session has a value for all of these: {labels}.", "Choose other features.")
        notes.append(f"{wording.count(left_out, 'session')} got no cluster, for lack of a value for: {labels}.")
    frame, strata = loaded[names], duration_strata(loaded["duration"].to_numpy())
    scaler = scaler or Scaler.fit(frame, basis["scaler"], basis["winsorize"], partial)
    notes += about_gaps(frame) + _about_the_log(missing, float((loaded["bets"] <= 1).mean()))
    return ScaledSessions(sessions, frame, scaler, scaler.transform(frame), strata, basis, missing, notes)


def _scale_players(
    sessions: Sessions, basis: Basis, missing: dict[str, str], ids: np.ndarray | None, scaler: Scaler | None
) -> ScaledSessions:
    """A point for each player with enough play and a session among `ids`. One session, drawn at random, stands in."""
    names = basis["features"]
    loaded = read_features(sessions, [*names, "player_id", "duration"]).set_index("session_id")
    known = loaded[loaded[names[0]].notna()]
    uncarded = int(loaded["player_id"].isna().sum())
    without = {"with no card": uncarded, f"of players with {TOO_LITTLE_PLAY}": len(loaded) - uncarded - len(known)}
    notes = ["Each player counts once, and all their sessions get their cluster."]
    notes += [f"No cluster for the {wording.count(count, 'session')} {why}." for why, count in without.items() if count]
    if ids is not None and "where" in basis:
        known = known[known["player_id"].isin(known.loc[known.index.isin(ids), "player_id"])]
        notes.insert(0, f"Only players with a session where {basis['where']}, with all of their play.")
    if known.empty:
        raise UserError(f"Every player here has too little play: {TOO_LITTLE_PLAY}.", "Cluster the sessions.")
    drawn = known[~known["player_id"].sample(frac=1, random_state=0).duplicated().reindex(known.index)]
    rows = pd.Series(pd.Index(drawn["player_id"]).get_indexer(pd.Index(known["player_id"])), known.index)
    frame, strata = drawn[names], duration_strata(drawn["duration"].to_numpy())
    scaler, notes = scaler or Scaler.fit(frame, basis["scaler"], basis["winsorize"]), notes + _about_the_log(missing, 0)
    return ScaledSessions(sessions, frame, scaler, scaler.transform(frame), strata, basis, missing, notes, rows)


def _about_the_log(missing: dict[str, str], single_bets: float) -> list[str]:
    lacking: dict[str, list[str]] = {}
    for name, reason in missing.items():
        lacking.setdefault(reason, []).append(FEATURES[name].label)
    notes = [f"Left out, since {reason}: {', '.join(labels)}." for reason, labels in lacking.items()]
    if single_bets > SINGLE_BETS:
        notes.append(
            f"{wording.percent(single_bets)} of the sessions are a single bet, which has no pace and no change "
            "of stake. These clusters say more about stakes and session length than about styles of play."
        )
    return notes
