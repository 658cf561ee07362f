"""The published model: plain numbers that give any session its persona."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from egm_core.clustering.model import ClusterModel
from egm_core.personae.familiarity import Territory, expected_outside
from egm_core.personae.persona import NOISE, Persona, owners

# In place of a cluster's number
FAR = -2  # far from every persona
UNKNOWN = -3  # lacks a feature that the model needs


@dataclass(frozen=True)
class PersonaModel:
    clusters: ClusterModel
    territory: Territory
    noise_is_persona: bool  # a researcher made a playstyle of the clustering's outliers
    expected_outside: float

    @classmethod
    def fit(cls, clusters: ClusterModel, sample: pd.DataFrame, personae: Sequence[Persona]) -> "PersonaModel":
        """`sample` has the features, `cluster` and `weight`."""
        noise = owners(personae).get(NOISE)
        noise_is_persona = noise is not None and noise.playstyle
        known = sample if noise_is_persona else sample[sample["cluster"] != NOISE]
        points, labels = clusters.scaler.transform(known), known["cluster"].to_numpy()
        expected = expected_outside(points, labels, known["weight"].to_numpy())
        return cls(clusters, Territory.fit(points, labels), noise_is_persona, expected)

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "PersonaModel":
        parts = {
            "clusters": ClusterModel.from_json(values["clusters"]),
            "territory": Territory.from_json(values["territory"]),
        }
        return cls(**{**values, **parts})

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"clusters": self.clusters.to_json(), "territory": self.territory.to_json()}

    def assign(self, sessions: pd.DataFrame) -> np.ndarray:
        """Each session's cluster, or FAR, or UNKNOWN."""
        return self.mark_unfamiliar(sessions, nearest(self.clusters, sessions))

    def mark_unfamiliar(self, sessions: pd.DataFrame, clusters: np.ndarray) -> np.ndarray:
        far = (clusters == NOISE) & (not self.noise_is_persona)
        known = clusters != UNKNOWN
        if known.any():
            far[known] |= self.territory.outside(self.clusters.scaler.transform(sessions[known]))
        return np.where(far, FAR, clusters)


def nearest(model: ClusterModel, sessions: pd.DataFrame) -> np.ndarray:
    """The cluster that the clustering would give each session, or UNKNOWN."""
    known, clusters = model.knows(sessions), np.full(len(sessions), UNKNOWN)
    if known.any():
        clusters[known] = model.assign(sessions[known])
    return clusters
