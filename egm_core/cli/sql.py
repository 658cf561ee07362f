"""`egm sql`."""

import sys
from typing import Any

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.errors import UserError
from egm_core.origins import origin_mark
from egm_core.sql import running

PRINTED_ROWS = 1_000
AS_JSON = running.Size(1_000_000, 100_000_000)


@click.command()
@click.argument("query")
@click.option("--out", metavar="FILE", help="Write the answer as CSV, Parquet or xlsx, by the extension.")
@click.option(
    "--seconds", type=click.FloatRange(0, min_open=True),
    help=f"Stop the query after so long. Default: {running.SECONDS}, and more if it reads the transactions.",
)  # fmt: skip
@click.option(
    "--memory-gb", type=click.FloatRange(0.3, 1e6),
    help=f"Stop the query past so much memory. Default: half of what is free, from 1 to {running.MEMORY / 1e9:g}.",
)  # fmt: skip
@common_options
def sql(query: str, out: str | None, seconds: float | None, memory_gb: float | None) -> None:
    """Answer a read-only QUERY of sessions, transactions, personae, players, imports and runs.

    "DESCRIBE sessions" lists a table's columns. With - for QUERY, it is read from standard input.
    """
    from egm_core.sql.output import to_rows, to_text

    workspace, query = console.open_workspace(), _piped_query() if query == "-" else query
    limits: dict[str, Any] = {"seconds": seconds, "memory_gb": memory_gb}
    if out is not None:
        from egm_core.steps.export import export_query

        written = export_query(workspace, query, out, **limits)
        _finish(written, {"rows": written.rows, "out": out}, f"Wrote {wording.count(written.rows, 'row')} to {out}.")
    elif console.wants_json():
        with running.run(workspace, query, size=AS_JSON, **limits) as answer:
            _finish(answer, {"rows": to_rows(answer.table())})
    else:
        with running.run(workspace, query, **limits) as answer:
            table = answer.table(first=PRINTED_ROWS + 1)
        more = f"Stopped after the first {PRINTED_ROWS:,} rows. For them all, use --out FILE."
        ending = more if len(table) > PRINTED_ROWS else f"({wording.count(len(table), 'row')})"
        _finish(answer, {}, to_text(table[:PRINTED_ROWS]), ending)


def _finish(answer: running.Opening, data: dict[str, Any], *lines: str) -> None:
    for note in answer.notes:
        click.echo(note, err=True)
    console.finish(
        {"columns": answer.schema.names, **data, "simulated": answer.simulated, "notes": answer.notes},
        *filter(None, (*lines, origin_mark(answer.origins))),
    )


def _piped_query() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError("The query on standard input is not UTF-8 text.", "Save it as UTF-8.") from None
