"""The personae of a clustering as researchers have edited them so far."""

from collections.abc import Iterable
from dataclasses import dataclass

from egm_core.charts.style import colour
from egm_core.personae.digest import cluster_sizes
from egm_core.personae.editing import Change, PersonaSet
from egm_core.personae.persona import Persona, owners
from egm_core.results.sessions import Sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult, Entry
from egm_core.store.workspace import Workspace


@dataclass(frozen=True)
class PersonaDraft:
    run: AnyResult  # the clustering that it began from
    clustering: AnyResult  # that, or its latest split
    sessions: Sessions
    state: PersonaSet
    history: tuple[tuple[Entry, Change], ...]
    revision: int  # pass it to an edit as `seen`

    @property
    def personae(self) -> tuple[Persona, ...]:
        return self.state.personae

    def continuing(self, cluster: int | None) -> Persona | None:
        """The persona that holds a cluster or, if that was split, its largest part."""
        heirs = {c.before[0].id: c.after[0].id for _, c in self.history if c.clusterings and c.undoes is None}
        present = owners(self.personae)
        while cluster is not None and cluster not in present:
            cluster = heirs.get(cluster)
        return None if cluster is None else present[cluster]

    def changes_since(self, seen: int, clusters: Iterable[int]) -> list[tuple[Entry, Change]]:
        """The changes after revision `seen` to any persona that holds or held one of those clusters."""
        wanted = set(clusters)
        return [
            (entry, change)
            for entry, change in self.history
            if entry.id > seen
            and any(p.id in change.touched and wanted.intersection(p.clusters) for p in change.before + change.after)
        ]

    def in_force(self) -> set[int]:
        """The entries that are not undone."""
        in_force: set[int] = set()
        undone: set[int | None] = set()
        for entry, change in reversed(self.history):
            if entry.id not in undone:
                in_force.add(entry.id)
                undone.add(change.undoes)
        return in_force

    def undos(self) -> set[int]:
        return {entry.id for entry, change in self.history if change.undoes is not None}

    def sizes(self) -> dict[int, int]:
        """Sessions in each persona."""
        sizes = cluster_sizes(self.clustering.folder)
        return {persona.id: sum(sizes[cluster] for cluster in persona.clusters) for persona in self.personae}


def topic(run: AnyResult) -> str:
    return f"personae-{run.id}"


def runs(workspace: Workspace) -> list[AnyResult]:
    """The clusterings that are not splits of another, oldest first."""
    return [result for result in workspace.results(kinds.CLUSTERING) if result.params.get("split") is None]


def load_draft(workspace: Workspace, run: AnyResult | int | None = None) -> PersonaDraft:
    """The personae of that clustering as they now are, or of the latest. A split stands for its run."""
    chain = workspace.get(kinds.CLUSTERING, run or next(reversed(runs(workspace)), None)).chain()
    first = next(result for result in reversed(chain) if "split" not in result.params)
    entries = workspace.journal(topic(first))
    clusters = sorted(cluster_sizes(first.folder), key=lambda cluster: (cluster < 0, cluster))
    state = PersonaSet(first.id, tuple(Persona.unnamed(cluster, colour(cluster)) for cluster in clusters))
    history = tuple((entry, Change.from_json(entry.payload)) for entry in entries)
    for _, change in history:
        state = state.after(change)
    sessions = first.source(kinds.SESSIONS)
    return PersonaDraft(
        first,
        workspace.get(kinds.CLUSTERING, state.clustering),
        sessions,
        state,
        history,
        entries[-1].id if entries else 0,
    )
