"""From a file to checked transactions in memory, in each form, beside DuckDB's bare scan of the same file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import timed
from benchmarks.pipeline import MACHINES, simulated, timed_load

# Form -> the share of the rows, and how DuckDB writes them.
_FORMS = {
    "log.parquet": (1, "SELECT * FROM log", "FORMAT parquet"),
    "quoted.csv": (0.2, "SELECT * FROM log", "FORCE_QUOTE *"),
    "log.csv.gz": (0.2, "SELECT * FROM log", "COMPRESSION gzip"),
    "european.csv": (
        1,
        "SELECT * REPLACE (strftime(timestamp, '%d.%m.%Y %H:%M:%S') AS timestamp,"
        " replace(amount::TEXT, '.', ',') AS amount, replace(win::TEXT, '.', ',') AS win,"
        " replace(credit::TEXT, '.', ',') AS credit) FROM log",
        "DELIMITER ';'",
    ),
    "log.jsonl": (0.2, "SELECT * FROM log", "FORMAT json"),
}


def read(path: Path) -> tuple[int, int]:
    """The rows and the cents staked or moved."""
    import pyarrow.compute as pc

    from egm_core.progress import silent
    from egm_core.steps.ingest import open_logs
    from egm_core.store.workspace import Workspace

    [log] = open_logs(Workspace(path.parent / "unused"), [path])
    totals = [(len(batch.rows), pc.sum(batch.rows["amount"]).as_py() or 0) for batch in log.batches(silent)]
    return sum(rows for rows, _ in totals), sum(cents for _, cents in totals)


def bare_scan(path: Path) -> tuple[int, int]:
    import duckdb

    duckdb.execute("SET enable_progress_bar = false")
    amount = "replace(amount::TEXT, ',', '.')::DOUBLE" if path.name == "european.csv" else "amount"
    found = duckdb.sql(f"SELECT count(*), sum(round(100 * {amount})), max(COLUMNS(*)) FROM '{path}'").fetchall()[0]
    return found[0], int(found[1])


def _convert(log: Path, out: Path, rows: int) -> Path:
    import duckdb

    share, select, options = _FORMS[out.name]
    if not out.exists():
        limited = f"WITH log AS (FROM '{log}' LIMIT {round(share * rows)}) {select}"
        duckdb.sql(f"SET enable_progress_bar = false; COPY ({limited}) TO '{out}' ({options})")
    return out


def _compare(path: Path) -> dict[str, Any]:
    ours, peer = (min((timed(work, path) for _ in range(2)), key=lambda run: run.seconds) for work in (read, bare_scan))
    assert ours.value == peer.value, f"{path.name}: we read {ours.value}, and DuckDB {peer.value}"
    return {
        "work": f"Read and check {path.name}",
        "ours": ours.seconds,
        "peak_gb": ours.peak_gb,
        "peer": "DuckDB's bare scan",
        "peer_seconds": peer.seconds,
        "note": f"{ours.value[0]:,} simulated rows",
        "rows": ours.value[0],
    }


def run(folder: Path, scale: float) -> Iterator[dict[str, Any]]:
    [log] = simulated(folder / "floor", max(round(MACHINES * scale), 1))
    yield (clean := _compare(log))
    for name in _FORMS:
        yield _compare(_convert(log, folder / name, clean["rows"]))
    ours, peer = (timed_load(folder / "workspace", [path], 2) for path in (folder / "european.csv", log))
    assert ours.value["sessions"] == peer.value["sessions"]
    found = {"work": "A European file to stored sessions", "ours": ours.seconds, "peak_gb": ours.peak_gb}
    yield found | {"peer": "the same rows, clean", "peer_seconds": peer.seconds}
