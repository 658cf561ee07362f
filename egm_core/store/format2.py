"""From format 1 to format 2: checksums, origins, and session ids that hold from one set of sessions to the next.

The latest set keeps its ids. The sessions of earlier sets take the ids that they have there, or else new ones, and
what names them is rewritten into a new folder, so that a kill leaves format 1 whole.
"""

import json
import re
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core.checksums import checksums_of
from egm_core.ledger import NAMES_FILE, lanes
from egm_core.origins import REAL, SIMULATED, origins_in
from egm_core.sessions import numbering
from egm_core.store import format2_risk, staging

# kind -> file -> its columns of session ids
_SESSION_IDS = {
    "sessions": {"sessions.parquet": ["session_id"]},
    "clustering": {
        "labels.parquet": ["session_id"],
        "digest-sample.parquet": ["session_id"],
        "digest-moments.parquet": ["min_session", "max_session"],
    },
    "classifiers": {"test.parquet": ["session_id"]},
}
_NOT_FEATURES = {
    "session_id",
    "machine_id",
    "player_id",
    "game_id",
    "venue_id",
    "start",
    "end",
    "weak_reason",
    "lane",
    "first_row",
}


@dataclass
class _Row:
    id: int
    kind: str
    inputs: list[int]
    summary: dict[str, Any]
    folder: Path


def migrate(connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
    connection.execute("ALTER TABLE results ADD checksums VARCHAR; ALTER TABLE results ADD brings VARCHAR[]")
    stored = connection.execute("SELECT id, kind, inputs, summary, folder FROM results ORDER BY id").fetchall()
    rows = {
        number: _Row(number, kind, inputs, json.loads(summary), folder / name)
        for number, kind, inputs, summary, name in stored
    }
    new_ids = _number_sessions(connection, folder, [row for row in rows.values() if row.kind == "sessions"])
    for row in rows.values():
        if (ids := new_ids.get(_sessions_of(row, rows))) is not None:
            _renumber(row, ids)
        brings = _brings(row, rows)
        if row.kind == "log":
            row.kind = "ledger"
            row.summary |= {"recoveries": None, "replaced": [0] * len(row.summary["duplicates"])}
        if row.kind == "sessions":
            columns = pq.read_schema(row.folder / "sessions.parquet").names
            row.summary["features"] = [name for name in columns if name not in _NOT_FEATURES]
        connection.execute(
            "UPDATE results SET kind = ?, summary = ?, folder = ?, checksums = ?, brings = ? WHERE id = ?",
            [row.kind, json.dumps(row.summary), row.folder.name, json.dumps(checksums_of(row.folder)), brings, row.id],
        )
    format2_risk.migrate(connection, folder)


def _brings(row: _Row, rows: dict[int, _Row]) -> list[str]:
    simulated = row.summary.get("simulated")
    if row.kind == "import":
        return sorted(origins_in(_read(row.folder / NAMES_FILE)))
    from_a_file = all(rows[parent].kind == "risk_links" for parent in row.inputs)
    return [SIMULATED if simulated else REAL] if from_a_file and simulated is not None and row.kind != "log" else []


def _sessions_of(row: _Row, rows: dict[int, _Row]) -> int:
    """The set whose ids the result uses, or 0."""
    return next((one.id for one in (row, *(rows[n] for n in row.inputs)) if one.kind == "sessions"), 0)


def _number_sessions(connection: duckdb.DuckDBPyConnection, folder: Path, sets: list[_Row]) -> dict[int, np.ndarray]:
    """Record every session's id for good. Returns, for each set whose ids change, the new id at each old one."""
    if not sets:
        return {}
    known, last, new_ids = pd.DataFrame(), max(row.summary["sessions"] for row in sets), {}
    for row in reversed(sets):
        keys = numbering.identities(_read(row.folder / "sessions.parquet", ["lane", "start"]))
        old = np.arange(len(keys)) + 1
        if row is sets[-1]:
            known = keys.assign(session_id=old)
            continue
        ids = keys.merge(known, how="left")["session_id"].fillna(0).to_numpy(np.int64, copy=True)
        new = ids == 0
        ids[new], last = last + 1 + np.arange(new.sum()), last + int(new.sum())
        known = pd.concat([known, keys[new].assign(session_id=ids[new])])
        if (ids != old).any():
            new_ids[row.id] = np.append(0, ids)
    place = _fresh(folder / "session_ids-format-1")
    known = known.sort_values(["lane", "start", "tie"])
    with lanes.Writer(place / "ids.parquet") as writer:
        writer.write({str(name): known[name].to_numpy() for name in known})
    connection.execute(
        "INSERT INTO results (kind, created, author, inputs, params, summary, folder, checksums, brings)"
        " VALUES ('session_ids', ?, 'Upgrade', [], '{}', ?, ?, ?, [])",
        [datetime.now(UTC).isoformat(), json.dumps({"last": last}), place.name, json.dumps(staging.seal(place))],
    )
    return new_ids


def _renumber(row: _Row, ids: np.ndarray) -> None:
    files = {name: columns for name, columns in _SESSION_IDS.get(row.kind, {}).items() if (row.folder / name).exists()}
    if not files and row.kind != "prototypes":
        return
    place = _fresh(row.folder.with_name(f"{row.folder.name}-2"))
    shutil.copytree(row.folder, place, ignore=lambda *_: list(files), dirs_exist_ok=True)
    for name, columns in files.items():
        table = _read(row.folder / name)
        for column in columns:
            table = table.set_column(table.column_names.index(column), column, pa.array(ids[table[column].to_numpy()]))
        pq.write_table(table, place / name, row_group_size=50_000)
    if row.kind == "prototypes":
        profiles = json.loads((place / "profiles.json").read_text(encoding="utf-8"))
        for prototype in chain.from_iterable(profiles["prototypes"].values()):
            prototype["session_id"] = int(ids[prototype["session_id"]])
        profiles["notes"] = [
            re.sub(r"(?<=^Session )\d+", lambda n: str(ids[int(n[0])]), note) for note in profiles["notes"]
        ]
        (place / "profiles.json").write_text(json.dumps(profiles), encoding="utf-8")
    staging.seal(place)
    row.folder = place


def _read(file: Path, columns: list[str] | None = None) -> pa.Table:
    with pq.ParquetFile(file) as opened:
        return opened.read(columns)


def _fresh(folder: Path) -> Path:
    """An empty folder, in place of any that an earlier try left."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder
