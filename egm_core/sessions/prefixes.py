"""Features of any given rows, such as a session's first N, by the same code as whole sessions."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from egm_core.sessions import features, merging, responses, stretches
from egm_core.sessions.outline import outline
from egm_core.sessions.rule import SessionRule


def features_of_rows(
    rows: pd.DataFrame, traits: Iterable[str], rules: SessionRule, partial: bool = True
) -> pd.DataFrame:
    """Every feature, or all but the `partial` ones, by `session_id`, taking each session's rows here as its whole.

    `rows` has the columns of `steps.sessions.session_rows` in cents, with each session's rows together and in order.
    """
    nothing = np.zeros(len(rows), np.int64)
    columns = {
        "lane": rows["session_id"].to_numpy(np.int64, copy=True),
        "timestamp": rows["timestamp"].dt.as_unit("us").astype("int64").to_numpy(copy=True),
        "event": rows["event"].to_numpy(np.int8, copy=True),
        "game_id": pd.factorize(rows["game_id"])[0].astype(np.int64) + 1,
        **{name: rows[name].to_numpy().astype(np.int64, casting="safe") for name in ("amount", "win", "credit")},
        "hand_paid": rows["hand_paid"].to_numpy(np.int64, copy=True) if "hand_paid" in rows else nothing,
        **dict.fromkeys(("machine_id", "player_id", "venue_id"), nothing),
    }
    cut = stretches.cut(columns, min(stretches.CUT_SECONDS, rules.shortest_gap))
    totals = merging.merge(cut, outline(cut, rules.unbroken()))
    if partial:
        totals |= responses.of_sessions(responses.added(columns, cut), totals)
    return pd.DataFrame(features.compute(totals, traits, partial), index=pd.Index(totals["lane"], name="session_id"))
