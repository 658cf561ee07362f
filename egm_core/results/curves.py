"""Sessions' curves. Their shapes are stored once worked out, so that a night reads only its own transactions."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from egm_core import parallel
from egm_core.ledger import lanes
from egm_core.results.ledger import stretches_of
from egm_core.results.sessions import Sessions, read_sessions, session_layers, session_shards
from egm_core.sessions.curves import CURVE_FEATURES, FEWEST_BETS, relative
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

SHAPES_FILE = "shapes.parquet"
# A stored shape is found by a hash of these, so it holds under any thresholds, and lapses if a transaction changes.
_MARKS = ("session_id", "end", "transactions", "bets", "wagered", "won", "sd_stake", "sd_bet_gap", "stake_risk",
          "max_credit", "pause_after_win", "stake_after_win", "stake_after_losses", "final_stake_ratio")  # fmt: skip
_PLACING = ("session_id", "lane", "start", "end", "transactions")


def placed(sessions: Sessions) -> lanes.Columns:
    """The `session_id`, `lane`, `start`, `end` and `transactions` of every session, weak ones too."""
    layers, numbers = session_layers(sessions), pa.schema(dict.fromkeys(_PLACING, pa.int64()))
    pieces = (layers.table(shard, _PLACING).select(_PLACING) for shard in session_shards(sessions, len(_PLACING)))
    return lanes.as_columns(pa.concat_tables(pieces).cast(numbers))


def read_curves(sessions: Sessions, ids: np.ndarray) -> np.ndarray:
    """The curves of these sessions, by session, curve and tenth. Each has FEWEST_BETS, and they come as stored."""
    from egm_core.sessions.cutting import LARGEST_OUTLINE  # these load Numba
    from egm_core.sessions.rule import SessionRule
    from egm_core.sessions.tracing import trace

    source, every = stretches_of(sessions.source(kinds.LEDGER)), placed(sessions)
    every["wanted"] = np.isin(every["session_id"], ids)
    since = every["start"][every["wanted"]].min(initial=lanes.NEVER)
    shards = max(source.ledger.shards(since), lanes.shards(source.count, LARGEST_OUTLINE), key=len)
    work = partial(trace, source, SessionRule(**sessions.params), every)
    return np.concatenate(list(parallel.each_shard(work, shards)))


def shapes(sessions: Sessions) -> pd.DataFrame:
    """The CURVE_FEATURES of the kept sessions that are long enough, by `session_id`."""
    workspace = Workspace(sessions.files.path.parents[1], sessions.author)
    long = read_sessions(
        sessions, [name for name in _MARKS if name in ("end", *sessions.summary["features"])]
    ).to_pandas()
    long = long[long["bets"] >= FEWEST_BETS]
    marks, ids = pd.Index(pd.util.hash_pandas_object(long, index=False)), long["session_id"].to_numpy()
    found, new = np.empty((len(ids), len(CURVE_FEATURES)), np.float32), np.ones(len(ids), bool)
    for stored in workspace.results(kinds.SHAPES):
        with pq.ParquetFile(stored.files[SHAPES_FILE]) as file:
            table = file.read()
        places = marks.get_indexer(pd.Index(table["mark"].to_numpy()))
        values = np.column_stack([table[name].to_numpy() for name in CURVE_FEATURES])
        found[places[places >= 0]], new[places[places >= 0]] = values[places >= 0], False
    if new.any():
        found[new] = values = relative(read_curves(sessions, ids[new])).reshape(new.sum(), -1).astype(np.float16)
        if (ledger := sessions.source(kinds.LEDGER)).id:  # nothing stored can rest on a draft
            with workspace.draft(kinds.SHAPES, [ledger], {}) as draft:
                table = pa.table({"mark": marks[new].to_numpy(), **dict(zip(CURVE_FEATURES, values.T, strict=True))})
                pq.write_table(table, draft.folder / SHAPES_FILE)
                draft.summary = {"sessions": len(table)}
                workspace.commit(draft)
    return pd.DataFrame(found, pd.Index(ids, name="session_id"), list(CURVE_FEATURES), copy=False)
