"""Cluster the kept sessions, split a cluster, and read a run back."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from egm_core.clustering.algorithms import ALGORITHM, ALGORITHMS
from egm_core.clustering.feature_sets import usual_algorithm
from egm_core.clustering.model import ClusterModel, centres_of
from egm_core.clustering.projection import flatten
from egm_core.clustering.rules import NOISE
from egm_core.clustering.sampling import stratified
from egm_core.clustering.shapes import paired, suited
from egm_core.clustering.stability import RESAMPLES
from egm_core.clustering.summary import Basis, KDistances, Method, RunParams
from egm_core.errors import UserError
from egm_core.parameters import SEED
from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.progress import Progress, silent, within
from egm_core.results.features import feature_columns
from egm_core.results.persona_draft import Run, load_draft
from egm_core.results.sessions import Sessions, by_id, session_frame
from egm_core.sessions.features import FEATURES
from egm_core.steps.scaling import ScaledSessions, scale, scaled_sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult, to_json
from egm_core.store.workspace import Workspace

if TYPE_CHECKING:
    from egm_core.clustering.run import Found

LEAST_TO_SPLIT = 10_000  # sessions of a cluster that a sample takes in any case


def cluster(
    workspace: Workspace,
    *,
    sessions: Sessions | int | None = None,
    where: str | None = None,
    features: str | Sequence[str] | None = None,
    algorithm: str | None = None,
    scaler: str | None = None,
    winsorize: float | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Run:
    """Give every kept session a cluster, numbered from 0 by falling size, or -1 for noise.

    `features` is the name of a feature set or a list of features. `settings` are the algorithm's own, such as `k`
    or `eps`. Whatever is left out has a default or is taken from the data. `where`, a SQL condition or the name of a
    saved filter, clusters only the sessions that pass it. The set `people` groups carded players instead, each
    counted once, and gives their sessions their cluster.
    """
    from egm_core.clustering.run import find_clusters  # scikit-learn is slow to import, and pages import this module

    features, algorithm = paired(features, algorithm)
    began, method = time.monotonic(), checked_method(algorithm or usual_algorithm(features), settings, resamples, seed)
    progress(0, "Scaling the features")
    scaled = scaled_sessions(workspace, sessions, features, scaler, winsorize, where)
    method = suited(method, scaled.basis["features"])
    found = find_clusters(
        scaled.points, ALGORITHMS[method["algorithm"]], method["settings"], method["seed"], scaled.strata,
        method["resamples"], scaled.noun, progress=within(progress, 0.05, 0.85), among=scaled.total,
    )  # fmt: skip
    progress(0.85, "Scoring the clusters")
    return commit_run(workspace, [scaled.sessions], {**scaled.basis, **method}, scaled, found, began)


def split_cluster(
    workspace: Workspace,
    *,
    cluster: int,
    clustering: Run | int | None = None,
    algorithm: str | None = None,
    resamples: int | None = None,
    seed: int | None = None,
    own_run: bool = True,
    progress: Progress = silent,
    **settings: Any,
) -> Run:
    """A new clustering in which one cluster of a run, or its noise (-1), is clustered again.

    The features and scaler stay the same, and the other clusters keep their numbers. The parts get new numbers, so
    that a name given to the whole never passes to one of them. The result is a run to compare and name
    afresh or, without `own_run`, a step in editing the personae of its parent.
    """
    from egm_core.clustering.run import find_clusters

    began, method = time.monotonic(), checked_method(algorithm, settings, resamples, seed)
    parent = current_clustering(workspace, clustering)
    groups = {group["cluster"]: group["stability"] for group in parent.summary["groups"]}
    if cluster not in groups:
        raise UserError(
            f"Run {parent.id} has no cluster {cluster}.", f"Its clusters are: {', '.join(map(str, groups))}."
        )
    progress(0, "Scaling the features")
    model, before = load_model(parent), load_labels(parent)
    basis = cast(Basis, {key: value for key, value in parent.params.items() if key in Basis.__annotations__})
    ids, whole = before["session_id"].to_numpy(), before["cluster"].to_numpy() == cluster
    needed = ids[whole][stratified(whole.sum(), LEAST_TO_SPLIT, None, np.random.default_rng(0))]
    scaled = scale(parent.source(kinds.SESSIONS), basis, parent.summary["missing"], ids, model.scaler, needed)
    was = by_id(ids, before["cluster"], NOISE)
    points, labels = scaled.points, was(scaled.frame.index)
    inside, method = labels == cluster, suited(method, basis["features"])
    parts = find_clusters(
        points[inside], ALGORITHMS[method["algorithm"]], method["settings"], method["seed"],
        scaled.strata[inside], method["resamples"], scaled.noun, first=max(model.rule.numbers(), default=NOISE) + 1,
        progress=within(progress, 0.05, 0.85), among=int(whole.sum()) if scaled.rows is None else None,
    )  # fmt: skip
    if len(np.unique(parts.labels)) < 2:
        raise UserError(" ".join([f"{ALGORITHMS[method['algorithm']].label} finds no parts in it.", *parts.notes]))
    progress(0.85, "Scoring the clusters")
    labels[inside] = parts.labels
    stability = {number: value for number, value in groups.items() if value is not None} | parts.stability
    found = replace(parts, labels=labels, rule=model.rule.split(cluster, parts.rule), stability=stability)
    params: RunParams = {**scaled.basis, **method, "parent": parent.id}
    params.update({"parts_of": cluster} if own_run else {"split": cluster})
    every = scaled.by_session(labels, parts.rule)
    every["cluster"] = every["cluster"].where(was(scaled.ids) == cluster, was(scaled.ids))
    return commit_run(workspace, [parent, scaled.sessions], params, scaled, found, began, every)


def current_clustering(workspace: Workspace, number: Run | int | None = None) -> Run:
    """That run, or else the latest as its personae now stand: with the splits that are not undone."""
    return load_draft(workspace).clustering if number is None else workspace.get(kinds.CLUSTERING, number)


def load_labels(result: Run) -> pd.DataFrame:
    """`session_id` and `cluster` of every session that the run covers."""
    return pd.read_parquet(result.files["labels.parquet"])


def clustered_frame(result: Run, columns: Sequence[str]) -> pd.DataFrame:
    """The `session_frame` of the sessions that the run covers, with their `cluster`."""
    labels = load_labels(result)
    frame = session_frame(result.source(kinds.SESSIONS), columns, labels["session_id"].to_numpy())
    return frame.assign(cluster=by_id(labels["session_id"], labels["cluster"])(frame["session_id"]))


def load_model(result: Run) -> ClusterModel:
    """The run's scaler and rule, which label new sessions as they labelled its own."""
    return ClusterModel.from_json(json.loads(result.files["model.json"].read_text(encoding="utf-8")))


def checked_method(algorithm: str | None, settings: dict[str, Any], resamples: int | None, seed: int | None) -> Method:
    name = ALGORITHM.check(algorithm)
    settings = ALGORITHMS[name].settle(settings)
    return {"algorithm": name, "settings": settings, "resamples": RESAMPLES.check(resamples), "seed": SEED.check(seed)}


def write_k_distances(folder: Path, scaled: ScaledSessions, method: Method) -> KDistances:
    from egm_core.clustering.density import curve_for

    curve, summary = curve_for(scaled.points, method, scaled.strata)
    pd.DataFrame({"distance": curve}).to_parquet(folder / "k_distances.parquet")
    return summary


def commit_run(
    workspace: Workspace,
    inputs: list[AnyResult],
    params: RunParams,
    scaled: ScaledSessions,
    found: "Found",
    began: float,
    labels: pd.DataFrame | None = None,
) -> Run:
    """`labels` are those of every session, if they do not follow from what was `found`."""
    from egm_core.clustering.assessment import assess

    labels = scaled.by_session(found.labels, found.rule) if labels is None else labels
    sizes = labels["cluster"].value_counts()
    model = ClusterModel(scaled.scaler, centres_of(scaled.points, found.labels), found.rule)
    summary, silhouettes = assess(
        scaled.frame, scaled.points, found, scaled.scaler, params, lambda name: FEATURES[name].label, scaled.noun,
        sizes if scaled.rows is None else None,
    )  # fmt: skip
    flat, axes = flatten(scaled.points, found.labels, model.features, params["seed"])
    if scaled.rows is not None:
        for group in summary["groups"]:
            group.update({"players": group["sessions"], "sessions": int(sizes[group["cluster"]])})
    with workspace.draft(kinds.CLUSTERING, inputs, params) as draft:
        for name, frame in {"labels": labels, "silhouettes": silhouettes, "map": flat, "sweep": found.sweep}.items():
            if frame is not None:
                frame.to_parquet(draft.folder / f"{name}.parquet", index=False)
        (draft.folder / "model.json").write_text(to_json(model.to_json()), encoding="utf-8")
        _figures(scaled, found.labels, labels).write(draft.folder)
        draft.summary = {
            **summary,
            "sessions": len(labels),
            "missing": scaled.missing,
            "resamples": found.resamples,
            "axes": axes,
            "notes": [*scaled.notes, *scaled.about_sample(), *summary["notes"]],
            "k_distances": write_k_distances(draft.folder, scaled, params),
            "seconds": time.monotonic() - began,
        }
        return workspace.commit(draft)


def _figures(scaled: ScaledSessions, of_points: np.ndarray, labels: pd.DataFrame) -> ClusterFigures:
    """Sessions are also described by the features that were not clustered on. A player is not."""
    if scaled.rows is not None:
        return ClusterFigures.of(scaled.frame.reset_index(), of_points, scaled.basis["features"])
    stored = [name for name in scaled.sessions.summary["features"] if name in FEATURES]
    names = list(dict.fromkeys([*stored, *scaled.basis["features"]]))
    columns = feature_columns(scaled.sessions, names, scaled.basis.get("formulas"), scaled.ids)
    return ClusterFigures.of_columns(scaled.ids, labels["cluster"].to_numpy(), columns)
