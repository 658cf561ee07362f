"""Bring each card's own play up to date, measuring only what new rows can reach."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from egm_core.checksums import Files
from egm_core.ledger import lanes, layers
from egm_core.ledger.ids import Names
from egm_core.ledger.lanes import Shard, Window
from egm_core.ledger.layers import Layers
from egm_core.sessions.building import Stretches, card_play
from egm_core.sessions.features import partial_features
from egm_core.sessions.rule import SessionRule
from egm_core.sessions.summary import PLAY_FILE


class Earlier(NamedTuple):
    """The stored play of an earlier set under the same rule, and from when each lane's stretches have changed since."""

    files: Files
    changed: Window


def play_in(
    source: Stretches, rules: SessionRule, names: Names, sessions: Layers, earlier: Earlier | None,
    columns: Sequence[str], shard: Shard,
) -> pa.Table:  # fmt: skip
    """These columns of a shard's `card_play`, with each `session_id`."""
    kept, window = _standing(sessions, earlier, columns, shard) if earlier else (None, None)
    play, _ = card_play(source, rules, names, bool(partial_features(columns)), shard, window)
    ids = sessions.table(shard, ["session_id"], window)["session_id"]
    play = play.set_column(0, "session_id", ids.take(play["session"])).select([*columns, "lane"])
    if kept is None:
        return play
    play = pa.concat_tables([kept.select(play.column_names).cast(play.schema), play])
    return play.take(lanes.by_lane(play["lane"].to_numpy()))


def _standing(sessions: Layers, earlier: Earlier, columns: Sequence[str], shard: Shard) -> tuple[pa.Table, Window]:
    """The earlier play that is as it was, and the window of the rest."""
    window, spans = sessions.moved_back(shard, ["end"], earlier.changed, layers.back_to_a_start)
    play = lanes.read(earlier.files[PLAY_FILE], shard, columns)
    (lane, start), end = lanes.keys(play), play["end"].cast(pa.int64()).to_numpy()
    # A run of orphans may cross into the window, if no session comes between or one starts just as it ends.
    crossing = lane[(start < (since := window.of(lane))) & (end >= since)]
    whole = (layers.last_before(spans, earlier.changed) < 0) | np.isin(window.lane, crossing)
    window = Window(window.lane, np.where(whole, lanes.ALWAYS, window.since))
    return play.filter(start < window.of(lane)), window
