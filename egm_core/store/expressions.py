"""A user's SQL expression over one row. It is parsed and held to a list, so it can reach nothing and always ends."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from egm_core.errors import UserError
from egm_core.store.query import borrowed

LONGEST = 2_000  # characters
# fmt: off
FUNCTIONS = (
    "abs", "ceil", "ceiling", "floor", "round", "trunc", "sign", "sqrt", "cbrt", "exp", "ln", "log", "log2", "log10",
    "pow", "power", "mod", "sin", "cos", "tanh", "pi", "least", "greatest", "if", "ifnull", "nullif",
    "lower", "upper", "trim", "length", "left", "right", "substr", "substring", "contains", "starts_with", "ends_with",
    "date_part", "date_trunc", "date_diff", "epoch", "year", "quarter", "month", "week", "day", "dayofweek", "isodow",
    "hour", "minute", "second",
)
_OPERATORS = ("+", "-", "*", "/", "//", "%", "^", "**", "~~", "!~~", "~~*", "!~~*")  # the last four are LIKE
_PARTS = ("CONSTANT", "COLUMN_REF", "FUNCTION", "OPERATOR", "COMPARISON", "CONJUNCTION", "BETWEEN", "CASE", "CAST",
          "TYPE")
# fmt: on
_ONE_ROW = "It can use one session's columns, numbers, arithmetic, comparisons, CASE and these functions: "


@dataclass(frozen=True)
class Expression:
    sql: str  # as DuckDB writes it, with no comment
    columns: tuple[str, ...]


def parse(text: str, known: Iterable[str], what: str = "formula") -> Expression:
    """`text` as an expression over the `known` columns. `what` names it in messages."""
    spelled, found = {name.lower(): name for name in known}, _parsed(text, what)
    for name in found.columns:
        if name.lower() not in spelled:
            from difflib import get_close_matches

            near = " or ".join(spelled[one] for one in get_close_matches(name.lower(), spelled, 2))
            quoting = "Text goes in single quotes, and a column's name with spaces in double quotes."
            raise UserError(f"Sessions have no column {name}.", f"Did you mean {near}?" if near else quoting)
    return Expression(found.sql, tuple(dict.fromkeys(spelled[name.lower()] for name in found.columns)))


@lru_cache(maxsize=256)
def _parsed(text: str, what: str) -> Expression:
    if not text.strip() or len(text) > LONGEST:
        raise UserError(f"A {what} needs from 1 to {LONGEST:,} characters.")
    remedy = f"{_ONE_ROW}{', '.join(FUNCTIONS)}."
    with borrowed() as connection:
        ((written,),) = connection.execute(
            "SELECT json_serialize_sql(?, skip_null := true, skip_empty := true)", [f"SELECT {text}"]
        ).fetchall()
        try:
            tree = json.loads(written)
            parts = list(_parts(tree))
        except RecursionError:
            raise UserError(f"The {what} is nested too deeply.") from None
        if tree["error"]:
            raise UserError(f"The {what} cannot be read: {tree['error_message']}.")
        if not _is_one_expression(tree["statements"]):
            raise UserError(f"A {what} is one expression, with no name, comma, semicolon or FROM.", remedy)
        for part in parts:
            name = part.get("function_name", "")
            if part["class"] not in _PARTS or part.get("schema") or name.lower() not in ("", *FUNCTIONS, *_OPERATORS):
                raise UserError(f"A {what} cannot use {name or 'a ' + part['class'].lower()}.", remedy)
        ((sql,),) = connection.execute(
            "SELECT json_deserialize_sql(json_serialize_sql(?))", [f"SELECT {text}"]
        ).fetchall()
    columns = (".".join(part["column_names"]) for part in parts if part["class"] == "COLUMN_REF")
    return Expression(sql.removeprefix("SELECT "), tuple(columns))


def _is_one_expression(statements: list[Any]) -> bool:
    node = statements[0]["node"]
    return (
        len(statements) == 1
        and set(node) <= {"type", "cte_map", "select_list", "from_table", "aggregate_handling"}
        and node["aggregate_handling"] == "STANDARD_HANDLING"
        and node["from_table"]["type"] == "EMPTY"
        and len(node.get("select_list", ())) == 1
        and "alias" not in node["select_list"][0]
    )


def _parts(tree: Any) -> Iterator[Any]:
    if isinstance(tree, dict) and "class" in tree:
        yield tree
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _parts(branch)
