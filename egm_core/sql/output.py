"""An answer's table as a DataFrame, as the cells of a file, as JSON values and as text."""

from datetime import datetime
from decimal import Decimal
from typing import Any

import pandas as pd
import pyarrow as pa

from egm_core.store.records import to_json

WIDEST_COLUMN = 80  # a longer cell is whole, but does not widen the others
_NULLABLE = {
    **{getattr(pa, f"int{bits}")(): pd.Int64Dtype() for bits in (8, 16, 32, 64)},
    **{getattr(pa, f"uint{bits}")(): pd.UInt64Dtype() for bits in (8, 16, 32, 64)},
    pa.bool_(): pd.BooleanDtype(),
}


def to_frame(table: pa.Table) -> pd.DataFrame:
    """As pandas would have it, except that whole numbers stay whole beside a NULL."""
    found = table.to_pandas(date_as_object=False)
    for field in table.schema:
        if field.type in _NULLABLE and table[field.name].null_count:
            found[field.name] = table[field.name].to_pandas(types_mapper=_NULLABLE.get)
    return found


def to_cells(table: pa.Table, dates: bool = False) -> pd.DataFrame:
    """With the same types for every piece of an answer. What no cell holds, such as a list, becomes text."""
    types = {**_NULLABLE, pa.date32(): pd.ArrowDtype(pa.date32())}
    for position, field in enumerate(table.schema):
        kept = (pa.types.is_floating, pa.types.is_string, pa.types.is_large_string, pa.types.is_timestamp)
        if field.type in (types if dates else _NULLABLE) or any(test(field.type) for test in kept):
            continue
        values = map(_plain, table[position].to_pylist())
        text = [value if value is None or isinstance(value, str) else to_json(value) for value in values]
        table = table.set_column(position, field.name, pa.array(text, pa.string()))
    return table.to_pandas(types_mapper=types.get)


def to_rows(table: pa.Table) -> list[list[Any]]:
    return [list(map(_plain, row)) for row in zip(*(column.to_pylist() for column in table.columns), strict=True)]


def to_text(table: pa.Table) -> str:
    """Aligned columns for a terminal, with numbers to the right."""
    columns = []
    for field, values in zip(table.schema, table.columns, strict=True):
        cells = [field.name, *map(_cell, values.to_pylist())]
        width = min(max(map(len, cells)), WIDEST_COLUMN)
        number = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
        columns.append([cell.rjust(width) if number else cell.ljust(width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"  # a sum of money shows its cents, and not its rounding error
    text = "" if value is None else str(value if isinstance(value, datetime) else _plain(value))
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
