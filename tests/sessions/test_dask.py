"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from egm_core import parallel
from egm_core.ledger import ledger
from egm_core.results.curves import shapes
from egm_core.results.ledger import current_ledger, imports_of
from egm_core.sessions import building
from egm_core.steps.export import sessions_table
from egm_core.steps.imports import add_imports
from egm_core.steps.ingest import open_logs
from egm_core.steps.risk_markers import load_markers
from egm_core.steps.sessions import current_sessions, map_session_rows
from egm_core.steps.simulate import simulate
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from tests.support import ROOT, egm, egm_error, free_port, listening

distributed = pytest.importorskip("distributed")


@pytest.fixture
def scheduler(tmp_path):
    port, dask = free_port(), [sys.executable, "-m", "dask"]
    address = f"tcp://127.0.0.1:{port}"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(listening([*dask, "scheduler", "--port", port, *quiet], port))
        for _ in range(2):
            own = free_port()
            worker = [*dask, "worker", address, "--no-nanny", "--nthreads", 1, "--worker-port", own, *quiet]
            stack.enter_context(listening([*worker, "--local-directory", tmp_path], own, cwd=ROOT))
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address


@dataclass
class Fatal:
    """A reader that kills the first worker to read it, after some of its rows."""

    reader: object
    marker: Path
    name = "fatal.csv"

    @property
    def source(self):
        return self.reader.source

    @property
    def details(self):
        return self.reader.details

    def batches(self, progress):
        for batch in self.reader.batches(progress):
            yield batch
            if not self.marker.exists():
                self.marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)


def test_sessions_and_a_night_on_dask_equal_local_ones_also_when_a_worker_is_killed(scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "SHARD_ROWS", 5_000)
    monkeypatch.setattr(building, "SHARD_STRETCHES", 200)
    *files, last = simulate(tmp_path / "log.csv", machines=9, days=4, daily=True).logs
    local, remote, bereft = (Workspace(tmp_path / name) for name in ("local", "remote", "bereft"))
    for workspace, options in ((local, []), (remote, ["--scheduler", scheduler])):
        egm(workspace, "ingest", *files, *options)
        egm(workspace, "sessionize", *options)
    pd.testing.assert_frame_equal(sessions_table(remote), sessions_table(local))

    def first_rows(workspace, address):
        return pd.concat(
            map_session_rows(workspace, current_sessions(workspace), pd.DataFrame, first=20, scheduler=address)
        )

    pd.testing.assert_frame_equal(first_rows(remote, scheduler), first_rows(local, None))

    sent, each = set(), parallel.each

    def watched(function, pieces, address=None, **options):
        sent.update([getattr(function, "func", function).__name__] if address else [])
        return each(function, pieces, address, **options)

    def night(workspace, *options):
        egm(workspace, "alerts", "examples")
        said = egm(workspace, "update", last, *options)["alerts"]
        with parallel.on(options[-1] if options else None):
            curves = shapes(current_sessions(workspace))
        return said, (sessions_table(workspace), load_markers(workspace.get(kinds.RISK_MARKERS)), curves)

    monkeypatch.setattr(parallel, "each", watched)
    before, here, there = sessions_table(local), night(local), night(remote, "--scheduler", scheduler)
    assert sent == {"_store_remotely", "cut_shard", "build_shard", "spells_in", "play_in", "trace"}
    assert here[0] == there[0]
    for tables in zip(here[1], there[1], strict=True):
        pd.testing.assert_frame_equal(*tables)
    sent.clear()
    egm(remote, "imports", "remove", imports_of(current_ledger(remote))[-1].id, "--scheduler", scheduler)
    assert sent == {"cut_shard", "build_shard"}
    pd.testing.assert_frame_equal(sessions_table(remote), before)

    first, *rest = open_logs(bereft, files)
    add_imports(bereft, [Fatal(first, tmp_path / "killed"), *rest], scheduler=scheduler)
    with distributed.Client(scheduler, set_as_default=False) as client:
        assert len(client.nthreads()) == 1
    egm(bereft, "sessionize", "--scheduler", scheduler)
    pd.testing.assert_frame_equal(sessions_table(bereft), before)


def test_an_address_that_is_no_scheduler_gets_a_message(sessionized):
    assert "No Dask scheduler" in egm_error(
        sessionized, "sessionize", "--idle-seconds", 240, "--scheduler", "nonsense://127.0.0.1"
    )
