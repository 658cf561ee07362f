"""Risk results from format 1 to format 2. Their files stay as they are."""

import json
from pathlib import Path

import duckdb
import pandas as pd

from egm_core.origins import REAL, SIMULATED, origins_of

# The stored table that names a result's players. Format 1 noted only whether any of them was simulated.
_PLAYERS = {"risk_ratings": "ratings", "risk_model": "players", "risk_scores": "scores", "risk_validation": "sample"}
_CODES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "₱": "PHP"}


def migrate(connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
    """Give each its origins by its own players, and ratings their currency as an ISO code."""
    for number, kind, text, name in connection.execute(
        "SELECT id, kind, summary, folder FROM results WHERE kind IN ?", [list(_PLAYERS)]
    ).fetchall():
        summary = json.loads(text)
        if kind == "risk_ratings":
            summary["currency"] = _CODES.get(summary["currency"], summary["currency"])
        try:
            players = pd.read_parquet(folder / name / f"{_PLAYERS[kind]}.parquet", columns=["player_id"]).reset_index()
            brings = origins_of(players["player_id"].unique())
        except (OSError, ValueError):  # damage is reported when the result is read, and must not lock the workspace
            brings = frozenset([SIMULATED if summary["simulated"] else REAL])
        connection.execute(
            "UPDATE results SET summary = ?, brings = ? WHERE id = ?", [json.dumps(summary), sorted(brings), number]
        )
