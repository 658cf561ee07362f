"""Take three rows through to a session, so that Numba's cache holds what a real log will need."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from egm_core.steps.ingest import ingest
from egm_core.steps.sessions import sessionize
from egm_core.store.workspace import Workspace

LOG = """machine_id,timestamp,event,amount,win,credit
SIM-M1,2025-01-06 10:00:00,cash_in,5.00,,5.00
SIM-M1,2025-01-06 10:00:07,bet,1.00,0.50,4.50
SIM-M1,2025-01-06 10:00:19,cash_out,4.50,,0.00
"""


@contextmanager
def rehearsing(folder: Path) -> Iterator[None]:
    """Rehearse during the block, and wait at its end. It takes a process, since threads compile one at a time."""
    with subprocess.Popen([sys.executable, "-m", __name__, str(folder)], cwd=Path(__file__).parents[2]):
        yield


def rehearse(folder: Path) -> None:
    log, workspace = folder / "rehearsal.csv", Workspace(folder / "rehearsal")
    log.write_text(LOG, encoding="utf-8")
    ingest(workspace, [log])
    sessionize(workspace)


if __name__ == "__main__":
    rehearse(Path(sys.argv[1]))
