"""`egm contacts`: whom to approach, who was approached, and whether it helped."""

from pathlib import Path
from typing import Any

import click

from egm_core import wording
from egm_core.cli.console import answer_option, finish, on_scheduler, open_workspace, parameter_options
from egm_core.cli.main import common_options
from egm_core.origins import SIMULATED, origin_mark
from egm_core.risk.settings import DATE_ORDER
from egm_core.spreadsheets import write_table
from egm_core.steps import approaching, follow_up
from egm_core.steps import contacts as steps

_out = click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Write it to this file.")


@click.group()
@common_options
def contacts() -> None:
    """List whom to approach, record contacts with players, and evaluate them."""


@contacts.command()
@parameter_options([approaching.SIZE])
@click.option("--to", "last", metavar="DAY", help="The last of the seven days. Default: that of the logs.")
@click.option("--venue", metavar="ID", help="Only this venue's list.")
@_out
@on_scheduler
@common_options
def due(out: Path | None, venue: str | None, **options: Any) -> None:
    """Whom to approach this week, for each venue. FILE may be .html, to print, or a table."""
    week = approaching.whom_to_approach(open_workspace(), **options)
    rows, lines = approaching.download(week, venue), [f"Play from {week.first} to {week.last}.", *week.notes]
    if out:
        approaching.write_week_list(week, out, venue)
    for name in [] if out else week.chosen(venue):
        for status, players in week.sections(name).items():
            lines += ["", f"{name}: {status}", *(f"  {row['Player']}: {row['Why']}" for _, row in players.iterrows())]
        lines += ["", f"{name}: {' '.join(remarks)}"] if (remarks := week.remarks(name)) else []
    lines += ["Nobody broke a rule or is flagged."] * (not week.venues)
    data = {"players": rows.astype(object).where(rows.notna(), None).to_dict("records"), "notes": week.notes}
    lines += filter(None, [f"Wrote {out}." * bool(out), approaching.CAUTION, origin_mark(week.origins)])
    finish(data | {"simulated": SIMULATED in week.origins}, *lines)


@contacts.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--map", "pairs", multiple=True, metavar="FIELD=COLUMN", help="A column whose name is not a usual one.")
@parameter_options([DATE_ORDER])
@answer_option
@common_options
def import_(file: Path, pairs: tuple[str, ...], **options: Any) -> None:
    """Add a table of player_id, date, and any of kind, by, note and until."""
    done = steps.import_contacts(
        open_workspace(), file, mapping=dict(pair.partition("=")[::2] for pair in pairs), **options
    )
    finish({**done}, steps.describe(done), *done["notes"])


@contacts.command()
@click.argument("player")
@click.argument("date", metavar="DAY")
@click.option("--kind", help="Such as Conversation, or Self-exclusion.")
@click.option("--by", help="Who made the contact.")
@click.option("--note")
@click.option("--until", metavar="DAY", help="A self-exclusion's last day. Default: it has none.")
@common_options
def add(**contact: Any) -> None:
    """Record one contact."""
    steps.record_contact(open_workspace(), **contact)
    finish({"recorded": True}, "Recorded.")


@contacts.command("list")
@_out
@common_options
def list_contacts(out: Path | None) -> None:
    """List the contacts, the latest first."""
    table = steps.load_contacts(open_workspace())
    table = table.assign(**{name: table[name].dt.strftime("%Y-%m-%d") for name in ("date", "until")})
    if out:
        write_table(table, out)
    shown = f"Wrote {out}." if out else table.to_string(index=False, na_rep="") if len(table) else "There are none yet."
    finish({"contacts": table.to_dict("records")}, shown)


@contacts.command()
@click.argument("player")
@click.option("--date", metavar="DAY", help="Only that day's, as for a contact that was recorded by mistake.")
@common_options
def erase(player: str, date: str | None) -> None:
    """Erase all contacts with one player, their self-exclusions too. It cannot be undone."""
    erased = steps.erase_contacts(open_workspace(), player, date)
    finish({"erased": erased}, f"Erased {wording.count(erased, 'contact')}. {steps.NOT_ERASED}")


@contacts.command()
@parameter_options([follow_up.MEASURE, follow_up.WEEKS])
@on_scheduler
@common_options
def evaluate(**settings: Any) -> None:
    """Compare approached players' weekly totals with those of matched players who were not approached."""
    found = follow_up.evaluate_contacts(open_workspace(), **settings)
    tables = {"balance": found.balance.to_dict("index"), "weekly": found.weekly.to_dict("index")}
    data = vars(found) | tables | {"plain_change": found.after - found.before, "finding": found.finding}
    balance = found.balance_table().to_string(index=False)
    finish(
        data,
        found.finding,
        found.why_they_differ,
        "",
        balance,
        "",
        *found.notes,
        *["This is simulated play."] * found.simulated,
    )
