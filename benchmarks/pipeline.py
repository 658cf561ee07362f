"""15 million CSV rows to stored sessions with features, beside pandas, Polars and DuckDB's bare scan."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks import peers
from benchmarks.measure import EGM, Measured, best_of, timed, timed_commands

MACHINES, DAYS = 544, 42  # a tenth of the thesis's floor
RUNS = 3


def simulated(folder: Path, machines: int, days: int = DAYS, daily: bool = False) -> list[Path]:
    """A simulated floor's log files, made unless the folder has them."""
    from egm_core.steps.simulate import simulate

    folder.mkdir(exist_ok=True)
    if not (folder / "complete").exists():
        simulate(folder / "log.csv", machines=machines, days=days, seed=1, daily=daily)
        (folder / "complete").touch()
    return sorted(file for file in folder.glob("log*.csv") if "truth" not in file.name)


def load(place: Path, logs: list[Path]) -> Measured:
    """`egm ingest` and then `egm sessionize`, as two whole commands. The value is what the second says."""
    egm = [*EGM, "--workspace", place, "--json"]
    measured = timed_commands([*egm, "ingest", *logs], [*egm, "sessionize"])
    return measured._replace(value=json.loads(measured.value))


def timed_load(place: Path, logs: list[Path], runs: int = 1) -> Measured:
    """The quickest of several loads into a new workspace."""
    found = []
    for _ in range(runs):
        shutil.rmtree(place, ignore_errors=True)
        found.append(load(place, logs))
    return min(found, key=lambda measured: measured.seconds)


def new_thresholds(place: Path) -> float:
    from egm_core.steps.sessions import sessionize
    from egm_core.store.workspace import Workspace

    idle = count(240)  # settings that are saved already would cost nothing
    return best_of(RUNS, lambda: sessionize(Workspace(place), idle_seconds=next(idle), min_credit=1.5))


def _pandas_thresholds(log: Path, out: Path) -> float:
    rows = peers.pandas_sorted(log)
    return best_of(RUNS, lambda: peers.pandas_sessions(rows, out, 240, 1.5))


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    [log] = simulated(folder / "floor", max(round(MACHINES * scale), 1))
    place, out = folder / "workspace", folder / "peer.parquet"
    ours = timed_load(place, [log], RUNS)
    work = f"{ours.value['rows']:,} CSV rows to {ours.value['sessions']:,} sessions"
    scripts = {"pandas": ("pandas_script", log, out), "Polars": ("polars_script", log, out)}
    for name, call in (scripts | {"DuckDB's bare scan": ("duckdb_scan", log)}).items():
        command = [sys.executable, "-P", peers.__file__, *call]
        peer = min((timed_commands(command) for _ in range(RUNS)), key=lambda measured: measured.seconds)
        if int(peer.value) != ours.value["sessions" if name in scripts else "rows"]:
            raise AssertionError(f"{name} found {int(peer.value):,}, and we found {ours.value}")
        found = {"work": work, "ours": ours.seconds, "peak_gb": ours.peak_gb, "note": f"peer {peer.peak_gb:.1f} GB"}
        yield found | {"peer": name, "peer_seconds": peer.seconds}
    yield {
        "work": "New thresholds, saved with all features",
        "ours": timed(new_thresholds, place).value,
        "peer": "pandas, rows sorted in memory",
        "peer_seconds": timed(_pandas_thresholds, log, out).value,
    }
    yield {
        "work": "`egm --help`",
        "ours": best_of(RUNS, lambda: subprocess.run([*EGM, "--help"], capture_output=True, check=True)),
    }
