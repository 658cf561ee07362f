"""Freeze a small simulated workspace of the present format: `python -m tests.store.make_fixture`."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from egm_core.steps.personae_feedback import give_feedback
from egm_core.store.migrations import MIGRATIONS
from egm_core.store.workspace import Workspace
from tests.support import egm

FORMATS = Path(__file__).parent / "formats"
FIRST_LOG = "simulate log.csv --machines 8 --days 10 --seed 3 --daily"
COMMANDS = """
sessionize --idle-seconds 240
cluster sweep --algorithm kmeans --from 2 --to 4
cluster --k 4
personae name 0 Regulars --description Steady
personae split 1
personae merge 3 2
personae publish
prototypes --count 3
train --model forest --transactions 10
train --model mclstm --transactions 10 --epochs 1
risk simulate players --players 500 --months 14
risk ratings players/simulated_ratings.csv
risk links players/simulated_links.csv
risk markers --source ratings
risk train --screens players/simulated_screens.csv --source ratings
risk score
"""
# What a later release must still give, by the file that holds it.
ANSWERS = {
    "sessions.parquet": "export sessions",
    "transactions.parquet": "export transactions",
    "rejects.parquet": "export rejects",
    "personae.parquet": "export personae",
    "classified.parquet": "classify later.csv --out",
    "scores.parquet": "risk score --out",
}


def answers(workspace):
    """Run in a folder that holds later.csv."""
    for file, command in ANSWERS.items():
        egm(workspace, *command.split(), f"new-{file}")
        yield file, pd.read_parquet(f"new-{file}")


def make():
    workspace = Workspace("workspace")
    egm(workspace, *FIRST_LOG.split())
    *days, later = sorted(Path().glob("log-*.csv"))[:10]
    with days[0].open("a") as log:
        log.write("SIM-M1,not a time,bet,1.00,,0.00,,,\n")
    egm(workspace, "ingest", *days[:-1], "--time-zone", "America/Halifax", "--event", "spin=bet")
    for command in COMMANDS.strip().splitlines():
        egm(workspace, *command.split())
    give_feedback(Workspace("workspace", "partner@example.org"), 0, "query", "Seen mostly on Fridays")
    egm(workspace, "ingest", days[-1])
    egm(workspace, "sessionize", "--idle-seconds", 240)
    egm(workspace, "backup", "fixture/workspace")
    shutil.copy(later, "later.csv")
    shutil.copy(later, "fixture/later.csv")
    for file, frame in answers(workspace):
        frame.to_parquet(f"fixture/{file}", compression="zstd")


if __name__ == "__main__":
    target = FORMATS / str(len(MIGRATIONS))
    if target.with_suffix(".tar.xz").exists():
        raise SystemExit(f"Format {target.name} has its fixture, which must not change.")
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        make()
        shutil.make_archive(str(target), "xztar", "fixture")
