"""A trained model as plain numbers, so that any later release can read it and score with NumPy alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from egm_core.tables.scaling import Recipe, Scaler, small_size
from egm_core.trees import Trees

KINDS = {"logistic": "Logistic regression", "boosting": "Gradient boosting"}
FARTHEST = 4.0  # standard deviations: one wild value must not decide a score


def fit_scaler(markers: pd.DataFrame) -> Scaler:
    """A log-like scale, nearly linear below half a marker's usual size, with the median training player at 0."""

    def frame(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bent = pd.DataFrame(values)
        return bent.median().fillna(0).to_numpy(), bent.std().where(lambda spread: spread > 1e-9).fillna(1).to_numpy()

    return Scaler.fit_by(markers, Recipe(frame, lambda column: small_size(column, 0.5) / 2 or 1.0, gaps=True))


def model_inputs(scaler: Scaler, markers: pd.DataFrame) -> np.ndarray:
    """The scaled markers, and then a 0/1 column each for being absent, as one that is never used may wholly be."""
    scaled = scaler.transform(markers.reindex(columns=list(scaler.features)), gaps=True)
    return np.hstack([np.nan_to_num(np.clip(scaled, -FARTHEST, FARTHEST)), np.isnan(scaled)]).astype(np.float32)


@dataclass(frozen=True)
class Model:
    kind: str
    scaler: Scaler
    coefficients: list[float]  # of a logistic regression, one an input
    trees: Trees | None  # of gradient boosting
    slope: float  # Platt's calibration
    intercept: float

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Model":
        trees = stored["trees"] or None
        if isinstance(trees, list):  # format 1 stored each tree apart
            trees = Trees.join(trees)
        elif trees:
            trees = Trees(**{name: np.array(values) for name, values in trees.items()})
        kept = stored["scaler"]
        if "markers" in kept:  # as format 1 stored it
            scaler = Scaler("", tuple(kept["markers"]), None, None, kept["unit"], kept["centre"], kept["spread"], False)
        else:
            scaler = Scaler.from_json(kept)
        fields: dict[str, Any] = {**stored, "scaler": scaler, "trees": trees}
        return cls(**fields)

    def used(self) -> list[str]:
        """The markers that can move a score."""
        inputs = {number for number, weight in enumerate(self.coefficients) if weight}
        inputs |= self.trees.used() if self.trees else set()
        names = self.scaler.features
        return [name for number, name in enumerate(names) if {number, number + len(names)} & inputs]

    def log_odds(self, markers: pd.DataFrame) -> np.ndarray:
        inputs = model_inputs(self.scaler, markers)
        raw = self.trees.total(inputs) if self.trees else inputs @ np.array(self.coefficients)
        return self.intercept + self.slope * raw

    def score(self, markers: pd.DataFrame) -> np.ndarray:
        """The chance that each player would screen positive."""
        return 1 / (1 + np.exp(-self.log_odds(markers)))

    def contributions(self, markers: pd.DataFrame) -> pd.DataFrame:
        """How much each marker adds to each player's log-odds, against having the typical value instead."""
        actual, typical = self.log_odds(markers), self.scaler.typical()
        added = {name: actual - self.log_odds(markers.assign(**{name: typical[name]})) for name in self.used()}
        return pd.DataFrame(added, markers.index)
