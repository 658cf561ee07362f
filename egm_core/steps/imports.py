"""Add files to the ledger, and take them out again. Either all of a change is committed, or none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from egm_core import parallel
from egm_core.errors import Question, UserError
from egm_core.ledger import NAMES_FILE, REJECTS_FILE, REPLACES_FILE, parts
from egm_core.ledger.lanes import EVERYTHING
from egm_core.ledger.layers import Layers
from egm_core.ledger.summary import ImportSummary
from egm_core.logs.schema import LogReader
from egm_core.origins import REAL, SIMULATED, origins_in
from egm_core.progress import Progress, silent, within
from egm_core.results.ledger import ROW_COUNTS, Import, LedgerResult, import_counts, imports_of, read_names, totals
from egm_core.steps import overlaps
from egm_core.steps.ledger import write_ledger
from egm_core.steps.updating import updating
from egm_core.store import kinds
from egm_core.store.workspace import Workspace


def add_imports(
    workspace: Workspace,
    readers: Sequence[LogReader],
    *,
    answers: Mapping[str, str] | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Import these files. Returns their row counts, summed and under `imports`, and the ledger's totals.

    Files that bring nothing new leave the workspace as it is. It asks before play could count twice (`overlap`), and
    before simulated and real play are mixed (`simulated`).
    """
    answers = answers or {}
    with ExitStack() as stack:
        new = [
            stack.enter_context(workspace.draft(kinds.IMPORT, [], {"name": reader.name, "details": reader.details}))
            for reader in readers
        ]
        hasher = ThreadPoolExecutor(1)  # beside the reading, which need not wait for it to report a fault
        stack.callback(hasher.shutdown, wait=False, cancel_futures=True)
        hashes = hasher.map(lambda reader: reader.source.sha256(), readers)
        _store(workspace, readers, new, scheduler, within(progress, 0, 0.7))
        for imported, sha256 in zip(new, hashes, strict=True):
            imported.summary["sha256"] = sha256
        update = stack.enter_context(updating(workspace, scheduler))
        before = workspace.latest(kinds.LEDGER)
        if answers.get("simulated") != "mix":
            _ask_before_mixing(imports_of(before), new)
        ledger, interleaved = write_ledger(update, before, new, {}, within(progress, 0.7, 0.9))
        progress(0.9, "Looking for play that would count twice")
        if replacing := overlaps.settle(workspace, before, ledger, new, interleaved, answers.get("overlap")):
            ledger, _ = write_ledger(update, before, new, {}, within(progress, 0.9, 0.95))
        counts = [
            count | _receipt(imported)
            for imported, count in zip(new, import_counts(ledger, workspace.time_zone)[-len(new) :], strict=True)
        ]
        known = {imported.params["details"]["fingerprint"] for imported in imports_of(before)}
        new_rejects = any(one.summary["rejected"] and one.params["details"]["fingerprint"] not in known for one in new)
        if (
            before is None
            or any(count["rows_accepted"] for count in counts)
            or new_rejects
            or replacing
            or _knows_more(ledger, before)
        ):
            update.drafts += [*new, ledger]
            if replacing:
                update.follow(ledger, progress=within(progress, 0.95, 1))
            update.commit()
            before = workspace.get(kinds.LEDGER)
            for count, imported in zip(counts, imports_of(before)[-len(new) :], strict=True):
                count["id"] = imported.id
    return {name: sum(count[name] for count in counts) for name in ROW_COUNTS} | totals(before) | {"imports": counts}


def remove_import(workspace: Workspace, *, number: Import | int, progress: Progress = silent) -> LedgerResult:
    """Take one import out of the ledger, the saved sessions and the official figures.

    Rows that another import also holds still count, and rows that it replaced count again. Earlier sessions and runs
    keep the ledger that they were made from.
    """
    removed = workspace.get(kinds.IMPORT, number)
    with updating(workspace) as update:
        current = workspace.get(kinds.LEDGER)
        if removed not in imports_of(current):
            raise UserError(
                f"Import {removed.id} has been removed already.", command="egm imports list", page="quality"
            )
        replaced, at = current.summary["replaced"], imports_of(current).index(removed)
        if REPLACES_FILE in removed.files and replaced[at] and any(replaced[:at]):
            raise UserError(
                f"{removed.params['name']} replaced earlier play, and a later import has replaced it in turn. Without "
                "it, the earlier play would count beside the later.",
                "Remove the later import first, or the earlier one.",
            )
        # The new ledger must not rest on the import, or that could never be deleted.
        chain = current.chain()
        place = next(place for place, layer in enumerate(chain) if removed in layer.parents)
        before = chain[place - 1] if place else None
        left = [imported for imported in imports_of(current)[len(imports_of(before)) :] if imported != removed]
        ledger, _ = write_ledger(update, before, left, {"removed": removed.id}, within(progress, 0, 0.6))
        update.drafts.append(ledger)
        if ledger.summary["transactions"]:
            update.follow(ledger, progress=within(progress, 0.6, 1))
        update.commit()
        return workspace.get(kinds.LEDGER)


def _ask_before_mixing(earlier: Sequence[Import], new: Sequence[Import]) -> None:
    seen = frozenset[str]().union(*(imported.brings for imported in earlier))
    for imported in new if len(seen) < 2 else ():
        if len(seen := seen | imported.brings) == 2:
            own, other = (SIMULATED, REAL) if SIMULATED in imported.brings else (REAL, SIMULATED)
            raise Question(
                f"{imported.params['name']} holds {own} play, which would be added up with {other} play in every "
                "figure. To keep them apart, use another workspace, or first remove the other imports.",
                "simulated", {"mix": "Mix them, and mark every result as partly simulated"},
            )  # fmt: skip


def _knows_more(ledger: LedgerResult, before: LedgerResult) -> bool:
    """Whether copies of known rows brought something that the first copies lacked, such as cards."""
    recut = before in ledger.parents and len(Layers("stretches", [ledger.files]).touched(EVERYTHING).lane) > 0
    return recut or any(ledger.summary[name] != before.summary[name] for name in ("traits", "players", "stretches"))


def _receipt(imported: Import) -> dict[str, Any]:
    """The file's own totals, to hold against the operator's books, and the commonest reasons for rejected rows."""
    summary = imported.summary
    with pq.ParquetFile(imported.files[REJECTS_FILE], read_dictionary=["reason"]) as file:
        reasons = Counter(
            {row["values"]: row["counts"] for row in file.read(["reason"])["reason"].value_counts().to_pylist()}
        )
    return {
        "plays": summary["events"]["bet"] + summary["events"]["bonus"],
        "wagered": summary["staked"] / 100,
        "won": summary["won"] / 100 if "win" in summary["fields"] else None,
        "reasons": dict(reasons.most_common(8)),
    }


def _store(
    workspace: Workspace, readers: Sequence[LogReader], drafts: list[Import], scheduler: str | None, progress: Progress
) -> None:
    ledger = workspace.latest(kinds.LEDGER)
    has_cash = ledger is not None and "cash" in ledger.summary["traits"]
    if scheduler is None:
        for done, (reader, draft) in enumerate(zip(readers, drafts, strict=True)):
            share = within(progress, done / len(readers), (done + 1) / len(readers))
            draft.summary = parts.store_file(reader, draft.folder, has_cash, share)
    else:
        pieces = [(reader, draft.folder, has_cash) for reader, draft in zip(readers, drafts, strict=True)]
        for done, summary in enumerate(parallel.each(_store_remotely, pieces, scheduler)):
            drafts[done].summary = summary
            progress((done + 1) / len(readers), "Reading files on Dask")
    for draft in drafts:
        draft.brings = origins_in(read_names(draft.files[NAMES_FILE]))


def _store_remotely(piece: tuple[LogReader, Path, bool]) -> ImportSummary:
    if not piece[1].is_dir():
        raise UserError(f"A Dask worker cannot see {piece[1].parents[1]}.", "All workers must share that folder.")
    return parts.store_file(*piece)
