"""Cut the ledger into sessions, and read sessions and their rows back."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa

from egm_core import parallel
from egm_core.ledger import lanes
from egm_core.progress import Progress, silent
from egm_core.results.cards import stored_play
from egm_core.results.changes import touched
from egm_core.results.currency import currency_of
from egm_core.results.ledger import current_ledger, names_of, open_ledger, stretches_of
from egm_core.results.official import settings_of
from egm_core.results.sessions import DESCRIBING, Sessions, card_play, located, read_sessions, session_layers
from egm_core.sessions.features import FEATURES, partial_features
from egm_core.sessions.settings import credit_defaults
from egm_core.sessions.summary import PLAY_FILE
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

Outcome = TypeVar("Outcome")


def sessionize(
    workspace: Workspace,
    *,
    defaults: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Sessions:
    """Save the sessions of the current logs, with features and weak reasons.

    `settings` are those of `sessions.settings.SETTINGS`, such as `idle_seconds` and `min_credit`. One that is not
    given stays as it was last saved, or with `defaults` goes back to its default. Once personae are published, their
    own sessions and figures are brought up to date too, and other settings than theirs are a trial.
    """
    from egm_core.steps.updating import updating

    current_ledger(workspace)  # refuses before anything is written
    with updating(workspace, scheduler) as update:
        given = {name: value for name, value in settings.items() if value is not None}
        start = credit_defaults(currency_of(workspace).size) if defaults else saved_settings(workspace)
        update.follow(current_ledger(workspace), start | given, progress)
        update.commit()
        return workspace.get(kinds.SESSIONS)


def saved_settings(workspace: Workspace) -> dict[str, Any]:
    """The session settings last saved. With none, or if cash rows have since changed the rule, the currency's."""
    saved, cash = workspace.latest(kinds.SESSIONS), "cash" in current_ledger(workspace).summary["traits"]
    return (
        settings_of(saved) if saved and saved.params["cash"] == cash else credit_defaults(currency_of(workspace).size)
    )


def current_sessions(workspace: Workspace, number: Sessions | int | None = None) -> Sessions:
    """The set of sessions of that number, or the last saved."""
    return workspace.get(kinds.SESSIONS, number)


def load_sessions(result: Sessions, columns: Iterable[str] | None = None, *, weak: bool = False) -> pd.DataFrame:
    """The kept sessions, or with `weak` all of them. Each machine's come together, in order of time."""
    return read_sessions(result, columns, weak=weak).to_pandas()


def map_session_rows(
    workspace: Workspace,
    result: Sessions,
    function: Callable[[pd.DataFrame], Outcome],
    *,
    session_ids: Sequence[int] | None = None,
    first: int | None = None,
    cents: bool = False,
    scheduler: str | None = None,
) -> Iterator[Outcome]:
    """Apply `function` to the rows of these sessions (default: all kept ones), a shard of machines at a time.

    The rows come by session and then by `position`, from 0; `first` keeps only so many of each. Money is in
    currency units, or in whole `cents`, and `event` holds the codes of `logs.schema`.
    """
    from egm_core.sessions import rows  # loads Numba, which pages that only read sessions can do without
    from egm_core.sessions.rule import SessionRule

    stored = current_sessions(workspace, result).source(kinds.LEDGER)
    ledger, wanted = open_ledger(stored), rows.choose(located(result), session_ids, first)
    work = partial(rows.apply, function, ledger, SessionRule(**result.params), names_of(stored), cents)
    return parallel.each_shard(work, rows.by_shard(wanted, ledger), scheduler)


def session_rows(
    workspace: Workspace, result: Sessions, session_ids: Sequence[int], first: int | None = None, *, cents: bool = False
) -> pd.DataFrame:
    """The rows of a few sessions, in the form of `map_session_rows`."""
    frames = map_session_rows(workspace, result, lambda rows: rows, session_ids=session_ids, first=first, cents=cents)
    return pd.concat(frames, ignore_index=True)


def store_carded_play(workspace: Workspace, result: Sessions, features: Collection[str] = FEATURES) -> None:
    """Store these features of `carded_play`, unless that is done. Of what was stored, little is measured again."""
    from egm_core.sessions import building, cards  # these load Numba
    from egm_core.sessions.rule import SessionRule

    features = [name for name in FEATURES if name in features]
    stored, ledger = stored_play(workspace, result, features), result.source(kinds.LEDGER)
    if stored is not None and result in stored.parents:
        return
    source, rules = stretches_of(ledger).for_features(), SessionRule(**result.params)
    if stored is not None and source.serve(rules):
        earlier = cards.Earlier(stored.files, touched("stretches", stored.source(kinds.LEDGER), ledger))
        held = lanes.shards(stored.summary["rows"], building.SHARD_STRETCHES)
        shards = max(source.shards(rules, earlier.changed), held, key=len)
    else:
        earlier, shards = None, source.shards(rules)
    columns = [*DESCRIBING, *features]
    work = partial(cards.play_in, source, rules, names_of(ledger), session_layers(result), earlier, columns)
    with workspace.draft(kinds.CARD_PLAY, [result], {}) as draft:
        with lanes.Writer(draft.folder / PLAY_FILE) as writer:
            for piece in parallel.each_shard(work, shards):
                writer.write(piece)
        draft.summary = {"rows": lanes.count(draft.folder / PLAY_FILE), "features": features}
        workspace.commit(draft)


def carded_play(workspace: Workspace, result: Sessions, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """Every carded row, in these columns or all of `load_sessions`, so that each card has exactly its own money.

    There is a row for each card in each session, weak ones too, and for each run of carded orphans,
    whose `session_id` is missing.
    """
    names = list(columns or [*DESCRIBING, *FEATURES])
    stored = stored_play(workspace, result, set(names).difference(DESCRIBING))
    if stored is not None and result in stored.parents:
        file = stored.files[PLAY_FILE]
        pieces = parallel.each(lambda batch: lanes.read_batch(file, batch, names), lanes.batches(file))
    else:
        pieces = card_play(result, bool(partial_features(columns or result.summary["features"])))
    table = pa.concat_tables(piece.select(columns or piece.column_names) for piece in pieces)
    return table.to_pandas(split_blocks=True, self_destruct=True).astype({"session_id": "Int64"})
