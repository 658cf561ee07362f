"""Find and read the columns of a user's table, whose index holds the lines of its file."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from egm_core.errors import UserError
from egm_core.logs.names import FIELDS, simplify
from egm_core.tables.values import Answers, as_numbers, as_times


def id_names(field: str, *first: str) -> tuple[str, ...]:
    """What a table may call an id: these names, and then those that logs use."""
    vague = ("account", "customer", "user")  # in a table of players, these may as well hold a type or a yes
    of_logs = (name for name in FIELDS[field].synonyms.split() if name not in vague)
    return tuple(dict.fromkeys((simplify(field), *first, *of_logs)))


PLAYER_NAMES = (*id_names(
    "player_id", "player", "playername", "playernumber", "cardid", "card", "cardnumber", "memberid", "member",
    "patronid", "patron", "customerid", "accountid", "userid", "username", "participantid", "participant", "pptid",
    "respondentid", "personid",
), "id")  # fmt: skip
VENUE_NAMES = id_names("venue_id", "venue", "venuename", "site", "siteid", "property", "casino", "location")


def find(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    """The column with the first of these names, whatever its case, spaces or punctuation."""
    for name in names:
        found = [column for column in table.columns if simplify(column) == name]
        if len(found) > 1:
            raise UserError(f"Two columns have the same name, {found[0]} and {found[1]}.", "Remove one.")
        if found:
            return found[0]
    return None


def named(table: pd.DataFrame, name: str) -> str:
    """The column that a user named."""
    column = name if name in table else find(table, [simplify(name)])
    if column is None:
        raise UserError(f"There is no column {name}.", f"The columns are: {', '.join(table.columns)}.")
    return column


def all_named(table: pd.DataFrame, names: str | Sequence[str]) -> set[str]:
    """The columns meant by names, or by lists of names with commas between."""
    names = [names] if isinstance(names, str) else names
    parts = [part for name in names for part in ([name] if name in table else name.split(","))]
    return {named(table, part) for part in parts if part.strip()}


def match(table: pd.DataFrame, fields: Mapping[str, Iterable[str]], given: Mapping[str, str]) -> dict[str, str]:
    """Each field's column: the one given, else one with a usual name. Fields without a column are left out."""
    for field in given:
        if field not in fields:
            raise UserError(f"There is no field {field} to map.", f"The fields are: {', '.join(fields)}.")
    columns = {field: named(table, name) for field, name in given.items()}
    for field, names in fields.items():
        if field not in columns and (column := find(table.drop(columns=list(columns.values())), names)):
            columns[field] = column
    return columns


def with_joined(table: pd.DataFrame, given: Mapping[str, str]) -> pd.DataFrame:
    """The table with a column for each mapping such as `Date+Time`, which joins two."""
    joined = {}
    for name in given.values():
        if "+" in name and name not in table:
            day, time = (texts(table[named(table, part)]) for part in name.split("+", 1))
            joined[name] = day + " " + time
    return table.assign(**joined)


def require(table: pd.DataFrame, columns: Mapping[str, str], field: str) -> str:
    if field not in columns:
        raise UserError(
            f"No column is known to hold the {field}. The columns are: {', '.join(table.columns)}.",
            f"Rename it to {field}, or choose it.",
            option=f"--map {field}=COLUMN",
        )
    return columns[field]


def texts(column: pd.Series) -> pd.Series:
    """Trimmed text, missing where empty. A spreadsheet's 1001.0 is the 1001 of a log."""
    if pd.api.types.is_float_dtype(column) and (column.dropna() % 1 == 0).all():
        column = column.astype("Int64")
    text = column.astype("str").str.strip()
    return text.mask(text == "")


def refuse(column: pd.Series, wrong: pd.Series, problem: str) -> None:
    """Stop at the first wrong cell, if there is one."""
    if wrong.any():
        value = texts(column[wrong]).iloc[0]
        cell = "is empty" if pd.isna(value) else f"is “{value}”"
        others = f" {wrong.sum() - 1:,} more lines are like it." if wrong.sum() > 2 else ""
        raise UserError(f"Line {column[wrong].index[0]}: {column.name} {cell}, {problem}.{others}")


def identifiers(column: pd.Series) -> pd.Series:
    ids = texts(column)
    refuse(column, ids.isna(), "but every row needs an id")
    return ids


def numbers(column: pd.Series) -> pd.Series:
    """Empty cells are NaN. Any other cell that is no number is refused."""
    values = as_numbers(column).astype(float)
    unread = column[~values.abs().lt(float("inf"))]
    refuse(unread, texts(unread).notna(), "which is not a number")
    return values


def times(column: pd.Series, time_zone: str, date_order: str | None, answers: Answers = None) -> pd.Series:
    values = as_times(column, time_zone, date_order, answers)
    unread = column[values.isna()]
    refuse(unread, texts(unread).notna(), "which is not a date")
    return values.dt.as_unit("us")


def closing_times(column: pd.Series, time_zone: str, date_order: str | None, answers: Answers = None) -> pd.Series:
    """Times at which a window ends. A date without a time takes in the whole of that day."""
    values = times(column, time_zone, date_order, answers)
    local = values.dt.tz_convert(time_zone).dt.tz_localize(None)
    day_end = (local + pd.Timedelta(seconds=86_399)).dt.tz_localize(
        time_zone, ambiguous=False, nonexistent="shift_backward"
    )
    return values.mask(local == local.dt.normalize(), day_end.dt.tz_convert("UTC"))
