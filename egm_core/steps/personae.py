"""Which persona each session has: what classifiers, risk models, prototypes and exports go by."""

import json
from dataclasses import dataclass

import pandas as pd

from egm_core.charts.style import GREY
from egm_core.personae.model import FAR, UNKNOWN, PersonaModel
from egm_core.personae.persona import UNFAMILIAR, Persona, owners
from egm_core.sessions.features import FEATURES, unavailable
from egm_core.steps.clustering import load_labels
from egm_core.steps.personae_draft import load_draft, runs
from egm_core.steps.sessions import load_sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

MODEL = "model.json"


@dataclass(frozen=True)
class Labelled:
    labels: pd.DataFrame  # a row for each kept session: session_id, cluster, persona, playstyle
    personae: tuple[Persona, ...]
    sessions: AnyResult  # the result that the session ids belong to
    inputs: list[AnyResult]  # what the labels rest on
    published: AnyResult | None
    note: str | None = None  # why some sessions have no persona

    @property
    def colours(self) -> dict[str, str]:
        return {persona.name: persona.colour for persona in self.personae} | {UNFAMILIAR: GREY}


def session_personae(workspace: Workspace, sessions: AnyResult | None = None) -> Labelled:
    """The persona of each kept session, merges applied.

    The published personae are used, unless there is a clustering newer than they are: then its draft is.
    Given other `sessions` than those that were clustered, each is assigned to the published personae, and
    one that is far from them all is called Unfamiliar. Where that cannot be done, `note` says why.
    """
    published = workspace.latest(kinds.PERSONAE)
    if not published_are_current(workspace) and (sessions is None or runs(workspace)):
        draft = load_draft(workspace)
        if sessions is None or sessions == draft.sessions:
            labels = _named(load_labels(draft.clustering), draft.personae)
            return Labelled(labels, draft.personae, draft.sessions, [draft.clustering, draft.sessions], None)
    if published is not None:
        return published_labels(workspace, published, sessions or published.source(kinds.SESSIONS))
    assert sessions is not None
    note = "These sessions have no personae: cluster them, or publish the personae of an earlier clustering."
    return Labelled(
        _named(load_sessions(sessions, []).assign(cluster=UNKNOWN), ()), (), sessions, [sessions], None, note
    )


def current_personae(workspace: Workspace) -> tuple[Persona, ...]:
    """The personae that `session_personae` uses, without reading any session. Empty if nothing is clustered."""
    if published_are_current(workspace):
        return published_personae(workspace.get(kinds.PERSONAE))
    return load_draft(workspace).personae if runs(workspace) else ()


def published_personae(published: AnyResult) -> tuple[Persona, ...]:
    return tuple(map(Persona.from_json, published.summary["personae"]))


def load_persona_model(published: AnyResult) -> PersonaModel:
    return PersonaModel.from_json(json.loads((published.folder / MODEL).read_text()))


def published_labels(workspace: Workspace, published: AnyResult, sessions: AnyResult) -> Labelled:
    """As `session_personae`, for one published version."""
    personae, clusters = published_personae(published), published_clusters(workspace, published, sessions)
    note = why_unassignable(published, sessions)
    return Labelled(_named(clusters, personae), personae, sessions, [published, sessions], published, note)


def published_clusters(workspace: Workspace, published: AnyResult, sessions: AnyResult) -> pd.DataFrame:
    """Each session's `cluster`, or FAR, or UNKNOWN. The sessions that were clustered keep the clustering's labels."""
    clustering = published.source(kinds.CLUSTERING)
    if sessions == clustering.source(kinds.SESSIONS):
        return load_labels(clustering)
    frame = load_sessions(sessions, published.summary["features"])
    return frame[["session_id"]].assign(cluster=load_persona_model(published).assign(frame))


def why_unassignable(published: AnyResult, sessions: AnyResult) -> str | None:
    """The message for sessions whose logs cannot give a feature that the published personae need."""
    lacking = unavailable(sessions.summary["traits"])
    reasons = [
        f"{FEATURES[name].label.lower()} ({lacking[name]})" for name in published.summary["features"] if name in lacking
    ]
    if not reasons:
        return None
    return (
        f"The newest sessions cannot be assigned to the published personae, which need {'; '.join(reasons)}. "
        "Load logs that have it, or cluster these sessions and publish again."
    )


def published_are_current(workspace: Workspace) -> bool:
    """Whether personae were published after the latest clustering was made."""
    published = workspace.latest(kinds.PERSONAE)
    return published is not None and all(run.id < published.id for run in runs(workspace))


def _named(labels: pd.DataFrame, personae: tuple[Persona, ...]) -> pd.DataFrame:
    cluster, owner = labels["cluster"], owners(personae)
    names = {number: persona.name for number, persona in owner.items()} | {FAR: UNFAMILIAR}
    return pd.DataFrame(
        {
            "session_id": labels["session_id"],
            "cluster": cluster.astype("Int64").mask(cluster.isin((FAR, UNKNOWN))),
            "persona": cluster.map(pd.Series(names, dtype="str")),
            "playstyle": cluster.isin([number for number, persona in owner.items() if persona.playstyle]),
        }
    ).reset_index(drop=True)
