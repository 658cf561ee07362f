"""Add log files to the workspace, and remember how each kind of file is read."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from egm_core.logs import opening
from egm_core.logs.files.sources import Source
from egm_core.logs.mapping import Mapping, header_key
from egm_core.logs.names import simplify
from egm_core.logs.reader import TableLog
from egm_core.logs.sas import reader as sas
from egm_core.logs.schema import LogReader
from egm_core.logs.stream import LogStream
from egm_core.logs.values.conventions import Ends, Stored
from egm_core.progress import Progress, silent
from egm_core.results.attached import kept_headers
from egm_core.results.currency import require_one_currency
from egm_core.results.ledger import imports_of
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

TOPIC = "mapping"


@dataclass(frozen=True)
class _Plan:
    readers: list[LogReader]
    mappings: dict[str, Mapping]  # by header
    notes: list[str]


def ingest(
    workspace: Workspace,
    files: Sequence[str | Path | Source],
    *,
    mapping: dict[str, Any] | None = None,
    by_header: dict[str, dict[str, Any]] | None = None,
    answers: dict[str, str] | None = None,
    keep: str | Sequence[str] = (),
    scheduler: str | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Import files, folders and archives: all of them, or none. Returns the row counts and the log's totals.

    Each file's receipt is under `imports`: `first`, `last`, `plays`, `wagered`, `won`, `payback` and `unread`.

    `mapping` says what the files do not, as in `{"columns": {"timestamp": "date+time"}, "events":
    {"Coin In": "bet"}, "unit": 0.01, "date_order": "dmy"}`; `logs.mapping.SETTINGS` has the other
    keys. It is laid over the mapping saved for the same header, unless it has `"fresh": True`, and
    is saved in turn. `by_header` gives whole mappings by `logs.mapping.header_key` instead.

    Where a file can be read in several ways, a `Question` is raised and nothing is stored. Give its `key`
    and one of its `choices` in `answers`. Those about reading are saved with the mapping.

    `keep` names extra columns to keep as columns of `sessions`, from these logs and from later ones.

    A time zone given with a workspace's first import becomes the workspace's.
    """
    # These bring Numba, which a preview can do without.
    from egm_core.steps.housekeeping import set_time_zone
    from egm_core.steps.imports import add_imports
    from egm_core.steps.keeping import headers_among, keep_columns

    answers = {**(mapping or {}).get("answers", {}), **(answers or {})}
    mapping = {**(mapping or {}), "answers": answers}
    progress(0, "Opening the files")
    plan = _plan(workspace, files, mapping, by_header)
    kept = headers_among(plan.readers, keep)
    earlier = imports_of(workspace.latest(kinds.LEDGER))
    require_one_currency(workspace, [(one.name, one.details.get("currencies", [])) for one in plan.readers])

    zone = workspace.time_zone
    zones = {found.time_zone for found in (_given(mapping), *plan.mappings.values()) if found.time_zone}
    if not earlier and len(zones) == 1:
        set_time_zone(workspace, zones.pop())
    try:
        counts = add_imports(workspace, plan.readers, answers=answers, scheduler=scheduler, progress=progress)
    except Exception:
        if not imports_of(workspace.latest(kinds.LEDGER)):
            set_time_zone(workspace, zone)
        raise
    saved = saved_mappings(workspace)
    for key, used in plan.mappings.items():
        if used != saved.get(key, Mapping()):
            workspace.record(TOPIC, "save", {"header": key, "mapping": used.to_json()})
    if kept or kept_headers(workspace):
        plan.notes.extend(keep_columns(workspace, plan.readers, kept))
    kept = list(map(simplify, kept_headers(workspace).values()))
    for one, reader in zip(counts["imports"], plan.readers, strict=True):
        payback = one["won"] / one["wagered"] if one["won"] is not None and one["wagered"] else None
        unread = [name for name in reader.details.get("unread", []) if simplify(name) not in kept]
        one |= {"payback": payback, "unread": unread, "details": reader.details}
    counts |= {"notes": plan.notes, "log": workspace.get(kinds.LEDGER).id}
    progress(1, "Imported", counts=counts)
    return counts


def saved_mappings(workspace: Workspace) -> dict[str, Mapping]:
    """The latest mapping for each `logs.mapping.header_key`."""
    return {entry.payload["header"]: Mapping.from_json(entry.payload["mapping"]) for entry in workspace.journal(TOPIC)}


def open_logs(
    workspace: Workspace, files: Sequence[str | Path], mapping: dict[str, Any] | None = None
) -> list[LogReader]:
    """The readers that `ingest` would use. Nothing is stored."""
    return _plan(workspace, files, mapping, None).readers


def open_stream(workspace: Workspace, name: str, mapping: dict[str, Any] | None = None) -> LogStream:
    """A reader for a log that is still being written. Nothing is stored."""
    given, saved = _given(mapping), _saved(workspace, mapping)
    zone, ends = workspace.time_zone, _ends(workspace, given, time.time_ns() // 1000)
    return LogStream(name, lambda header: given.over(saved.get(header_key(header), Mapping())), zone, ends)


def _ends(workspace: Workspace, given: Mapping, *others: int) -> Ends:
    """What dates are held against: the end of the stored logs, and `others`."""
    ledger = workspace.latest(kinds.LEDGER)
    last = ledger.summary["last"] if ledger else None
    return Stored(others if last is None else (last, *others), stated=bool(given.date_order))


def _given(mapping: dict[str, Any] | None) -> Mapping:
    return Mapping.from_json({key: value for key, value in (mapping or {}).items() if key != "fresh"})


def _saved(workspace: Workspace, mapping: dict[str, Any] | None) -> dict[str, Mapping]:
    return {} if (mapping or {}).get("fresh") else saved_mappings(workspace)


def _plan(
    workspace: Workspace, files: Sequence[str | Path | Source], mapping: dict[str, Any] | None,
    by_header: dict[str, dict[str, Any]] | None,
) -> _Plan:  # fmt: skip
    given, saved = _given(mapping), _saved(workspace, mapping)
    known = saved | {key: Mapping.from_json(whole) for key, whole in (by_header or {}).items()}
    paths = [files] if isinstance(files, str | Path) else files
    found = opening.find_logs(paths, lambda header: given.over(known.get(header_key(header), Mapping())))
    groups = found.by_header()
    headers = [tables[0].header for tables in groups.values()]
    mappings, notes = {}, [f"{name} was passed over: it has no time and amount." for name in found.skipped]
    for key, tables in groups.items():
        own = opening.fitted(given, tables[0].header, headers)
        mappings[key] = own.over(known.get(key, Mapping()))
        if key not in (by_header or {}) and mappings[key] != own:
            described = mappings[key].for_any_file().describe()
            notes.append(f"{tables[0].name} was read with the mapping saved for its header: {described}")
        mappings[key] = mappings[key].following(saved.get(key, Mapping()))
    readers = found.readers(mappings, workspace.time_zone, _ends(workspace, given))
    for log, reader in zip(found.logs, readers, strict=True):
        notes += reader.details.get("notes", [])
        if isinstance(reader, TableLog):  # with what was assumed
            mappings[header_key(reader.table.header)] = reader.mapping.for_any_file()
        elif isinstance(log, sas.SasLog):
            mappings[header_key(sas.HEADER)] = Mapping(answers=log.mapping.answers)
    return _Plan(readers, mappings, notes)
