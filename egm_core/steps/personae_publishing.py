"""Freeze a version of the personae."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from egm_core import wording
from egm_core.errors import ConflictError, UserError
from egm_core.labelling.summary import findings
from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.personae.model import FAR, PersonaModel, nearest
from egm_core.personae.persona import NOISE, OTHER, grouping
from egm_core.personae.review import UNTESTED, changes_from, warnings_about
from egm_core.personae.summary import VersionParams, VersionSummary
from egm_core.progress import Progress, silent, within
from egm_core.results.features import features_of
from egm_core.results.freshness import withdrawn
from egm_core.results.labels import lesson_of
from egm_core.results.official import Version, settings_of
from egm_core.results.persona_draft import PersonaDraft, load_draft
from egm_core.results.personae import MODEL_FILE, OF_SHAPES, published_personae
from egm_core.results.sessions import by_id
from egm_core.results.stability import summary_with_stability
from egm_core.results.successors import successors
from egm_core.sessions.curves import curves_in
from egm_core.sessions.players import TOO_LITTLE_PLAY, of_people
from egm_core.sessions.summary import describe_rule
from egm_core.steps.clustering import load_labels, load_model
from egm_core.steps.personae_profiles import earlier_matches
from egm_core.steps.updating import Update, updating
from egm_core.store import kinds
from egm_core.store.records import AnyResult, to_json
from egm_core.store.workspace import Workspace
from egm_core.studies.record import software


@dataclass(frozen=True)
class Review:
    """What publishing would do."""

    changes: list[str]
    warnings: list[str]


def review(workspace: Workspace, *, run: AnyResult | int | None = None, version: int | None = None) -> Review:
    """What `publish` would change for partners, and what a researcher should know first."""
    draft, published = _chosen(workspace, run, version), workspace.latest(kinds.PERSONAE)
    shown = [persona for persona in draft.personae if persona.playstyle]
    changes = [f"Partners will see {', '.join(f'“{persona.name}”' for persona in shown)}."]
    if published is not None:
        before, clustering = published_personae(published), published.source(kinds.CLUSTERING)
        changes = changes_from(before, draft.personae, successors(clustering, before, draft.clustering, draft.personae))
        if published.params["run"] != draft.run.id:
            earlier = published.params["run"]
            changes.insert(0, f"Every session gets its persona from run {draft.run.id}, in place of run {earlier}.")
        if settings_of(old := clustering.source(kinds.SESSIONS)) != settings_of(draft.sessions):
            changes.append(
                f"The official sessions get other settings: {describe_rule(draft.sessions.params)}, "
                f"in place of {describe_rule(old.params)}."
            )
    groups = summary_with_stability(workspace, draft.clustering)["groups"]
    warnings = warnings_about(shown, groups, earlier_matches(workspace, draft))
    if (lesson := lesson_of(draft.run)) is not None:  # accuracy is to a learned draft what stability is to clusters
        warnings = [warning for warning in warnings if warning != UNTESTED]
        (changes if lesson.summary["accuracy"] else warnings).append(findings(lesson.summary)[0])
    if of_people(draft.clustering.params["features"]):
        changes.append(
            "These are personae of people: all of a player's sessions get one persona, which is worked out anew when "
            f"they play again. A session with no card gets none, nor does one of a player with {TOO_LITTLE_PLAY}. "
            f"Partners see those as “{OTHER}”."
        )
    if curves_in(draft.clustering.params["features"]):
        changes.append(f"{OF_SHAPES} Partners see those as “{OTHER}”.")
    if where := draft.clustering.params.get("where"):
        warnings.append(
            f"These personae were found only among sessions where {where}. Once they are published, every other "
            "session gets the one that it is most like, or Unfamiliar."
        )
    return Review(
        changes, warnings + [f"These personae were found in {file}." for file in withdrawn(workspace, draft.run)]
    )


def publish(
    workspace: Workspace,
    *,
    run: AnyResult | int | None = None,
    version: int | None = None,
    seen: int | None = None,
    progress: Progress = silent,
) -> Version:
    """Publish the draft of that clustering, or of the latest: its personae and its session rule become official.

    `version` goes back to an earlier version instead, under a new number. If the draft has changed since revision
    `seen`, nothing is published. Publishing what is published already returns that version.
    """
    draft = _chosen(workspace, run, version)
    if seen is not None and draft.history and draft.history[-1][0].id > seen:
        entry, change = draft.history[-1]
        raise ConflictError(f"{entry.author} changed the personae meanwhile. {change.text}. Nothing was published.")
    if not any(persona.playstyle for persona in draft.personae):
        raise UserError("Every cluster is marked as not a playstyle, so there is nothing to publish.")
    with updating(workspace) as update:
        if not is_published(workspace, draft):
            # In the same commit, so that partners never meet a version without its figures.
            update.assign(_freeze(update, draft, within(progress, 0, 0.4)), draft.sessions, within(progress, 0.4, 0.6))
        if (ledger := workspace.latest(kinds.LEDGER)) and ledger.summary["transactions"]:
            update.follow(ledger, progress=within(progress, 0.6, 1))
        update.commit()
    return workspace.get(kinds.PERSONAE)


def is_published(workspace: Workspace, draft: PersonaDraft) -> bool:
    """Whether partners, exports and classifiers all use exactly this draft."""
    published = workspace.latest(kinds.PERSONAE)
    return (
        published is not None
        and draft.clustering in published.parents
        and published_personae(published) == draft.personae
    )


def status(workspace: Workspace, draft: PersonaDraft) -> str:
    """How the draft stands to what partners see."""
    published = workspace.latest(kinds.PERSONAE)
    if published is None:
        return "Not published yet: partners see nothing."
    version = published.summary["version"]
    if is_published(workspace, draft):
        return f"Published as version {version}."
    return f"Not published: partners, exports and classifiers still use version {version}."


def agreement_sentence(summary: VersionSummary) -> str:
    """How faithfully a published version labels sessions."""
    differing = round(summary["sessions"] * (1 - summary["agreement"]))
    but = f"all but {differing:,} ({wording.percent(1 - summary['agreement'])})" if differing else "every one"
    return (
        f"The model that assigns newer sessions gives {but} of the {summary['sessions']:,} clustered sessions "
        "the same persona as the clustering did."
    )


def _chosen(workspace: Workspace, run: AnyResult | int | None, version: int | None) -> PersonaDraft:
    if version is None:
        return load_draft(workspace, run)
    earlier = next((one for one in workspace.results(kinds.PERSONAE) if one.summary["version"] == version), None)
    if earlier is None or run is not None:
        raise UserError("Choose a run or a version, not both." if earlier else f"There is no version {version}.")
    return load_draft(workspace, earlier.params["run"], until=earlier.params["revision"])


def _freeze(update: Update, draft: PersonaDraft, progress: Progress) -> Version:
    progress(0.05, "Mapping the personae")
    model = PersonaModel.fit(
        load_model(draft.clustering), ClusterFigures.read(draft.clustering.folder).sample, draft.personae
    )
    progress(0.3, "Checking the model against the clustering")
    labels, groups, pieces = load_labels(draft.clustering), grouping(draft.personae), []
    for frame in features_of(draft.clustering, draft.sessions):
        clusters = nearest(model.clusters, frame)
        outside = model.mark_unfamiliar(frame, clusters) == FAR
        pieces.append((frame["session_id"].to_numpy(copy=True), clusters, outside))
    ids, assigned, far = map(np.concatenate, zip(*pieces, strict=True))
    again = pd.Series(by_id(ids, assigned)(labels["session_id"]))
    agreement = (labels["cluster"].map(groups) == again.map(groups)).mean()
    noise = 0.0 if model.noise_is_persona else float(np.mean(assigned == NOISE))
    frozen = update.draft(kinds.PERSONAE, [draft.clustering], VersionParams(run=draft.run.id, revision=draft.revision))
    (frozen.folder / MODEL_FILE).write_text(to_json(model.to_json()), encoding="utf-8")
    frozen.summary = {
        "version": 1 + max((earlier.summary["version"] for earlier in update.results(kinds.PERSONAE)), default=0),
        "personae": [persona.to_json() for persona in draft.personae],
        "features": list(model.clusters.features),
        "sessions": len(labels),
        "agreement": agreement,
        "usual_unfamiliar": max(far.mean(), noise + (1 - noise) * model.expected_outside),
        "software": software(),
    }
    update.drafts.append(frozen)
    return frozen
