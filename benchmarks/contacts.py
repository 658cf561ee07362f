"""How often the evaluation of contacts is right on simulated floors, and how long a week's alerts take."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import egm_core as egm
from benchmarks.explore import short_sessions
from benchmarks.measure import timed
from egm_core.outreach import matching
from egm_core.outreach.rules import EXAMPLES, Rule
from egm_core.simulation.approaches import Staff
from egm_core.simulation.floor import Floor, arrivals
from egm_core.simulation.playing import play
from egm_core.simulation.styles import STYLE_NAMES

FLOORS, WEEKS = 200, 4


def stakes_by_style() -> list[np.ndarray]:
    """What the sessions of one played floor staked. A trial draws from these, since playing 400 floors is slow."""
    truth = pd.concat(piece.truth for piece in play(Floor(machines=200, seed=10**6)))
    return [truth["staked"][truth["style"] == style].to_numpy() for style in STYLE_NAMES]


def trial(seed: int, effect: float, stakes: list[np.ndarray], machines: int = 100) -> dict[str, float]:
    """One floor of seven weeks, whose staff approach players at the end of the third and of each later one."""
    floor, rng = Floor(machines=machines, days=7 * (3 + WEEKS), seed=seed), np.random.default_rng(seed)
    staff = Staff(floor, effect)
    made = pd.concat(visits.assign(day=day) for day, visits in enumerate(staff.visits(arrivals(floor))))
    shape = (25 * machines, floor.days)

    def daily(visits: pd.DataFrame) -> sparse.csc_array:
        visits, staked = visits[visits["carded"]], np.zeros(visits["carded"].sum())
        for style, pool in enumerate(stakes):
            own = visits["style"].to_numpy() == style
            staked[own] = rng.choice(pool, own.sum())
        return sparse.csc_array((staked * visits["stake_scale"], (visits["player"], visits["day"])), shape)

    wagered, contact = daily(made), np.full(shape[0], matching.NEVER)
    contact[list(staff.days)] = list(staff.days.values())
    tables = {"outcome": wagered, "wagered": wagered, "played": wagered.sign()}
    rows = matching.match(tables, contact, np.full(shape[0], matching.NEVER), WEEKS).rows
    ours = rows[rows["treated"]]
    found, low, high = matching.estimate(rows)
    truth = -daily(pd.concat(staff.forgone)).sum(axis=1)[ours["player"]].mean() / WEEKS
    plain = (ours["after"] - ours[matching.COVARIATES[0]]).mean()
    return {"effect": found, "truth": truth, "covered": low <= truth <= high, "plain": plain, "players": len(ours)}


def _alerts(path: Path) -> int:
    return len(
        egm.find_alerts(egm.Workspace(path), rules=EXAMPLES | {"Often broken": Rule("net_loss", "day", 14)}).table
    )


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    stakes, floors = stakes_by_style(), max(int(FLOORS * scale), 10)
    for effect in (0, 0.3):
        means = pd.DataFrame([trial(seed, effect, stakes) for seed in range(floors)]).mean()
        note = (
            "covered {covered:.1%}; mean estimate {effect:.1f}, truth {truth:.1f}, plain change {plain:.1f}; "
            "{players:.0f} approached"
        )
        yield {"work": f"{floors} floors, {effect:.0%} of visits prevented", "note": note.format(**means)}
    workspace = egm.Workspace(folder / "workspace")
    if not workspace.results("sessions"):
        short_sessions(workspace, folder, int(1_000_000 * scale), seconds_apart=7_000, cards=50)
    players = workspace.get("ledger").summary["players"]
    seconds, peak, alerts, _ = timed(_alerts, workspace.path)
    yield {
        "work": f"A week's alerts, {players:,} players",
        "ours": seconds,
        "peak_gb": peak,
        "note": f"{alerts:,} alerts",
    }
