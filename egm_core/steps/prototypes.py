"""Find extreme sessions, or extreme rows of any table, and name them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import psutil

from egm_core import parallel, wording
from egm_core.clustering.feature_sets import ORIGINAL, choose_features, groups_people
from egm_core.errors import ConflictError, UserError
from egm_core.logs.files.sources import find_sources
from egm_core.parameters import resolve
from egm_core.personae.persona import NAME_LENGTH, Persona, checked_text, name_key
from egm_core.progress import Progress, silent, within
from egm_core.prototypes.profiles import Profiles
from egm_core.prototypes.settings import PARAMETERS
from egm_core.prototypes.summary import SearchParams, SearchSummary, Settings
from egm_core.results.features import formulas_for, read_features
from egm_core.results.formulas import formulas_of
from egm_core.results.sessions import Sessions, by_id, read_sessions
from egm_core.sessions.features import FEATURES
from egm_core.steps.personae import session_personae
from egm_core.steps.subsets import subset
from egm_core.store import kinds
from egm_core.store.records import Entry, Result, to_json
from egm_core.store.workspace import Workspace
from egm_core.tables.choosing import Choice, choose_columns
from egm_core.tables.column_types import holds_numbers
from egm_core.tables.reading import UserTable, read_table

PROFILES = "profiles.json"
SESSION_NAMES = "prototypes-sessions"  # the journal's topic
BYTES_A_THREAD, BYTES_A_FEATURE, BYTES_A_PROTOTYPE = 200, 16, 8  # that a search holds for each session

Search = Result[SearchParams, SearchSummary]


@dataclass(frozen=True)
class TablePreview:
    columns: dict[str, bool]  # each with whether it could be used as numbers
    choice: Choice
    sheets: list[str]
    notes: list[str]


def find_prototypes(
    workspace: Workspace,
    *,
    persona: str | int | None = None,
    features: str | Sequence[str] | None = None,
    sessions: Sessions | int | None = None,
    where: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Search:
    """Find the prototypes of all kept sessions, or of one persona, given by name or cluster number.

    `features` (by default the set `original`) and `where` are as for clustering.
    `settings` are `count`, `method` (kmeb or
    sivm), `scaling` and `seed`.
    """
    checked = _checked(settings)
    progress(0, "Reading the sessions")
    if persona is None:
        source = workspace.get(kinds.SESSIONS, sessions)
        inputs, title = [source], "All sessions"
    else:
        labelled = session_personae(workspace, None if sessions is None else workspace.get(kinds.SESSIONS, sessions))
        source, inputs, title = labelled.sessions, labelled.inputs, _persona(labelled.personae, persona).name
    if groups_people(features):
        raise UserError("Prototypes are sessions, so they are not found by players' features.", "Choose others.")
    names, lacking = choose_features(
        ORIGINAL if features is None else features,
        source.summary["traits"],
        source.summary["features"],
        formulas_of(workspace),
    )
    every = read_sessions(source, ["weak_reason"], weak=True)
    ids, chosen = every["session_id"].to_numpy(), every["weak_reason"].is_null().to_numpy()
    if where is not None:
        where, passing = subset(workspace, source, where)
        chosen &= by_id(passing)(ids)
    if persona is not None:
        codes, named = labelled.coded()
        chosen &= by_id(labelled.clusters["session_id"], (named["persona"] == title).to_numpy()[codes])(ids)
    _refuse_if_too_many(int(chosen.sum()), len(names), checked["count"])
    # The index counts weak sessions too, as the rows of `egm export sessions` do.
    table = read_features(source, names, formulas_for(workspace, names), ids[chosen]).set_axis(np.flatnonzero(chosen))
    lacking |= {name: "none of these sessions has it" for name in names if len(table) and not table[name].count()}
    choice = Choice([name for name in names if name not in lacking], [], lacking)
    params: SearchParams = {**checked, "persona": None if persona is None else title, "features": choice.numeric}
    if where is not None:
        params["where"], title = where, f"{'Sessions' if persona is None else title} where {where}"
    left_out = {FEATURES[name].label: reason for name, reason in lacking.items()}
    summary = SearchSummary(source=title, of="sessions", records=len(table), topic=SESSION_NAMES, left_out=left_out)
    choice.check()
    with workspace.draft(kinds.PROTOTYPES, inputs, params) as draft:
        return _search(workspace, draft, summary, table, choice, [], progress)


def find_table_prototypes(
    workspace: Workspace,
    table: str | Path,
    *,
    columns: str | Sequence[str] = (),
    nominal: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    answers: Mapping[str, str] | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Search:
    """Find the prototypes among the rows of a file. Only they are kept in the workspace, not the file.

    Text columns are nominal; name in `nominal` any whose numbers are only codes. `columns` and `exclude` choose
    the columns, which by default are all but ids and constants. `answers` are to questions about the file, and may
    name its `sheet`. `settings` are as for `find_prototypes`.
    """
    checked, path = _checked(settings), Path(table)
    progress(0, "Reading the table")
    read = read_table(path, answers=answers)
    choice = choose_columns(read.frame, columns, exclude, nominal)
    choice.check(read.notes)
    params: SearchParams = {**checked, "table": path.name, "numeric": choice.numeric, "nominal": choice.nominal}
    source = f"{path.name}, sheet {read.sheets[0]}" if len(read.sheets) > 1 else path.name
    topic = f"prototypes-table-{_fingerprint(path, read)}"
    summary = SearchSummary(source=source, of="rows", records=len(read.rows), topic=topic, left_out=choice.left_out)
    with workspace.draft(kinds.PROTOTYPES, [], params, read.origins) as draft:
        return _search(workspace, draft, summary, read.frame.set_axis(read.rows), choice, read.notes, progress)


def preview_table(table: str | Path, answers: Mapping[str, str] | None = None) -> TablePreview:
    """What a search of this table would use if no column were named."""
    read = read_table(table, answers=answers)
    numbers = {name: holds_numbers(column) for name, column in read.frame.items()}
    return TablePreview(numbers, choose_columns(read.frame, nominal=()), read.sheets, read.notes)


def current_prototypes(workspace: Workspace, number: Search | int | None = None) -> Search:
    """That search, or the latest."""
    return workspace.get(kinds.PROTOTYPES, number)


def load_profiles(result: Search) -> Profiles:
    """A search's prototypes in real units, and the ballots behind them."""
    return Profiles.from_json(json.loads(result.files[PROFILES].read_text(encoding="utf-8")))


def name_history(workspace: Workspace, result: Search) -> dict[int, list[Entry]]:
    """By `row`, every naming of each of a search's prototypes, oldest first."""
    prototypes = load_profiles(result).by_row
    if result.summary["of"] == "rows":
        entries = workspace.journal(result.summary["topic"])
        return {row: [entry for entry in entries if entry.payload["row"] == row] for row in prototypes}
    named = {entry: entry.payload["session_id"] for entry in workspace.journal(SESSION_NAMES)}
    # Format 1 named the rows of each set of sessions, in a topic of that set. Its searches tell a row's session.
    for search in workspace.results(kinds.PROTOTYPES):
        topic = search.summary["topic"]
        if search.summary["of"] == "sessions" and topic != SESSION_NAMES and (entries := workspace.journal(topic)):
            found = load_profiles(search).by_row
            named |= {
                entry: found[entry.payload["row"]].session_id for entry in entries if entry.payload["row"] in found
            }
    in_order = sorted(named, key=lambda entry: entry.id)
    return {row: [e for e in in_order if named[e] == prototype.session_id] for row, prototype in prototypes.items()}


def prototype_names(workspace: Workspace, result: Search) -> dict[int, str]:
    """Names by `row`. A session's name holds in every search, and a row's in every search of the same table."""
    names = {row: entries[-1].payload["name"] for row, entries in name_history(workspace, result).items() if entries}
    return {row: name for row, name in names.items() if name}


def name_prototype(
    workspace: Workspace, row: int, name: str, *, prototypes: Search | int | None = None, replacing: str | None = None
) -> Entry:
    """Name the prototype with that `row`; an empty name removes its name.

    `replacing` is the name that the caller saw ("" for none). If someone has changed it since, nothing is saved.
    """
    result = current_prototypes(workspace, prototypes)
    rows = load_profiles(result).by_row
    if row not in rows:
        raise UserError(f"Row {row} is not a prototype.", f"The prototypes are rows {', '.join(map(str, rows))}.")
    name = " ".join(checked_text(name, "A name", NAME_LENGTH).split())
    topic = SESSION_NAMES if result.summary["of"] == "sessions" else result.summary["topic"]
    after = max((entry.id for entry in workspace.journal(topic)), default=0)
    earlier = name_history(workspace, result)[row]
    if replacing is not None and earlier and earlier[-1].payload["name"] != replacing:
        raise ConflictError(f"{earlier[-1].author} renamed this prototype meanwhile.", "Yours was not saved.")
    return workspace.record(topic, "name", {"row": int(row), "session_id": rows[row].session_id, "name": name}, after)


def _checked(settings: Mapping[str, Any]) -> Settings:
    return cast(Settings, resolve(PARAMETERS, settings))


def _refuse_if_too_many(sessions: int, features: int, count: int) -> None:
    """Every step of a search measures against every session, and a sample would lose the extremes that it looks for."""
    needed = sessions * (BYTES_A_THREAD * parallel.THREADS + BYTES_A_FEATURE * features + BYTES_A_PROTOTYPE * count)
    if needed > (free := psutil.virtual_memory().available):
        raise UserError(
            f"A search of {sessions:,} sessions needs about {wording.size(needed)} of memory, and "
            f"{wording.size(free)} is free.",
            "Search one persona, or a subset such as a month.", option="--persona or --where",
        )  # fmt: skip


def _search(
    workspace: Workspace, draft: Search, summary: SearchSummary, table: pd.DataFrame, choice: Choice,
    notes: list[str], progress: Progress,
) -> Search:  # fmt: skip
    from egm_core.prototypes.finding import find_profiles  # loads Numba, which the page can do without

    profiles = find_profiles(table, choice, draft.params, summary["of"] == "sessions", within(progress, 0.05, 0.99))
    profiles.notes[:0] = notes
    (draft.folder / PROFILES).write_text(to_json(asdict(profiles)), encoding="utf-8")
    draft.summary = summary
    return workspace.commit(draft)


def _fingerprint(path: Path, read: UserTable) -> str:
    """Equal only where each row number means the same record: the same file, sheet and rows of it."""
    digest = hashlib.sha256()
    for part in dict.fromkeys(source.path for source in find_sources(path)):
        with part.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    if read.notes:
        digest.update(repr(read.sheets).encode() + read.frame.index.to_numpy(np.int64).tobytes())
    return digest.hexdigest()


def _persona(personae: Sequence[Persona], wanted: str | int) -> Persona:
    by_name = [persona for persona in personae if name_key(persona.name) == name_key(str(wanted))]
    by_number = [persona for persona in personae if str(wanted) in map(str, persona.clusters)]
    for persona in by_name or by_number:
        return persona
    known = ", ".join(persona.name for persona in personae) or "none yet"
    raise UserError(f"There is no persona {wanted}.", f"The personae are: {known}.")
