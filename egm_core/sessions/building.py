"""From a log's stretches to the file of sessions and the funnel that accounts for every row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from egm_core import parallel
from egm_core.ledger import lanes
from egm_core.ledger.ids import NOBODY, Names
from egm_core.ledger.lanes import Columns, Shard
from egm_core.ledger.ledger import Ledger
from egm_core.logs.schema import ID_COLUMNS, TIME
from egm_core.progress import Progress
from egm_core.sessions import features, merging, stretches
from egm_core.sessions.outline import outline, session_of_stretch
from egm_core.sessions.rule import SessionRule
from egm_core.sessions.settings import WEAK_REASONS

SHARD_STRETCHES = 150_000


@dataclass(frozen=True)
class Stretches:
    """A log's stretches: the stored ones, or finer ones cut afresh when a rule looks at shorter gaps."""

    ledger: Ledger
    files: Sequence[Path]
    count: int

    def shards(self, rules: SessionRule) -> list[Shard]:
        return lanes.shards(self.count, SHARD_STRETCHES) if serve(rules) else self.ledger.shards()

    def read(self, rules: SessionRule, shard: Shard, names: Sequence[str] | None = None) -> Columns:
        if serve(rules):
            return lanes.gather(self.files, shard, names)
        return stretches.cut(self.ledger.read(shard)[0], rules.shortest_gap)


def serve(rules: SessionRule) -> bool:
    """Whether stored stretches are fine enough for these rules."""
    return rules.shortest_gap >= stretches.CUT_SECONDS


def funnel(cut: Columns, sessions: Columns) -> Counter[str]:
    """Sessions and rows by fate. The counts of several shards add."""
    fates = np.bincount(sessions["weak"] + 1, minlength=len(WEAK_REASONS) + 1).tolist()
    rows, in_sessions = int(cut["rows"].sum()), int(sessions["rows"].sum())
    kept_rows = int(sessions["rows"][sessions["weak"] < 0].sum())
    counts = {"sessions": sum(fates), "kept": fates[0], "weak": sum(fates[1:]), "rows": rows}
    counts |= {"orphans": rows - in_sessions, "kept_rows": kept_rows, "weak_rows": in_sessions - kept_rows}
    return Counter(counts | dict(zip(WEAK_REASONS, fates[1:], strict=True)))


def summarise(counts: Counter[str]) -> dict[str, Any]:
    """A funnel as a result's summary holds it."""
    plain = {name: count for name, count in counts.items() if name not in WEAK_REASONS}
    return plain | {"weak_reasons": {reason: counts[reason] for reason in WEAK_REASONS}}


def write_sessions(
    source: Stretches, rules: SessionRule, names: Names, path: Path, scheduler: str | None, progress: Progress
) -> dict[str, Any]:
    """Write every session, numbered from 1 by lane and time, and return the funnel with its stakes."""
    counts: Counter[str] = Counter()
    shards = source.shards(rules)
    with lanes.Writer(path) as writer:
        for done, (table, more) in enumerate(
            parallel.each(partial(_build, source, rules, names), shards, scheduler), 1
        ):
            numbers = np.arange(len(table)) + counts["sessions"] + 1
            writer.write(table.add_column(0, "session_id", pa.array(numbers)))
            counts.update(more)
            progress(done / len(shards), "Cutting sessions")
    return summarise(counts)


def card_play(source: Stretches, rules: SessionRule, names: Names, shard: Shard) -> tuple[pa.Table, int]:
    """A shard's carded rows, measured as sessions are, with one row for each card in each session.

    Carded orphans have no `session_id`; they form runs that an idle gap ends.
    Session ids count from the shard's start, so the shard's number of sessions is returned too.
    """
    cut = source.read(rules, shard)
    sessions = outline(cut, rules)
    session = session_of_stretch(sessions, len(cut["lane"]))
    idle = np.append(False, cut["start"][1:] - cut["end"][:-1] > rules.limits[1])[: len(session)]
    run = np.cumsum(
        (np.diff(session, prepend=-2) != 0) | (np.diff(cut["lane"], prepend=0) != 0) | (idle & (session < 0))
    )
    carded = np.flatnonzero(cut["player_id"] != NOBODY)
    order = carded[np.lexsort((cut["player_id"][carded], run[carded]))]
    cut = lanes.take(cut, order)
    cut["lane"] = np.cumsum((np.diff(run[order], prepend=0) != 0) | (np.diff(cut["player_id"], prepend=NOBODY) != 0))
    totals = merging.merge(cut, outline(cut, rules.unbroken()))
    session = session[order][totals["first"]]
    totals["weak"] = np.append(sessions["weak"], -1)[session]
    table = _table(totals, source, names).add_column(0, "session_id", pa.array(session + 1, mask=session < 0))
    return table, len(sessions["first"])


def _table(totals: Columns, source: Stretches, names: Names) -> pa.Table:
    return pa.table(
        {
            **{name: names.of(totals[name]) for name in ID_COLUMNS},
            **{name: pa.array(totals[name], TIME) for name in ("start", "end")},
            "weak_reason": pa.array(list(WEAK_REASONS)).take(pa.array(totals["weak"], mask=totals["weak"] < 0)),
            **features.compute(totals, source.ledger.traits),
        }
    )


def _build(source: Stretches, rules: SessionRule, names: Names, shard: Shard) -> tuple[pa.Table, Counter[str]]:
    cut = source.read(rules, shard)
    totals = merging.merge(cut, outline(cut, rules))
    table = _table(totals, source, names)
    for name in ("lane", "first_row"):
        table = table.append_column(name, pa.array(totals[name]))
    staked, weak = totals["stake"] + totals["bonus_stake"], totals["weak"] >= 0
    counts = funnel(cut, totals)
    counts["kept_wagered_cents"], counts["weak_wagered_cents"] = int(staked[~weak].sum()), int(staked[weak].sum())
    counts["orphan_wagered_cents"] = int(cut["stake"].sum() + cut["bonus_stake"].sum() - staked.sum())
    return table, counts
