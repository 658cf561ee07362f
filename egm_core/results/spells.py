"""The official sessions' spells of play, with linked cards given to their players."""

from functools import lru_cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core import parallel
from egm_core.outreach import clock
from egm_core.results.ledger import names_of, stretches_of
from egm_core.results.risk import current_links
from egm_core.results.sessions import Sessions, session_layers
from egm_core.risk.play import DAY, owners
from egm_core.sessions.features import SECOND
from egm_core.store import kinds
from egm_core.store.workspace import Workspace


def days_of_play(workspace: Workspace, sessions: Sessions) -> tuple[int, int]:
    """The first and the last, as numbers. The small hours of a log's first date count for that date."""
    ledger, zone = sessions.source(kinds.LEDGER).summary, workspace.time_zone
    times = np.array([ledger["first"], ledger["last"]]) / SECOND
    first, last = int(clock.local(times, zone)[0] // DAY), int(clock.day_of_play(times, zone)[1])
    return min(first, last), last


def spells_of(workspace: Workspace, sessions: Sessions, since: int) -> pd.DataFrame:
    """As `outreach.spells` gives them, from that day of play on, and with some before it."""
    spells, links = _spells(sessions, workspace.time_zone, since), current_links(workspace)
    return spells.assign(player_id=owners(spells["player_id"], links))


@lru_cache(maxsize=2)
def _spells(sessions: Sessions, zone: str, since: int) -> pd.DataFrame:
    from egm_core.outreach.spells import spells_in  # these load Numba
    from egm_core.sessions.rule import SessionRule

    ledger, rules = sessions.source(kinds.LEDGER), SessionRule(**sessions.params)
    source = stretches_of(ledger)
    window = source.stored.since((since - 1) * DAY * SECOND)  # a day early, for any time zone
    work = partial(spells_in, source, session_layers(sessions), rules, names_of(ledger), window, zone)
    table = pa.concat_tables(parallel.each_shard(work, source.shards(rules, window)))
    texts = {name: table[name].cast(pa.string()).to_pandas() for name in ("machine_id", "player_id", "venue_id")}
    return table.drop_columns(list(texts)).to_pandas().assign(**texts)
