"""The venues and machines that a user names, and the day on which each changed.

`spots` has a row for each `machine` at each `venue`. Either is empty text where the logs do not name it.
"""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from difflib import get_close_matches

import pandas as pd

from egm_core.effects.findings import EPOCH
from egm_core.errors import UserError
from egm_core.logs.names import simplify

Places = str | Sequence[str] | Mapping[str, str | date]
LISTED = 8


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:LISTED]) + f" and {len(names) - LISTED:,} more" * (len(names) > LISTED)


def checked_day(day: str | date) -> date:
    try:
        return day.date() if isinstance(day, datetime) else date.fromisoformat(str(day).strip())
    except ValueError:
        raise UserError(f"“{day}” is not a date.", "Write it as year-month-day, such as 2025-02-01.") from None


def items_of(places: Places, spots: pd.DataFrame) -> list[str]:
    """One for each place, as `V1`, `region=North` or `V2@2025-03-01`. Commas divide them, unless in a name."""
    if isinstance(places, Mapping):
        return [f"{name}@{checked_day(day)}" for name, day in places.items()]
    known = {*spots["venue"], *spots["machine"]}
    known |= {f"{column}={value}" for column in spots for value in spots[column].dropna().unique()}
    items = []
    for text in map(str, [places] if isinstance(places, str) else places):
        items += [text] if known & {text, text.rpartition("@")[0]} else [part.strip() for part in text.split(",")]
    return list(dict.fromkeys(filter(None, items)))


def starts_of(items: Sequence[str], spots: pd.DataFrame, day: date | None) -> pd.Series:
    """The number of the day on which each spot changed, which is `day` unless its item has another. Else NaN."""
    venues, machines = set(spots["venue"]) - {""}, set(spots["machine"]) - {""}
    pairs = [
        (item, "") if item in venues or item in machines or "@" not in item else item.rsplit("@", 1) for item in items
    ]
    names = {name.strip() for name, _ in pairs} & (venues | machines)
    # Venues and machines may both be numbered from 1.
    order = ("machine", "venue") if names <= machines and not names <= venues else ("venue", "machine")
    starts = pd.Series(float("nan"), spots.index)
    for name, own in pairs:
        if (start := checked_day(own) if own else day) is None:
            raise UserError(f"There is no date for {name}.", "Give the first day of the change.", option="--date")
        chosen, number = _named(name.strip(), spots, order), (start - EPOCH).days
        if (starts[chosen].dropna() != number).any():
            raise UserError(f"{name} is given two dates.", "Give each venue or machine one.")
        starts[chosen] = number
    return starts


def _named(name: str, spots: pd.DataFrame, order: Sequence[str]) -> pd.Series:
    for column in order:
        if name and (found := spots[column] == name).any():
            return found
    heading, equals, value = (part.strip() for part in name.partition("="))
    if not equals:
        raise _unknown("venue or machine", name, [*spots["venue"].unique(), *spots["machine"].unique()])
    columns = {simplify(str(column)): column for column in spots}
    if (column := columns.get(simplify(heading.removesuffix("_id")), columns.get(simplify(heading), ""))) == "":
        raise _unknown("column of venues or machines", heading, list(spots))
    if not value or not (found := spots[column] == value).any():
        raise _unknown(column, value, list(spots[column].dropna().unique()))
    return found


def _unknown(what: str, name: str, known: Sequence[str]) -> UserError:
    by_key = {simplify(one): one for one in known if one}
    close = [by_key[key] for key in get_close_matches(simplify(name), by_key, 1 if simplify(name) in by_key else 3)]
    remedy = f"Did you mean {' or '.join(close)}?" if close else f"They have: {listed([*by_key.values()]) or 'none'}."
    return UserError(f"The sessions have no {what} “{name}”.", remedy)
