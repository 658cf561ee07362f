"""Name, describe, merge and split personae, and undo any of it.

Each edit takes `run`, the clustering (default: the latest), and `seen`, the draft's `revision` when the editor last
looked. If someone has changed the same persona since `seen`, the edit raises `ConflictError` and writes nothing.
"""

from collections.abc import Callable, Iterable

from egm_core.charts.style import PALETTE
from egm_core.errors import ConflictError, UserError
from egm_core.parameters import Parameter
from egm_core.personae import editing
from egm_core.personae.cluster_figures import ClusterFigures, cluster_sizes
from egm_core.personae.editing import Change
from egm_core.personae.persona import grouping, name_key
from egm_core.personae.profiles import profile
from egm_core.progress import Progress, silent
from egm_core.results.persona_draft import PersonaDraft, load_draft, topic
from egm_core.steps.clustering import split_cluster
from egm_core.steps.personae_profiles import earlier_personae, proposals
from egm_core.store.records import AnyResult, Entry
from egm_core.store.workspace import Workspace

PARTS = Parameter("parts", "Parts", int, 2, "How many parts K-means cuts the cluster into.", 2, 10)


class EditConflictError(ConflictError):
    """Names the changes that came first. To replace them, pass the `revision` of a draft that has them as `seen`."""

    def __init__(self, later: list[tuple[Entry, Change]]) -> None:
        changes = " ".join(f"{entry.author}: {change.text}." for entry, change in later)
        super().__init__(f"Not saved: another change came first. {changes}", "Look at it before you go on.")


def name_persona(
    workspace: Workspace,
    cluster: int,
    name: str | None = None,
    description: str | None = None,
    *,
    playstyle: bool | None = None,
    run: AnyResult | int | None = None,
    seen: int | None = None,
) -> Entry | None:
    """Set the name, description or playstyle mark of the persona that holds `cluster`. None leaves one as it is.

    A name that an earlier persona had brings that persona's colour. Returns None if nothing changed.
    """

    def change(draft: PersonaDraft) -> Change:
        colour = None
        if name is not None and name_key(name) != name_key(draft.state.holding(cluster).name):
            earlier = (persona for _, personae in earlier_personae(workspace, draft) for persona in personae)
            colour = next((p.colour for p in earlier if p.named and name_key(p.name) == name_key(name)), None)
        return editing.describe(draft.state, cluster, name, description, playstyle, colour)

    return _edit(workspace, "describe", change, [cluster], run, seen)


def accept_suggestions(
    workspace: Workspace,
    clusters: list[int] | None = None,
    *,
    run: AnyResult | int | None = None,
    seen: int | None = None,
) -> Entry | None:
    """Give these unnamed personae, or all, their proposed names. An earlier name brings all that went with it."""
    first = load_draft(workspace, run)
    wanted = [p.id for p in first.personae] if clusters is None else clusters

    def change(draft: PersonaDraft) -> Change:
        digest, state, names = ClusterFigures.read(draft.clustering.folder), draft.state, []
        found = proposals(workspace, draft, profile(digest, grouping(draft.personae)))
        for number, proposal in found.items():
            if number in wanted:
                old = proposal.match.earlier if proposal.match else None
                if old is None:
                    step = editing.describe(state, number, proposal.name, None, None, None)
                else:
                    description = state.holding(number).description or old.description
                    step = editing.describe(state, number, proposal.name, description, old.playstyle, old.colour)
                state = state.after(step)
                names.append(f"“{proposal.name}”")
        return editing.together(
            draft.state, state, f"Accepted the proposed name{'s' * (len(names) > 1)} {', '.join(names)}"
        )

    return _edit(workspace, "accept", change, wanted, first.run.id, seen)


def merge_personae(
    workspace: Workspace, cluster: int, into: int, *, run: AnyResult | int | None = None, seen: int | None = None
) -> Entry | None:
    """Make one persona of two. It has the name and colour of cluster `into`, unless only the other has a name."""
    return _edit(
        workspace, "merge", lambda draft: editing.merge(draft.state, cluster, into), [cluster, into], run, seen
    )


def split_persona(
    workspace: Workspace,
    *,
    cluster: int,
    parts: int | None = None,
    run: AnyResult | int | None = None,
    seen: int | None = None,
    progress: Progress = silent,
) -> Entry | None:
    """Take a merged persona apart again, or cut a single cluster into `parts` with K-means.

    The other personae stay as they are, and the largest part keeps the name.
    """
    began = load_draft(workspace, run)
    run, seen = began.run.id, began.revision if seen is None else seen
    _check_unchanged(began, [cluster], seen)
    whole = began.state.holding(cluster)
    if len(whole.clusters) > 1:
        if parts is not None:
            raise UserError(f"“{whole.name}” is a merge. Split it without a number of parts to separate its clusters.")
        return _edit(workspace, "separate", lambda d: editing.separate(d.state, cluster, PALETTE), [cluster], run, seen)
    result = split_cluster(
        workspace, cluster=cluster, clustering=began.clustering.id, algorithm="kmeans", k=PARTS.check(parts),
        own_run=False, progress=progress,
    )  # fmt: skip
    sizes = cluster_sizes(result.folder)
    new = sorted(sizes.keys() - cluster_sizes(began.clustering.folder).keys(), key=lambda part: (-sizes[part], part))

    def change(draft: PersonaDraft) -> Change:
        if draft.clustering != began.clustering:
            raise ConflictError("Another split was made or undone meanwhile. Look at it, then split again.")
        return editing.split(draft.state, cluster, new, result.id, PALETTE)

    return _edit(workspace, "split", change, [cluster], run, seen)


def undo_edit(workspace: Workspace, entry: int | None = None, *, run: AnyResult | int | None = None) -> Entry | None:
    """Take back that entry of the history, or else the last edit that still stands. The undo is an entry too."""

    def change(draft: PersonaDraft) -> Change:
        number = entry if entry is not None else max(draft.in_force() - draft.undos(), default=None)
        changes = {made.id: change for made, change in draft.history}
        if number not in changes:
            raise UserError("There is nothing to undo." if entry is None else f"The history has no entry {entry}.")
        if number not in draft.in_force():
            raise UserError("That change is undone already.")
        return editing.undo(draft.state, changes[number], number, PALETTE)

    return _edit(workspace, "undo", change, [], run, None)


def _edit(
    workspace: Workspace,
    action: str,
    make: Callable[[PersonaDraft], Change],
    clusters: list[int],
    run: AnyResult | int | None,
    seen: int | None,
) -> Entry | None:
    draft = load_draft(workspace, run)
    seen = draft.revision if seen is None else seen
    while True:
        _check_unchanged(draft, clusters, seen)
        change = make(draft)
        if not change.touched:
            return None
        draft.state.after(change).check_names()
        try:
            return workspace.record(topic(draft.run), action, change.to_json(), after=draft.revision)
        except ConflictError:
            # Someone wrote between our reading and our writing. If it was about another persona, ours still holds.
            draft = load_draft(workspace, draft.run.id)


def _check_unchanged(draft: PersonaDraft, clusters: Iterable[int], seen: int) -> None:
    if later := draft.changes_since(seen, clusters):
        raise EditConflictError(later)
