"""`egm attach`, `egm feature` and `egm filter`: the user's own columns, formulas and subsets."""

from pathlib import Path
from typing import Any

import click

from egm_core import wording
from egm_core.cli.console import answer_option, finish, open_workspace
from egm_core.cli.main import common_options
from egm_core.results.attached import KEYS, SHARED_TOPIC, own_columns
from egm_core.results.formulas import formulas_of
from egm_core.steps import attach as attaching
from egm_core.steps import features, subsets


@click.group()
@common_options
def attach() -> None:
    """Add your own columns to the sessions. They become filters and breakdowns."""


for _of, _key in KEYS.items():

    @attach.command(_of, help=f"Attach a table with a row for each {_key}.")
    @click.argument("file", type=click.Path(path_type=Path))
    @click.option("--key", metavar="COLUMN", help=f"The column that holds the {_key}, if its name does not tell.")
    @click.option("--columns", multiple=True, metavar="NAMES", help="The columns to attach. Default: all.")
    @click.option("--sheet", metavar="NAME", help="The workbook's sheet. Default: the first with a table.")
    @answer_option
    @common_options
    def _attach(file: Path, sheet: str | None, **options: Any) -> None:
        options["answers"] |= {"sheet": sheet} if sheet else {}
        done = attaching.attach(open_workspace(), str(click.get_current_context().info_name), file, **options)
        finish({**done}, attaching.describe(done), *done["notes"])


@attach.command("list")
@common_options
def list_columns() -> None:
    """List the attached columns."""
    workspace = open_workspace()
    found, shared = own_columns(workspace).values(), workspace.saved(SHARED_TOPIC)
    lines = [f"{one.name} ({one.type}), of {one.of}{', shared with partners' * (one.name in shared)}" for one in found]
    columns = [vars(one) | {"shared": one.name in shared} for one in found]
    finish({"columns": columns}, *(lines or ["Nothing is attached yet."]))


@attach.command("share")
@click.argument("column")
@click.option("--stop", is_flag=True, help="Keep it from partners again.")
@common_options
def share_column(column: str, stop: bool) -> None:
    """Let partners narrow their page by a column of venues, such as a region. They see its values."""
    attaching.share_column(open_workspace(), column, not stop)
    finish({"column": column, "shared": not stop}, f"Partners {'no longer' if stop else 'can'} see {column}.")


@attach.command("remove")
@click.argument("column")
@common_options
def remove_column(column: str) -> None:
    """Take an attached column out again."""
    attaching.detach(open_workspace(), column)
    finish({"removed": column}, f"Removed {column}.")


@click.group()
@common_options
def feature() -> None:
    """Define features of your own by formulas."""


@feature.command(context_settings={"ignore_unknown_options": True})  # a formula may begin with a minus
@click.argument("name")
@click.argument("formula")
@click.option("--unit", type=click.Choice(list(features.UNITS)), default="number", help="How its values are shown.")
@common_options
def add(name: str, formula: str, unit: str) -> None:
    """Add or change a feature. FORMULA is a SQL expression over a session's columns, such as "won / wagered"."""
    tried = features.add_feature(open_workspace(), name, formula, unit=unit)
    finish({"name": name, **tried}, features.describe(name, unit, tried))


@feature.command("list")
@common_options
def list_features() -> None:
    """List the formulas."""
    texts = {name: formula["text"] for name, formula in formulas_of(open_workspace()).items()}
    finish(
        {"features": texts}, *([f"{name} = {text}" for name, text in texts.items()] or ["There are no formulas yet."])
    )


@feature.command("remove")
@click.argument("name")
@common_options
def remove_feature(name: str) -> None:
    """Remove a formula. Runs that used it keep their own copy."""
    features.remove_feature(open_workspace(), name)
    finish({"removed": name}, f"Removed {name}.")


@click.group()
@common_options
def filter() -> None:
    """Save conditions by name, for --where."""


@filter.command()
@click.argument("name")
@click.argument("condition")
@common_options
def save(name: str, condition: str) -> None:
    """Save a SQL condition on sessions, such as "time_band = 'Late night'"."""
    passing = subsets.save_filter(open_workspace(), name, condition)
    finish({"name": name, "sessions": passing}, f"Saved. It holds {wording.count(passing, 'kept session')} now.")


@filter.command("list")
@common_options
def list_filters() -> None:
    """List the saved filters."""
    saved = subsets.saved_filters(open_workspace())
    finish({"filters": saved}, *([f"{name}: {text}" for name, text in saved.items()] or ["No filter is saved yet."]))


@filter.command("remove")
@click.argument("name")
@common_options
def remove_filter(name: str) -> None:
    """Remove a saved filter."""
    subsets.remove_filter(open_workspace(), name)
    finish({"removed": name}, f"Removed {name}.")
