"""Try session thresholds on the current log. Nothing here saves anything."""

from datetime import date, timedelta
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from egm_core.errors import UserError
from egm_core.ledger import ids, lanes
from egm_core.logs.schema import TIME
from egm_core.results.currency import currency_of
from egm_core.results.ledger import LedgerResult, current_ledger, lane_field, layers_of, open_ledger, stretches_of
from egm_core.sessions import stretches, tuning
from egm_core.sessions.building import SHARD_STRETCHES, serve
from egm_core.sessions.outline import NEEDED, outline, session_of_stretch
from egm_core.sessions.rule import SessionRule
from egm_core.sessions.settings import WEAK_REASONS
from egm_core.sessions.summary import Funnel
from egm_core.steps.sessions import saved_settings
from egm_core.store.workspace import Workspace

_loading = Lock()  # two visitors must not each load a million sessions' stretches


def preview(workspace: Workspace, **settings: Any) -> Funnel:
    """The funnel that `sessionize` would give with these settings, from the whole log."""
    rules = _quick_rules(workspace, settings)
    return tuning.preview(load(workspace), rules)


def load(workspace: Workspace) -> list[lanes.Columns]:
    """Read what every preview of the current log needs, and keep it."""
    with _loading:
        return _in_memory(current_ledger(workspace))


def survey(workspace: Workspace, **settings: Any) -> tuning.Survey:
    """Sessions across the range of both thresholds, their scores against the cards, and a suggested pair."""
    return _sample(current_ledger(workspace), currency_of(workspace).size).survey(_quick_rules(workspace, settings))


def get_ready(workspace: Workspace) -> None:
    """Do the slow parts of a first preview that take little memory: verify the stretches, and load the session rule."""
    sample = _sample(current_ledger(workspace), currency_of(workspace).size)
    sample.tried(sample.defaults)


def one_day(workspace: Workspace, name: str, day: date, **settings: Any) -> pd.DataFrame:
    """One machine's rows of one local day (one player's, where sessions follow players).

    Each has its `session` under these settings (-1 for an orphan), that session's `weak_reason`, and the
    seconds of any `pause` that follows it. Money is in currency units.
    """
    log = current_ledger(workspace)
    rules = SessionRule.for_log("cash" in log.summary["traits"], **settings)
    lane = int(ids.numbers(lane_field(log), pa.array([name]))[0])
    rows = open_ledger(log).read(lanes.Shard(lane, lane + 1)).rows
    cut = stretches.cut(rows, min(stretches.CUT_SECONDS, rules.shortest_gap))
    sessions = outline(cut, rules)
    session = np.repeat(session_of_stretch(sessions, len(cut["lane"])), cut["rows"])
    frame = pd.DataFrame(
        {
            "time": pa.array(rows["timestamp"], TIME).to_pandas().dt.tz_convert(workspace.time_zone),
            "event": rows["event"],
            **{column: rows[column] / 100 for column in ("amount", "win", "credit")},
            "session": session,
            "weak_reason": pd.Categorical.from_codes(np.append(sessions["weak"], -1)[session], list(WEAK_REASONS)),
        }
    )
    gap = -frame["time"].diff(-1).dt.total_seconds()
    frame["pause"] = gap.where((gap > rules.pause_seconds) & (session >= 0) & (frame["session"].shift(-1) == session))
    local = frame["time"].dt.tz_localize(None)
    return frame[(local >= pd.Timestamp(day)) & (local < pd.Timestamp(day + timedelta(days=1)))]


def _quick_rules(workspace: Workspace, settings: dict[str, Any]) -> SessionRule:
    rules = SessionRule.for_log(
        "cash" in current_ledger(workspace).summary["traits"], **saved_settings(workspace) | settings
    )
    if not serve(rules):
        raise UserError(
            f"Thresholds under {stretches.CUT_SECONDS} s need every transaction read again, so they cannot be "
            "previewed. They can still be saved."
        )
    return rules


@lru_cache(maxsize=1)
def _sample(ledger: LedgerResult, size: int) -> tuning.Sample:
    return tuning.Sample(stretches_of(ledger), size)


@lru_cache(maxsize=1)
def _in_memory(ledger: LedgerResult) -> list[lanes.Columns]:
    stored, shards = layers_of(ledger, "stretches"), lanes.shards(ledger.summary["stretches"], 4 * SHARD_STRETCHES)
    return [stored.columns(shard, NEEDED) for shard in shards]  # on one core, since the page is being drawn
