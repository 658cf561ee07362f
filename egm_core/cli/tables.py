"""The options of the commands that work on sessions or on any table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from egm_core.cli.console import answer_option

sessions_option = click.option(
    "--sessions", type=int, metavar="NUMBER", help="An earlier set of sessions. Default: the latest."
)
where_option = click.option(
    "--where", metavar="CONDITION", help="Only the sessions that pass this SQL condition, or this saved filter."
)
_TABLE_OPTIONS = (
    click.option("--table", type=click.Path(path_type=Path), metavar="FILE", help="Use this table's rows instead."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet. Default: the first with a table."),
    click.option(
        "--columns", multiple=True, metavar="NAMES", help="The columns to use. Default: all but ids and labels."
    ),
    click.option("--exclude", multiple=True, metavar="NAMES", help="The columns to leave out."),
    answer_option,
)


def table_options(command: Any) -> Any:
    for option in reversed(_TABLE_OPTIONS):
        command = option(command)
    return command


def is_for_table(options: dict[str, Any], for_sessions: Sequence[str], for_table: Sequence[str] = ()) -> bool:
    """Whether `--table` was given. `options` are left as the arguments of the step that applies."""
    chosen = options["table"] is not None
    for name in for_sessions if chosen else ("table", "sheet", "columns", "exclude", "answers", *for_table):
        if options.pop(name) not in (None, (), {}):
            flag = "answer" if name == "answers" else name
            raise click.UsageError(f"--{flag} {'does not go with' if chosen else 'needs'} --table.")
    if sheet := options.pop("sheet", None):
        options["answers"]["sheet"] = sheet
    return chosen
