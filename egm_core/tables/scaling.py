"""A fitted scaler as plain numbers that can transform new rows, and the table of those that a user can choose."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from egm_core.errors import UserError
from egm_core.parameters import Parameter

DEFAULT_SCALER = "log"
LONG_TAIL = 1.3  # the skewness from which a feature gets a logarithm
BENDS = 2 ** np.arange(6, 0.9, -0.5)  # times the feature's median. Sharper ones set 0 apart from small counts
SMALL_RATIO = 0.1  # ratios below it count as nearly equal, since 0 has no logarithm


@dataclass(frozen=True)
class Recipe:
    """How a `Scaler` gets its numbers from the data."""

    frame: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # each feature's centre and spread, once bent
    bend: Callable[[np.ndarray], float] | None = None
    unit_rows: bool = False
    gaps: bool = False  # whether both functions cope with NaN


@dataclass(frozen=True)
class Scaler:
    """Clip to `low`..`high`, bend by asinh(x / bend) where `bend` is above 0, shift by `centre`, divide by `spread`.

    asinh is a logarithm for values well above the bend, and also takes zeros and negative values.
    """

    name: str
    features: tuple[str, ...]
    low: list[float] | None
    high: list[float] | None
    bend: list[float]
    centre: list[float]
    spread: list[float]
    unit_rows: bool
    fill: dict[str, float] = field(default_factory=dict)  # what stands in for a missing value, where one is allowed

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, name: str | None = None, winsorize: float | None = None, partial: Sequence[str] = ()
    ) -> "Scaler":
        """Fit one of `SCALERS` to every column of `frame`. `winsorize` is the percentage clipped at each end.

        A row may lack the `partial` columns. It then counts as their median, so that its other columns place it.
        """
        name, fill = SCALER.check(name), {column: float(frame[column].median()) for column in partial}
        return replace(
            cls.fit_by(frame.fillna(fill), SCALERS[name].recipe, name, WINSORIZE.check(winsorize)), fill=fill
        )

    @classmethod
    def fit_by(cls, frame: pd.DataFrame, recipe: Recipe, name: str = "", winsorize: float = 0) -> "Scaler":
        values = _numbers(frame, recipe.gaps)
        low = high = None
        if winsorize:
            low, high = np.percentile(values, [winsorize, 100 - winsorize], axis=0).tolist()
            np.clip(values, low, high, out=values)
        bend = [recipe.bend(column) if recipe.bend else 0.0 for column in values.T]
        centre, spread = recipe.frame(_bent(values, bend))
        varies = np.fmax.reduce(values) > np.fmin.reduce(values)  # a constant's spread is only rounding error
        spread = np.where(varies, spread, 1.0)
        return cls(name, tuple(frame.columns), low, high, bend, centre.tolist(), spread.tolist(), recipe.unit_rows)

    def transform(self, frame: pd.DataFrame, gaps: bool = False) -> np.ndarray:
        """One scaled row for each row of `frame`, whose columns are taken by name. With `gaps`, NaN stays NaN."""
        values = _numbers(frame[list(self.features)].fillna(self.fill), gaps)
        if self.low is not None:
            np.clip(values, self.low, self.high, out=values)
        values = _bent(values, self.bend)
        values -= self.centre
        values /= self.spread
        if self.unit_rows:
            length = np.linalg.norm(values, axis=1, keepdims=True)
            np.divide(values, length, out=values, where=length > 0)
        return np.ascontiguousarray(values)

    def typical(self) -> pd.Series:
        """The values, in real units, that are scaled to 0."""
        real = [np.sinh(centre) * bend if bend else centre for centre, bend in zip(self.centre, self.bend, strict=True)]
        return pd.Series(real, list(self.features))

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"features": list(self.features)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Scaler":
        return replace(cls(**stored), features=tuple(stored["features"]))


def _numbers(frame: pd.DataFrame, gaps: bool) -> np.ndarray:
    values = np.array(frame.to_numpy(float, na_value=np.nan), order="F")
    unknown = [str(name) for name in frame.columns[~np.isfinite(values).all(axis=0)]]
    if unknown and not gaps:
        raise UserError(f"Values are missing for {', '.join(unknown)}, so no distance can be measured.")
    return values


def small_size(column: np.ndarray, quantile: float) -> float:
    """That quantile of the sizes of the values other than 0, or 0 if there are none. As a bend, it has no unit."""
    sizes = np.abs(column[np.abs(column) > 0])
    return float(np.quantile(sizes, quantile)) if len(sizes) else 0.0


def _gentlest_bend(column: np.ndarray) -> float:
    """The gentlest bend that leaves no long tail, or 0 if none is needed.

    Bends are multiples of the feature's own typical size, so that cents and dollars cluster alike.
    """
    if _skewness(column) <= LONG_TAIL:
        return 0.0
    bends = BENDS * np.median(np.abs(column[column != 0]))
    values, counts = np.unique(column, return_counts=True)
    left = {0.0: _skewness(values, counts)}
    for bend in bends.tolist():
        left[bend] = _skewness(np.arcsinh(values / bend), counts)
        if left[bend] <= LONG_TAIL:
            break
    return min(left, key=left.__getitem__)


def _skewness(values: np.ndarray, counts: np.ndarray | None = None) -> float:
    if np.ptp(values) == 0:
        return 0.0
    gaps = values - np.average(values, weights=counts)
    squares = gaps * gaps
    return abs(np.average(squares * gaps, weights=counts)) / np.average(squares, weights=counts) ** 1.5


def _bent(values: np.ndarray, bend: list[float]) -> np.ndarray:
    for column, knee in zip(values.T, bend, strict=True):
        if knee:
            np.arcsinh(column / knee, out=column)
    return values


def _standard(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return values.mean(axis=0), values.std(axis=0)


def full_range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return values.min(axis=0), np.ptp(values, axis=0)


def _as_given(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(values.shape[1]), np.ones(values.shape[1])


@dataclass(frozen=True)
class ScalerKind:
    label: str
    explanation: str
    recipe: Recipe


# fmt: off
SCALERS = {
    "log": ScalerKind("Log, then standard", "Takes the logarithm of long-tailed features, then gives each feature "
                      "a mean of 0 and a spread of 1.", Recipe(_standard, _gentlest_bend)),
    "standard": ScalerKind("Standard", "Gives each feature a mean of 0 and a spread of 1. Long tails stay long.",
                           Recipe(_standard)),
    "minmax": ScalerKind("Min-max", "Fits each feature between 0 and 1. One extreme value squeezes all the rest.",
                         Recipe(full_range)),
    "normalizer": ScalerKind("Unit rows (thesis)", "Scales each row to length 1. The feature with the largest "
                             "numbers then rules.", Recipe(_as_given, unit_rows=True)),
    "ratios": ScalerKind("Logarithm", "Takes the logarithm and nothing else, so that halving counts as much as "
                         "doubling. Suits ratios, such as the points of a shape.",
                         Recipe(_as_given, lambda column: SMALL_RATIO)),
    "none": ScalerKind("None", "Leaves the values as they are. Suits columns that share one unit.", Recipe(_as_given)),
}
# fmt: on

SCALER = Parameter(
    "scaler", "Scaler", str, DEFAULT_SCALER, "How features are put on one scale.",
    choices={name: kind.label for name, kind in SCALERS.items()},
)  # fmt: skip
WINSORIZE = Parameter(
    "winsorize", "Winsorize, %", float, 0.0, "Clip this percentage of values at each end of every feature.", 0, 25
)
