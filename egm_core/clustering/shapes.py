"""What a clustering of sessions by shape needs beyond an ordinary one."""

from collections.abc import Sequence

from egm_core import wording
from egm_core.clustering.summary import Method
from egm_core.errors import UserError
from egm_core.sessions.curves import FEWEST_BETS, curves_in, points_of
from egm_core.sessions.features import Preset

Wanted = str | Sequence[str] | None
DTW, SHAPE, RATIOS = "dtw", "shape", "ratios"  # the algorithm, feature set and scaler that go together

# Credit follows luck more than choice, so the usual set does without it.
SHAPE_SETS = {
    SHAPE: Preset("Shape of stake and pace", points_of("stake", "pace")),
    "stake-shape": Preset("Shape of stake", points_of("stake")),
    "whole-shape": Preset("Shape of stake, pace and credit", points_of("stake", "pace", "credit")),
}


def paired(features: Wanted, algorithm: str | None) -> tuple[Wanted, str | None]:
    """Shapes and time warping each bring the other, unless both are given."""
    if features is None:
        return SHAPE if algorithm == DTW else None, algorithm
    shaped = features in SHAPE_SETS if isinstance(features, str) else curves_in(features)
    return features, algorithm or (DTW if shaped else None)


def suited(method: Method, features: Sequence[str]) -> Method:
    """The method, told how many curves these features are if it warps them."""
    if method["algorithm"] != DTW:
        return method
    if not (curves := curves_in(features)):
        raise UserError(
            "Time warping compares curves, and these features are not whole curves.",
            f"Choose one of the feature sets {', '.join(SHAPE_SETS)}, or another algorithm.",
        )
    return {**method, "settings": method["settings"] | {"curves": len(curves)}}


def without_shape(bets: Sequence[int]) -> str:
    """Why sessions of so many bets have no shape."""
    short = sum(count < FEWEST_BETS for count in bets)
    reasons = {
        f"of fewer than {FEWEST_BETS} bets": short,
        "whose times are too coarse to show a pace (the set stake-shape needs none)": len(bets) - short,
    }
    listed = ", nor in ".join(f"{wording.count(count, 'session')} {why}" for why, count in reasons.items() if count)
    return f"There is no shape in {listed}."
