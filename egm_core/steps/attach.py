"""Attach the user's own columns to venues, machines, games, players or sessions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core import wording
from egm_core.errors import UserError
from egm_core.results.attached import (
    FILE,
    KEPT_TOPIC,
    KEYS,
    LOGS,
    SHARED_TOPIC,
    OwnColumn,
    attached,
    attachment,
    own_columns,
)
from egm_core.results.ledger import name_table
from egm_core.results.official import official_sessions
from egm_core.results.sessions import read_sessions
from egm_core.sql.dictionary import ARROW_TYPES
from egm_core.steps.features import OWN_LOCK, column_names, refuse_if_used
from egm_core.store import kinds, upkeep
from egm_core.store.workspace import Workspace
from egm_core.tables.column_types import holds_numbers
from egm_core.tables.columns import texts
from egm_core.tables.keyed import keyed, listed
from egm_core.tables.reading import read_table
from egm_core.tables.summary import AttachParams

MOST_COLUMNS, LONGEST_NAME = 100, 80


class Attached(TypedDict):
    of: str
    rows: int  # the keys in the file
    matched: int
    columns: list[str]  # as they are named in `sessions`
    unmatched: list[str]  # keys that the logs do not have
    repeated: list[str]  # keys on several rows
    conflicting: list[str]  # those of them whose rows disagree
    without_row: int  # ids in the logs that have no row
    notes: list[str]


def attach(
    workspace: Workspace,
    of: str,
    file: str | Path,
    *,
    key: str | None = None,
    columns: str | Sequence[str] = (),
    answers: Mapping[str, str] | None = None,
) -> Attached:
    """Add a table's columns to `sessions`, by the ids of its venues, machines, games, players or sessions.

    `key` names the column of ids, if its name does not tell. `columns` chooses among the others. A later table
    changes the cells that it has, and leaves the rest.
    """
    if of not in KEYS:
        raise UserError(f"Nothing can be attached to {of}.", f"Choose from: {', '.join(KEYS)}.")
    known, table = _known(workspace, of), read_table(file, answers=answers)
    read = keyed(table, KEYS[of], known, key, [columns] if isinstance(columns, str) else columns)
    with workspace.exclusive(OWN_LOCK):
        whole, new, notes = _stored(workspace, of), read.frame, read.notes
        names = names_for(workspace, of, list(new), notes)
        new = new.rename(columns=names)
        if len(whole.columns.intersection(new.columns)) and len(kept := whole.index.difference(new.index)):
            notes.append(f"Not in this table, and left as they were: {listed(kept)}.")
        whole = whole.reindex(whole.index.union(new.index, sort=False))
        for name, cells in new.items():
            whole[name] = _merged(workspace, whole[name].drop(new.index), cells) if name in whole else cells
        _commit(workspace, of, Path(file).name, whole)
    if len(bare := known.difference(whole.index)):
        notes.append(f"{wording.count(len(bare), of[:-1])} in the logs got no row: {listed(bare)}.")
    return Attached(
        of=of, rows=len(new), matched=len(new) - len(read.unmatched), columns=list(names.values()),
        unmatched=read.unmatched, repeated=read.repeated, conflicting=read.conflicting, without_row=len(bare),
        notes=notes,
    )  # fmt: skip


def describe(done: Attached) -> str:
    return f"Attached {', '.join(done['columns'])} to {wording.count(done['matched'], done['of'][:-1])} in the logs."


def detach(workspace: Workspace, column: str) -> None:
    """Take one of the user's own columns out of `sessions`."""
    with workspace.exclusive(OWN_LOCK):
        found = _column(workspace, column)
        refuse_if_used(workspace, found.name, "be removed")
        if found.name in workspace.saved(SHARED_TOPIC):
            workspace.save(SHARED_TOPIC, found.name, None)
        if found.of == LOGS:
            workspace.save(KEPT_TOPIC, found.name, None)
        else:
            _commit(workspace, found.of, None, _stored(workspace, found.of).drop(columns=found.name).dropna(how="all"))


def share_column(workspace: Workspace, column: str, shared: bool = True) -> None:
    """Let partners narrow their page to the groups of venues that a column makes, or take that back."""
    with workspace.exclusive(OWN_LOCK):
        found = _column(workspace, column)
        if found.of != "venues":
            raise UserError(f"{found.name} is a column of {found.of}, and partners see only groups of venues.")
        workspace.save(SHARED_TOPIC, found.name, shared or None)


def _column(workspace: Workspace, name: str) -> OwnColumn:
    own = own_columns(workspace)
    found = next((one for one in own.values() if one.name.lower() == name.strip().lower()), None)
    if found is None:
        raise UserError(f"No column {name} is attached.", f"These are: {', '.join(own) or 'none yet'}.")
    return found


def names_for(workspace: Workspace, of: str, headers: list[str], notes: list[str]) -> dict[str, str]:
    """What each header is called in `sessions`: itself or, if that is taken, as in `venue_name`."""
    mine = {name.lower(): name for name, column in own_columns(workspace).items() if column.of == of}
    taken, names = {name.lower() for name in column_names(workspace)} - set(mine), {}
    for header in headers:
        name = " ".join(header.split())
        if not 0 < len(name) <= LONGEST_NAME:
            raise UserError(f"A column's name needs from 1 to {LONGEST_NAME} characters: “{name[:LONGEST_NAME]}”.")
        while name.lower() in taken:
            name = f"{of[:-1]}_{name}"
        if name != " ".join(header.split()):
            notes.append(f"The name {header} is taken, so this column is called {name}.")
        names[header] = mine.get(name.lower(), name)
        taken.add(name.lower())
    if len({*own_columns(workspace), *names.values()}) > MOST_COLUMNS:
        raise UserError(f"At most {MOST_COLUMNS} columns can be attached.", "Choose some.", option="--columns NAMES")
    return names


def _known(workspace: Workspace, of: str) -> pd.Index:
    if of == "sessions":
        sessions = official_sessions(workspace) or workspace.get(kinds.SESSIONS)
        return pd.Index(read_sessions(sessions, [], weak=True)["session_id"].cast(pa.string()).to_pandas())
    ledger = workspace.latest(kinds.LEDGER)
    if ledger is None or not ledger.summary["transactions"]:
        return pd.Index([], "str")
    names = name_table(ledger).to_pandas()
    if not (ids := names["field"] == KEYS[of]).any():
        raise UserError(f"The logs name no {of}, so the table would match nothing.")
    return pd.Index(names["name"][ids])


def _stored(workspace: Workspace, of: str) -> pd.DataFrame:
    table = attached(workspace, of)
    return table.to_pandas().set_index(KEYS[of]) if table else pd.DataFrame(index=pd.Index([], "str", name=KEYS[of]))


def _merged(workspace: Workspace, old: pd.Series, new: pd.Series) -> pd.Series:
    if holds_numbers(old) != holds_numbers(new) and new.notna().any():
        refuse_if_used(workspace, str(new.name), "change between numbers and text")
    parts = [part for part in (old.dropna(), new.dropna()) if len(part)] or [old]
    return pd.concat(parts if all(map(holds_numbers, parts)) else map(texts, parts))


def _commit(workspace: Workspace, of: str, name: str | None, frame: pd.DataFrame) -> None:
    cells, types = {KEYS[of]: pa.array(frame.index, pa.string())}, {}
    for column, values in frame.items():
        whole = holds_numbers(values) and bool(((values.dropna() % 1 == 0) & (values.dropna().abs() < 2**53)).all())
        types[str(column)] = kind = "BIGINT" if whole else "DOUBLE" if holds_numbers(values) else "VARCHAR"
        cells[str(column)] = pa.array(texts(values) if kind == "VARCHAR" else values).cast(ARROW_TYPES[kind])
    earlier = attachment(workspace, of)
    with workspace.draft(kinds.ATTACHMENT, [], AttachParams(of=of, name=name)) as draft:
        pq.write_table(pa.table(cells), draft.folder / FILE)
        draft.summary = {"rows": len(frame), "columns": types}
        workspace.commit(draft)
    if earlier:  # each holds the whole table. The last but one stays, so that deleting the last undoes it
        older = {one for one in workspace.results(kinds.ATTACHMENT) if one.params["of"] == of and one.id < earlier.id}
        upkeep.delete(workspace, lambda results: list(older.difference(*(one.parents for one in results))))
