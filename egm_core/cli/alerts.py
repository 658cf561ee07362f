"""`egm alerts`, and its rules."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from egm_core.cli.console import finish, on_scheduler, open_workspace
from egm_core.cli.main import common_options
from egm_core.outreach.rules import MEASURES, PERIODS, Rule
from egm_core.spreadsheets import write_table
from egm_core.steps import alerts as steps

SHOWN = 20


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@click.option("--from", "first", metavar="DAY", help="The first day. Default: six days before the last.")
@click.option("--to", "last", metavar="DAY", help="The last day. Default: that of the logs.")
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Write them to CSV, Parquet or xlsx.")
@on_scheduler
@common_options
def alerts(out: Path | None, **days: Any) -> None:
    """List the play that breaks the saved rules. An alert is a fact about play, not a risk score."""
    if click.get_current_context().invoked_subcommand:
        return
    workspace = open_workspace()
    found, rules = steps.find_alerts(workspace, **days), steps.saved_rules(workspace)
    table = found.table
    if out:
        write_table(table, out)
    counts = {name: int((table["rule"] == name).sum()) for name in rules}
    who = ("Player " + table["player_id"].astype("str")).fillna("Machine " + table["machine_id"].astype("str"))
    lines = [
        f"{day}  {name}: {reason}"
        for day, name, reason in zip(steps.when(table[:SHOWN]), who.fillna(""), table["reason"], strict=False)
    ]
    lines += [f"Wrote {out}." if out else f"The latest {SHOWN}. For all, give --out FILE."] * bool(
        out or len(table) > SHOWN
    )
    lines += ["For some to start from, run: egm alerts examples"] * (not rules) + [
        "This is simulated play."
    ] * found.simulated
    data = {"alerts": len(table), "rules": counts, "first": found.first, "last": found.last, "notes": found.notes}
    finish(data | {"simulated": found.simulated}, found.finding, *found.notes, *lines)


def _rule_options(command: Any) -> Any:
    for option in (
        click.option("--times", type=float, help="It must also be so many times the player's usual."),
        click.option("--above", type=float, required=True, help="The limit, in hours, currency units or refills."),
        click.option("--over", type=click.Choice(list(PERIODS)), required=True, help="A day or a week needs cards."),
        click.option("--measure", type=click.Choice(list(MEASURES)), required=True),
    ):
        command = option(command)
    return common_options(command)


@alerts.command()
@click.argument("name")
@_rule_options
def add(name: str, **settings: Any) -> None:
    """Save a rule, or change one."""
    rule = steps.add_rule(open_workspace(), name, **settings)
    finish({"name": name, **asdict(rule)}, f"Saved {name}: {rule}.")


@alerts.command()
@_rule_options
def preview(**settings: Any) -> None:
    """Count the alerts a week that a rule would raise, without saving it."""
    workspace, rule = open_workspace(), Rule(**settings)
    weeks, sentence = steps.preview_rule(workspace, rule)
    simulated = steps.sessions_for(workspace).simulated
    data = {
        "alerts_a_week": weeks.mean(),
        "weeks": {str(day): count for day, count in weeks.items()},
        "simulated": simulated,
    }
    finish(data, f"{rule}.", sentence, *["This is simulated play."] * simulated)


@alerts.command()
@common_options
def examples() -> None:
    """Add a few rules to start from. Then set their limits to suit your venues."""
    _list(steps.add_example_rules(open_workspace()), "They are all there already.")


@alerts.command()
@common_options
def rules() -> None:
    """List the saved rules."""
    _list(steps.saved_rules(open_workspace()), "No rule is saved yet.")


@alerts.command()
@click.argument("name")
@common_options
def remove(name: str) -> None:
    """Remove a rule."""
    steps.remove_rule(open_workspace(), name)
    finish({"removed": name}, f"Removed {name}.")


def _list(found: dict[str, Rule], otherwise: str) -> None:
    lines = [f"{name}: {rule}" for name, rule in found.items()]
    finish({"rules": {name: asdict(rule) for name, rule in found.items()}}, *(lines or [otherwise]))
