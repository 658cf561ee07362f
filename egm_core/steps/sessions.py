"""Cut the log into sessions, and read sessions and their rows back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from egm_core import parallel
from egm_core.progress import Progress, silent
from egm_core.results.ledger import current_ledger, names_of, open_ledger, stretches_of
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

Outcome = TypeVar("Outcome")
SESSIONS_FILE = "sessions.parquet"


def sessionize(
    workspace: Workspace, *, scheduler: str | None = None, progress: Progress = silent, **settings: Any
) -> AnyResult:
    """Save a new set of sessions, with features and weak reasons, from the current log.

    `settings` are those of `sessions.settings.SETTINGS`, such as `idle_seconds` and `min_credit`.
    """
    from egm_core.sessions import building  # loads Numba, which pages that only read sessions can do without
    from egm_core.sessions.rule import SessionRule

    log = current_ledger(workspace)
    rules = SessionRule.for_log("cash" in log.summary["traits"], **settings)
    source = stretches_of(log)
    with workspace.draft(kinds.SESSIONS, [log], asdict(rules)) as draft:
        funnel = building.write_sessions(
            source, rules, names_of(log), draft.folder / SESSIONS_FILE, scheduler, progress
        )
        draft.summary = funnel | {name: log.summary[name] for name in ("traits", "simulated")}
        return workspace.commit(draft)


def current_sessions(workspace: Workspace, number: int | None = None) -> AnyResult:
    """The set of sessions of that number, or the latest."""
    return workspace.get(kinds.SESSIONS, number)


def load_sessions(result: AnyResult, columns: Iterable[str] | None = None, *, weak: bool = False) -> pd.DataFrame:
    """The kept sessions, or with `weak` all of them, ordered by the column `session_id`."""
    with pq.ParquetFile(result.folder / SESSIONS_FILE) as file:
        public = [name for name in file.schema_arrow.names if name not in ("lane", "first_row")]
        names = list(dict.fromkeys(["session_id", *(public if columns is None else columns)]))
        table = file.read(list(dict.fromkeys([*names, "weak_reason"])))
    return (table if weak else table.filter(pc.is_null(table["weak_reason"]))).select(names).to_pandas()


def map_session_rows(
    workspace: Workspace,
    result: AnyResult,
    function: Callable[[pd.DataFrame], Outcome],
    *,
    session_ids: Sequence[int] | None = None,
    first: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Outcome]:
    """Apply `function` to the rows of these sessions (default: all kept ones), a shard of machines at a time.

    The rows come by session and then by `position`, from 0; `first` keeps only so many of each. Money is in
    cents, and `event` holds the codes of `logs.schema`.
    """
    from egm_core.sessions import rows

    log = result.source(kinds.LEDGER)
    ledger = open_ledger(log)
    wanted = rows.choose(rows.locate(result.folder / SESSIONS_FILE), session_ids, first)
    work = partial(rows.apply, function, ledger, names_of(log))
    return parallel.each(work, rows.by_shard(wanted, ledger), scheduler)


def session_rows(
    workspace: Workspace, result: AnyResult, session_ids: Sequence[int], first: int | None = None
) -> pd.DataFrame:
    """The rows of a few sessions, in the form of `map_session_rows`."""
    frames = map_session_rows(workspace, result, lambda rows: rows, session_ids=session_ids, first=first)
    return pd.concat(frames, ignore_index=True)


def carded_play(workspace: Workspace, result: AnyResult) -> pd.DataFrame:
    """Every carded row, in the columns of `load_sessions`, so that each card has exactly its own money.

    There is a row for each card in each session, weak ones too, and for each run of carded orphans,
    whose `session_id` is missing.
    """
    from egm_core.sessions import building
    from egm_core.sessions.rule import SessionRule

    log, rules = result.source(kinds.LEDGER), SessionRule(**result.params)
    source, tables, before = stretches_of(log), [], 0
    for table, sessions in parallel.each(
        partial(building.card_play, source, rules, names_of(log)), source.shards(rules)
    ):
        tables.append(table.set_column(0, "session_id", pc.add(table["session_id"], before)))
        before += sessions
    return pa.concat_tables(tables).to_pandas().astype({"session_id": "Int64"})


def outdated(workspace: Workspace, result: AnyResult) -> bool:
    """Whether a set of sessions, or a result that rests on one, has been overtaken by new logs or thresholds."""
    sessions = result if result.kind == kinds.SESSIONS else result.source(kinds.SESSIONS)
    return sessions != workspace.latest(kinds.SESSIONS) or sessions.source(kinds.LEDGER) != workspace.latest(
        kinds.LEDGER
    )
