"""Everything that is reported about a labelling: sizes, indices, feature weights and warnings."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from egm_core.clustering import diagnosis
from egm_core.clustering.indices import score
from egm_core.clustering.rules import NOISE
from egm_core.clustering.weights import feature_weights


def assess(
    frame: pd.DataFrame,
    points: np.ndarray,
    labels: np.ndarray,
    stability: Mapping[int, float],
    unit_rows: bool,
    seed: int,
    label: Callable[[str], str] = str,
    noun: str = "session",
) -> tuple[dict[str, Any], pd.DataFrame]:
    """A summary of JSON values, and the sampled silhouettes. `label` names a feature as people read it."""
    indices, silhouettes = score(points, labels, seed)
    sizes = pd.Series(labels).value_counts().sort_index()
    groups = pd.DataFrame(
        {
            "sessions": sizes,
            "share": sizes / len(labels),
            "silhouette": silhouettes.groupby("cluster")["silhouette"].mean(),
            "stability": pd.Series(stability, dtype=float),
        },
        index=sizes.index,
    ).reset_index(names="cluster")
    weights = feature_weights(frame, points, labels, unit_rows)
    summary = {
        "clusters": int((sizes.index != NOISE).sum()),
        "noise": int(sizes.get(NOISE, 0)),
        **asdict(indices),
        "silhouette_sample": len(silhouettes),
        "groups": groups.to_dict("records"),
        "weights": weights.to_dict("records"),
        "notes": diagnosis.about_features(weights, label, noun)
        + diagnosis.about_groups(groups, indices.silhouette, noun),
    }
    return summary, silhouettes
