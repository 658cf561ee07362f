"""Plain scikit-learn scripts for the work of `egm cluster` and `egm train`, each run as a process of its own.

They are handed their features ready, and store nothing.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def cluster(folder: Path) -> None:
    """A mixture with k from 2 to 10 by BIC, the three indices, and five refits for stability."""
    from sklearn import metrics
    from sklearn.mixture import GaussianMixture
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)  # on products this small, more threads only wait for each other
    points, rng = np.load(folder / "points.npy"), np.random.default_rng(0)
    mixtures = (GaussianMixture(k, n_init=2, random_state=0).fit(points) for k in range(2, 11))
    best = min(mixtures, key=lambda mixture: mixture.bic(points))
    labels = best.predict(points)
    print(metrics.silhouette_score(points, labels, sample_size=8_000, random_state=0))
    print(metrics.davies_bouldin_score(points, labels), metrics.calinski_harabasz_score(points, labels))
    for seed in range(5):
        drawn = points[rng.choice(len(points), int(0.632 * len(points)), replace=False)]
        again = GaussianMixture(best.n_components, n_init=2, random_state=seed).fit(drawn).predict(points)
        shared = pd.crosstab(labels, again).to_numpy()
        print((shared / (shared.sum(0) + shared.sum(1)[:, None] - shared)).max(1))
    np.save(folder / "peer-labels.npy", labels)


def train(folder: Path) -> None:
    """Four models at each count, each tuned on held-out machines over our own grid, and tested on others."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import SGDClassifier
    from sklearn.metrics import f1_score
    from sklearn.model_selection import GridSearchCV, GroupShuffleSplit
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.preprocessing import scale
    from sklearn.tree import DecisionTreeClassifier

    grids = {
        KNeighborsClassifier(): {"n_neighbors": [5, 15, 45]},
        DecisionTreeClassifier(criterion="entropy"): {"min_samples_leaf": [5, 20, 80]},
        RandomForestClassifier(80, n_jobs=-1): {"min_samples_leaf": [2, 6], "max_features": ["sqrt", 0.3]},
        SGDClassifier("perceptron", max_iter=10, tol=None): {"average": [False, True], "alpha": [1e-6, 1e-3]},
    }
    quarter = GroupShuffleSplit(1, test_size=0.25, random_state=0)
    for file in sorted(folder.glob("prefixes-*.parquet")):
        table = pd.read_parquet(file)
        labels, machines = table.pop("cluster").to_numpy(), table.pop("machine_id").to_numpy()
        inputs = scale(np.arcsinh(table.to_numpy(float)))
        known, test = next(quarter.split(inputs, groups=machines))
        for model, grid in grids.items():
            search = GridSearchCV(model, grid, scoring="f1_macro", cv=quarter)
            search.fit(inputs[known], labels[known], groups=machines[known])
            print(file.stem, model, f1_score(labels[test], search.predict(inputs[test]), average="macro"))


if __name__ == "__main__":
    {"cluster": cluster, "train": train}[sys.argv[1]](Path(sys.argv[2]))
