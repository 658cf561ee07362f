"""`egm classify --follow` on a file that 5,435 machines write to at 2,000 transactions a second."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from benchmarks.early import clustered_floor, train_with
from benchmarks.measure import timed
from egm_core.early.models import label
from egm_core.steps.simulate import simulate

MACHINES, RATE, SECONDS, WRITES_A_SECOND = 5_435, 2_000, 60, 50
FLAT_OUT_ROWS = 1_500_000
FEWEST_SECONDS = 20  # or no machine would have played enough for a decision


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    workspace, lines = clustered_floor(folder, 60, 14), _everyone_at_once(folder)
    for model in ("forest", "mclstm-plus", "blend"):
        number = timed(train_with, workspace, {"models": [model], "epochs": 10}).value.id
        command = [sys.executable, "-m", "egm_core.cli", "classify", "--follow"]
        command += ["--workspace", str(workspace.path), "--classifiers", str(number), "--model", model]
        command += ["--confidence", "0.5", "--steady", "1"]  # low, so that there are many decisions to time
        paced = round(RATE * max(SECONDS * scale, FEWEST_SECONDS))
        delays = _paced(command, lines[: 1 + paced], folder / "growing.csv")
        yield {
            "work": f"{label(model)}, {MACHINES:,} machines at {RATE:,} rows a second: 99th percentile of the delay",
            "ours": np.quantile(delays, 0.99),
            "note": f"{len(delays):,} decisions, {np.mean(delays < 1):.2%} of them within a second",
        }
        rows = round(FLAT_OUT_ROWS * scale)
        seconds, memory = _flat_out(command, lines[: 1 + rows])
        yield {
            "work": f"{label(model)}, {rows:,} rows as fast as they can be read",
            "ours": seconds,
            "peak_gb": max(memory),
            "note": f"{rows / seconds:,.0f} a second; GB after each fifth: {', '.join(f'{gb:.2f}' for gb in memory)}",
        }


def _everyone_at_once(folder: Path) -> list[bytes]:
    """A day's lines, dealt so that every machine is in play from the start, each at its own pace."""
    log = simulate(folder / "day.csv", machines=MACHINES, days=1, seed=1).logs[0]
    header, *lines = log.read_bytes().splitlines(keepends=True)
    machine = pd.factorize(pd.read_csv(log, usecols=["machine_id"])["machine_id"])[0]
    pace, delay = np.random.default_rng(0).uniform(0.5, 1.5, (2, MACHINES))
    turn = pd.Series(machine).groupby(machine).cumcount().to_numpy() * pace[machine] + delay[machine]
    return [header, *(lines[number] for number in np.argsort(turn)[:FLAT_OUT_ROWS])]


def _paced(command: list[str], lines: list[bytes], file: Path) -> np.ndarray:
    """Seconds from when each deciding row was due to be written until its decision was read."""
    file.write_bytes(lines[0])
    heard: list[tuple[float, int]] = []
    with subprocess.Popen([*command, str(file)], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:

        def listen() -> None:
            heard.extend((time.perf_counter(), json.loads(line)["line"]) for line in process.stdout)

        process.stderr.readline()  # it is ready
        listener = threading.Thread(target=listen)
        listener.start()
        began, size = time.perf_counter(), RATE // WRITES_A_SECOND
        with file.open("ab", buffering=0) as log:
            for start in range(1, len(lines), size):
                time.sleep(max(began + (start + size) / RATE - time.perf_counter(), 0))
                log.write(b"".join(lines[start : start + size]))
        known = -1
        while known < len(heard):  # decisions that are late must be counted too
            known = len(heard)
            time.sleep(3)
        process.terminate()
        listener.join()
    return np.array([when - began - (line - 1) / RATE for when, line in heard])


def _flat_out(command: list[str], lines: list[bytes]) -> tuple[float, list[float]]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as process:
        process.stderr.readline()
        began, memory, fifth = time.perf_counter(), [], len(lines) // 5 + 1
        for start in range(0, len(lines), fifth):
            process.stdin.write(b"".join(lines[start : start + fifth]))
            memory.append(psutil.Process(process.pid).memory_info().rss / 1e9)
        _, errors = process.communicate()
    assert process.returncode == 0, errors
    return time.perf_counter() - began, memory
