"""Our forest beside scikit-learn's, each tuned and tested by `egm train`: `python -m benchmarks.early_forest`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import click
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.early import clustered_floor
from egm_core.early.classic import MOST_FOR_A_TREE, Forest, Training, tree_arrays
from egm_core.early.models import COUNTS
from egm_core.early.series import Weights
from egm_core.steps.train import train
from egm_core.store.workspace import Workspace

FIGURES = ["macro_f1", "macro_f1_in_play", "accuracy", "accuracy_in_play"]


def by_scikit_learn(_: Forest, training: Training, settings: dict[str, Any]) -> Weights:
    drawn = min(len(training.labels), MOST_FOR_A_TREE)
    forest = RandomForestClassifier(training.members, max_samples=drawn, random_state=training.seed, **settings)
    return tree_arrays(forest.fit(training.table, training.labels, training.weights), training.classes)


def figures(workspace: Workspace, seeds: range) -> pd.DataFrame:
    """A row for each seed, which holds out its own machines. The counts take turns."""
    runs = (train(workspace, models="forest", transactions=COUNTS[seed % len(COUNTS)], seed=seed) for seed in seeds)
    return pd.DataFrame([run.summary["results"][0] for run in runs])[FIGURES]


@click.command()
@click.option("--seeds", default=8)
def main(seeds: int) -> None:
    """Print both forests' mean figures on a simulated floor, and their difference with its standard error."""
    # The fits at earlier checks serve only live scoring, and would take most of the time.
    with TemporaryDirectory() as folder, patch("egm_core.early.comparison.CLASSIC_CHECKS", ()):
        workspace = clustered_floor(Path(folder), 82, 28)
        ours = figures(workspace, range(seeds))
        with patch.object(Forest, "fit", by_scikit_learn):
            theirs = figures(workspace, range(seeds))
    table = {"ours": ours.mean(), "scikit-learn": theirs.mean(), "lead": (ours - theirs).mean()}
    click.echo(pd.DataFrame(table | {"its standard error": (ours - theirs).sem()}).round(4).to_string())


if __name__ == "__main__":
    main()
