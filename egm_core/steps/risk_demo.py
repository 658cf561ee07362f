"""Simulated screened players: as files, and as the Risk page of the demo."""

from pathlib import Path
from typing import Any

from egm_core.errors import UserError
from egm_core.parameters import resolve
from egm_core.progress import Progress, silent, within
from egm_core.risk.settings import SIMULATION_SETTINGS
from egm_core.simulation import screened
from egm_core.simulation.playing import play
from egm_core.spreadsheets import write_table
from egm_core.steps.risk_inputs import add_ratings, link_cards
from egm_core.steps.risk_markers import compute_markers
from egm_core.steps.risk_scoring import score_players
from egm_core.steps.risk_training import revalidate, train_risk_model
from egm_core.steps.simulate import simulate
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

# A model as weak as real ones cannot reach the default level, and the demo would have no flags to show.
DEMO_CONFIDENCE = 0.2


def simulate_screened(
    folder: str | Path,
    *,
    transactions: bool = False,
    suffix: str = ".csv",
    progress: Progress = silent,
    **settings: Any,
) -> dict[str, Path]:
    """Write simulated players' `ratings` (or their `log` of transactions), `screens`, `later_screens` and `links`.

    `settings` are `players`, `months` and `seed`. Returns each file by that name.
    """
    people, folder = screened.population(**resolve(SIMULATION_SETTINGS, settings)), Path(folder)
    if folder.is_file():
        raise UserError(f"{folder} is a file. Name a folder for the simulated files.")
    folder.mkdir(parents=True, exist_ok=True)
    tables = {"screens": people.screens, "later_screens": people.later_screens, "links": people.links}
    files = {}
    if transactions:
        files["log"], floor = folder / "simulated_carded_log.parquet", people.floor
        simulate(
            files["log"],
            visits=[people.visits],
            progress=progress,
            machines=floor.machines,
            days=floor.days,
            seed=floor.seed,
        )
    else:
        progress(0, "Simulating screened players")
        tables = {"ratings": screened.ratings(play(people.floor, [people.visits]))} | tables
    for name, table in tables.items():
        files[name] = folder / f"simulated_{name}{suffix}"
        write_table(table, files[name])
    return files


def add_risk_demo(workspace: Workspace, *, progress: Progress = silent) -> None:
    """Fill the Risk page from simulated ratings, which leave the workspace's log and sessions as they are.

    A kind of result that the workspace has already is not made again.
    """
    with workspace.scratch() as folder:
        files = simulate_screened(folder, suffix=".parquet", progress=within(progress, 0, 0.4))
        if not workspace.latest(kinds.RISK_RATINGS):
            add_ratings(workspace, file=files["ratings"])
        if not workspace.latest(kinds.RISK_LINKS):
            link_cards(workspace, file=files["links"])
        if not any(one.params["source"] == "ratings" for one in workspace.results(kinds.RISK_MARKERS)):
            compute_markers(workspace, source="ratings")
        if not workspace.latest(kinds.RISK_MODEL):
            given: dict[str, Any] = {"screens": files["screens"], "source": "ratings", "confidence": DEMO_CONFIDENCE}
            train_risk_model(workspace, progress=within(progress, 0.5, 0.8), **given)
        if not workspace.latest(kinds.RISK_SCORES):
            score_players(workspace, progress=within(progress, 0.8, 1))
        revalidate(workspace, screens=files["later_screens"])
