"""Define a feature by a formula."""

import re
from collections.abc import Mapping
from typing import Any, TypedDict

import duckdb

from egm_core import wording
from egm_core.errors import UserError
from egm_core.results.attached import own_columns
from egm_core.results.formulas import TOPIC, Formula, formulas_of, value_of
from egm_core.sessions.derived import DERIVED
from egm_core.sessions.features import FEATURES, require
from egm_core.sql.breakdowns import RESERVED
from egm_core.sql.dictionary import tables
from egm_core.sql.model import Model
from egm_core.sql.rows import Rows
from egm_core.store import expressions, kinds
from egm_core.store.query import query
from egm_core.store.workspace import Workspace

OWN_LOCK = "own-columns"
MOST_FORMULAS = 100
UNITS = {"number": "", "money": "$", "seconds": "s", "share": "share"}
_NUMBERS = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)|BOOLEAN")


class Tried(TypedDict):
    sessions: int  # the kept ones
    unavailable: int  # those of them for which it has no value
    median: float | None


def add_feature(
    workspace: Workspace, name: str, formula: str, *, unit: str = "number", seen: Mapping[str, Any] | None = None
) -> Tried:
    """Make `formula`, a SQL expression over a session's columns, a feature of every session, or change one.

    `unit` is number, money, seconds or share. `seen` is as for `Workspace.save`.
    """
    name = name.strip()
    if not re.fullmatch(r"[^\W\d]\w{0,59}", name):
        raise UserError("A feature's name is up to 60 letters, digits and underscores, such as loss_per_hour.")
    if unit not in UNITS:
        raise UserError(f"There is no unit {unit}.", f"Choose from: {', '.join(UNITS)}.")
    with workspace.exclusive(OWN_LOCK):
        rows, formulas = Rows(workspace), formulas_of(workspace)
        if rows.sessions is None:
            raise kinds.SESSIONS.missing()
        others = [other for other in column_names(workspace) if other != name or name not in formulas]
        if name.lower() in map(str.lower, others) or name.lower() in _reserved():
            raise UserError(f"The name {name} is taken, by a column or by SQL.", "Choose another.")
        if name not in formulas and len(formulas) >= MOST_FORMULAS:
            raise UserError(f"There can be {MOST_FORMULAS} formulas at most.", "Remove one.")
        refuse_if_used(workspace, name, "be changed")
        parsed = expressions.parse(formula, [one.name for one in Model(rows).columns["sessions"] if one.name != name])
        if not parsed.columns:
            raise UserError("The formula uses no column, so it is the same for every session.")
        require([column for column in parsed.columns if column in FEATURES], rows.sessions.summary["traits"])
        made = Formula(text=formula.strip(), sql=parsed.sql, columns=list(parsed.columns), unit=UNITS[unit])
        tried = _tried(rows, made)
        workspace.save(TOPIC, name, made, seen=seen)
    return tried


def describe(name: str, unit: str, tried: Tried) -> str:
    lacking = f" It has no value for {tried['unavailable']:,} of them." if tried["unavailable"] else ""
    median = wording.quantity(tried["median"], UNITS[unit])
    return f"Saved {name}. Its median over {wording.count(tried['sessions'], 'kept session')} is {median}.{lacking}"


def remove_feature(workspace: Workspace, name: str) -> None:
    """Runs and published personae that use it keep their own copy."""
    with workspace.exclusive(OWN_LOCK):
        if name not in (formulas := formulas_of(workspace)):
            raise UserError(f"There is no formula {name}.", f"The formulas are: {', '.join(formulas) or 'none yet'}.")
        refuse_if_used(workspace, name, "be removed")
        workspace.save(TOPIC, name, None)


def column_names(workspace: Workspace) -> list[str]:
    """Every name that is in use for a column of a session or of a player, or for a breakdown."""
    built_in = [column.name for table in ("sessions", "players") for column in tables()[table].columns]
    return [*built_in, *DERIVED, *RESERVED, "session", "weight", *own_columns(workspace), *formulas_of(workspace)]


def refuse_if_used(workspace: Workspace, column: str, change: str) -> None:
    for name, formula in formulas_of(workspace).items():
        if column in formula["columns"]:
            raise UserError(
                f"{column} cannot {change}, since the formula {name} uses it.", "Remove that formula first."
            )


def _reserved() -> set[str]:
    return set(query("FROM duckdb_keywords() WHERE keyword_category = 'reserved'")["keyword_name"])


def _tried(rows: Rows, formula: Formula) -> Tried:
    with Model(rows, [*formula["columns"], "weak_reason"]).connect() as connection:
        try:
            kind = str(connection.sql(f"SELECT {formula['sql']} FROM sessions").types[0])
            if not _NUMBERS.fullmatch(kind):
                raise UserError(f"The formula gives {kind}, and a feature is a number.")
            values = connection.sql(f"SELECT {value_of(formula)} AS x FROM sessions WHERE weak_reason IS NULL")
            ((sessions, known, median),) = values.aggregate("count(*), count(x), median(x)").fetchall()
        except duckdb.Error as error:
            raise UserError(f"The formula cannot be worked out. {str(error).splitlines()[0]}") from None
    if sessions and not known:
        raise UserError("The formula has no value for any session.", "Look for a division by zero, or an empty column.")
    return {"sessions": sessions, "unavailable": sessions - known, "median": median}
