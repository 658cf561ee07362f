"""`egm run`."""

from typing import Any

import click

from egm_core.cli import cluster, console, ingest, sessionize, train
from egm_core.cli.main import common_options
from egm_core.progress import within
from egm_core.results.ledger import ROW_COUNTS
from egm_core.sessions.settings import THRESHOLDS
from egm_core.steps.clustering import cluster as cluster_step
from egm_core.steps.ingest import ingest as ingest_step
from egm_core.steps.sessions import sessionize as sessionize_step
from egm_core.steps.train import train as train_step

# What --json repeats at the top level from each stage's own object.
HEADLINES = {
    "ingest": (*ROW_COUNTS, "plays", "players", "machines", "wagered", "won", "simulated"),
    "sessionize": ("sessions", "kept", "weak", "orphans"),
    "cluster": ("clusters", *cluster.INDICES),
    "train": ("results",),
}


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@ingest.ingest_options
@console.answer_option
@console.parameter_options(THRESHOLDS)
@cluster.cluster_options
@console.scheduler_option
@common_options
def run(files: tuple[str, ...], mapping: dict[str, Any], scheduler: str | None, **options: Any) -> None:
    """Ingest, sessionize, cluster and train the classic classifiers. Each stage is saved as it ends."""
    workspace, progress = console.open_workspace(), console.progress_lines()
    thresholds = {parameter.name: options.pop(parameter.name) for parameter in THRESHOLDS}
    del options["answers"]  # the mapping has them
    found: dict[str, Any] = {}

    def done(stage: str, data: dict[str, Any], lines: list[str]) -> None:
        found.update({name: data[name] for name in HEADLINES[stage]} | {stage: data})
        console.say(*lines, "")

    counts = ingest_step(workspace, files, mapping=mapping, scheduler=scheduler, progress=within(progress, 0, 0.3))
    done("ingest", counts, ingest.ingest_lines(counts))
    sessions = sessionize_step(workspace, **thresholds, scheduler=scheduler, progress=within(progress, 0.3, 0.4))
    done("sessionize", *sessionize.report(sessions))
    clusters = cluster_step(workspace, **options, progress=within(progress, 0.4, 0.7))
    done("cluster", *cluster.report(clusters))
    trained = train_step(
        workspace, run=clusters, seed=options["seed"], scheduler=scheduler, progress=within(progress, 0.7, 1)
    )
    done("train", *train.report(trained))
    console.finish(found, "To name the personae, run: egm app")
