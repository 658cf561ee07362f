"""`egm ingest`, and the options of every command that reads a log."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.logs.mapping import SETTINGS
from egm_core.logs.names import FIELDS, MEANINGS
from egm_core.logs.receipt import describe_totals, receipt
from egm_core.logs.values.conventions import MARKS
from egm_core.parameters import Parameter
from egm_core.steps import ingest as step

_MARKS = MARKS | {".": ".", ",": ","}
# Each option arrives under a name of its own, which cannot clash with those of the command.
_PREFIX = "reading_"
_SPECIAL: dict[str, dict[str, Any]] = {
    "decimal": {"type": click.Choice(list(_MARKS)), "metavar": "[point|comma]"},
    "currency": {"metavar": "CODE"},
    "encoding": {"metavar": "NAME"},
    "time_format": {"metavar": "FORMAT"},
    "time_zone": {"metavar": "ZONE"},
    "round_cents": {"is_flag": True, "default": None},
}


def _option(setting: Parameter) -> dict[str, Any]:
    kind = click.Choice(list(setting.choices), case_sensitive=False) if setting.choices else setting.kind
    return {"help": setting.help, "type": kind} | _SPECIAL.get(setting.name, {})


_OPTIONS: dict[str, dict[str, Any]] = {
    "map": {
        "multiple": True,
        "metavar": "FIELD=COLUMN",
        "help": f"Read a field from that column. DATE+TIME joins two; nothing after = means none. "
        f"Fields: {', '.join(FIELDS)}.",
    },
    "event": {
        "multiple": True,
        "metavar": "WORD=EVENT",
        "help": f"What one of the file's event words means: {', '.join(MEANINGS)}.",
    },
    "cents": {"is_flag": True, "help": "Amounts are in cents."},
    **{setting.name: _option(setting) for setting in SETTINGS},
    "fresh": {"is_flag": True, "help": "Do without the mapping saved for this header."},
}


def ingest_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options for reading a log. The command gets them as one keyword, `mapping`, with any `answers`."""

    @wraps(command)
    def with_mapping(*arguments: Any, **options: Any) -> Any:
        given = {name: options.pop(_PREFIX + name) for name in _OPTIONS}
        answers = {"answers": options["answers"]} if options.get("answers") else {}
        return command(*arguments, mapping=_mapping(given) | answers, **options)

    for name, details in reversed(_OPTIONS.items()):
        click.option(f"--{name.replace('_', '-')}", _PREFIX + name, **details)(with_mapping)
    return with_mapping


def ingest_lines(counts: dict[str, Any]) -> list[str]:
    lines = list(counts.get("notes", []))
    for one in counts["imports"]:
        others = {"rejected": "rows_rejected", "duplicate": "rows_duplicate"}
        rest = "".join(f", {one[key]:,} {label}" for label, key in others.items() if one[key])
        lines.append(
            f"{one['name']}: {wording.count(one['rows_read'], 'row')} read, {one['rows_accepted']:,} accepted{rest}."
        )
        if one["rows_ignored"]:
            lines.append(f"  {wording.count(one['rows_ignored'], 'other record')} passed over: not transactions.")
        lines += [f"  {rows:,} × {reason}" for reason, rows in one.get("reasons", {}).items()]
        lines += [f"  {label + ':':<18}{value}" for label, value in receipt(one).items()]
    if counts["rows_rejected"]:
        lines.append("For the rejected rows, run: egm export rejects rejects.csv")
    simulated = " (simulated)" if counts["simulated"] else ""
    return [*lines, f"The log{simulated} now has {describe_totals(counts)}."]


def _mapping(given: dict[str, Any]) -> dict[str, Any]:
    if given.pop("cents"):
        if given["unit"] is not None:
            raise click.UsageError("Give --cents or --unit, not both.")
        given["unit"] = 0.01
    given["decimal"] = _MARKS.get(given["decimal"])
    given["columns"] = dict(_pair(text, "map", text.partition("=")) for text in given.pop("map"))
    given["events"] = dict(_pair(text, "event", text.rpartition("=")) for text in given.pop("event"))
    return {name: value for name, value in given.items() if value is not None and value is not False and value != {}}


def _pair(text: str, option: str, parts: tuple[str, str, str]) -> tuple[str, str]:
    if not parts[1]:
        raise click.UsageError(f"--{option} takes {_OPTIONS[option]['metavar']}, not “{text}”.")
    return parts[0].strip(), parts[2].strip()


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@ingest_options
@click.option("--keep", multiple=True, metavar="NAMES", help="Extra columns to keep as columns of the sessions.")
@console.answer_option
@console.scheduler_option
@common_options
def ingest(files: tuple[str, ...], mapping: dict[str, Any], **options: Any) -> None:
    """Add logs to the workspace.

    Each FILE is CSV, TSV, xlsx, Parquet, JSON Lines or SAS events; a gzip or zip of them; or a folder.
    The options are saved, and used again for files with the same header.
    """
    workspace = console.open_workspace()
    counts = step.ingest(workspace, files, mapping=mapping, **options, progress=console.progress_lines())
    console.finish(counts, *ingest_lines(counts))
