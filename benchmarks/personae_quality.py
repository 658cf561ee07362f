"""How faithfully published personae label sessions, and when drift is flagged, on a simulated floor.

python -m benchmarks.personae_quality
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from egm_core.clustering.algorithms import ALGORITHMS
from egm_core.clustering.shapes import DTW
from egm_core.steps.clustering import cluster, load_labels, load_model
from egm_core.steps.ingest import ingest
from egm_core.steps.partners import assign_sessions
from egm_core.steps.personae_publishing import publish
from egm_core.steps.sessions import load_sessions, sessionize
from egm_core.steps.simulate import simulate
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

FLOOR = {"machines": 60, "days": 28}


def agreement(workspace: Workspace) -> None:
    print("algorithm, clusters, agreement of the published model, agreement of the nearest centre")
    for name, algorithm in ALGORITHMS.items():
        if name == DTW:
            continue
        settings = {"k": 7} if any(parameter.name == "k" for parameter in algorithm.parameters) else {}
        run = cluster(workspace, algorithm=name, resamples=0, **settings)
        model, labels = load_model(run), load_labels(run)["cluster"]
        points = model.scaler.transform(load_sessions(run.source(kinds.SESSIONS)))
        distances = [((points - centre) ** 2).sum(axis=1) for centre in model.centres.values()]
        nearest = np.array(list(model.centres))[np.argmin(distances, axis=0)]
        ours = publish(workspace).summary["agreement"]
        print(f"{name}, {run.summary['clusters']}, {ours:.2%}, {(nearest == labels).mean():.2%}", flush=True)


def drift(workspace: Workspace, folder: Path) -> None:
    cluster(workspace, resamples=0)
    print(f"usual share of unfamiliar sessions: {publish(workspace).summary['usual_unfamiliar']:.2%}")
    later = pd.read_parquet(simulate(folder / "later.parquet", seed=1, **FLOOR).logs[0])
    later["timestamp"] += pd.Timedelta(days=35)
    for factor in (1, 2, 5, 10):
        copy = Workspace(shutil.copytree(workspace.path, folder / f"times-{factor}"))
        money = {name: (later[name].astype(float) * factor).round(2) for name in ("amount", "win", "credit")}
        # Leftovers stay as they are, or they would pass the minimum credit and join one session to the next.
        money["credit"] = money["credit"].where(money["credit"] >= 1.2 * factor, later["credit"].astype(float))
        later.assign(**money).to_parquet(folder / "changed.parquet")
        ingest(copy, [folder / "changed.parquet"])
        sessionize(copy)
        found = assign_sessions(copy).summary
        share = found["new_unfamiliar"] / found["new_sessions"]
        print(f"money times {factor}: {share:.2%} of {found['new_sessions']:,} unfamiliar, drift {found['drift']}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        workspace = Workspace(folder / "workspace")
        ingest(workspace, simulate(folder / "log.parquet", **FLOOR).logs)
        print(f"{sessionize(workspace).summary['kept']:,} simulated sessions")
        drift(workspace, folder)
        agreement(workspace)


if __name__ == "__main__":
    main()
