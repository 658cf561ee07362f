"""The features that a clustering can use: stored ones, users' formulas, and those that are derived on demand."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from egm_core.errors import UserError
from egm_core.ledger.lanes import Shard, Window
from egm_core.results.curves import shapes
from egm_core.results.formulas import Formula, Formulas, behind, evaluate, formulas_of
from egm_core.results.players import player_features
from egm_core.results.sessions import Sessions, session_columns, session_pieces, session_shards
from egm_core.sessions.curves import CURVE_FEATURES
from egm_core.sessions.features import FEATURES
from egm_core.sessions.players import PLAYER_FEATURES
from egm_core.store.workspace import Workspace

if TYPE_CHECKING:
    from egm_core.results.persona_draft import Run

# For each family of `sessions.derived.DERIVED`: its names, the column by which they are found, and what gives them.
FAMILIES: list[tuple[Collection[str], str, Callable[[Sessions], pd.DataFrame]]] = [
    (PLAYER_FEATURES, "player_id", player_features),
    (CURVE_FEATURES, "session_id", shapes),
]


def feature_pieces(
    sessions: Sessions, names: Iterable[str], formulas: Formulas | None = None, ids: np.ndarray | None = None,
    shards: Sequence[Shard] | None = None, window: Window | None = None,
) -> Iterator[pd.DataFrame]:  # fmt: skip
    """`session_id` and these columns, in the pieces of `session_pieces`. What a session does not have is NaN."""
    names = list(dict.fromkeys(["session_id", *names]))
    used, plain = behind(names, formulas or {})
    derived = [
        (key, read(sessions)[wanted])
        for family, key, read in FAMILIES
        if (wanted := [name for name in names if name in family])
    ]
    stored = [name for name in plain if not any(name in table for _, table in derived)] + [key for key, _ in derived]
    shards = shards or session_shards(sessions, len({*names, *plain}))
    for piece in session_pieces(sessions, stored, ids=ids, shards=shards, window=window):
        frame = evaluate(piece, used).to_pandas()
        for key, table in derived:
            frame = frame.join(table.reindex(frame[key]).set_axis(frame.index))
        yield frame[names]


def read_features(
    sessions: Sessions, names: Iterable[str], formulas: Formulas | None = None, ids: np.ndarray | None = None
) -> pd.DataFrame:
    """All the `feature_pieces` as one."""
    return pd.concat(feature_pieces(sessions, names, formulas, ids), ignore_index=True)


def feature_columns(
    sessions: Sessions, names: Sequence[str], formulas: Formulas | None, ids: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """As `session_columns`, for features of any kind and `ids` in the order of `kept_ids`. Stored ones come first."""
    stored = [name for name in names if name in sessions.summary["features"] and name not in (formulas or {})]
    yield from session_columns(sessions, stored, ids)
    if others := [name for name in names if name not in stored]:
        pieces = list(feature_pieces(sessions, others, formulas, ids))
        for name in others:
            yield name, np.concatenate([piece[name].to_numpy(float) for piece in pieces])


def features_of(
    run: "Run", sessions: Sessions, ids: np.ndarray | None = None, shards: Sequence[Shard] | None = None,
    window: Window | None = None,
) -> Iterator[pd.DataFrame]:  # fmt: skip
    """A run's features for any sessions, in pieces, by its formulas as they were when it was made."""
    return feature_pieces(sessions, run.params["features"], run.params.get("formulas"), ids, shards, window)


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
