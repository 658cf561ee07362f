"""The five kernels of the paper's Table I, and the names of the distances that they are paired with."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

DISTANCES = {
    "sqeuclidean": "Squared Euclidean",
    "euclidean": "Euclidean",
    "minkowski": "Minkowski (p = 4)",
    "cityblock": "City block",
    "cosine": "Cosine",
    "hamming": "Hamming",
}

# Widths to search, in diameters of the data. Wider kernels are flat to within rounding, and narrower ones
# underflow; either way the solver would return the table's first rows, whatever they hold.
_WIDEST, _NARROWEST = 20.0, 0.04


@dataclass(frozen=True)
class Kernel:
    label: str
    symbol: str
    of: Callable[[np.ndarray, float], np.ndarray]  # distances and the parameter -> kernel values
    interval: Callable[[float], tuple[float, float]]  # diameter -> parameters for few and for many support vectors


def _widths(diameter: float) -> tuple[float, float]:
    return _WIDEST * diameter, _NARROWEST * diameter


def _squared_widths(diameter: float) -> tuple[float, float]:
    return (_WIDEST * diameter) ** 2, (_NARROWEST * diameter) ** 2


KERNELS = {
    "gaussian": Kernel("Gaussian", "σ", lambda d, sigma: np.exp(d * d * (-0.5 / sigma**2)), _widths),
    "distance": Kernel("Distance", "β", lambda d, beta: -(d**beta), lambda _: (2.0, 0.05)),
    "laplace": Kernel("Laplace", "σ", lambda d, sigma: np.exp(d * (-1 / sigma)), _widths),
    "inverse_multiquadric": Kernel("Inverse multiquadric", "c", lambda d, c: 1 / np.sqrt(d * d + c * c), _widths),
    "rational_quadratic": Kernel("Rational quadratic", "c", lambda d, c: c / (d * d + c), _squared_widths),
}
