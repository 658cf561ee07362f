"""The demo's simulated files. On a new installation, most of the wait for them is Numba's compiling.

Threads compile one at a time. So a second process makes the files, while this one compiles the code that reads them.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from egm_core.progress import Progress, silent

# Both processes import this module, so each imports its own steps.

MACHINES, DAYS = 14, 59  # January and February
LOG, VENUES, CONTACTS = (f"simulated_floor.{ending}" for ending in ("parquet", "venues.csv", "contacts.csv"))
REHEARSED = """machine_id,timestamp,event,amount,win,credit
SIM-M1,2025-01-06 10:00:00,cash_in,5.00,,5.00
SIM-M1,2025-01-06 10:00:07,bet,1.00,0.50,4.50
SIM-M1,2025-01-06 10:00:19,cash_out,4.50,,0.00
"""


@contextmanager
def simulating(folder: Path) -> Iterator[None]:
    """Write the LOG, VENUES and CONTACTS in that folder during the block, and wait for them at its end."""
    with subprocess.Popen([sys.executable, "-m", __name__, str(folder)], cwd=Path(__file__).parents[2]) as process:
        yield
    if process.returncode:
        _simulate(folder)  # to meet its fault here, where one such as a full disk is put into words


def rehearse(folder: Path, progress: Progress = silent) -> None:
    """Take three rows through to a session, which compiles what a whole log will need."""
    from egm_core.steps.ingest import ingest
    from egm_core.steps.sessions import sessionize
    from egm_core.store.workspace import Workspace

    log, workspace = folder / "rehearsal.csv", Workspace(folder / "rehearsal")
    log.write_text(REHEARSED, encoding="utf-8")
    progress(0.1, "Simulating a gaming floor")
    ingest(workspace, [log])
    progress(0.6, "Simulating a gaming floor")
    sessionize(workspace)


def _simulate(folder: Path) -> None:
    from egm_core.steps.simulate import simulate

    simulate(folder / LOG, machines=MACHINES, days=DAYS, varied=True, contact_effect=0)


if __name__ == "__main__":
    gc.disable()  # importing and compiling make many objects, and this process is soon over
    _simulate(Path(sys.argv[1]))
