"""Everything that is reported about a labelling: sizes, indices, feature weights and warnings."""

from collections.abc import Callable
from typing import cast

import numpy as np
import pandas as pd

from egm_core.clustering import diagnosis
from egm_core.clustering.indices import score
from egm_core.clustering.rules import NOISE
from egm_core.clustering.run import Found
from egm_core.clustering.summary import Assessment, Group, Method, Weight
from egm_core.clustering.weights import feature_weights
from egm_core.tables.scaling import Scaler


def assess(
    frame: pd.DataFrame,
    points: np.ndarray,
    found: Found,
    scaler: Scaler,
    method: Method,
    label: Callable[[str], str] = str,
    noun: str = "session",
    sizes: pd.Series | None = None,
) -> tuple[Assessment, pd.DataFrame]:
    """The summary, and the sampled silhouettes. `label` names a feature as people read it.

    Where the points are a sample, `sizes` are those of the whole clusters.
    """
    labels = found.labels
    indices, silhouettes = score(points, labels, method["seed"])
    sizes = (pd.Series(labels).value_counts() if sizes is None else sizes).sort_index().rename_axis(None)
    groups = pd.DataFrame(
        {
            "sessions": sizes,
            "share": sizes / sizes.sum(),
            "silhouette": silhouettes.groupby("cluster")["silhouette"].mean(),
            "stability": pd.Series(found.stability, dtype=float),
        },
        index=sizes.index,
    ).reset_index(names="cluster")
    weights = feature_weights(frame, points, labels, scaler.unit_rows)
    summary: Assessment = {
        "algorithm": method["algorithm"],
        "scaler": scaler.name,
        "features": list(scaler.features),
        "chosen": found.chosen,
        "fitted": found.fitted,
        "clusters": int((sizes.index != NOISE).sum()),
        "noise": int(sizes.get(NOISE, 0)),
        "silhouette": indices.silhouette,
        "davies_bouldin": indices.davies_bouldin,
        "calinski_harabasz": indices.calinski_harabasz,
        "inertia": indices.inertia,
        "silhouette_sample": len(silhouettes),
        "groups": cast(list[Group], groups.to_dict("records")),
        "weights": cast(list[Weight], weights.to_dict("records")),
        "notes": [
            *found.notes,
            *diagnosis.about_features(weights, label, noun),
            *diagnosis.about_groups(groups, indices.silhouette, noun),
        ],
    }
    return summary, silhouettes
