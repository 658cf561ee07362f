"""The sessions to cluster, as points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from egm_core import wording
from egm_core.clustering.feature_sets import about_gaps, choose_features, shown_by_none
from egm_core.clustering.rules import NOISE, ClusterRule
from egm_core.clustering.sampling import duration_strata, stratified
from egm_core.clustering.shapes import RATIOS, without_shape
from egm_core.clustering.summary import Basis
from egm_core.errors import UserError
from egm_core.results.features import feature_pieces, formulas_for, read_features
from egm_core.results.formulas import formulas_of
from egm_core.results.players import player_features
from egm_core.results.sessions import Sessions, by_id, session_frame
from egm_core.sessions.curves import curves_in
from egm_core.sessions.features import FEATURES, partial_features
from egm_core.sessions.players import TOO_LITTLE_PLAY, of_people
from egm_core.steps.subsets import subset
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.tables.scaling import SCALER, WINSORIZE, Scaler

SINGLE_BETS = 0.5
MOST_POINTS = 1_000_000  # of more sessions, so many are drawn, and the rule that they give labels the others


@dataclass(frozen=True, eq=False)
class ScaledSessions:
    sessions: Sessions
    frame: pd.DataFrame  # the points' features in their own units, by session_id
    scaler: Scaler
    points: np.ndarray
    strata: np.ndarray
    basis: Basis
    missing: dict[str, str]  # the features of a set that these sessions lack, with the reason
    notes: list[str]
    ids: np.ndarray  # of every session that is to get a cluster, in their stored order
    # Where the points are players, `frame` has one session of each, and this gives the row of each of the `ids`.
    rows: np.ndarray | None = None

    @property
    def noun(self) -> str:
        return "session" if self.rows is None else "player"

    @property
    def total(self) -> int:
        """How many sessions or players the points stand for."""
        return len(self.ids if self.rows is None else self.points)

    def about_sample(self) -> list[str]:
        return [
            f"The scaler, the indices and the map rest on a random {len(self.points):,} of the {self.total:,} "
            "sessions. Every session has its cluster, and the sizes and profiles count them all."
        ] * (len(self.points) < self.total)

    def by_session(self, labels: np.ndarray, rule: ClusterRule) -> pd.DataFrame:
        """`session_id` and `cluster`, from a label for each point, and the rule for sessions that are no point."""
        if self.rows is not None:
            return pd.DataFrame({"session_id": self.ids, "cluster": labels[self.rows]})
        drawn = by_id(self.frame.index)(self.ids)
        clusters = np.full(len(self.ids), NOISE, labels.dtype)
        clusters[drawn] = labels
        if not drawn.all():
            pieces = feature_pieces(self.sessions, self.basis["features"], self.basis.get("formulas"), self.ids[~drawn])
            clusters[~drawn] = np.concatenate([rule.assign(self.scaler.transform(piece)) for piece in pieces])
        return pd.DataFrame({"session_id": self.ids, "cluster": clusters})


def scaled_sessions(
    workspace: Workspace, sessions: Sessions | int | None, features: str | Sequence[str] | None, scaler: str | None,
    winsorize: float | None, where: str | None = None, needed: ArrayLike = (),
) -> ScaledSessions:  # fmt: skip
    """Scale the chosen features of the kept sessions, or of those that pass `where`. See `scale`."""
    source, ids = workspace.get(kinds.SESSIONS, sessions), None
    traits, stored = source.summary["traits"], source.summary["features"]
    names, missing = choose_features(features, traits, stored, formulas_of(workspace))
    scaler = scaler or (RATIOS if curves_in(names) else None)
    basis: Basis = {"features": names, "scaler": SCALER.check(scaler), "winsorize": WINSORIZE.check(winsorize)}
    if formulas := formulas_for(workspace, names):
        basis["formulas"] = formulas
    if where is not None:
        basis["where"], ids = subset(workspace, source, where)
    return scale(source, basis, missing, ids, needed=needed)


def scale(
    sessions: Sessions, basis: Basis, missing: dict[str, str], ids: np.ndarray | None, scaler: Scaler | None = None,
    needed: ArrayLike = (),
) -> ScaledSessions:  # fmt: skip
    """The sessions with these ids, or all, by the scaler that is given or else by one fitted to them.

    Of more than MOST_POINTS, the points are a random sample, and the sessions that are `needed`.
    """
    names = basis["features"]
    if of_people(names):
        return _scale_players(sessions, basis, missing, ids, scaler)
    gaps, bets = _gaps(sessions, basis, ids)
    if gaps.empty:
        raise UserError(
            "There are no kept sessions to cluster: each is weak, or the log holds none.",
            "Loosen the weak-session rules, or add a longer log.",
        )
    notes = [] if ids is None else [f"Only sessions where {basis['where']}."] if "where" in basis else []
    missing = missing | shown_by_none(gaps)
    names, basis = [name for name in names if name not in missing], basis.copy()
    basis["features"], partial, gaps = names, partial_features(names), gaps[names]
    if curves_in(names) and (shapeless := gaps.any(axis=1).to_numpy()).any():
        why, gaps, bets = without_shape(bets[shapeless].tolist()), gaps[~shapeless], bets[~shapeless]
        if gaps.empty:
            raise UserError(f"{why} That leaves none to cluster.", "Choose other features.")
        notes.append(f"{why} They get no cluster and, if this run is published, no persona.")
    if (left_out := (lacking := gaps.drop(columns=partial)).any(axis=1).to_numpy()).any():
        labels = ", ".join(FEATURES[name].label for name in lacking.columns[lacking.any()])
        gaps, bets = gaps[~left_out], bets[~left_out]
        if gaps.empty:
            raise UserError(f"No session has a value for all of these: {labels}.", "Choose other features.")
        count = wording.count(int(left_out.sum()), "session")
        notes.append(f"{count} got no cluster, for lack of a value for: {labels}.")
    notes += about_gaps(gaps) + _about_the_log(missing, float((bets <= 1).mean()))
    ids = gaps.index.to_numpy()
    at_random = np.zeros(len(ids), bool)
    at_random[stratified(len(ids), MOST_POINTS, None, np.random.default_rng(0))] = True
    drawn = at_random | by_id(needed)(ids)
    loaded = read_features(sessions, [*names, "duration"], basis.get("formulas"), ids[drawn]).set_index("session_id")
    frame, strata = loaded[names], duration_strata(loaded["duration"].to_numpy())
    fitted = frame if at_random[drawn].all() else frame[at_random[drawn]]  # so that what is needed changes no scale
    scaler = scaler or Scaler.fit(fitted, basis["scaler"], basis["winsorize"], partial)
    return ScaledSessions(sessions, frame, scaler, scaler.transform(frame), strata, basis, missing, notes, ids)


def _gaps(sessions: Sessions, basis: Basis, ids: np.ndarray | None) -> tuple[pd.DataFrame, np.ndarray]:
    """Which features each session lacks, by `session_id`, and its bets."""
    gaps, bets = [], []
    for piece in feature_pieces(sessions, [*basis["features"], "bets"], basis.get("formulas"), ids):
        gaps.append(piece[basis["features"]].isna().set_axis(piece["session_id"].to_numpy(copy=True)))
        bets.append(piece["bets"].to_numpy(np.int32, copy=True))
    return pd.concat(gaps), np.concatenate(bets)


def _scale_players(
    sessions: Sessions, basis: Basis, missing: dict[str, str], ids: np.ndarray | None, scaler: Scaler | None
) -> ScaledSessions:
    """A point for each player with enough play and a session among `ids`. One session, drawn at random, stands in."""
    pooled = player_features(sessions)
    loaded = session_frame(sessions, ["player_id", "duration"]).set_index("session_id")
    known = loaded[loaded["player_id"].isin(pooled.index[pooled[basis["features"][0]].notna()])]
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
    rows = pd.Index(drawn["player_id"]).get_indexer(pd.Index(known["player_id"]))
    frame = pooled.loc[drawn["player_id"].astype("str"), basis["features"]].set_axis(drawn.index)
    strata, ids = duration_strata(drawn["duration"].to_numpy()), known.index.to_numpy()
    scaler, notes = scaler or Scaler.fit(frame, basis["scaler"], basis["winsorize"]), notes + _about_the_log(missing, 0)
    return ScaledSessions(sessions, frame, scaler, scaler.transform(frame), strata, basis, missing, notes, ids, rows)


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
