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
from egm_core.ledger.layer import LayerWriter
from egm_core.ledger.ledger import Ledger, traits_of
from egm_core.ledger.summary import LedgerParams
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
from egm_core.sessions import extent, marks, responses
from egm_core.sessions.cutting import LARGEST_OUTLINE, TABLES, Earlier, cut_shard
from egm_core.sessions.extent import Extent
from egm_core.steps.updating import Update
from egm_core.store import kinds

UNUSED_FILE = "unused.npy"  # the ids that have a name and no stretch, if there are any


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
        shards = ledger.shards(since)
    else:
        before, new, shards = None, imports, ledger.shards()
    draft = update.draft(kinds.LEDGER, filter(None, [*new, before]), params)

    totals = Counter({name: n for name, n in before.summary.items() if isinstance(n, int)} if before else {})
    left_out, interleaved, coverage = np.zeros((2, len(sources)), np.int64), [], []
    found, shrinks = Extent(), False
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
        marked = stack.enter_context((draft.folder / marks.MARKS_FILE).open("wb"))
        for done, piece in enumerate(parallel.each_shard(work, shards, update.scheduler), 1):
            for name, change in piece.changes.items():
                writers[name].write(change)
            marks.write(marked, piece.changes["stretches"].rows)
            found, shrinks = Extent.joined([found, piece.extent]), shrinks or piece.shrinks
            totals.update(piece.totals)
            left_out += [piece.duplicates, piece.replaced]
            interleaved.append(piece.interleaved)
            coverage.append(piece.coverage)
            progress(done / len(shards), "Ordering and checking transactions")
    days = pd.concat(coverage)
    with lanes.Writer(draft.folder / COVERAGE_FILE) as writer:
        writer.write({name: days[name].to_numpy("datetime64[D]" if name == "day" else None) for name in days})
    _write_names(draft, before, new)
    earlier_extent = Extent() if before is None else None if shrinks else _recorded_extent(before)
    found = Extent.joined([earlier_extent, found]) if earlier_extent else _read_extent(draft, totals["stretches"])
    counts = _count_ids(draft, found)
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
        "first": found.first if totals["stretches"] else None,
        "last": found.last if totals["stretches"] else None,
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


def _recorded_extent(ledger: LedgerResult) -> Extent | None:
    """A ledger's extent without reading its stretches. Earlier releases did not record the unused ids."""
    summary, used = ledger.summary, name_table(ledger)["id"].to_numpy()
    if UNUSED_FILE in ledger.files:
        used = used[~np.isin(used, np.load(ledger.files[UNUSED_FILE]))]
    counted = summary["machines"] + summary["players"] + summary["games"] + summary["venues"]
    if summary["first"] is None or summary["last"] is None or len(used) != counted:
        return None
    return Extent(summary["first"], summary["last"], used)


def _read_extent(draft: LedgerResult, stretches: int) -> Extent:
    stored, shards = layers_of(draft, "stretches"), lanes.shards(stretches, LARGEST_OUTLINE)
    return Extent.joined(Extent.of(stored.table(shard, extent.NEEDED)) for shard in shards)


def _count_ids(draft: LedgerResult, found: Extent) -> Counter[str]:
    """How many ids of each field the transactions have. The others are written down."""
    names = name_table(draft)
    if not (used := np.isin(names["id"], found.ids)).all():
        np.save(draft.folder / UNUSED_FILE, names["id"].to_numpy()[~used])
    return Counter({row["values"]: row["counts"] for row in names["field"].filter(used).value_counts().to_pylist()})
