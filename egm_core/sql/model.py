"""The tables of the dictionary over one workspace. A table's files are read only when a query scans it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.results.attached import LOGS
from egm_core.results.formulas import as_feature, value_of
from egm_core.sessions.features import FEATURES
from egm_core.sql.dictionary import ARROW_TYPES, Column, tables
from egm_core.sql.rows import Rows
from egm_core.store.query import borrowed, connect, quoted

BATCH_ROWS = 100_000


class Model:
    """`sessions` has every stored column or, which is quicker, only its id, its start and the columns in `only`."""

    def __init__(self, rows: Rows, only: Collection[str] | None = None) -> None:
        self.rows, self.columns = rows, {name: list(table.columns) for name, table in tables().items()}
        for own in rows.own.values():
            source = "Kept from your logs" if own.of == LOGS else f"From your table of {own.of}"
            for table in {"sessions", own.of} & {"sessions", "players"}:
                self.columns[table].append(Column(own.name, own.type, f"{source}."))
        added_since = set(FEATURES).difference(rows.sessions.summary["features"] if rows.sessions else FEATURES)
        known = {one.name: one for one in self.columns["sessions"] if one.name not in added_since}
        for name, formula in rows.formulas.items():
            if known.keys() >= set(formula["columns"]):
                meaning = as_feature(name, formula).explanation
                known[name] = Column(name, "DOUBLE", meaning, value_of(formula), tuple(formula["columns"]))
        wanted = {"session_id", "start", *(known if only is None else only)}
        for one in reversed(known.values()):
            wanted.update(one.needs if one.name in wanted else ())
        self.columns["sessions"] = [one for one in known.values() if one.name in wanted]

    @contextmanager
    def connect(self, query: str | None = None, **settings: Any) -> Iterator[duckdb.DuckDBPyConnection]:
        """A database in memory with a view for each table, or each that a query names, in the workspace's time zone."""
        failures: list[Exception] = []
        with connect(**settings) if settings else borrowed() as connection:
            connection.execute(f"SET GLOBAL TimeZone = {quoted(self.rows.time_zone)}")
            for name, columns in self.columns.items():
                if query is not None and name not in query:
                    continue
                stored = connection.from_arrow(_Stream(self.rows, name, columns, failures))
                shown = stored.project(", ".join(_selected(one) for one in columns if not one.needs))
                for one in filter(lambda one: one.needs, columns):  # each may use those before it
                    shown = shown.project(f"*, {_selected(one)}")
                shown.create_view(name)
            try:
                yield connection
            finally:
                if failures:  # DuckDB passes on only the text of what went wrong under it
                    raise failures[0] from None

    def batches(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[pa.Table]:
        """The answer to a query of our own, in one piece or more. Users' queries go through `running`."""
        with self.connect(sql) as connection:
            reader = connection.sql(sql, params=parameters).to_arrow_reader(BATCH_ROWS)
            yield _first(reader)
            for batch in reader:
                yield pa.Table.from_batches([batch])

    def table(self, sql: str, parameters: Sequence[Any] = ()) -> pa.Table:
        return pa.concat_tables(self.batches(sql, parameters))


def _first(reader: pa.RecordBatchReader) -> pa.Table:
    batch = next(reader, None)
    return pa.Table.from_batches([] if batch is None else [batch], reader.schema)


def _selected(column: Column) -> str:
    name = quoted(column.name, '"')
    return f"{column.formula} AS {name}" if column.formula else name


class _Stream:
    """A table by Arrow's stream protocol, which begins anew at every scan."""

    def __init__(self, rows: Rows, name: str, columns: list[Column], failures: list[Exception]) -> None:
        self._rows, self._name, self._failures = rows, name, failures
        self._schema = pa.schema([(one.name, ARROW_TYPES[one.type]) for one in columns if not one.formula])

    def __arrow_c_schema__(self) -> Any:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.RecordBatchReader.from_batches(self._schema, self._batches()).__arrow_c_stream__()

    def _batches(self) -> Iterator[pa.RecordBatch]:
        try:
            for piece in self._rows.of(self._name, self._schema.names):
                yield from pa.table([_typed(piece, field) for field in self._schema], self._schema).to_batches(
                    BATCH_ROWS
                )
        except Exception as error:
            self._failures.append(error)
            raise


def _typed(piece: pa.Table, field: pa.Field) -> pa.Array | pa.ChunkedArray:
    """What the logs cannot give is NULL, which a sum or a mean passes over. NaN would count as the largest number."""
    if field.name not in piece.column_names:
        return pa.nulls(len(piece), field.type)
    values = piece[field.name]
    if pa.types.is_floating(values.type) and pc.any(unknown := pc.is_nan(values)).as_py():
        values = pc.if_else(unknown, None, values)
    return values.cast(field.type)
