"""Risk models' accuracy on the real roulette data and on simulated players: `python -m benchmarks.risk_accuracy`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from egm_core.results.risk import load_report
from egm_core.risk.measures import with_interval
from egm_core.risk.report import Report
from egm_core.steps.ingest import ingest
from egm_core.steps.risk_demo import simulate_screened
from egm_core.steps.risk_inputs import add_ratings, link_cards
from egm_core.steps.risk_scoring import train_and_score
from egm_core.steps.risk_training import train_risk_model
from egm_core.steps.sessions import sessionize
from egm_core.store.workspace import Workspace

ROULETTE = Path(__file__).parents[2] / "shared" / "data" / "roulette"
COLUMNS = {"player_id": "ppt_id", "timestamp": "bet_date+bet_time", "amount": "total_amt_bet", "credit": "new_bonus"}
SHUFFLES = 20


def _row(name: str, report: Report) -> str:
    holdout, training = report.evaluation.holdout, report.evaluation.training
    cells = [name, f"{holdout.positives} of {len(holdout.rows):,}", with_interval(holdout.auc, as_auc=True)]
    cells += [with_interval(training.auc, as_auc=True), f"{report.evaluation.highest_confidence:.0%}"]
    return f"| {' | '.join(cells)} |"


def _roulette(folder: Path) -> None:
    workspace = Workspace(folder / "roulette")
    ingest(workspace, [ROULETTE / "bets.csv"], mapping={"columns": COLUMNS})
    sessionize(workspace)
    for cutoff in (8, 3):
        train_risk_model(workspace, screens=ROULETTE / "screens.csv", min_sessions=1, cutoff=cutoff)
        click.echo(_row(f"Roulette, PGSI {cutoff}+", load_report(workspace)))
    screens, found = pd.read_csv(ROULETTE / "screens.csv"), []
    for seed in range(SHUFFLES):
        shuffled = screens.assign(ppt_id=np.random.default_rng(seed).permutation(screens["ppt_id"]))
        shuffled.to_csv(folder / "shuffled.csv", index=False)
        train_risk_model(workspace, screens=folder / "shuffled.csv", min_sessions=1)
        found.append(load_report(workspace).evaluation.holdout.auc)
    value, low, _ = np.array(found).T
    click.echo(
        f"{SHUFFLES} shuffles: mean holdout AUC {value.mean():.2f}, from {value.min():.2f} to {value.max():.2f}; "
        f"{(low > 0.5).sum()} taken for better than chance"
    )


def _simulated(folder: Path) -> None:
    workspace, files = Workspace(folder / "simulated"), simulate_screened(folder, players=10_000)
    add_ratings(workspace, file=files["ratings"])
    link_cards(workspace, file=files["links"])
    for half_life in (3, 0):
        train_and_score(workspace, screens=files["screens"], half_life_months=half_life)
        report = load_report(workspace)
        click.echo(_row(f"Simulated, half-life {half_life}", report))
        click.echo({name: round(float(value), 2) for name, value in report.scoring["response"].items()})


if __name__ == "__main__":
    click.echo("| Data | Holdout positives | Holdout AUC | Training AUC | Highest confidence level |")
    with TemporaryDirectory() as temporary:
        if ROULETTE.exists():
            _roulette(Path(temporary))
        _simulated(Path(temporary))
