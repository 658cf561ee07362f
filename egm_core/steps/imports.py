"""Add files to the log, and take them out again. Either all of a change is committed, or none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from egm_core import parallel
from egm_core.errors import UserError
from egm_core.ledger import NAMES_FILE, ids, lanes, parts
from egm_core.ledger.ledger import Ledger, Source, traits_of
from egm_core.logs.schema import LogReader
from egm_core.origins import SIMULATED_PREFIX, origins_of
from egm_core.progress import Progress, silent, within
from egm_core.results.ledger import imports_of, open_ledger
from egm_core.sessions.digest import FILES, digest
from egm_core.steps.accounts import ROW_COUNTS, row_counts, totals
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

# The log's totals, each a sum of columns of its stretches.
_TOTALS = {
    "transactions": ("rows",),
    "plays": ("bets", "bonus_games"),
    "wagered_cents": ("stake", "bonus_stake"),
    "won_cents": ("primary_win", "bonus_win"),
    "cash_in_cents": ("cash_in",),
    "cash_out_cents": ("cash_out",),
}


def add_imports(
    workspace: Workspace,
    readers: Sequence[LogReader],
    *,
    answers: Mapping[str, str] | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Import these files. Returns their row counts, summed and under `imports`, and the log's totals.

    Files that bring nothing new leave the workspace as it is.
    """
    with ExitStack() as stack:
        drafts = [
            stack.enter_context(workspace.draft(kinds.IMPORT, [], {"name": reader.name, "details": reader.details}))
            for reader in readers
        ]
        _store(workspace, readers, drafts, scheduler, within(progress, 0, 0.75))
        stack.enter_context(workspace.exclusive("log"))
        before = workspace.latest(kinds.LEDGER)
        kept = list(open_ledger(before).sources) if before else []
        new = [Source(draft.params["name"], draft.folder, draft.summary) for draft in drafts]
        log = stack.enter_context(workspace.draft(kinds.LEDGER, [*imports_of(before), *drafts], {}))
        _build(log, kept, new, before, workspace.time_zone, scheduler, within(progress, 0.75, 1))
        duplicates = log.summary["duplicates"][len(kept) :]
        _refuse_double_counting([*imports_of(before), *drafts], [*kept, *new], duplicates)
        counts = [row_counts(source.name, source.summary, n) for source, n in zip(new, duplicates, strict=True)]
        if before is None or any(count["rows_accepted"] for count in counts) or _knows_more(log, before):
            *imported, before = workspace.commit_all([*drafts, log])
            counts = [count | {"id": result.id} for count, result in zip(counts, imported, strict=True)]
    return {name: sum(count[name] for count in counts) for name in ROW_COUNTS} | totals(before) | {"imports": counts}


def remove_import(workspace: Workspace, *, number: int, progress: Progress = silent) -> AnyResult:
    """Make a new log without one import. Rows that another import also holds still count.

    Earlier sessions and runs keep the log that they were made from.
    """
    with workspace.exclusive("log"):
        imports = imports_of(workspace.latest(kinds.LEDGER))
        left = [result for result in imports if result.id != number]
        if len(left) == len(imports):
            raise UserError(f"The log has no import {number}. List them with: egm imports list")
        with workspace.draft(kinds.LEDGER, left, {"removed": number}) as log:
            sources = [Source(result.params["name"], result.folder, result.summary) for result in left]
            _build(log, sources, [], None, workspace.time_zone, None, progress)
            return workspace.commit(log)


def _refuse_double_counting(records: list[AnyResult], sources: list[Source], duplicates: list[int]) -> None:
    """Stop where the new sources, which come last, repeat earlier rows in a form that is not seen as duplicate."""
    prints = [record.params["details"]["fingerprint"] for record in records]
    for position, repeated in enumerate(duplicates, len(sources) - len(duplicates)):
        source = sources[position]
        for earlier, fingerprint in zip(sources[:position], prints, strict=False):
            way_out = (
                "Nothing was imported. To replace it, first remove it under Data quality or with: egm imports remove"
            )
            if fingerprint == prints[position] and repeated < min(earlier.summary["rows"], source.summary["rows"]):
                raise UserError(
                    f"{source.name} is already imported as {earlier.name}, and is now read differently, so its rows "
                    f"would count twice. {way_out}"
                )
            if repeated and source.overlaps(earlier) and len({source.wins, earlier.wins} - {None}) > 1:
                raise UserError(
                    f"{source.name} writes wins {source.wins}, and repeats rows of the time of {earlier.name}, which "
                    f"writes them {earlier.wins}, so winning plays would count twice. {way_out}"
                )


def _knows_more(log: AnyResult, before: AnyResult) -> bool:
    """Whether copies of known rows brought something that the first copies lacked, such as cards."""
    return any(log.summary[name] != before.summary[name] for name in ("traits", "players"))


def _store(
    workspace: Workspace,
    readers: Sequence[LogReader],
    drafts: list[AnyResult],
    scheduler: str | None,
    progress: Progress,
) -> None:
    log = workspace.latest(kinds.LEDGER)
    has_cash = log is not None and "cash" in log.summary["traits"]
    if scheduler is None:
        for done, (reader, draft) in enumerate(zip(readers, drafts, strict=True)):
            share = within(progress, done / len(readers), (done + 1) / len(readers))
            draft.summary = parts.store_file(reader, draft.folder, has_cash, share)
        return
    pieces = [(reader, draft.folder, has_cash) for reader, draft in zip(readers, drafts, strict=True)]
    for done, summary in enumerate(parallel.each(_store_remotely, pieces, scheduler)):
        drafts[done].summary = summary
        progress((done + 1) / len(readers), "Reading files on Dask")


def _store_remotely(piece: tuple[LogReader, Path, bool]) -> dict[str, Any]:
    if not piece[1].is_dir():
        raise UserError(f"A Dask worker cannot see {piece[1].parents[1]}. All workers must share that folder.")
    return parts.store_file(*piece)


def _build(
    log: AnyResult, kept: list[Source], new: list[Source], before: AnyResult | None, zone: str, scheduler: str | None,
    progress: Progress,
) -> None:  # fmt: skip
    """Write a log's files and summary: as a continuation of `before` where that is exact, else whole."""
    sources = [*kept, *new]
    traits = traits_of(sources)
    digest_into = partial(_digest, log, zone=zone, scheduler=scheduler, progress=progress)
    same_rule = before is not None and kept and not {"cash", "credit"} & (set(traits) ^ set(before.summary["traits"]))
    if before is not None and same_rule and digest_into(Ledger(new, traits), before):
        log.parents += (before,)
        named = [before.folder, *(source.folder for source in new)]
    else:
        digest_into(Ledger(sources, traits), None)
        named = [source.folder for source in sources]
    names = ids.merge_names(pq.ParquetFile(folder / NAMES_FILE).read() for folder in named)
    pq.write_table(names, log.folder / NAMES_FILE)
    fields = Counter({row["values"]: row["counts"] for row in pc.value_counts(names["field"]).to_pylist()})
    log.brings = origins_of(
        names.filter(pc.field("field") == "machine_id")["name"].to_pylist() or names["name"].to_pylist()
    )
    log.summary |= {
        "traits": traits,
        "simulated": bool(pc.any(pc.starts_with(names["name"], SIMULATED_PREFIX)).as_py()),
        "first": min((source.summary["first"] for source in sources), default=None),
        "last": max((source.summary["last"] for source in sources), default=None),
        **{f"{kind}s": fields[f"{kind}_id"] for kind in ("machine", "player", "game", "venue")},
    }


def _digest(
    log: AnyResult, ledger: Ledger, before: AnyResult | None, zone: str, scheduler: str | None, progress: Progress
) -> bool:
    """Digest the ledger into the log's folder. Returns False if its rows do not all follow `before`."""
    earlier = before.summary if before else {"duplicates": []}
    sums = {name: earlier.get(name, 0) for name in (*_TOTALS, *FILES)}
    duplicates = np.zeros(len(ledger.sources), np.int64)
    tails = [lanes.read(before.folder / "tails.parquet")] if before else []
    work = partial(digest, ledger, tails[0] if before else None, zone, len(earlier["duplicates"]))
    shards = ledger.shards() if ledger.sources else []
    with ExitStack() as stack:
        writers = {name: stack.enter_context(lanes.Writer(log.folder / f"{name}.parquet")) for name in FILES}
        for done, piece in enumerate(parallel.each(work, shards, scheduler), 1):
            if not piece.follows:
                return False
            for name, table in piece.tables.items():
                writers[name].write(table)
                sums[name] += len(table["lane"])
            for name, columns in _TOTALS.items():
                sums[name] += sum(int(piece.tables["stretches"][column].sum()) for column in columns)
            duplicates += piece.duplicates
            tails.append(piece.tails)
            progress(done / len(shards), "Ordering and checking transactions")
    if tails:
        joined = lanes.concatenate(tails)
        joined = lanes.take(joined, lanes.by_lane(joined["lane"]))
        with lanes.Writer(log.folder / "tails.parquet") as writer:
            writer.write(lanes.take(joined, lanes.edges(joined["lane"])[1:] - 1))
    log.summary = sums | {"duplicates": [*earlier["duplicates"], *duplicates.tolist()]}
    return True
