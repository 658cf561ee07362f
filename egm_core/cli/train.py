"""`egm train`."""

from typing import Any

import click

from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.cli.tables import where_option
from egm_core.early import findings
from egm_core.early.models import MODELS, SETTINGS, label
from egm_core.early.summary import Figures
from egm_core.results.classifiers import Classifiers
from egm_core.steps import train as training


@click.command()
@click.option(
    "--model", "models", type=click.Choice(list(MODELS)), multiple=True,
    help="A model to train; repeatable. Default: the classic ones.",
)  # fmt: skip
@click.option(
    "--transactions", type=int, multiple=True, metavar="N",
    help="Answer from the first N transactions, 5 to 400; repeatable. Default: 20, 40, 60 and 80.",
)  # fmt: skip
@click.option("--run", type=int, metavar="ID", help="Learn a trial clustering's personae, not the published ones.")
@where_option
@console.parameter_options(SETTINGS)
@console.scheduler_option
@common_options
def train(**options: Any) -> None:
    """Train classifiers that name a session's persona from its first transactions."""
    data, lines = report(training.train(console.open_workspace(), **options, progress=console.progress_lines()))
    console.finish(data, *lines)


def report(result: Classifiers) -> tuple[dict[str, Any], list[str]]:
    """A training run for `--json`, and as lines."""
    summary = result.summary
    data = {"id": result.id, **summary, "simulated": result.simulated}
    if summary["reason"]:
        return data, [f"No classifier could be trained. {summary['reason']}"]
    lines = [
        f"Macro F1 with 95% intervals{', on simulated data' if result.simulated else ''}:",
        f"{'Model':<22}{'Transactions':>12}  {'All sessions':<20}Still in play",
    ]
    for row in sorted(summary["results"] + summary["baseline"], key=lambda row: row["transactions"]):
        overall, playing = (findings.score(*Figures.of(row, scope)[:2]) for scope in ("all", "in_play"))
        lines.append(f"{label(row['model']):<22}{row['transactions']:>12}  {overall:<20}{playing}")
    return data, [
        *lines,
        *(f"Cannot be computed: {reason}" for reason in findings.missing(summary)),
        *findings.mostly_over(summary),
        *findings.unsteady(summary),
        *findings.scarce(summary),
        findings.held_out(summary, result.params["latest_weeks"]),
        *findings.against_forest(summary),
        findings.recommendation(summary),
        findings.enough(summary),
    ]
