"""The catalogue's format. A released migration is never edited: add the next one."""

from pathlib import Path

import duckdb

from egm_core.errors import UserError

_FORMAT_1 = """
    CREATE TABLE format (version INTEGER NOT NULL);
    INSERT INTO format VALUES (0);
    CREATE SEQUENCE result_ids;
    CREATE TABLE results (
        id BIGINT PRIMARY KEY DEFAULT nextval('result_ids'),
        kind VARCHAR NOT NULL,
        created VARCHAR NOT NULL,
        author VARCHAR NOT NULL,
        inputs BIGINT[] NOT NULL,
        params VARCHAR NOT NULL,
        summary VARCHAR NOT NULL,
        folder VARCHAR NOT NULL
    );
    CREATE SEQUENCE entry_ids;
    CREATE TABLE journal (
        id BIGINT PRIMARY KEY DEFAULT nextval('entry_ids'),
        topic VARCHAR NOT NULL,
        action VARCHAR NOT NULL,
        created VARCHAR NOT NULL,
        author VARCHAR NOT NULL,
        payload VARCHAR NOT NULL
    );
    """


def _to_format_1(connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
    connection.execute(_FORMAT_1)


def _to_format_2(connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
    from egm_core.store import format2

    format2.migrate(connection, folder)
    # The primary keys go, since their indexes are never read, and so damage to the file could hide in them.
    for table, sequence in (("results", "result_ids"), ("journal", "entry_ids")):
        connection.execute(
            f"""
            CREATE TABLE plain AS FROM {table}; DROP TABLE {table}; ALTER TABLE plain RENAME TO {table};
            ALTER TABLE {table} ALTER id SET DEFAULT nextval('{sequence}')
            """
        )


MIGRATIONS = (_to_format_1, _to_format_2)


def pending(connection: duckdb.DuckDBPyConnection) -> range:
    """The numbers of the migrations that this catalogue still needs."""
    tables = connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()
    version = connection.execute("SELECT version FROM format").fetchall()[0][0] if tables else 0
    if version > len(MIGRATIONS):
        raise UserError(
            f"This workspace has format {version}, from a newer release; this one reads up to {len(MIGRATIONS)}.",
            "Nothing was changed. Upgrade to open it.",
        )
    return range(version + 1, len(MIGRATIONS) + 1)


def migrate(connection: duckdb.DuckDBPyConnection, folder: Path) -> set[str]:
    """Bring the catalogue and the results in `folder` up to date.

    Returns the names of the folders that were written anew, which can go once the catalogue is saved.
    """
    rewritten: set[str] = set()
    for number in pending(connection):
        before = _folders(connection) if number > 1 else set()
        MIGRATIONS[number - 1](connection, folder)
        connection.execute("UPDATE format SET version = ?", [number])
        rewritten |= before - _folders(connection)
    return rewritten


def _folders(connection: duckdb.DuckDBPyConnection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT folder FROM results").fetchall()}
