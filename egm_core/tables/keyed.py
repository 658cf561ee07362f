"""A user's table as one row for each key, with an account of what did not fit."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from egm_core import wording
from egm_core.errors import UserError
from egm_core.tables import columns
from egm_core.tables.reading import UserTable

LISTED = 5
# fmt: off
_KEY_NAMES = {
    "venue_id": (*columns.VENUE_NAMES, "venuecode", "sitecode", "sitename", "id"),
    "machine_id": (*columns.id_names("machine_id", "machine", "machinenumber", "egmid", "egm", "terminalid"), "id"),
    "game_id": (*columns.id_names("game_id", "game", "gamename", "title", "theme"), "id"),
    "player_id": columns.PLAYER_NAMES,
    "session_id": ("sessionid", "session", "id"),
}
# fmt: on


@dataclass(frozen=True)
class Keyed:
    frame: pd.DataFrame  # by key
    unmatched: list[str]  # keys that the logs do not have
    repeated: list[str]  # keys on several rows
    conflicting: list[str]  # those of them whose rows disagree
    notes: list[str]


def keyed(table: UserTable, field: str, known: pd.Index, key: str | None, wanted: Iterable[str] = ()) -> Keyed:
    """`known` are the ids in the logs, `key` the column that holds them, and `wanted` the columns to take."""
    frame, notes, thing = table.frame, list(table.notes), field.removesuffix("_id")
    found = columns.named(frame, key) if key else columns.find(frame, _KEY_NAMES[field])
    if found is None:
        cause = f"No column is known to name the {thing}. The columns are: {', '.join(frame.columns)}."
        raise UserError(cause, f"Rename it to {field}, or choose it.", option="--key COLUMN")
    chosen = columns.all_named(frame, list(wanted))
    names = [name for name in frame if name != found and (name in chosen if chosen else frame[name].notna().any())]
    if not names:
        raise UserError(f"The table has nothing to attach beside {found}.")
    keys = ids_in(table.written[found], frame.index)
    if keys.isna().any():
        notes.append(f"Left out for want of a {thing}: {listed(f'line {line}' for line in keys.index[keys.isna()])}.")
    if mended := respelled(pd.Index(keys.dropna().unique()), known):
        keys = keys.map(mended).fillna(keys)
        notes.append(f"Matched despite case or leading zeros: {listed(f'{a} as {b}' for a, b in mended.items())}.")
    groups = frame[names].groupby(keys, sort=False)
    sizes, disagree = groups.size(), groups.nunique() > 1
    repeated, conflicting = list(sizes.index[sizes > 1]), list(disagree.index[disagree.any(axis=1)])
    unmatched = list(sizes.index.difference(known, sort=False))
    if len(unmatched) == len(sizes) and (len(known) or sizes.empty):
        cause = f"No {thing} in the column {found} is in the logs. It has {listed(unmatched) or 'none'}"
        raise UserError(
            f"{cause}; they have {listed(known) or 'none'}.",
            "Write the ids as the logs do, or choose another column.",
            option="--key COLUMN",
        )
    if agreeing := list(sizes.index[(sizes > 1) & ~disagree.any(axis=1)]):
        notes.append(f"Repeated with the same values, and counted once: {listed(agreeing)}.")
    if conflicting:
        where = ", ".join(disagree.columns[disagree.any()])
        notes.append(f"Repeated with different values, so left empty in {where}: {listed(conflicting)}.")
    if unmatched:
        notes.append(
            f"Unmatched, and kept for later logs: {wording.count(len(unmatched), thing)}, {listed(unmatched)}."
        )
    return Keyed(groups.first().mask(disagree).rename_axis(field), unmatched, repeated, conflicting, notes)


def listed(items: Iterable[object]) -> str:
    """The first few, and how many more."""
    items = list(items)
    return ", ".join(map(str, items[:LISTED])) + f" and {len(items) - LISTED:,} more" * (len(items) > LISTED)


def ids_in(cells: pa.ChunkedArray, lines: pd.Index) -> pd.Series:
    """As a log's are read: 1.10 is not 1.1."""
    from egm_core.logs.values.ids import parse_ids

    ids, _ = parse_ids(cells.combine_chunks(), lines.to_numpy())
    return ids.dictionary_decode().to_pandas().astype("str").set_axis(lines)


def respelled(keys: pd.Index, known: pd.Index) -> dict[str, str]:
    """The ids that a spreadsheet or a typist has changed, where only one can be meant."""

    def by_loose(ids: pd.Index) -> pd.Series:
        return pd.Series(ids, ids.astype("str").str.casefold().str.replace(r"^0*(\d+)(\.0)?$", r"\1", regex=True))

    written, logged = by_loose(keys.difference(known)), by_loose(known)
    logged = logged[~logged.index.duplicated(keep=False) & ~logged.isin(keys)]
    written = written[written.index.isin(logged.index)]
    return dict(zip(written, logged[written.index], strict=True))
