"""What the Personae page knows of a draft, computed once for each state of it."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from egm_core.clustering.summary import Group
from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.personae.matching import Match
from egm_core.personae.persona import Persona, grouping
from egm_core.personae.profiles import Profiles, profile
from egm_core.personae.rules import RuleOfThumb
from egm_core.results.persona_draft import PersonaDraft
from egm_core.steps.personae_feedback import feedback_on
from egm_core.steps.personae_profiles import Proposal, earlier_matches, persona_rule, proposals
from egm_core.store.records import Entry
from egm_core.store.workspace import Workspace


@dataclass(frozen=True)
class Study:
    workspace: Workspace
    draft: PersonaDraft
    digest: ClusterFigures
    profiles: Profiles
    sizes: dict[int, int]
    matches: dict[int, Match]
    proposals: dict[int, Proposal]
    feedback: dict[int, list[Entry]]

    @classmethod
    def of(cls, workspace: Workspace, draft: PersonaDraft) -> "Study":
        folder, groups = draft.clustering.folder, grouping(draft.personae)
        profiles, answers = _profiles(folder, groups), feedback_on(workspace, draft.clustering, draft.personae)
        matches, proposed = earlier_matches(workspace, draft), proposals(workspace, draft, profiles)
        return cls(workspace, draft, _digest(folder), profiles, draft.sizes(), matches, proposed, answers)

    @property
    def clustered_on(self) -> list[str]:
        return self.draft.run.summary["features"]

    def share(self, persona: Persona) -> float:
        return self.sizes[persona.id] / sum(self.sizes.values())

    def players(self, persona: Persona) -> int:
        """In personae of people, and else 0."""
        return sum(g.get("players", 0) for g in self._groups if g["cluster"] in persona.clusters)

    def clustered_share(self, persona: Persona) -> float:
        """Of the players in personae of people, and else of the sessions."""
        return sum(group["share"] for group in self._groups if group["cluster"] in persona.clusters)

    @property
    def _groups(self) -> list[Group]:
        return self.draft.clustering.summary["groups"]

    def rule(self, persona: Persona) -> RuleOfThumb | None:
        return _rule(self.draft.clustering.folder, persona.clusters, persona)


@st.cache_resource(max_entries=4, show_spinner=False)
def _digest(folder: Path) -> ClusterFigures:
    return ClusterFigures.read(folder)


@st.cache_resource(max_entries=16, show_spinner=False)
def _profiles(folder: Path, groups: dict[int, int]) -> Profiles:
    return profile(_digest(folder), groups)


@st.cache_resource(max_entries=256, show_spinner=False)
def _rule(folder: Path, clusters: tuple[int, ...], _persona: Persona) -> RuleOfThumb | None:
    return persona_rule(_digest(folder), _persona)
