"""`egm prototypes`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from egm_core import wording
from egm_core.cli.console import finish, open_workspace, parameter_options, progress_lines
from egm_core.cli.main import common_options
from egm_core.cli.tables import is_for_table, sessions_option, table_options, where_option
from egm_core.errors import UserError
from egm_core.prototypes.profiles import Profiles
from egm_core.prototypes.settings import METHODS, PARAMETERS
from egm_core.prototypes.tables import all_prototypes, support_table
from egm_core.spreadsheets import write_table
from egm_core.steps import prototypes as steps


@click.group(invoke_without_command=True)
@parameter_options(PARAMETERS)
@click.option("--persona", metavar="NAME", help="Look only at this persona's sessions; a cluster number will do.")
@click.option("--features", metavar="NAMES", help="A set of features, or features with commas between.")
@sessions_option
@where_option
@table_options
@click.option("--nominal", multiple=True, metavar="NAMES", help="Columns whose numbers are codes, not amounts.")
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Also write them to CSV, Parquet or xlsx.")
@common_options
def prototypes(out: Path | None, **options: Any) -> None:
    """Find extreme sessions, or extreme rows of any table."""
    if click.get_current_context().invoked_subcommand:
        return
    workspace = open_workspace()
    if is_for_table(options, ["persona", "features", "sessions", "where"], ["nominal"]):
        if out and options["table"].resolve() == out.resolve():
            raise UserError(
                f"The output would replace the table {out.name} by its prototypes.", "Give it another name."
            )
        result = steps.find_table_prototypes(workspace, progress=progress_lines(), **options)
    else:
        result = steps.find_prototypes(workspace, progress=progress_lines(), **options)
    profiles, names = steps.load_profiles(result), steps.prototype_names(workspace, result)
    if out:
        write_table(all_prototypes(profiles, names), out)
    finish(_data(result, profiles, names), *_lines(result, profiles, names))


@prototypes.command()
@click.argument("row", type=int)
@click.argument("name")
@click.option("--result", type=int, metavar="NUMBER", help="An earlier search. Default: the latest.")
@common_options
def name(row: int, name: str, result: int | None) -> None:
    """Name the prototype in ROW. An empty NAME removes its name."""
    saved = steps.name_prototype(open_workspace(), row, name, prototypes=result).payload
    finish(saved, f"Row {row} is now “{saved['name']}”." if saved["name"] else f"Row {row} now has no name.")


def _data(result: steps.Search, profiles: Profiles, names: dict[int, str]) -> dict[str, Any]:
    listed = {
        method: [{**asdict(prototype), "name": names.get(prototype.row)} for prototype in found]
        for method, found in profiles.prototypes.items()
    }
    return {
        "result": result.id,
        **result.params,
        **{key: value for key, value in result.summary.items() if key in ("source", "records", "left_out")},
        "simulated": result.simulated,
        "prototypes": listed[result.params["method"]],
        "sivm": listed["sivm"],
        "ballots": profiles.ballots,
        "notes": profiles.notes,
        "warning": profiles.warning,
    }


def _lines(result: steps.Search, profiles: Profiles, names: dict[int, str]) -> list[str]:
    summary = result.summary
    lines = [f"{summary['source']}: {summary['records']:,} {'simulated ' * result.simulated}{summary['of']}"]
    if profiles.warning:
        lines.append(profiles.warning)
    for method, found in profiles.prototypes.items():
        lines += ["", METHODS[method]]
        for prototype in found:
            facts = [
                *([f"row {prototype.row}"] if prototype.session_id is not None else []),
                *([f"“{names[prototype.row]}”"] if prototype.row in names else []),
                *([f"votes {prototype.votes:g}"] if prototype.votes is not None else []),
                *(["lone support vector"] if prototype.lone else []),
                f"nearest to {wording.percent(prototype.share)}",
            ]
            lines += [f"  {prototype.place}: {', '.join(facts)}", f"    {profiles.stands_out(prototype)}"]
    if profiles.ballots:
        lines += ["", "Support vectors of each pair (* does not vote)", support_table(profiles).to_string(index=False)]
    lines.append("")
    for kind, numeric in (("Numbers", True), ("Nominal", False)):
        if labels := [column.label for column in profiles.columns.values() if column.numeric == numeric]:
            lines.append(f"{kind}: {', '.join(labels)}.")
    return [*lines, *(f"Left out: {name} ({why})." for name, why in summary["left_out"].items()), *profiles.notes]
