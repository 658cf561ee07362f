"""What a user's query may do: read the model's tables, and nothing else."""

import re
from itertools import pairwise

import duckdb

from egm_core.errors import UserError

LONGEST_QUERY = 100_000  # characters

# Other table functions reach files, run SQL given as text, or change settings although they stand in a SELECT.
_HARMLESS = {
    *("range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree", "summary"),
    *("duckdb_columns", "duckdb_tables", "duckdb_views", "duckdb_functions", "duckdb_settings", "duckdb_types"),
    *("pragma_table_info", "pg_timezone_names"),
}
_barred: set[str] = set()  # all the others, listed once because that takes longer than most queries
_WORD = re.compile(r'"((?:[^"]|"")*)"|\'((?:[^\']|\'\')*)\'|(\w+|\S)')
_READS_ONLY = "A query can only read the tables, so begin it with SELECT, WITH, FROM, PIVOT, DESCRIBE or SUMMARIZE."


def lock(connection: duckdb.DuckDBPyConnection) -> None:
    """Close the way to files, extensions and settings, for good."""
    connection.execute(
        """
        SET temp_directory = ''; SET autoload_known_extensions = false; SET allow_community_extensions = false;
        SET enable_external_access = false; SET lock_configuration = true
        """
    )


def words_of(query: str) -> list[str]:
    """The query's words and signs in lower case, without quotes or comments."""
    text = query.encode()  # DuckDB counts bytes
    starts = [start for start, _ in duckdb.tokenize(query)]
    tokens = (text[start:end].decode(errors="replace") for start, end in zip(starts, [*starts[1:], None], strict=False))
    words = ("".join(found.groups("")) for token in tokens if (found := _WORD.match(token)))
    return [word.replace('""', '"').lower() for word in words]


def check(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    """Refuse all but one statement that reads."""
    statements, words = connection.extract_statements(query), words_of(query)
    if len(statements) != 1:
        raise UserError(f"This holds {len(statements) or 'no'} statements.", "Give one query at a time.")
    # DuckDB runs a PIVOT as several statements, of which the first finds its columns.
    pivots = statements[0].type.name == "MULTI" and words[0] in ("select", "with", "from", "pivot", "(")
    if statements[0].type != duckdb.StatementType.SELECT and not pivots:
        raise UserError("This is not a query, and nothing was done.", _READS_ONLY)
    if not _barred:
        listed = connection.execute("SELECT function_name FROM duckdb_functions() WHERE function_type = 'table'")
        _barred.update({name for (name,) in listed.fetchall()} - _HARMLESS)
    for word, following in pairwise(words):
        if word in _barred and following == "(":
            raise UserError(f"A query cannot use {word}.", "It can read the workspace's tables, and no other file.")
