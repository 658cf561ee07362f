"""From a ledger's stretches to sessions, and the funnel that accounts for every row."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.ledger import lanes, layers
from egm_core.ledger.ids import NOBODY, Names
from egm_core.ledger.lanes import Columns, Shard, Window
from egm_core.ledger.layer import Change
from egm_core.ledger.layers import Layers
from egm_core.ledger.ledger import Ledger
from egm_core.ledger.summary import LedgerSummary
from egm_core.logs.schema import ID_COLUMNS, TIME
from egm_core.sessions import daily, features, merging, numbering, responses, stretches
from egm_core.sessions.outline import outline, session_of_stretch
from egm_core.sessions.rule import SessionRule
from egm_core.sessions.settings import WEAK_REASONS
from egm_core.sessions.summary import Funnel, SessionSummary

SHARD_STRETCHES = 150_000
MANY_LAYERS = 8


@dataclass(frozen=True)
class Stretches:
    """A ledger's stretches: the stored ones, or finer ones cut afresh when a rule looks at shorter gaps."""

    ledger: Ledger
    stored: Layers
    count: int
    outdated: bool = False  # the stored ones lack what the features need

    def for_features(self) -> "Stretches":
        return replace(self, outdated=not responses.stored_in(self.stored))

    def serve(self, rules: SessionRule) -> bool:
        return serve(rules) and not self.outdated

    def shards(self, rules: SessionRule, window: Window | None = None) -> list[Shard]:
        """Shards that suit all stretches, or those of a window."""
        if not self.serve(rules):
            return self.ledger.shards()
        # Every shard opens every layer, so many layers are read in larger shards.
        size = SHARD_STRETCHES * (4 if len(self.stored.holding(window=window)) > MANY_LAYERS else 1)
        return lanes.shards(self.count if window is None else self.stored.size(window), size)

    def read(self, rules: SessionRule, shard: Shard, window: Window | None = None) -> Columns:
        if self.serve(rules):
            return self.stored.columns(shard, window=window)
        rows = self.ledger.read(shard).rows
        return responses.added(rows, stretches.cut(rows, min(stretches.CUT_SECONDS, rules.shortest_gap)))


def serve(rules: SessionRule) -> bool:
    """Whether stored stretches are fine enough for these rules."""
    return rules.shortest_gap >= stretches.CUT_SECONDS


def fates(weak: np.ndarray, rows: np.ndarray) -> Counter[str]:
    """Counts that add up over shards. `weak` is each session's position in WEAK_REASONS, or -1."""
    sessions = np.bincount(weak + 1, minlength=len(WEAK_REASONS) + 1).tolist()
    counts = dict(zip(("kept", *WEAK_REASONS), sessions, strict=True))
    return Counter(counts | {"kept_rows": int(rows[weak < 0].sum()), "weak_rows": int(rows[weak >= 0].sum())})


def funnel(counts: Mapping[str, int], rows: int) -> Funnel:
    """Sessions and rows by fate, from the `fates` of the sessions of so many rows."""
    reasons = {reason: counts[reason] for reason in WEAK_REASONS}
    return {
        "sessions": counts["kept"] + sum(reasons.values()),
        "kept": counts["kept"],
        "weak": sum(reasons.values()),
        "rows": rows,
        "orphans": rows - counts["kept_rows"] - counts["weak_rows"],
        "kept_rows": counts["kept_rows"],
        "weak_rows": counts["weak_rows"],
        "weak_reasons": reasons,
    }


def summarise(counts: Mapping[str, int], ledger: LedgerSummary) -> SessionSummary:
    kept, weak = counts["kept_wagered_cents"], counts["weak_wagered_cents"]
    return {
        **funnel(counts, ledger["transactions"]),
        "kept_wagered_cents": kept,
        "weak_wagered_cents": weak,
        "orphan_wagered_cents": ledger["wagered_cents"] - kept - weak,
        "traits": ledger["traits"],
        "features": list(features.FEATURES),
    }


def counts_of(summary: SessionSummary) -> Counter[str]:
    """The counts that were summarised."""
    return Counter({name: value for name, value in summary.items() if isinstance(value, int)} | summary["weak_reasons"])


class Base(NamedTuple):
    """An earlier set under the same rule, and from when each lane's stretches have changed since."""

    sessions: Layers
    changed: Window


class ShardSessions(NamedTuple):
    change: Change
    ids: np.ndarray  # of the changed sessions; 0 for one that has none yet
    counts: Counter[str]  # what the change adds to the `fates`, and to the cents staked in kept and weak sessions
    days: pd.DataFrame  # and to the `daily` counts


def build_shard(
    source: Stretches, rules: SessionRule, names: Names, base: Base | None, given: Layers, zone: str, shard: Shard
) -> ShardSessions:
    """A shard's sessions as a change to the base. A lane is cut again from the last session that new rows can reach."""
    window = None
    if base is not None and source.serve(rules):
        window, _ = base.sessions.moved_back(shard, ["end"], base.changed, layers.back_to_a_start)
    cut = source.read(rules, shard, window)
    totals = merging.merge(cut, outline(cut, rules))
    totals |= responses.of_sessions(cut, totals)
    new = _table(totals, source, names).append_column("lane", pa.array(totals["lane"]))
    old = base.sessions.table(shard, window=window) if base else new[:0]
    change, counts = layers.change(old, new), _counts(new)
    counts.subtract(_counts(old))
    days = daily.summed([daily.counted(new, zone), -daily.counted(old, zone)]) if len(old) else daily.counted(new, zone)
    return ShardSessions(change, numbering.given_ids(given, change.rows, shard), counts, days)


def _counts(sessions: pa.Table) -> Counter[str]:
    weak = pc.index_in(sessions["weak_reason"], pa.array(list(WEAK_REASONS))).fill_null(-1).to_numpy()
    cents = np.rint(sessions["wagered"].to_numpy() * features.CENTS).astype(np.int64)
    counts = fates(weak, sessions["transactions"].to_numpy())
    counts.update(kept_wagered_cents=int(cents[weak < 0].sum()), weak_wagered_cents=int(cents[weak >= 0].sum()))
    return counts


def card_play(
    source: Stretches, rules: SessionRule, names: Names, partial: bool, shard: Shard, window: Window | None = None
) -> tuple[pa.Table, int]:
    """A shard's carded rows, measured as sessions are, with one row for each card in each session.

    `session` is the position among the shard's sessions, whose number is returned too. Carded orphans have none;
    they form runs that an idle gap ends. The `partial` features are there only if asked for.
    """
    cut = source.read(rules, shard, window)
    sessions = outline(cut, rules)
    session = session_of_stretch(sessions, len(cut["lane"]))
    idle = np.append(False, cut["start"][1:] - cut["end"][:-1] > rules.limits[1])[: len(session)]
    run = np.cumsum(
        (np.diff(session, prepend=-2) != 0) | (np.diff(cut["lane"], prepend=0) != 0) | (idle & (session < 0))
    )
    carded = np.flatnonzero(cut["player_id"] != NOBODY)
    order = carded[np.lexsort((cut["player_id"][carded], run[carded]))]
    cut, lane = lanes.take(cut, order), cut["lane"][order]
    cut["lane"] = np.cumsum((np.diff(run[order], prepend=0) != 0) | (np.diff(cut["player_id"], prepend=NOBODY) != 0))
    totals = merging.merge(cut, outline(cut, rules.unbroken()))
    session = session[order][totals["first"]]
    totals["weak"] = np.append(sessions["weak"], -1)[session]
    totals["unfinished"] = np.append(sessions["unfinished"], 1)[session]
    totals |= responses.of_sessions(cut, totals) if partial else {}
    table = _table(totals, source, names, partial).add_column(0, "session", pa.array(session, mask=session < 0))
    return table.append_column("lane", pa.array(lane[totals["first"]])), len(sessions["first"])


def _table(totals: Columns, source: Stretches, names: Names, partial: bool = True) -> pa.Table:
    return pa.table(
        {
            **{name: names.of(totals[name]) for name in ID_COLUMNS},
            **{name: pa.array(totals[name], TIME) for name in ("start", "end")},
            "weak_reason": pa.array(list(WEAK_REASONS)).take(pa.array(totals["weak"], mask=totals["weak"] < 0)),
            **features.compute(totals, source.ledger.traits, partial),
        }
    )
