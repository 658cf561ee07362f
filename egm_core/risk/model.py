"""A trained model as plain numbers, so that any later release can read it and score with NumPy alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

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
    trees: list[dict[str, list]]  # of gradient boosting: input, threshold, left, right and value by node
    slope: float  # Platt's calibration
    intercept: float

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Model":
        fields: dict[str, Any] = {**stored, "scaler": Scaler(**stored["scaler"])}
        return cls(**fields)

    def used(self) -> list[str]:
        """The markers that can move a score."""
        inputs = {number for number, weight in enumerate(self.coefficients) if weight}
        inputs |= {number for tree in self.trees for number in tree["input"] if number >= 0}
        names = self.scaler.markers
        return [name for number, name in enumerate(names) if {number, number + len(names)} & inputs]

    def log_odds(self, markers: pd.DataFrame) -> np.ndarray:
        inputs = self.scaler(markers)
        if self.kind == "logistic":
            raw = inputs @ np.array(self.coefficients)
        else:
            columns = np.asfortranarray(inputs)
            raw = sum((_descend(tree, 0, columns) for tree in self.trees), np.zeros(len(inputs)))
        return self.intercept + self.slope * raw

    def score(self, markers: pd.DataFrame) -> np.ndarray:
        """The chance that each player would screen positive."""
        return 1 / (1 + np.exp(-self.log_odds(markers)))

    def contributions(self, markers: pd.DataFrame) -> pd.DataFrame:
        """How much each marker adds to each player's log-odds, against having the typical value instead."""
        actual, typical = self.log_odds(markers), self.scaler.typical()
        added = {name: actual - self.log_odds(markers.assign(**{name: typical[name]})) for name in self.used()}
        return pd.DataFrame(added, markers.index)


def _descend(tree: dict[str, list], node: int, inputs: np.ndarray) -> np.ndarray | float:
    if tree["left"][node] < 0:
        return tree["value"][node]
    goes_left = inputs[:, tree["input"][node]] <= np.float64(tree["threshold"][node])
    return np.where(goes_left, _descend(tree, tree["left"][node], inputs), _descend(tree, tree["right"][node], inputs))
