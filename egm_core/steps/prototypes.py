"""Find extreme sessions, or extreme rows of any table, and name them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from egm_core.clustering.feature_sets import choose_features
from egm_core.errors import ConflictError, UserError
from egm_core.origins import SIMULATED_PREFIX
from egm_core.parameters import resolve
from egm_core.personae.persona import NAME_LENGTH, Persona, checked_text, name_key
from egm_core.progress import Progress, silent, within
from egm_core.prototypes.profiles import Profiles
from egm_core.prototypes.settings import PARAMETERS
from egm_core.sessions.features import FEATURES
from egm_core.steps.personae import session_personae
from egm_core.steps.sessions import current_sessions, load_sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult, Entry, to_json
from egm_core.store.workspace import Workspace
from egm_core.tables.choosing import Choice, choose_columns
from egm_core.tables.reading import read_table

PROFILES = "profiles.json"


def find_prototypes(
    workspace: Workspace,
    *,
    persona: str | int | None = None,
    features: str | Sequence[str] | None = None,
    sessions: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> AnyResult:
    """Find the prototypes of all kept sessions, or of one persona, given by name or cluster number.

    `features` is a set or a list of features, as for clustering. `settings` are `count`, `method` (kmeb or
    sivm), `scaling` and `seed`.
    """
    settings = resolve(PARAMETERS, settings)
    progress(0, "Reading the sessions")
    if persona is None:
        source = current_sessions(workspace, sessions)
        inputs, title = [source], "All sessions"
    else:
        labelled = session_personae(workspace, None if sessions is None else current_sessions(workspace, sessions))
        source, inputs, title = labelled.sessions, labelled.inputs, _persona(labelled.personae, persona).name
    names, lacking = choose_features(features, source.summary["traits"])
    # Weak sessions are loaded too, so that the index counts rows as `egm export sessions` does.
    table = load_sessions(source, [*names, "weak_reason"], weak=True)
    table = table[table["weak_reason"].isna()]
    if persona is not None:
        table = table[table["session_id"].isin(labelled.labels["session_id"][labelled.labels["persona"] == title])]
    lacking |= {name: "the logs of these sessions lack it" for name in names if len(table) and not table[name].count()}
    columns = Choice([name for name in names if name not in lacking], [], lacking)
    summary = {
        "source": title,
        "of": "sessions",
        "topic": f"prototypes-sessions-{source.id}",
        "left_out": {FEATURES[name].label: reason for name, reason in lacking.items()},
        "simulated": source.summary["simulated"],
    }
    params = settings | {"persona": None if persona is None else title, "features": columns.numeric}
    return _find(workspace, table, columns, inputs, params, summary, progress)


def find_table_prototypes(
    workspace: Workspace,
    table: str | Path,
    *,
    columns: Sequence[str] = (),
    nominal: Sequence[str] = (),
    exclude: Sequence[str] = (),
    progress: Progress = silent,
    **settings: Any,
) -> AnyResult:
    """Find the prototypes among the rows of a file. Only they are kept in the workspace, not the file.

    Text columns are nominal; name in `nominal` any whose numbers are only codes. `columns` and `exclude` choose
    the columns, which by default are all but ids and constants. `settings` are as for `find_prototypes`.
    """
    settings, path = resolve(PARAMETERS, settings), Path(table)
    progress(0, "Reading the table")
    read = read_table(path)
    rows = read.frame.set_axis(read.rows)
    typed = choose_columns(read.frame, columns, exclude, nominal)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    summary = {
        "source": path.name,
        "of": "rows",
        "topic": f"prototypes-table-{digest}",
        "left_out": typed.left_out,
        "simulated": any(str(cell).startswith(SIMULATED_PREFIX) for cell in rows.iloc[0]),
    }
    params = settings | {"table": path.name, "numeric": typed.numeric, "nominal": typed.nominal}
    return _find(workspace, rows, typed, [], params, summary, progress)


def current_prototypes(workspace: Workspace, number: int | None = None) -> AnyResult:
    """The prototypes of that result number, or the latest."""
    return workspace.get(kinds.PROTOTYPES, number)


def load_profiles(result: AnyResult) -> Profiles:
    """A result's prototypes in real units, and the ballots behind them."""
    return Profiles.from_json(json.loads((result.folder / PROFILES).read_text(encoding="utf-8")))


def name_history(workspace: Workspace, result: AnyResult) -> list[Entry]:
    """Every naming of a record of this result's sessions or file, oldest first."""
    return workspace.journal(result.summary["topic"])


def prototype_names(workspace: Workspace, result: AnyResult) -> dict[int, str]:
    """Names by `row`. A name belongs to the record, so it holds in every search of the same sessions or file."""
    names = {entry.payload["row"]: entry.payload["name"] for entry in name_history(workspace, result)}
    return {row: name for row, name in names.items() if name}


def name_prototype(
    workspace: Workspace, row: int, name: str, *, prototypes: int | None = None, replacing: str | None = None
) -> Entry:
    """Name the prototype with that `row`; an empty name removes its name.

    `replacing` is the name that the caller saw ("" for none). If someone has changed it since, nothing is saved.
    """
    result = current_prototypes(workspace, prototypes)
    rows = load_profiles(result).by_row
    if row not in rows:
        raise UserError(f"Row {row} is not a prototype. The prototypes are rows {', '.join(map(str, rows))}.")
    name = " ".join(checked_text(name, "A name", NAME_LENGTH).split())
    history = name_history(workspace, result)
    earlier = [entry for entry in history if entry.payload["row"] == row]
    if replacing is not None and earlier and earlier[-1].payload["name"] != replacing:
        raise ConflictError(f"{earlier[-1].author} renamed this prototype meanwhile. Look at that, then try again.")
    after = history[-1].id if history else 0
    return workspace.record(result.summary["topic"], "name", {"row": row, "name": name}, after)


def _find(
    workspace: Workspace, table: pd.DataFrame, columns: Choice, inputs: list[AnyResult],
    params: dict[str, Any], summary: dict[str, Any], progress: Progress,
) -> AnyResult:  # fmt: skip
    from egm_core.prototypes.finding import find_profiles  # loads Numba, which the page can do without

    columns.check()
    profiles = find_profiles(table, columns, params, summary["of"] == "sessions", within(progress, 0.05, 0.99))
    with workspace.draft(kinds.PROTOTYPES, inputs, params) as draft:
        (draft.folder / PROFILES).write_text(to_json(asdict(profiles)), encoding="utf-8")
        draft.summary = summary | {"records": len(table)}
        return workspace.commit(draft)


def _persona(personae: Sequence[Persona], wanted: str | int) -> Persona:
    by_name = [persona for persona in personae if name_key(persona.name) == name_key(str(wanted))]
    by_number = [persona for persona in personae if str(wanted) in map(str, persona.clusters)]
    for persona in by_name or by_number:
        return persona
    known = ", ".join(persona.name for persona in personae) or "none yet"
    raise UserError(f"There is no persona {wanted}. The personae are: {known}.")
