"""A trained model as plain numbers, so that any later release can read it and score with NumPy alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from egm_core.trees import Trees

KINDS = {"logistic": "Logistic regression", "boosting": "Gradient boosting"}
FARTHEST = 4.0  # standard deviations: one wild value must not decide a score


@dataclass(frozen=True)
class Scaler:
    """Markers as model inputs: on a log-like scale, standardised, and then a 0/1 column each for being absent."""

    markers: list[str]
    unit: list[float]  # below this size a marker's scale is nearly linear
    centre: list[float]
    spread: list[float]

    @classmethod
    def fit(cls, markers: pd.DataFrame) -> "Scaler":
        unit = (markers.abs().where(markers != 0).median() / 2).fillna(1)
        logged = pd.DataFrame(np.arcsinh(markers / unit))
        spread = logged.std().where(lambda spread: spread > 1e-9).fillna(1)
        return cls(list(markers), unit.tolist(), logged.median().fillna(0).tolist(), spread.tolist())

    def __call__(self, markers: pd.DataFrame) -> np.ndarray:
        values = markers.reindex(columns=self.markers).to_numpy(float)  # one that is never used may be absent
        scaled = np.clip((np.arcsinh(values / self.unit) - self.centre) / self.spread, -FARTHEST, FARTHEST)
        return np.hstack([np.nan_to_num(scaled), np.isnan(values)]).astype(np.float32)

    def typical(self) -> pd.Series:
        """The median training player's markers."""
        return pd.Series(np.sinh(self.centre) * self.unit, self.markers)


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
        fields: dict[str, Any] = {**stored, "scaler": Scaler(**stored["scaler"]), "trees": trees}
        return cls(**fields)

    def used(self) -> list[str]:
        """The markers that can move a score."""
        inputs = {number for number, weight in enumerate(self.coefficients) if weight}
        inputs |= self.trees.used() if self.trees else set()
        names = self.scaler.markers
        return [name for number, name in enumerate(names) if {number, number + len(names)} & inputs]

    def log_odds(self, markers: pd.DataFrame) -> np.ndarray:
        inputs = self.scaler(markers)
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
