"""Simulated workspaces on the eve of night 30 and of night 365, each beside a folder that has that night's log too.

Both floors have come a night at a time, so they have a year's results and layers. The large one's nights are of
`year_floor`'s short sessions, but for the last three, which are whole.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import egm_core as egm
from benchmarks.measure import linked_copy
from benchmarks.year_floor import month_of, pool_of
from egm_core.progress import silent
from egm_core.steps.alerts import add_example_rules
from egm_core.steps.arrivals import Memory
from egm_core.steps.intake import Intake, Night
from egm_core.steps.personae_publishing import publish
from egm_core.steps.risk_training import train_risk_model
from egm_core.steps.sessions import load_sessions
from egm_core.store import kinds

NIGHTS, SMALL, LARGE = (30, 365), 20, 5_435
CLUSTERED_DAYS, WHOLE_NIGHTS, SCREENED = 14, 3, 1_000
SET_UPS = {"markers": "sessions, personae, alerts and markers", "scores": "those and risk scores"}


def copied(workspace: Path, to: Path) -> egm.Workspace:
    return egm.Workspace(linked_copy(workspace, to))


def small(folder: Path, machines: int) -> None:
    if (folder / "whole").exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    for night in NIGHTS:
        (folder / str(night) / "logs").mkdir(parents=True)
    files = egm.simulate(folder / "365/logs/log.parquet", machines=machines, days=365, daily=True).logs
    workspace = egm.Workspace(folder / "growing")
    for night, file in enumerate(files[:-2], 1):
        _load(workspace, [file])
        if night == CLUSTERED_DAYS:
            egm.cluster(workspace, k=6, resamples=0)
        if night == NIGHTS[0] - 2:
            early = [Path(shutil.copy2(one, folder / "30/logs")) for one in files[: NIGHTS[0]]]
            _set_up(workspace, folder / "30", early)
    _set_up(workspace, folder / "365", files)
    egm.ingest(whole := egm.Workspace(folder / "loading"), files[:-2])
    egm.sessionize(whole)
    whole.path.rename(folder / "whole")


def large(folder: Path, machines: int) -> None:
    if (folder / "365/scores").exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    pool, opening = pool_of(folder), pd.Timestamp("2025-01-01")
    played = egm.simulate(folder / "played.parquet", machines=machines, days=WHOLE_NIGHTS, daily=True).logs
    growing, dealt = egm.Workspace(folder / "growing"), _short_nights(pool, machines, opening)
    for night in range(1, NIGHTS[-1] - WHOLE_NIGHTS + 1):
        pq.write_table(next(dealt), file := folder / f"{night}.parquet")
        _load(growing, [file])
        file.unlink()
        if night == CLUSTERED_DAYS:
            egm.cluster(growing, k=6, resamples=0)
        if night + WHOLE_NIGHTS in NIGHTS:
            (logs := folder / str(night + WHOLE_NIGHTS) / "logs").mkdir(parents=True)
            by = opening + pd.Timedelta(days=night) - pd.Timestamp(played[0].stem[-10:])
            files = [_moved(file, by, logs) for file in played]
            _load(workspace := copied(growing.path, logs.parent / "growing"), files[:-2])
            _set_up(workspace, logs.parent, files)


def _short_nights(pool: pd.DataFrame, machines: int, opening: pd.Timestamp) -> Iterator[pa.Table]:
    for month in pd.period_range(opening, periods=12, freq="M"):
        rows = month_of(pool, machines, month)
        days = pc.day(rows["timestamp"])
        yield from (rows.filter(pc.equal(days, day)) for day in range(1, month.days_in_month + 1))


def _moved(file: Path, by: pd.Timedelta, folder: Path) -> Path:
    rows = pq.read_table(file)
    moved = pc.add(rows["timestamp"], pa.scalar(by).cast(pa.duration("s")))
    pq.write_table(rows.set_column(rows.column_names.index("timestamp"), "timestamp", moved), folder / file.name)
    return folder / file.name


def _load(workspace: egm.Workspace, files: list[Path]) -> None:
    """The part of the nightly job that leaves a history. What it makes besides gives way to the next night's."""
    for file in files:
        os.utime(file, (0, 0))  # or the job would wait to see whether it is still being written
    Intake(night := Night(), Memory(workspace), None, {"overlap": "add"}, None, silent).take(files)
    assert night.ok, night.problems
    egm.sessionize(workspace)


def _set_up(grown: egm.Workspace, folder: Path, files: list[Path]) -> None:
    """Make the SET_UPS from a workspace that lacks the last two of these files, and run the first of those nights."""
    copied(grown.path, folder / "loaded")
    workspace = copied(grown.path, folder / "markers")
    publish(workspace)
    add_example_rules(workspace)
    # Some of the large floor's venues have other names in its whole nights, and so seem to fall silent.
    assert egm.update(workspace, files[:-1], lost="2025-01-01..2026-12-31").ok
    workspace = copied(workspace.path, folder / "training")
    # The screens are drawn at random, since only the model's time matters.
    cards = load_sessions(workspace.get(kinds.SESSIONS), ["player_id"])["player_id"].value_counts()[:SCREENED]
    screens = {"player_id": cards.index, "pgsi": np.random.default_rng(0).choice([0, 10], len(cards))}
    pd.DataFrame(screens).to_csv(folder / "screens.csv", index=False)
    train_risk_model(workspace, screens=folder / "screens.csv", sampling="random", model="logistic", min_sessions=1)
    assert not egm.update(workspace, files[:-1]).problems
    workspace.path.rename(folder / "scores")
    os.utime(files[-1], (0, 0))
