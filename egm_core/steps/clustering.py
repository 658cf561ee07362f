"""Cluster the kept sessions, split a cluster, and read a run back."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.clustering.algorithms import ALGORITHM, ALGORITHMS
from egm_core.clustering.feature_sets import choose_features
from egm_core.clustering.model import ClusterModel, centres_of
from egm_core.clustering.projection import flatten
from egm_core.clustering.rules import NOISE
from egm_core.clustering.sampling import duration_strata, stratified
from egm_core.clustering.stability import RESAMPLES
from egm_core.errors import UserError
from egm_core.parameters import SEED
from egm_core.progress import Progress, silent, within
from egm_core.sessions.features import FEATURES
from egm_core.steps.personae_digest import write_digest
from egm_core.steps.sessions import current_sessions, load_sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult, to_json
from egm_core.store.workspace import Workspace
from egm_core.tables.scaling import SCALER, WINSORIZE, Scaler

if TYPE_CHECKING:
    from egm_core.clustering.run import Found

SINGLE_BETS = 0.5


@dataclass(frozen=True, eq=False)
class ScaledSessions:
    """Sessions as points."""

    sessions: AnyResult
    frame: pd.DataFrame  # the features in their own units, by session_id
    scaler: Scaler
    points: np.ndarray
    strata: np.ndarray
    params: dict[str, Any]  # features, scaler and winsorize: indices compare only where these are equal
    missing: dict[str, str]
    single_bets: float  # the share of sessions with one bet at most


def scaled_sessions(
    sessions: AnyResult, features: str | Sequence[str] | None, scaler: str | None, winsorize: float | None
) -> ScaledSessions:
    """Load the kept sessions and scale the chosen features."""
    names, missing = choose_features(features, sessions.summary["traits"])
    params = {"features": names, "scaler": SCALER.check(scaler), "winsorize": WINSORIZE.check(winsorize)}
    loaded = load_sessions(sessions, list(dict.fromkeys([*names, "duration", "bets"]))).set_index("session_id")
    if loaded.empty:
        raise UserError(
            "There are no kept sessions to cluster: each is weak, or the log holds none. "
            "Loosen the weak-session rules, or add a longer log."
        )
    frame = loaded[names]
    fitted = Scaler.fit(frame, scaler, winsorize)
    strata, single_bets = duration_strata(loaded["duration"].to_numpy()), float((loaded["bets"] <= 1).mean())
    return ScaledSessions(sessions, frame, fitted, fitted.transform(frame), strata, params, missing, single_bets)


def cluster(
    workspace: Workspace,
    *,
    sessions: int | None = None,
    features: str | Sequence[str] | None = None,
    algorithm: str | None = None,
    scaler: str | None = None,
    winsorize: float | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> AnyResult:
    """Give every kept session a cluster, numbered from 0 by falling size, or -1 for noise.

    `features` is the name of a feature set or a list of features. `settings` are the algorithm's own, such as `k`
    or `eps`. Whatever is left out has a default or is taken from the data.
    """
    from egm_core.clustering.run import find_clusters  # scikit-learn is slow to import, and pages import this module

    began, method = time.monotonic(), checked_method(algorithm, settings, resamples, seed)
    progress(0, "Scaling the features")
    space = scaled_sessions(current_sessions(workspace, sessions), features, scaler, winsorize)
    found = find_clusters(
        space.points, ALGORITHMS[method["algorithm"]], method["settings"], method["seed"], space.strata,
        method["resamples"], progress=within(progress, 0.05, 0.85),
    )  # fmt: skip
    model = ClusterModel(space.scaler, centres_of(space.points, found.labels), found.rule)
    with workspace.draft(kinds.CLUSTERING, [space.sessions], space.params | method) as draft:
        progress(0.85, "Scoring the clusters")
        _write(draft, space, model, found.labels, found, found.stability)
        draft.summary["seconds"] = time.monotonic() - began
        return workspace.commit(draft)


def split_cluster(
    workspace: Workspace,
    *,
    cluster: int,
    clustering: int | None = None,
    algorithm: str | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    own_run: bool = False,
    progress: Progress = silent,
    **settings: Any,
) -> AnyResult:
    """A new clustering in which one cluster of a run, or its noise (-1), is clustered again.

    The features and scaler stay the same, and the other clusters keep their numbers. The parts get new numbers, so
    that a name given to the whole never passes to one of them. With `own_run`, the result is a run to compare and
    name afresh; without, it is a step in editing the personae of its parent.
    """
    from egm_core.clustering.run import find_clusters

    began, method = time.monotonic(), checked_method(algorithm, settings, resamples, seed)
    parent = current_clustering(workspace, clustering)
    labels, model = load_labels(parent)["cluster"].to_numpy(copy=True), load_model(parent)
    inside = labels == cluster
    if not inside.any():
        numbers = ", ".join(str(group["cluster"]) for group in parent.summary["groups"])
        raise UserError(f"Run {parent.id} has no cluster {cluster}. Its clusters are: {numbers}.")
    progress(0, "Scaling the features")
    shared = (parent.params[name] for name in ("features", "scaler", "winsorize"))
    space = scaled_sessions(parent.source(kinds.SESSIONS), *shared)
    space = replace(space, scaler=model.scaler, points=model.scaler.transform(space.frame))
    found = find_clusters(
        space.points[inside], ALGORITHMS[method["algorithm"]], method["settings"], method["seed"],
        space.strata[inside], method["resamples"], first=max(model.rule.numbers(), default=NOISE) + 1,
        progress=within(progress, 0.05, 0.85),
    )  # fmt: skip
    if len(np.unique(found.labels)) < 2:
        raise UserError(" ".join([f"{ALGORITHMS[method['algorithm']].label} finds no parts in it.", *found.notes]))
    labels[inside] = found.labels
    model = ClusterModel(model.scaler, centres_of(space.points, labels), model.rule.split(cluster, found.rule))
    stability = {group["cluster"]: group["stability"] for group in parent.summary["groups"]} | found.stability
    params = space.params | method | {"parent": parent.id, "parts_of" if own_run else "split": cluster}
    with workspace.draft(kinds.CLUSTERING, [parent, space.sessions], params) as draft:
        progress(0.85, "Scoring the clusters")
        _write(draft, replace(space, missing=parent.summary["missing"]), model, labels, found, stability)
        draft.summary["seconds"] = time.monotonic() - began
        return workspace.commit(draft)


def current_clustering(workspace: Workspace, number: int | None = None) -> AnyResult:
    """The run of that number, or the latest."""
    return workspace.get(kinds.CLUSTERING, number)


def load_labels(result: AnyResult) -> pd.DataFrame:
    """`session_id` and `cluster` of every kept session."""
    return pd.read_parquet(result.folder / "labels.parquet")


def load_model(result: AnyResult) -> ClusterModel:
    """The run's scaler and rule, which label new sessions as they labelled its own."""
    return ClusterModel.from_json(json.loads((result.folder / "model.json").read_text()))


def checked_method(
    algorithm: str | None, settings: dict[str, Any], resamples: int | None, seed: int | None
) -> dict[str, Any]:
    name = ALGORITHM.check(algorithm)
    checked = {"resamples": RESAMPLES.check(resamples), "seed": SEED.check(seed)}
    return {"algorithm": name, "settings": ALGORITHMS[name].settle(settings), **checked}


def write_k_distances(draft: AnyResult, space: ScaledSessions) -> dict[str, Any]:
    """Store the k-distance curve that DBSCAN would take its radius from, and return what a chart needs with it."""
    from egm_core.clustering import density

    settings = draft.params["settings"] if "eps" in draft.params["settings"] else ALGORITHMS["dbscan"].settle({})
    rng = np.random.default_rng(draft.params["seed"])
    points = space.points[stratified(len(space.points), settings["sample"], space.strata, rng)]
    neighbours = settings["min_samples"] or density.default_neighbours(points)
    curve = density.k_distances(points, neighbours)
    pd.DataFrame({"distance": curve}).to_parquet(draft.folder / "k_distances.parquet")
    return {"sample": len(points), "neighbours": neighbours, "radius": density.propose_radius(points, curve)}


def _write(
    draft: AnyResult,
    space: ScaledSessions,
    model: ClusterModel,
    labels: np.ndarray,
    found: "Found",
    stability: dict[int, float],
) -> None:
    from egm_core.clustering.assessment import assess

    seed = draft.params["seed"]
    summary, silhouettes = assess(
        space.frame, space.points, labels, stability, model.scaler.unit_rows, seed, lambda name: FEATURES[name].label
    )
    flat, axes = flatten(space.points, labels, model.features, seed)
    table = pd.DataFrame({"session_id": space.frame.index, "cluster": labels})
    files = {"labels": table, "silhouettes": silhouettes, "map": flat, "sweep": found.sweep}
    for name, frame in files.items():
        if frame is not None:
            frame.to_parquet(draft.folder / f"{name}.parquet", index=False)
    (draft.folder / "model.json").write_text(to_json(model.to_json()))
    write_digest(draft.folder, space.sessions, table)
    draft.summary |= summary | {
        "k_distances": write_k_distances(draft, space),
        "sessions": len(labels),
        "algorithm": draft.params["algorithm"],
        "scaler": model.scaler.name,
        "features": list(model.features),
        "missing": space.missing,
        "chosen": found.chosen,
        "fitted": found.fitted,
        "resamples": found.resamples,
        "axes": axes,
        "notes": [*_about_the_log(space), *found.notes, *summary["notes"]],
        "simulated": space.sessions.summary["simulated"],
    }


def _about_the_log(space: ScaledSessions) -> list[str]:
    lacking: dict[str, list[str]] = {}
    for name, reason in space.missing.items():
        lacking.setdefault(reason, []).append(FEATURES[name].label)
    notes = [f"Left out, since {reason}: {', '.join(labels)}." for reason, labels in lacking.items()]
    if space.single_bets > SINGLE_BETS:
        notes.append(
            f"{wording.percent(space.single_bets)} of the sessions are a single bet, which has no pace and no change "
            "of stake. These clusters say more about stakes and session length than about styles of play."
        )
    return notes
