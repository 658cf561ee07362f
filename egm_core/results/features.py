"""The features that a clustering can use: stored ones, users' formulas, and those that are derived on demand."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from egm_core.errors import UserError
from egm_core.results.curves import shapes
from egm_core.results.formulas import Formula, Formulas, behind, evaluate, formulas_of
from egm_core.results.players import player_features
from egm_core.results.sessions import Sessions, read_sessions
from egm_core.sessions.curves import CURVE_FEATURES
from egm_core.sessions.features import FEATURES
from egm_core.sessions.players import PLAYER_FEATURES
from egm_core.store.workspace import Workspace

if TYPE_CHECKING:
    from egm_core.results.persona_draft import Run

# For each family of `sessions.derived.DERIVED`: its names, and what gives them, by `session_id`, for the kept sessions.
FAMILIES: list[tuple[Collection[str], Callable[[Sessions], pd.DataFrame]]] = [
    (PLAYER_FEATURES, player_features),
    (CURVE_FEATURES, shapes),
]


def read_features(sessions: Sessions, names: Iterable[str], formulas: Formulas | None = None) -> pd.DataFrame:
    """`session_id` and these columns of the kept sessions. What a session does not have is NaN."""
    names = list(dict.fromkeys(["session_id", *names]))
    used, plain = behind(names, formulas or {})
    derived = {name for family, _ in FAMILIES for name in family}
    frame = evaluate(read_sessions(sessions, [name for name in plain if name not in derived]), used).to_pandas()
    for family, read in FAMILIES:
        if wanted := [name for name in names if name in family]:
            frame = frame.join(read(sessions)[wanted], on="session_id")
    return frame[names]


def features_of(run: "Run", sessions: Sessions, also: Iterable[str] = ()) -> pd.DataFrame:
    """A run's features for any sessions, by its formulas as they were when it was made."""
    return read_features(sessions, [*run.params["features"], *also], run.params.get("formulas"))


def formulas_for(workspace: Workspace, names: Sequence[str]) -> dict[str, Formula]:
    """The formulas that a search or a clustering on these features must record."""
    used, _ = behind(names, formulas_of(workspace))
    for name, formula in used.items():
        if others := [column for column in formula["columns"] if column not in FEATURES and column not in used]:
            raise UserError(
                f"The formula {name} uses {others[0]}, which is no feature of play, so it cannot group sessions.",
                "Use it as a filter or a measure, or write a formula of features alone.",
            )
    return used
