"""From format 1 to format 2."""

import json
from pathlib import Path

import duckdb

from egm_core.checksums import checksums_of
from egm_core.origins import REAL, SIMULATED


def migrate(connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
    connection.execute("ALTER TABLE results ADD checksums VARCHAR; ALTER TABLE results ADD brings VARCHAR[]")
    connection.execute("UPDATE results SET kind = 'ledger' WHERE kind = 'log'")
    for number, kind, inputs, summary, name in connection.execute(
        "SELECT id, kind, inputs, summary, folder FROM results"
    ).fetchall():
        simulated = json.loads(summary).get("simulated")
        brings = (
            [SIMULATED if simulated else REAL] if simulated is not None and (not inputs or kind == "ledger") else []
        )
        connection.execute(
            "UPDATE results SET checksums = ?, brings = ? WHERE id = ?",
            [json.dumps(checksums_of(folder / name)), brings, number],
        )
