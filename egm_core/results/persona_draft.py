"""The personae of a clustering as researchers have edited them so far."""

from collections.abc import Iterable
from dataclasses import dataclass

from egm_core.charts.style import colour
from egm_core.clustering.summary import RunParams, RunSummary
from egm_core.personae.cluster_figures import cluster_sizes
from egm_core.personae.editing import Change, PersonaSet
from egm_core.personae.persona import Persona, owners
from egm_core.results.sessions import Sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult, Entry, Result
from egm_core.store.workspace import Workspace

Run = Result[RunParams, RunSummary]


@dataclass(frozen=True)
class PersonaDraft:
    run: Run  # the clustering that it began from
    clustering: Run  # that, or its latest split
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
        sizes = {group["cluster"]: group["sessions"] for group in self.clustering.summary["groups"]}
        return {persona.id: sum(sizes[cluster] for cluster in persona.clusters) for persona in self.personae}


def topic(run: Run) -> str:
    return f"personae-{run.id}"


def runs(workspace: Workspace) -> list[Run]:
    """The clusterings that are not splits of another, oldest first."""
    return [result for result in workspace.results(kinds.CLUSTERING) if result.params.get("split") is None]


def run_of(clustering: Run) -> Run:
    """The run whose personae a split belongs to, or else the clustering itself."""
    return next(result for result in reversed(clustering.chain()) if "split" not in result.params)


def last_worked_on(workspace: Workspace) -> Run | None:
    """The run whose personae were last edited or published or, if none were, the latest."""
    found = {run.id: run for run in runs(workspace)}
    times = [(version.created, version.params["run"]) for version in workspace.results(kinds.PERSONAE)]
    times += [(entry.created, run.id) for run in found.values() for entry in workspace.journal(topic(run))[-1:]]
    return found[max(times)[1]] if times else next(reversed(found.values()), None)


def load_draft(workspace: Workspace, run: AnyResult | int | None = None, until: int | None = None) -> PersonaDraft:
    """The personae of that clustering or of the latest, as they now are or as they were at revision `until`.

    A split stands for its run.
    """
    first = run_of(workspace.get(kinds.CLUSTERING, run or next(reversed(runs(workspace)), None)))
    entries = [entry for entry in workspace.journal(topic(first)) if until is None or entry.id <= until]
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
