"""Which persona each session has: what classifiers, risk models, prototypes, exports and SQL go by."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from egm_core.charts.style import GREY
from egm_core.ledger import lanes
from egm_core.ledger.lanes import Window
from egm_core.personae.model import FAR, UNKNOWN, PersonaModel
from egm_core.personae.persona import UNFAMILIAR, Persona, owners
from egm_core.results.features import features_of
from egm_core.results.official import Assignment, Version, latest_assignment
from egm_core.results.persona_draft import PersonaDraft, load_draft, runs
from egm_core.results.sessions import (
    PIECE_CELLS,
    Sessions,
    by_id,
    kept_ids,
    read_sessions,
    same_sessions,
    session_layers,
    session_shards,
)
from egm_core.sessions.curves import FEWEST_BETS, curves_in
from egm_core.sessions.derived import DERIVED
from egm_core.sessions.features import FEATURES, unavailable
from egm_core.sessions.players import TOO_LITTLE_PLAY, of_people
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

MODEL_FILE, LABELS_FILE = "model.json", "labels.parquet"
_NO_PERSONAE = "These sessions have no personae: cluster them, or publish the personae of an earlier clustering."
_OF_PEOPLE = (
    "These are personae of people: a session has its player's. It has none if no card was used, or if the player has "
    f"{TOO_LITTLE_PLAY}."
)
OF_SHAPES = f"These are personae of shapes: a session with no shape, as with fewer than {FEWEST_BETS} bets, has none."


@dataclass(frozen=True)
class Labelled:
    clusters: pd.DataFrame  # a row for each kept session: session_id, and its cluster, or FAR, or UNKNOWN
    personae: tuple[Persona, ...]
    sessions: Sessions
    inputs: list[AnyResult]  # what the labels rest on
    published: Version | None
    note: str | None = None  # why some sessions have no persona

    @cached_property
    def labels(self) -> pd.DataFrame:
        """A row for each kept session: `session_id`, `cluster`, `persona` and `playstyle`."""
        codes, named = self.coded()
        return self.clusters[["session_id"]].reset_index(drop=True).join(named.take(codes).reset_index(drop=True))

    def coded(self) -> tuple[np.ndarray, pd.DataFrame]:
        """The `labels` in little room: for each session, its row in a table of the different ones."""
        codes, numbers = pd.factorize(self.clusters["cluster"])
        cluster, owner = pd.Series(numbers), owners(self.personae)
        names = {number: persona.name for number, persona in owner.items()} | {FAR: UNFAMILIAR}
        named = {
            "cluster": cluster.astype("Int64").mask(cluster.isin((FAR, UNKNOWN))),
            "persona": cluster.map(pd.Series(names, dtype="str")),
            "playstyle": cluster.isin([number for number, persona in owner.items() if persona.playstyle]),
        }
        return codes.astype(np.int32), pd.DataFrame(named)

    @property
    def people(self) -> bool:
        """Whether these are personae of people, so that a session has its player's."""
        return of_people(self.inputs[0].summary["features"])

    @property
    def colours(self) -> dict[str, str]:
        return {persona.name: persona.colour for persona in self.personae} | {UNFAMILIAR: GREY}


def labels_of(workspace: Workspace, sessions: Sessions) -> Labelled:
    """These sessions with the published personae or, while nothing is published, with the latest clustering's."""
    if (published := workspace.latest(kinds.PERSONAE)) is not None:
        personae, clusters = published_personae(published), assigned(workspace, published, sessions)
        note = why_unassignable(published, sessions)
        return Labelled(clusters, personae, sessions, [published, sessions], published, note)
    if runs(workspace) and same_sessions((draft := load_draft(workspace)).sessions, sessions):
        return draft_labels(draft)
    unknown = read_sessions(sessions, []).to_pandas().assign(cluster=UNKNOWN)
    return Labelled(unknown, (), sessions, [sessions], None, _NO_PERSONAE)


def why_unlabelled(workspace: Workspace, sessions: Sessions) -> str | None:
    """The `note` of `labels_of`, without reading any session. None if nothing is clustered."""
    if (published := workspace.latest(kinds.PERSONAE)) is not None:
        features = published.summary["features"]
        by_kind = _OF_PEOPLE if of_people(features) else OF_SHAPES if curves_in(features) else None
        return why_unassignable(published, sessions) or by_kind
    clustered = [run.source(kinds.SESSIONS) for run in runs(workspace)[-1:]]
    if clustered and not same_sessions(clustered[0], sessions):
        return _NO_PERSONAE
    partial = clustered and (covered := runs(workspace)[-1].summary["sessions"]) < sessions.summary["kept"]
    return (
        f"Nothing is published, and the latest clustering gives only {covered:,} sessions a persona."
        if partial
        else None
    )


def draft_labels(draft: PersonaDraft) -> Labelled:
    """A session that the clustering did not cover has no persona."""
    labels = pd.read_parquet(draft.clustering.files[LABELS_FILE])
    if len(labels) < draft.sessions.summary["kept"]:
        ids = read_sessions(draft.sessions, [])["session_id"].to_numpy()
        label_of = by_id(labels["session_id"], labels["cluster"], UNKNOWN)
        labels = pd.DataFrame({"session_id": ids, "cluster": label_of(ids)})
    return Labelled(labels, draft.personae, draft.sessions, [draft.clustering, draft.sessions], None)


def current_personae(workspace: Workspace) -> tuple[Persona, ...]:
    """The personae that `labels_of` uses, without reading any session. Empty if nothing is clustered."""
    if (published := workspace.latest(kinds.PERSONAE)) is not None:
        return published_personae(published)
    return load_draft(workspace).personae if runs(workspace) else ()


def personae_source(workspace: Workspace) -> AnyResult | None:
    """The published version or, while nothing is published, the latest clustering."""
    return workspace.latest(kinds.PERSONAE) or next(reversed(runs(workspace)), None)


def personae_are_of_people(workspace: Workspace) -> bool:
    """Whether the `current_personae` are. A session's persona then rests on its player's later play too."""
    source = personae_source(workspace)
    return source is not None and of_people(source.summary["features"])


def published_personae(published: Version) -> tuple[Persona, ...]:
    return tuple(map(Persona.from_json, published.summary["personae"]))


def load_persona_model(published: Version) -> PersonaModel:
    return PersonaModel.from_json(json.loads(published.files[MODEL_FILE].read_text(encoding="utf-8")))


def assign(
    published: Version, sessions: Sessions, keep_labels: bool = True, window: Window | None = None
) -> pd.DataFrame:
    """Each kept session's `cluster`, or FAR, or UNKNOWN. Those outside a `window` may be left out.

    A session that was clustered keeps its label for as long as its features stand. The model labels the others.
    """
    clustering, features = published.source(kinds.CLUSTERING), published.summary["features"]
    labels, clustered = pd.read_parquet(clustering.files[LABELS_FILE]), clustering.source(kinds.SESSIONS)
    if (same := same_sessions(sessions, clustered)) and len(labels) == clustered.summary["kept"]:
        return labels
    model, lacking = load_persona_model(published), list(unavailable(sessions.summary["traits"]))
    label_of, labelled = by_id(labels["session_id"], labels["cluster"], UNKNOWN), labels["session_id"].to_numpy()
    shards = max((session_shards(one, 2 * len(features)) for one in (sessions, clustered)), key=len)
    if window is not None:
        size = max(session_layers(one).size(window) for one in (sessions, clustered))
        shards = min(shards, lanes.shards(2 * size * len(features), PIECE_CELLS), key=len)
    pieces, found = features_of(clustering, sessions, shards=shards, window=window), []
    # A session keeps its lane, so it lies in the same shard of both sets.
    earlier = features_of(clustering, clustered, labelled, shards, window)
    for frame in pieces:
        clusters = label_of(frame["session_id"]).astype(np.int64)
        stands = (clusters != UNKNOWN) & keep_labels
        if not same:
            before = next(earlier).set_index("session_id").reindex(frame["session_id"])
            for name in features:
                stands &= np.isclose(frame[name].to_numpy(), before[name].to_numpy(), rtol=1e-9, atol=0, equal_nan=True)
        clusters[~stands] = model.assign(frame.drop(columns=lacking, errors="ignore")[~stands])
        found.append(pd.DataFrame({"session_id": frame["session_id"], "cluster": clusters}))
    return pd.concat(found, ignore_index=True)


def why_unassignable(published: Version, sessions: Sessions) -> str | None:
    """The message for sessions whose logs cannot give a feature that the published personae need."""
    lacking = unavailable(sessions.summary["traits"], FEATURES | DERIVED)
    reasons = [
        f"{FEATURES[name].label.lower()} ({lacking[name]})" for name in published.summary["features"] if name in lacking
    ]
    if not reasons:
        return None
    return (
        f"The newest sessions cannot be assigned to the published personae, which need {'; '.join(reasons)}. "
        "Load logs that have it, or cluster these sessions and publish again."
    )


def assigned(workspace: Workspace, published: Version, sessions: Sessions) -> pd.DataFrame:
    """As `assign`, from the stored assignment where there is one."""
    assignment = latest_assignment(workspace)
    if assignment is None or not same_sessions(assignment.source(kinds.SESSIONS), sessions):
        return assign(published, sessions)
    if LABELS_FILE not in assignment.files:  # format 1, whose figures came from the model alone
        return assign(published, sessions, keep_labels=False)
    return stored_clusters(assignment).astype({"cluster": np.int64})


def stored_clusters(assignment: Assignment) -> pd.DataFrame:
    """Each kept session's `session_id` and `cluster`."""
    file, names = assignment.files[LABELS_FILE], ["session_id", "cluster"]
    labels = pd.read_parquet(file, columns=[name for name in names if name in pq.read_schema(file).names])
    if "session_id" not in labels:  # older ones go by the order of their sessions
        labels.insert(0, "session_id", kept_ids(assignment.source(kinds.SESSIONS)))
    return labels
