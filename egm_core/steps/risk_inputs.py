"""Users' files of player ratings and card links; and how these, screens and tables of players are opened."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from egm_core.errors import UserError
from egm_core.logs.mapping import header_key
from egm_core.origins import origins_of
from egm_core.progress import Progress, silent
from egm_core.results.currency import require_one_currency
from egm_core.results.risk import Links, Ratings, current_links, read_frame, saved_reading, write
from egm_core.risk.inputs import InputFile, read_links, resolve_links
from egm_core.risk.overlap import combine
from egm_core.risk.ratings import currencies_of, read_ratings
from egm_core.risk.settings import DATE_ORDER
from egm_core.risk.summary import LinksParams, RatingsParams
from egm_core.store import kinds, upkeep
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace
from egm_core.tables import columns
from egm_core.tables.reading import read_table

Names = Mapping[str, str] | None
SCREEN_ANSWERS = "screen_answers"  # a topic of the journal
UNDONE_FILES = 7  # so many files of ratings can be taken back by deleting their results
_FOR_ONE_FILE = ("overlap", "simulated", "copies", "sheet")  # answers that say nothing of the next


@contextmanager
def reading(
    workspace: Workspace, path: str | Path, mapping: Names = None, date_order: str | None = None, answers: Names = None
) -> Iterator[InputFile]:
    """A user's table. A complaint or a question about it inside the block names the file."""
    answers = {**(answers or {}), **({"date_order": DATE_ORDER.check(date_order)} if date_order else {})}
    table = read_table(path, answers=answers)
    try:
        file = InputFile(table.frame, table.written, workspace.time_zone, dict(mapping or {}), answers, table.notes)
        file.leave_out_subheadings()
        yield file
    except UserError as error:
        error.cause = f"{Path(path).name}: {error.cause}"
        raise error from None


@contextmanager
def remembering(workspace: Workspace, file: InputFile, label: str | None) -> Iterator[None]:
    """Read screens with the answers saved for their header, and save them in turn if the block ends well."""
    name = screens_header(file.written.column_names, label)
    saved = workspace.saved(SCREEN_ANSWERS).get(name, {})
    file.settled = dict(saved) if file.answers.get("saved") != "forget" else {}
    if order := file.answers.get("date_order") or file.settled.get("date_order"):
        file.answers["date_order"] = file.settled["date_order"] = order
    yield
    if file.settled != saved:
        workspace.save(SCREEN_ANSWERS, name, file.settled or None)


def screens_header(header: Sequence[str], label: str | None) -> str:
    return header_key((*header, label or ""))


def add_ratings(
    workspace: Workspace,
    *,
    file: str | Path,
    mapping: Names = None,
    date_order: str | None = None,
    answers: Names = None,
    replace: bool = False,
    progress: Progress = silent,
) -> Ratings:
    """Add a file of player ratings to the earlier ones, or with `replace` start again from it.

    `mapping` gives the column of any field of `risk.ratings.FIELDS` whose name is not a usual one, and `answers` are
    to questions that an earlier try raised. Both are kept for later files with the same header.
    """
    progress(0, "Reading the ratings")
    with workspace.exclusive("ratings"), reading(workspace, file, mapping, date_order, answers) as table:
        earlier, header = None if replace else workspace.latest(kinds.RISK_RATINGS), list(table.rows)
        if earlier:
            saved_mapping, saved_answers = saved_reading(workspace, header)
            table.mapping = saved_mapping if mapping is None else table.mapping
            table.answers = saved_answers | table.answers
        read = len(table.rows)
        new, found = read_ratings(table)
        combined = combine(read_frame(earlier, "ratings") if earlier else new.iloc[:0], new, table)
        rated, zone = combined.ratings, workspace.time_zone
        currencies = currencies_of(rated["currency"].dropna().unique())
        require_one_currency(workspace, [(Path(file).name, currencies)], without=kinds.RISK_RATINGS)
        kept = {key: answer for key, answer in table.answers.items() if key not in _FOR_ONE_FILE}
        params = RatingsParams(file=Path(file).name, columns=found, header=header, mapping=table.mapping, answers=kept)
        with workspace.draft(kinds.RISK_RATINGS, [], params, origins_of(rated["player_id"].unique())) as draft:
            draft.summary = {
                "read": read,
                "added": combined.added,
                "replaced": combined.replaced,
                "notes": table.notes,
                "ratings": len(rated),
                "players": rated["player_id"].nunique(),
                "net_loss": round(rated["net_loss"].sum(min_count=1), 2),
                "without_stake": int(rated["mean_stake"].isna().sum()),
                "without_loss": int(rated["net_loss"].isna().sum()),
                "currency": next(iter(currencies), None),
                "currencies": currencies,
                "first": str(rated["start"].min().tz_convert(zone).date()),
                "last": str(rated["end"].max().tz_convert(zone).date()),
            }
            write(draft, ratings=rated)
            result = workspace.commit(draft)
    if _superseded(workspace.results()):
        upkeep.delete(workspace, _superseded)
    return result


def _superseded(results: list[AnyResult]) -> list[AnyResult]:
    """Each result holds all the ratings so far, so one that a later one continues is not needed for its rows.

    It stays if something rests on it, if it has a header's last mapping, or if the next file replaced some of its rows.
    """
    rated, needed = [one for one in results if one.kind == kinds.RISK_RATINGS], {p for r in results for p in r.parents}
    needed |= {*{tuple(one.params.get("header", ())): one for one in rated}.values(), *rated[-1 - UNDONE_FILES :]}
    continuing = [one.summary["ratings"] > one.summary["added"] and not one.summary.get("replaced") for one in rated]
    return [one for place, one in enumerate(rated) if one not in needed and all(continuing[place : place + 2])]


def link_cards(
    workspace: Workspace, *, file: str | Path, answers: Names = None, replace: bool = False, progress: Progress = silent
) -> Links:
    """Add a table of `old_card` and `new_card`, or of `card_id` and `player_id`, to the earlier links."""
    with workspace.exclusive("links"), reading(workspace, file, answers=answers) as table:
        links = resolve_links(pd.concat([None if replace else current_links(workspace), read_links(table)]))
        with workspace.draft(kinds.RISK_LINKS, [], LinksParams(file=Path(file).name)) as draft:
            write(draft, links=links)
            draft.summary = {"cards": len(links), "players": links["player"].nunique(), "notes": table.notes}
            return workspace.commit(draft)


def closing_time(workspace: Workspace, date: str) -> pd.Timestamp:
    """The end of a day such as 2025-12-31, in the workspace's time zone."""
    try:
        day = pd.Series([pd.to_datetime(date, format="%Y-%m-%d").date().isoformat()], name="date")
    except ValueError:
        raise UserError(f"Write the date as year-month-day, such as 2025-12-31, not {date}.") from None
    return columns.closing_times(day, workspace.time_zone, None).iloc[0]
