"""Simulated workspaces on the eve of night 30 and of night 365, each beside a folder that has that night's log too.

The small floor has come a night at a time, so it has a year's files, results and layers. The large one has a year's
sessions: `year_floor`'s short ones in two loads, and then whole nights of simulated play.
"""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import egm_core as egm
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
    """Stored files never change, so they are linked."""
    shutil.rmtree(to, ignore_errors=True)
    shutil.copytree(workspace, to, ignore=shutil.ignore_patterns("*.lock", "results"))
    shutil.copytree(workspace / "results", to / "results", copy_function=os.link)
    return egm.Workspace(to)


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

    def load(workspace: egm.Workspace, since: int, until: int) -> None:
        first, stop = (opening + pd.Timedelta(days=day) for day in (since, until))
        months = pd.period_range(first, stop - pd.Timedelta(days=1), freq="M")
        files = [folder / f"{since}-{month}.parquet" for month in months]
        for month, file in zip(months, files, strict=True):
            rows = month_of(pool, machines, month)
            pq.write_table(rows.filter((pc.field("timestamp") >= first) & (pc.field("timestamp") < stop)), file)
        _load(workspace, files)
        for file in files:
            file.unlink()

    load(start := egm.Workspace(folder / "start"), 0, CLUSTERED_DAYS)
    egm.cluster(start, k=6, resamples=0)
    for night in NIGHTS:
        (logs := folder / str(night) / "logs").mkdir(parents=True)
        load(workspace := copied(start.path, folder / f"growing-{night}"), CLUSTERED_DAYS, night - WHOLE_NIGHTS)
        by = opening + pd.Timedelta(days=night - WHOLE_NIGHTS) - pd.Timestamp(played[0].stem[-10:])
        for file in played:
            rows = pq.read_table(file)
            moved = pc.add(rows["timestamp"], pa.scalar(by).cast(pa.duration("s")))
            pq.write_table(rows.set_column(rows.column_names.index("timestamp"), "timestamp", moved), logs / file.name)
        files = [logs / file.name for file in played]
        _load(workspace, files[:-2])
        _set_up(workspace, logs.parent, files)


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
