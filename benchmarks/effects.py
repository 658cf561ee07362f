"""Evaluating a change: its time on a million sessions, and whether its intervals hold."""

from collections.abc import Iterator
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

import egm_core as egm
from benchmarks import effects_floors as floors
from benchmarks.explore import SESSIONS, short_sessions
from benchmarks.measure import timed
from egm_core.effects.difference import Panel, difference

FLOORS, WHOLE_FLOORS = 200, 5
ORGAN_DONATION = Path(__file__).parents[2] / "shared" / "data" / "organ_donation" / "rates.csv"


def evaluate(path: Path, day: str, measures: list[str]) -> float:
    """Returns the CPU time."""
    began = process_time()
    egm.evaluate_change(egm.Workspace(path), day, [f"SIM-V{number}" for number in range(10)], measures)
    return process_time() - began


def by_pandas(path: Path, day: str) -> None:
    from scipy.stats import ttest_ind

    rows = egm.Workspace(path).sql("SELECT venue_id, day, wagered FROM sessions WHERE weak_reason IS NULL")
    means = rows.groupby(["venue_id", pd.to_datetime(rows["day"]) >= day])["wagered"].mean().unstack()
    changes = means[True] - means[False]
    ttest_ind(changes[:10], changes[10:])


def speed(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    workspace = egm.Workspace(folder / "workspace")
    if not workspace.results("sessions"):
        short_sessions(workspace, folder, int(SESSIONS * scale))
    if not workspace.results("clustering"):
        egm.cluster(workspace, algorithm="kmeans", k=5, resamples=0)
    day, count = workspace.sql("SELECT median(day)::DATE::VARCHAR, count(*) FROM sessions").iloc[0]
    peer = timed(by_pandas, workspace.path, day).seconds
    for measures in (["wagered"], ["wagered", "duration", "total:net_loss"]):
        ours = timed(evaluate, workspace.path, day, measures)
        yield {
            "work": f"{', '.join(measures)}, {count:,} sessions", "ours": ours.seconds, "peak_gb": ours.peak_gb,
            "peer": "pandas and a t test of one outcome, with no checks or personae", "peer_seconds": peer,
            "note": f"{ours.value:.1f} s of CPU, in a new process",
        }  # fmt: skip


def intervals(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    count = max(int(FLOORS * scale), 2)
    trials = pd.DataFrame(trial for seed in range(count) for trial in floors.trials(seed, folder))
    for design, shares in trials.groupby("design", sort=False).mean().iterrows():
        note = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
        yield {"work": f"{count} floors, changed: {design}", "note": note}


def whole_floors(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    """The first of those floors from a log, with the cap at three venues and a change that never was at three more."""
    for seed in range(max(int(WHOLE_FLOORS * scale), 1)):
        workspace, floor = egm.Workspace(folder / f"floor-{seed}"), floors.floor_of(seed)
        if not workspace.results("sessions"):
            settings = {
                "machines": floor.machines,
                "days": floor.days,
                "seed": seed,
                "cap": floors.CAP,
                "cap_venues": 3,
            }
            egm.ingest(
                workspace, egm.simulate(folder / "floor.parquet", visits=[floors.visits_of(floor)], **settings).logs
            )
            egm.sessionize(workspace)
        names, day = [f"SIM-V{number:02}" for number in range(1, floors.VENUES + 1)], str(floor.cap_day)[:10]
        true = floors.true_effect(*floors.both_ways(seed, folder), slice(3), floors.DATE)
        said = []
        for label, treated, against in (("cap", names[:3], names[3:]), ("no change", names[3:6], names[6:])):
            summary = egm.evaluate_change(workspace, day, treated, "wagered", against=against).result.summary
            said.append("{}: {effect:.2f} ({low:.2f} to {high:.2f})".format(label, **summary["outcomes"][0]))
            said += ["play moved"] * bool(summary["moved"] and summary["moved"]["clear"])
        yield {"work": f"Floor {seed}, from its log", "note": f"true {true:.2f}; {'; '.join(said)}"}


def organ_donation() -> Iterator[dict[str, Any]]:
    if ORGAN_DONATION.exists():
        rows = pd.read_csv(ORGAN_DONATION)
        rates = rows.pivot(index="State", columns="Quarter", values="Rate")[rows["Quarter"].unique()]
        starts = np.where(rates.index == "California", rates.columns.get_loc("Q32011"), np.inf)
        found = difference(Panel(rates.to_numpy(), np.ones(rates.shape), np.arange(rates.shape[1]), starts))
        assert found and found.chance
        yield {"work": "Organ donation", "note": f"{found.effect:.4f} ± {found.chance.margin():.4f}"}


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    for part in (speed, intervals, whole_floors):
        yield from part(folder, scale)
    yield from organ_donation()
