"""`egm classify`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.ingest import ingest_options
from egm_core.cli.main import common_options
from egm_core.early.models import CONFIDENCE, MODELS, STEADY, label
from egm_core.errors import UserError
from egm_core.spreadsheets import write_table
from egm_core.steps import classify as batch
from egm_core.steps.live import STANDARD_INPUT, Follower

TABLES = (".csv", ".parquet", ".xlsx")
SIMULATED = "The model or this log is of simulated play."


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path),
    help="Write a row a session as .csv, .parquet or .xlsx. With --follow, add the JSON lines here, and resume.",
)  # fmt: skip
@click.option("--follow", is_flag=True, help="Keep reading FILE as it grows, or standard input for - or no FILE.")
@click.option("--endings", is_flag=True, help="With --follow, also write a line when a session ends.")
@click.option("--model", type=click.Choice(list(MODELS)), help="A stored model. Default: the recommended one.")
@click.option("--classifiers", type=int, metavar="ID", help="The training run to use. Default: the latest.")
@console.parameter_options([CONFIDENCE, STEADY])
@ingest_options
@console.answer_option
@console.scheduler_option
@common_options
def classify(
    files: tuple[str, ...], out: Path | None, follow: bool, endings: bool, scheduler: str | None, **options: Any
) -> None:
    """Recognise personae in a new or growing log. The log is not added to the workspace."""
    if out and out.exists() and any(Path(file).exists() and out.samefile(file) for file in files):
        raise UserError(f"{out} is the log itself.", option="--out with another name")
    if follow:
        if len(files) > 1 or scheduler:
            raise UserError("Live scoring reads one file or standard input, on this computer.")
        options["mapping"] = {**options["mapping"], "answers": options.pop("answers")}
        _follow(files[0] if files else STANDARD_INPUT, out, endings=endings, **options)
    elif endings or not files or STANDARD_INPUT in files:
        raise UserError(
            "Name a log file. Standard input and sessions' endings are for live scoring.", option="--follow"
        )
    else:
        _score(files, out, scheduler=scheduler, **options)


def _score(files: tuple[str, ...], out: Path | None, **options: Any) -> None:
    if out and not (out.suffix.lower() in TABLES and out.parent.is_dir()):  # said before the long work, not after
        raise UserError(f"The output must be a file in a folder that exists, ending in one of {', '.join(TABLES)}.")
    found = batch.classify(console.open_workspace(), files, **options, progress=console.progress_lines())
    summary = found.summary
    if out:
        write_table(found.sessions, out)
    lines = [
        f"{wording.count(summary['rows_read'], 'row')} read: {summary['rows_rejected']:,} could not be used, and "
        f"{summary['orphans']:,} lie outside any session.",
        *(f"  {row['file']}, line {row['line']}: {row['reason']}" for row in summary["first_rejects"]),
        f"{label(summary['model'])} decided {summary['decided']:,} of {wording.count(summary['sessions'], 'session')}, "
        f"at a probability of {summary['confidence']:g}"
        + (f" at {summary['steady']} checks in a row:" if summary["steady"] > 1 else ":"),
        *(f"{number:>10,}  {name}" for name, number in summary["personae"].items()),
        f"{summary['sessions'] - summary['decided']:>10,}  not yet",
        *([SIMULATED] if summary["simulated"] else []),
        f"Wrote {out}." if out else "For a row a session, add: --out FILE.csv",
    ]
    console.finish(summary, *lines)


def _follow(file: str, out: Path | None, **options: Any) -> None:
    if out and out.suffix.lower() in TABLES:
        raise UserError("Live scoring writes JSON lines.", option=f"--out {out.with_suffix('.jsonl')}")
    if file != STANDARD_INPUT:
        Path(file).stat()  # a mistyped name must fail before anything is loaded or written
    follower = Follower(
        console.open_workspace(),
        skipped=lambda line, reason: click.echo(f"Line {line} was skipped: {reason}", err=True),
        notice=lambda text: click.echo(text, err=True),
        **options,
    )
    click.echo(f"Following {'standard input' if file == STANDARD_INPUT else file}. Ctrl+C stops.", err=True)
    # A pipe or a device cannot be read back.
    kept = out if out and str(out) != "-" and (out.is_file() or not out.exists()) else None
    with click.open_file("-" if kept or not out else out, "w", encoding="utf-8") as output, suppress(KeyboardInterrupt):
        for announcement in follower.follow(file, out=kept):
            if not kept:
                click.echo(json.dumps(announcement), output)
    counts = follower.counts
    line = (
        f"{wording.count(counts['rows_read'], 'row')} read: {counts['rows_skipped']:,} skipped, and "
        f"{counts['orphans']:,} outside any session. {counts['decided']:,} of "
        f"{wording.count(counts['sessions'], 'session')} decided, with {wording.count(counts['changed'], 'change')}."
    )
    if counts["gaps"]:
        line += f" Rows may have been lost in {wording.count(counts['gaps'], 'place')}."
    if out:
        console.finish(counts, line)
    else:
        click.echo(line, err=True)
