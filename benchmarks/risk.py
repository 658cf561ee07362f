"""Markers and monthly scores for 100,000 simulated players, from ratings and from carded transactions."""

from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.measure import timed
from egm_core.steps.ingest import ingest
from egm_core.steps.risk_demo import simulate_screened
from egm_core.steps.risk_inputs import add_ratings
from egm_core.steps.risk_markers import compute_markers
from egm_core.steps.risk_scoring import score_players
from egm_core.steps.risk_training import train_risk_model
from egm_core.steps.sessions import sessionize
from egm_core.steps.simulate import simulate
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

PLAYERS, SIMULATED = 100_000, 2_000


def run(folder: Path, scale: float) -> list[dict[str, Any]]:
    rated, carded = Workspace(folder / "rated"), Workspace(folder / "carded")
    files = simulate_screened(folder, players=SIMULATED)
    # Playing every bet of so many players would take far longer than the work measured, so they are copies.
    ratings = pd.read_csv(files["ratings"])
    copies = [f"-{copy}" if copy else "" for copy in range(max(round(scale * PLAYERS / SIMULATED), 1))]
    many = pd.concat(ratings.assign(player_id=ratings["player_id"] + suffix) for suffix in copies)
    many.to_csv(folder / "ratings.csv", index=False)
    if carded.latest(kinds.SESSIONS) is None:
        simulate(folder / "log.parquet", machines=max(round(6_000 * scale), 10), days=10, carded=1.0)
        ingest(carded, [folder / "log.parquet"])
        sessionize(carded)

    read = timed(_add, rated, folder / "ratings.csv")
    markers, peer = (
        timed(compute_markers, rated),
        timed(_analyst, rated.latest(kinds.RISK_RATINGS).files["ratings.parquet"]),
    )
    trained, scored = timed(_train, rated, files["screens"]), timed(score_players, rated)
    from_log, rows = timed(compute_markers, carded), carded.latest(kinds.LEDGER).summary["transactions"]
    found = [
        (f"Read {len(many):,} ratings from CSV", read, {}),
        (f"All markers for {markers.value.summary['players']:,} players, from ratings", markers,
         {"peer": "pandas groupby, 7 plain totals only", "peer_seconds": peer.seconds}),
        (f"All markers for {from_log.value.summary['players']:,} players, from {rows:,} transactions", from_log, {}),
        ("Train on 1,300 screens among those ratings", trained, {}),
        ("Score them all for 12 months", scored, {}),
    ]  # fmt: skip
    return [{"work": work, "ours": ours.seconds, "peak_gb": ours.peak_gb, **more} for work, ours, more in found]


def _add(workspace: Workspace, file: Path) -> None:
    add_ratings(workspace, file=file, replace=True)


def _train(workspace: Workspace, screens: Path) -> None:
    train_risk_model(workspace, screens=screens, confidence=0.2)


def _analyst(path: Path) -> None:
    ratings = pd.read_parquet(path)
    ratings = ratings[ratings["end"] > ratings["end"].max() - pd.DateOffset(months=12)]
    by_player = ratings.assign(day=ratings["start"].dt.floor("D")).groupby("player_id")
    means = dict.fromkeys(["duration", "mean_stake", "cash_ins"], "mean")
    by_player.agg({"day": "nunique", "game_id": "nunique", "wagered": "sum", "net_loss": "sum", **means})
