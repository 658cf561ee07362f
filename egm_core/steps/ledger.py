"""Write a ledger: as a layer on an earlier one where that is exact, else whole."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

import numpy as np
import pandas as pd

from egm_core import parallel
from egm_core.ledger import NAMES_FILE, ids, lanes
from egm_core.ledger.lanes import Columns
from egm_core.ledger.layers import LayerWriter
from egm_core.ledger.ledger import Ledger, traits_of
from egm_core.ledger.summary import LedgerParams
from egm_core.logs.schema import ID_COLUMNS
from egm_core.progress import Progress
from egm_core.results.ledger import (
    COVERAGE_FILE,
    Import,
    LedgerResult,
    imports_of,
    layers_of,
    name_table,
    open_ledger,
    read_names,
    source_of,
)
from egm_core.sessions import responses
from egm_core.sessions.cutting import LARGEST_OUTLINE, TABLES, Earlier, cut_shard
from egm_core.steps.updating import Update
from egm_core.store import kinds


def write_ledger(
    update: Update, before: LedgerResult | None, new: Sequence[Import], params: LedgerParams, progress: Progress
) -> tuple[LedgerResult, Columns]:
    """The draft of a ledger of `before` and these imports, and its rows that are `interleaved` between files."""
    imports = [*imports_of(before), *new]
    sources = [source_of(imported) for imported in imports]
    ledger, earlier = Ledger(sources, traits_of(sources)), None
    if (
        before is not None
        and _continues(open_ledger(before), ledger)
        and responses.stored_in(layers_of(before, "stretches"))
    ):
        tables = {name: layers for name in TABLES if (layers := layers_of(before, name)).folders}
        earlier = Earlier(open_ledger(before), tables)
        since = min((imported.summary["first"] for imported in new), default=lanes.NEVER)
        shards = max(ledger.shards(since), lanes.shards(before.summary["stretches"], LARGEST_OUTLINE), key=len)
    else:
        before, new, shards = None, imports, ledger.shards()
    draft = update.draft(kinds.LEDGER, filter(None, [*new, before]), params)

    totals = Counter({name: n for name, n in before.summary.items() if isinstance(n, int)} if before else {})
    left_out, interleaved, coverage = np.zeros((2, len(sources)), np.int64), [], []
    if before is not None:
        left_out[:, : -len(new) or None] = before.summary["duplicates"], before.summary["replaced"]
    work = partial(cut_shard, ledger, earlier, update.workspace.time_zone)
    with ExitStack() as stack:
        first = {name: earlier is None or name not in earlier.tables for name in TABLES}
        repetitive = {"stretches": responses.COLUMNS}
        writers = {
            name: stack.enter_context(LayerWriter(draft.folder, name, first[name], repetitive.get(name, ())))
            for name in TABLES
        }
        for done, piece in enumerate(parallel.each(work, shards, update.scheduler), 1):
            for name, change in piece.changes.items():
                writers[name].write(change)
            totals.update(piece.totals)
            left_out += [piece.duplicates, piece.replaced]
            interleaved.append(piece.interleaved)
            coverage.append(piece.coverage)
            progress(done / len(shards), "Ordering and checking transactions")
    days = pd.concat(coverage)
    with lanes.Writer(draft.folder / COVERAGE_FILE) as writer:
        writer.write({name: days[name].to_numpy("datetime64[D]" if name == "day" else None) for name in days})
    _write_names(draft, before, new)
    edges, counts = _extent(draft, totals["stretches"])
    draft.summary = {
        "transactions": totals["transactions"],
        "plays": totals["plays"],
        "wagered_cents": totals["wagered_cents"],
        "won_cents": totals["won_cents"],
        "cash_in_cents": totals["cash_in_cents"],
        "cash_out_cents": totals["cash_out_cents"],
        "stretches": totals["stretches"],
        "mismatches": totals["mismatches"],
        "recoveries": totals["recoveries"],
        "duplicates": left_out[0].tolist(),
        "replaced": left_out[1].tolist(),
        "traits": list(ledger.traits),
        "first": min(edges, default=None),
        "last": max(edges, default=None),
        "machines": counts["machine_id"],
        "players": counts["player_id"],
        "games": counts["game_id"],
        "venues": counts["venue_id"],
    }
    return draft, lanes.concatenate(interleaved)


def _continues(earlier: Ledger, ledger: Ledger) -> bool:
    """Whether the earlier ledger's rows would be read and cut in the new one just as they were."""
    same_lanes = not {"cash", "credit"} & (set(earlier.traits) ^ set(ledger.traits))
    return (
        bool(earlier.sources)
        and same_lanes
        and (earlier.recovers and earlier.rebuilds_credit) == ledger.rebuilds_credit
    )


def _write_names(draft: LedgerResult, before: LedgerResult | None, new: Sequence[Import]) -> None:
    known = name_table(before) if before else ids.NAMES.empty_table()
    names = ids.merge_names([known, *(read_names(imported.files[NAMES_FILE]) for imported in new)])
    if before is None or len(names) > len(known):
        ids.write_names(names.filter(~np.isin(names["id"], known["id"])), draft.folder / NAMES_FILE)


def _extent(draft: LedgerResult, stretches: int) -> tuple[list[int], dict[str, int]]:
    """The first and last times of the shards, and how many ids of each kind the transactions have."""
    edges, found = [], dict.fromkeys(ID_COLUMNS, np.array([ids.NOBODY]))
    for shard in lanes.shards(stretches, LARGEST_OUTLINE):
        cut = layers_of(draft, "stretches").columns(shard, ["end", *ID_COLUMNS])
        edges += [int(cut["start"].min()), int(cut["end"].max())] if len(cut["lane"]) else []
        found = {name: pd.unique(np.append(seen, cut[name])) for name, seen in found.items()}
    return edges, {name: len(seen) - 1 for name, seen in found.items()}
