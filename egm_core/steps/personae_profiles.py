"""What is known about each persona of a draft: its profile, its words, and the names that could be its own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.personae.matching import Match
from egm_core.personae.persona import Persona, grouping, name_key
from egm_core.personae.profiles import Profiles, profile
from egm_core.personae.rules import RuleOfThumb, find_rule
from egm_core.personae.sentences import sentence
from egm_core.personae.suggestions import suggest
from egm_core.results.persona_draft import PersonaDraft, load_draft, runs, topic
from egm_core.results.personae import published_personae
from egm_core.results.sessions import read_sessions
from egm_core.results.successors import successors
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

RIVALS = 30  # the largest personae that a name must tell its own from: a density method can find thousands


@dataclass(frozen=True)
class Proposal:
    """For a persona that has no name yet: an earlier persona that it continues, or else a suggestion."""

    name: str
    reason: str
    match: Match | None = None


def persona_rule(digest: ClusterFigures, persona: Persona) -> RuleOfThumb | None:
    """A few thresholds that approximate the persona, or None if no rule beats calling every session a member."""
    return find_rule(digest.sample, digest.sample["cluster"].isin(persona.clusters).to_numpy(), digest.features)


def sampled_cards(draft: PersonaDraft, digest: ClusterFigures) -> np.ndarray:
    """The card of each session in the digest's sample, if it has one."""
    cards = read_sessions(draft.sessions, ["player_id"])
    places = pc.index_in(pa.array(digest.sample["session_id"]), cards["session_id"].combine_chunks())
    return cards["player_id"].take(places).cast(pa.string()).to_numpy()


def earlier_personae(workspace: Workspace, draft: PersonaDraft) -> Iterator[tuple[AnyResult, tuple[Persona, ...]]]:
    """Where names may come from: the last other clustering that has any, then the published personae."""
    for run in reversed([run for run in runs(workspace) if run.id < draft.run.id and workspace.journal(topic(run))]):
        other = load_draft(workspace, run.id)
        if any(persona.named or persona.dismissed for persona in other.personae):
            yield other.clustering, other.personae
            break
    published = workspace.latest(kinds.PERSONAE)
    if published is not None and published.params["run"] != draft.run.id:
        yield published.source(kinds.CLUSTERING), published_personae(published)


def earlier_matches(workspace: Workspace, draft: PersonaDraft) -> dict[int, Match]:
    """For each persona, the named or dismissed earlier one that it succeeds, if any."""
    found: dict[int, Match] = {}
    for clustering, personae in earlier_personae(workspace, draft):
        given = {name_key(other.earlier.name) for other in found.values() if other.earlier.named}
        for number, one in successors(clustering, personae, draft.clustering, draft.personae).items():
            if name_key(one.earlier.name) not in given if one.earlier.named else one.earlier.dismissed:
                found.setdefault(number, one)
    return found


def proposals(workspace: Workspace, draft: PersonaDraft, profiles: Profiles) -> dict[int, Proposal]:
    """For each unnamed persona, what its predecessor had, or else a name that no other persona has or had."""
    taken, matches = {name_key(persona.name) for persona in draft.personae}, earlier_matches(workspace, draft)
    unnamed = [persona for persona in draft.personae if not persona.named and not persona.dismissed]
    found = {}
    for persona in unnamed:
        if (one := matches.get(persona.id)) is None:
            continue
        reason = f"A {one.strength} match with the earlier persona: their sessions overlap by {one.overlap:.0%}."
        reason += " That was marked as not a playstyle, and so will this be." * one.earlier.dismissed
        if not one.earlier.named or name_key(one.earlier.name) not in taken:
            found[persona.id] = Proposal(one.earlier.name if one.earlier.named else persona.name, reason, one)
    taken |= {earlier.name for _, personae in earlier_personae(workspace, draft) for earlier in personae}
    shown = {persona.id: profiles.of(persona.id) for persona in draft.personae if persona.playstyle} if unnamed else {}
    for persona in unnamed:
        if persona.id not in found and persona.playstyle:
            rivals = [shown[other] for other in list(shown)[:RIVALS] if other != persona.id]
            suggestion = suggest(shown[persona.id], [*taken, *(one.name for one in found.values())], rivals)
            if suggestion is not None:
                found[persona.id] = Proposal(suggestion.name, suggestion.reason)
    return found


def personae_table(workspace: Workspace) -> pd.DataFrame:
    """A row for each persona that `session_personae` uses: its words, its size, and the median of every feature."""
    if (published := workspace.latest(kinds.PERSONAE)) is not None:
        clustering, personae = published.source(kinds.CLUSTERING), published_personae(published)
        version = published.summary["version"]
    else:
        draft = load_draft(workspace)
        clustering, personae, version = draft.clustering, draft.personae, None
    digest = ClusterFigures.read(clustering.folder)
    profiles = profile(digest, grouping(personae))
    sizes = pd.Series({group["cluster"]: group["sessions"] for group in clustering.summary["groups"]})
    rows = []
    for persona in personae:
        rule, sessions = persona_rule(digest, persona), sizes[list(persona.clusters)].sum()
        rows.append(
            {
                "persona": persona.name,
                "clusters": " ".join(map(str, persona.clusters)),
                "description": persona.description,
                "playstyle": persona.playstyle,
                "published_version": version,
                "sessions": sessions,
                "share": sessions / sizes.sum(),
                "sentence": sentence(profiles.of(persona.id)),
                "rule": rule and str(rule),
                **{f"rule_{score}": rule and getattr(rule, score) for score in ("accuracy", "precision", "recall")},
                **profiles.table.loc[persona.id, "median"].add_prefix("median_"),
            }
        )
    return pd.DataFrame(rows).astype({"published_version": "Int64"})
