"""The quality tables of docs/accuracy.md: `python -m benchmarks.clustering_quality STUDY...`.

The defaults were chosen on other floors than those that measure them.
"""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks.clustering_floors import TRAITS, floor
from egm_core.clustering.algorithms import ALGORITHMS, DEFAULT_ALGORITHM, K
from egm_core.clustering.feature_sets import ORIGINAL, choose_features
from egm_core.clustering.run import find_clusters
from egm_core.clustering.sampling import duration_strata
from egm_core.clustering.stability import best_jaccard
from egm_core.sessions.features import FEATURES, partial_features
from egm_core.steps.clustering_table import cluster_table
from egm_core.tables.scaling import SCALERS, Scaler

SHAPES = Path(__file__).parents[2] / "shared" / "data" / "clusters"
SEEDS = (21, 22, 23)
LATER_SEEDS = (31, 32, 33)  # for the recommended features, which were settled with the floors above in view
STYLES = 6  # the seventh has no plays, so its sessions are weak
RARE = "Risk Seekers"
FLOORS: dict[str, dict[str, Any]] = {
    "Default": {"machines": 150},
    "Small": {"machines": 15},
    "Styles overlap less (`--overlap 0.6`)": {"machines": 150, "overlap": 0.6},
    "Styles overlap more (`--overlap 1.4`)": {"machines": 150, "overlap": 1.4},
    "Risk Seekers at 0.5%": {"machines": 300, "shares": {RARE: 0.005}},
}
Rows = Iterator[list[str]]


def labels_of(
    sessions: pd.DataFrame, name: str, scaler: str | None = None, features: str | None = None, **settings: Any
) -> np.ndarray:
    """What `egm cluster` gives, without its stability test."""
    frame, algorithm = sessions[choose_features(features, TRAITS)[0]].dropna(axis=1, how="all"), ALGORITHMS[name]
    points = Scaler.fit(frame, scaler, partial=partial_features(frame.columns)).transform(frame)
    strata = duration_strata(sessions["duration"].to_numpy())
    return find_clusters(points, algorithm, algorithm.settle(settings), strata=strata, resamples=0).labels


def given_k(name: str, k: int | None) -> dict[str, int | None]:
    return {"k": k} if K in ALGORITHMS[name].parameters else {}


def spread(values: list[float]) -> str:
    return f"{np.mean(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def shapes() -> Rows:
    """ARI against the published classes: with k given where it applies, and in brackets without."""
    files = sorted(SHAPES.glob("*.csv"))
    if not files:
        raise click.ClickException(f"This study needs the FCPS and S1 sets as CSV files in {SHAPES}.")

    def recovered(file: Path, name: str, **settings: int) -> float:
        with TemporaryDirectory() as folder:
            cluster_table(file, Path(folder) / "out.csv", algorithm=name, resamples=0, **settings)
            written = pd.read_csv(Path(folder) / "out.csv")
        return round(ari(written["class"], written["cluster"]), 2) + 0  # adding 0 turns -0.0 into 0.0

    yield ["Algorithm", *(file.stem for file in files)]
    for name, algorithm in ALGORITHMS.items():
        cells = []
        for file in files:
            k = given_k(name, pd.read_csv(file)["class"].nunique())
            cells.append(f"{recovered(file, name, **k):.2f}" + (f" ({recovered(file, name):.2f})" if k else ""))
        yield [algorithm.label, *cells]


def defaults() -> Rows:
    """The defaults on several kinds of floor, beside a classifier that was shown the planted styles."""
    yield ["Floor", "Sessions", "Clusters", "ARI", "Match with Risk Seekers", "ARI of a classifier"]
    for label, settings in FLOORS.items():
        floors = [floor(seed=seed, **settings) for seed in LATER_SEEDS]
        found = [labels_of(sessions, DEFAULT_ALGORITHM) for sessions in floors]
        rare = [best_jaccard(1 * (s["style"] == RARE).to_numpy(), own)[1] for s, own in zip(floors, found, strict=True)]
        taught, tested = pd.concat(floors[1:]), floors[0]
        classifier = HistGradientBoostingClassifier(
            learning_rate=0.07, max_leaf_nodes=12, l2_regularization=1, random_state=0
        )
        ceiling = classifier.fit(taught[list(FEATURES)], taught["style"]).predict(tested[list(FEATURES)])
        yield [
            label,
            f"{round(np.mean([len(sessions) for sessions in floors]), -2):,.0f}",
            ", ".join(str(own.max() + 1) for own in found),
            spread([ari(sessions["style"], own) for sessions, own in zip(floors, found, strict=True)]),
            spread(rare),
            f"{ari(tested['style'], ceiling):.2f}",
        ]


def scalers() -> Rows:
    """Mean ARI against the planted styles for each algorithm and scaler, with k set to the number of styles."""
    floors = [floor(machines=40, seed=seed) for seed in SEEDS]

    def row(label: str, name: str, features: str | None, k: int | None) -> list[str]:
        scores = (
            np.mean([ari(s["style"], labels_of(s, name, scaler, features, **given_k(name, k))) for s in floors])
            for scaler in SCALERS
        )
        return [label, *(f"{round(score, 2) + 0:.2f}" for score in scores)]

    yield ["Algorithm", *(f"`{scaler}`" for scaler in SCALERS)]
    for name, algorithm in ALGORITHMS.items():
        yield row(algorithm.label, name, ORIGINAL, STYLES)
    yield row("Gaussian mixture, choosing its own k", "gmm", ORIGINAL, None)
    yield row("The thesis's recipe, on its 13 features", "dbscan-kmeans", "segmentation", STYLES)


def agreement() -> Rows:
    """ARI between a fit on the thesis's 20% sample and a fit on every session."""
    sessions = floor(machines=310, seed=SEEDS[0])
    blobs = make_blobs(len(sessions), 5, centers=STYLES, random_state=0)[0]

    @cache
    def fitted(name: str, on_floor: bool, size: int, sample: int, seed: int) -> np.ndarray:
        frame = sessions[choose_features(ORIGINAL, TRAITS)[0]][:size] if on_floor else pd.DataFrame(blobs[:size])
        strata = duration_strata(sessions["duration"].to_numpy()[:size]) if on_floor else None
        estimator = ALGORITHMS[name].build(given_k(name, STYLES) | {"sample": sample}, seed)
        return estimator.fit(Scaler.fit(frame).transform(frame), strata=strata).labels_

    yield ["Algorithm", "Points", "Six separate blobs", "Simulated floor", "Two exact fits of the floor"]
    for name, algorithm in ALGORITHMS.items():
        if algorithm.sample is not None:
            size = min(algorithm.sample, 20_000)
            sampled = (
                ari(fitted(name, on, size, size, 0), fitted(name, on, size, size // 5, 0)) for on in (False, True)
            )
            seeds = ari(fitted(name, True, size, size, 0), fitted(name, True, size, size, 1))
            yield [algorithm.label, f"{size:,}", *(f"{score:.2f}" for score in (*sampled, seeds))]


def outliers() -> Rows:
    """Eight blobs in five dimensions, with 2% of the points far away: ARI on the blobs' points over ten draws."""
    yield ["Algorithm", "ARI"]
    for name in ("kmeans", "tkmeans"):
        scores = []
        for seed in range(10):
            inliers, truth = make_blobs(4_900, 5, centers=8, center_box=(-20, 20), random_state=seed)
            points = np.vstack([inliers, np.random.default_rng(seed).uniform(-1_000, 1_000, (100, 5))])
            scores.append(ari(truth, ALGORITHMS[name].build({"k": 8}, seed).fit_predict(points)[: len(truth)]))
        yield [ALGORITHMS[name].label, spread(scores)]


STUDIES: dict[str, Callable[[], Rows]] = {s.__name__: s for s in (shapes, defaults, scalers, agreement, outliers)}


def print_table(study: Callable[[], Rows]) -> None:
    click.echo(f"\n{study.__doc__}\n")
    for place, cells in enumerate(study()):
        click.echo(f"| {' | '.join(cells)} |" + (f"\n{'| --- ' * len(cells)}|" if place == 0 else ""))


@click.command()
@click.argument("studies", nargs=-1, type=click.Choice(list(STUDIES)))
def main(studies: tuple[str, ...]) -> None:
    """Run these STUDIES, or all, and print Markdown tables."""
    for name in studies or STUDIES:
        print_table(STUDIES[name])


if __name__ == "__main__":
    main()
