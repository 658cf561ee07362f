"""The checks that need no truth, on real logs and on simulated floors: `python -m benchmarks.clustering_people`.

The features were chosen on floors with seeds below 30, and on one random half of the loot-box users. The figures are
of other floors and of the other half.
"""

from functools import cache, partial

import click
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks.clustering_floors import floor, habit_floor, sessions_of
from benchmarks.clustering_quality import LATER_SEEDS, SHAPES, Rows, labels_of, print_table
from egm_core.clustering.algorithms import ALGORITHMS
from egm_core.clustering.checks import agreement, length_and_luck, on_another_day
from egm_core.clustering.feature_sets import DEFAULT_SET, HABITS, ORIGINAL, PEOPLE, usual_algorithm
from egm_core.clustering.run import find_clusters
from egm_core.sessions.players import halves, pool
from egm_core.tables.scaling import Scaler

LOOT_BOXES, ROULETTE = SHAPES.parent / "loot_boxes" / "openings.parquet", SHAPES.parent / "roulette" / "bets.csv"
ROULETTE_COLUMNS = {
    "player_id": "ppt_id", "timestamp": "bet_date+bet_time", "amount": "total_amt_bet", "credit": "new_bonus",
}  # fmt: skip


@cache
def loot_boxes() -> pd.DataFrame:
    """The sessions of the users that no choice was made on."""
    if not LOOT_BOXES.exists():
        raise click.ClickException(f"This study needs {LOOT_BOXES}.")
    sessions = sessions_of(LOOT_BOXES)
    chosen_on = np.random.default_rng(0).random(200_000) < 0.5
    return sessions[~chosen_on[sessions["player_id"].str[1:].astype(int)]]


def sets() -> Rows:
    """Sessions clustered on each feature set, with other settings at their defaults. A floor is the mean of three."""
    floors = {
        "Simulator's default floor": partial(floor, machines=150),
        "Habit floor, 60 bets a visit": habit_floor,
        "Habit floor, 15 bets a visit": partial(habit_floor, bets=15),
    }
    logs = {name: [make(seed=seed) for seed in LATER_SEEDS] for name, make in floors.items()}
    logs |= {"Loot boxes (real)": [loot_boxes()], "Roulette (real)": [sessions_of(ROULETTE, **ROULETTE_COLUMNS)]}
    yield ["Log", "Set", "ARI", "Kappa on another day", "Length explains", "Luck explains"]
    for name, frames in logs.items():
        for features in (ORIGINAL, DEFAULT_SET, HABITS):
            means = pd.DataFrame([_scores(sessions, features) for sessions in frames], dtype=float).mean()
            cells = zip(means, (".2f", ".2f", ".0%", ".0%"), strict=True)
            yield [name, f"`{features}`", *("–" if np.isnan(mean) else format(mean, form) for mean, form in cells)]


def _scores(sessions: pd.DataFrame, features: str) -> list[float | None]:
    labels = labels_of(sessions, usual_algorithm(features), features=features)
    kept, truth = on_another_day(sessions, labels), sessions.get("style")
    recovered = None if truth is None else ari(truth, labels)
    return [recovered, kept["kappa"] if kept else None, *length_and_luck(sessions, labels)]


def people() -> Rows:
    """Loot-box users with 10 or more openings in each half of the period: the kappa between the halves."""
    sessions = loot_boxes()
    whole, (first, second) = pool(sessions).dropna(axis=1), halves(sessions)
    yield ["Method", "Clusters", "Users", "Same", "By chance", "Kappa (95% interval)"]

    def row(label: str, before: np.ndarray, after: np.ndarray) -> list[str]:
        kept = agreement(before, after, first.index.to_numpy())
        assert kept is not None
        kappa = f"{kept['kappa']:.2f} ({kept['low']:.2f} to {kept['high']:.2f})"
        clusters = str(len({*before, *after}))
        return [label, clusters, f"{kept['players']:,}", f"{kept['same']:.0%}", f"{kept['chance']:.0%}", kappa]

    scaler, usual = Scaler.fit(whole), usual_algorithm(PEOPLE)
    fixed = [(f"`--k {k}`", usual, k) for k in (2, 4)]
    for label, name, k in [("The default", usual, None), *fixed, ("`--algorithm gmm`", "gmm", None)]:
        algorithm = ALGORITHMS[name]
        rule = find_clusters(scaler.transform(whole), algorithm, algorithm.settle({"k": k}), resamples=0).rule
        yield row(label, *(rule.assign(scaler.transform(half)) for half in (first, second)))
    early = sessions["start"] < sessions["start"].min() + np.ptp(sessions["start"]) / 2
    volumes = (sessions[half].groupby("player_id")["bets"].sum().reindex(first.index) for half in (early, ~early))
    yield row("Thirds by volume alone", *(pd.qcut(volume.fillna(0), 3, labels=False).to_numpy() for volume in volumes))


if __name__ == "__main__":
    for study in (sets, people):
        print_table(study)
