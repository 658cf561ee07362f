"""Rough times, worked out before any work starts, so that a hopeless setting is refused at once."""

from collections.abc import Mapping
from typing import Any

from egm_core import wording
from egm_core.clustering.algorithms import Algorithm, K
from egm_core.clustering.stability import BOOTSTRAP_SHARE, MOST_REFITTED
from egm_core.errors import UserError

LONGEST_SECONDS = 1_800
SEARCH_POINTS = 10_000
SEARCH_FITS = 9
STABILITY_SECONDS = 4
SECONDS_A_MILLION = 12  # to load, scale, score and store


def search_size(algorithm: Algorithm) -> int:
    """How many points the choice of k is made on."""
    return min(SEARCH_POINTS, (algorithm.sample or SEARCH_POINTS) // (2 if algorithm.growth > 1 else 1))


def fit_seconds(algorithm: Algorithm, rows: float, settings: Mapping[str, Any]) -> float:
    more_clusters = max((settings.get("k") or 0) / 10, 1)
    return algorithm.seconds * more_clusters * (min(rows, settings["sample"] or rows) / 10_000) ** algorithm.growth


def default_resamples(algorithm: Algorithm, rows: int, settings: Mapping[str, Any]) -> int:
    return int(min(max(STABILITY_SECONDS / refit_seconds(algorithm, rows, settings), 5), 10))


def run_seconds(algorithm: Algorithm, rows: int, settings: Mapping[str, Any], resamples: int | None) -> float:
    resamples = default_resamples(algorithm, rows, settings) if resamples is None else resamples
    searches = SEARCH_FITS if K in algorithm.parameters and settings["k"] is None else 0
    searches = min(searches, 1) if algorithm.judged_by == "icl" else searches  # one search passes every k
    return (
        searches * fit_seconds(algorithm, min(rows, search_size(algorithm)), settings)
        + fit_seconds(algorithm, rows, settings)
        + resamples * refit_seconds(algorithm, rows, settings)
        + rows / 1e6 * (algorithm.assigning + SECONDS_A_MILLION)
    )


def refuse_if_too_long(algorithm: Algorithm, seconds: float) -> None:
    if seconds > LONGEST_SECONDS:
        raise UserError(
            f"With these settings, {algorithm.label} would take about {wording.duration(seconds)}, and the limit is "
            f"{wording.duration(LONGEST_SECONDS)}.",
            f"Choose a smaller sample: the rest are then assigned by {algorithm.assigned_by}.",
        )


def refit_seconds(algorithm: Algorithm, rows: int, settings: Mapping[str, Any]) -> float:
    return fit_seconds(algorithm, min(BOOTSTRAP_SHARE * rows, MOST_REFITTED), settings)
