"""`egm risk`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from egm_core import origins, wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.errors import UserError
from egm_core.results.freshness import notice
from egm_core.results.risk import load_report
from egm_core.risk import settings as declared
from egm_core.risk.evaluation import TooFewNewError
from egm_core.risk.measures import with_interval
from egm_core.risk.model import KINDS
from egm_core.risk.report import FATES, Report
from egm_core.risk.specifications import verdicts
from egm_core.spreadsheets import write_table
from egm_core.steps import risk_inputs, risk_markers, risk_scoring, risk_training
from egm_core.store.records import AnyResult

TRAINING_KEYS = ("kind", "counts", "pgsi_bands", "used", "left_out", "candidates")
FILE = click.Path(exists=True, dir_okay=False)


def _pairs(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    if any("=" not in value for value in values):
        raise click.BadParameter("write it as FIELD=COLUMN, such as player_id=Member")
    return {field.strip(): column for field, column in (value.split("=", 1) for value in values)} or None


def reading_options(command: Any) -> Any:
    command = console.answer_option(console.parameter_options([declared.DATE_ORDER])(command))
    help = "The column that holds a field, where its name is not a usual one. Repeatable."
    return click.option("--map", "mapping", multiple=True, metavar="FIELD=COLUMN", callback=_pairs, help=help)(command)


def screen_options(command: Any) -> Any:
    for option in (
        reading_options,
        click.option("--screen-date", metavar="YYYY-MM-DD", help="The date of screens that have none."),
        click.option("--label", metavar="COLUMN", help="The table's column of yes and no, or of PGSI totals."),
        click.option("--table", type=FILE, help="A ready table with one row a player."),
        click.option("--screens", type=FILE, help="Screen results: nine PGSI items, a total, or a yes/no label."),
    ):
        command = option(command)
    return command


model_option = click.option("--model", type=int, metavar="NUMBER", help="The risk model to use. Default: the latest.")
date_option = click.option(
    "--date", metavar="YYYY-MM-DD", help="End the window on this day. Default: the last of play."
)
out_option = click.option("--out", metavar="FILE", help="Write one row a player, as .csv, .parquet or .xlsx.")
replace_option = click.option("--replace", is_flag=True, help="Start again from this file, in place of earlier ones.")


@click.group()
@common_options
def risk() -> None:
    """Markers of harm, and a gambler-risk model held to nine specifications."""


@risk.command()
@click.argument("file", type=FILE)
@reading_options
@replace_option
@common_options
def ratings(**arguments: Any) -> None:
    """Add player ratings: one row a session."""
    result = risk_inputs.add_ratings(console.open_workspace(), progress=console.progress_lines(), **arguments)
    found = result.summary
    _finish(
        result,
        {"columns": result.params["columns"]},
        f"Read {wording.count(found['read'], 'rating')}, of which {found['added']:,} are new.",
        "Columns: " + ", ".join(f"{field} = {column}" for field, column in result.params["columns"].items()),
        f"In all: {result.description}.",
        f"Stake unknown: {found['without_stake']:,}. Loss unknown: {found['without_loss']:,}.",
    )


@risk.command()
@click.argument("file", type=FILE)
@console.answer_option
@replace_option
@common_options
def links(**arguments: Any) -> None:
    """Link replaced cards to one player."""
    result = risk_inputs.link_cards(console.open_workspace(), **arguments)
    _finish(result, {}, f"{result.description}.")


@risk.command()
@date_option
@out_option
@console.parameter_options([declared.SOURCE, *declared.MARKER_SETTINGS])
@console.on_scheduler
@common_options
def markers(out: str | None, **arguments: Any) -> None:
    """Compute each player's markers. They need no screens."""
    result = risk_markers.compute_markers(console.open_workspace(), progress=console.progress_lines(), **arguments)
    if out:
        write_table(risk_markers.load_markers(result).assign(simulated=result.simulated).reset_index(), out)
    found = result.summary
    _finish(
        result,
        {},
        f"{result.description}. Possibly shared cards: {found['shared']:,}.",
        *(f"Unavailable: {label}. It needs {needs}." for label, needs in found["unavailable"].items()),
        "Markers describe play. Without screen results they say nothing of anyone's risk.",
    )


@risk.command()
@screen_options
@click.option("--include", multiple=True, metavar="COLUMN", help="Use a column that would stay out. Repeatable.")
@click.option("--exclude", multiple=True, metavar="NAME", help="Leave out a marker or column. Repeatable.")
@console.parameter_options([*declared.MODEL_SETTINGS, declared.SOURCE, *declared.MARKER_SETTINGS])
@console.on_scheduler
@common_options
def train(**arguments: Any) -> None:
    """Train a model on screened players, and judge it on a holdout."""
    workspace = console.open_workspace()
    result = risk_training.train_risk_model(workspace, progress=console.progress_lines(), **arguments)
    report = load_report(workspace, result)
    facts, evaluation = report.facts, report.evaluation
    bands = ", ".join(f"{band}: {count:,}" for band, count in facts["pgsi_bands"].items())
    _finish(
        result,
        {"model": result.id, "threshold": evaluation.threshold, "confidence": evaluation.confidence}
        | {name: value for name, value in facts.items() if name in TRAINING_KEYS}
        | _judgement(report),
        *report.warnings(),
        f"Risk model {result.id}: {KINDS[facts['kind']].lower()} on {wording.count(len(facts['used']), 'marker')}.",
        *(f"{count:>9,}  {FATES[name]}" for name, count in facts["counts"].items() if count),
        *[f"PGSI bands: {bands}."] * bool(bands),
        f"Holdout AUC {with_interval(evaluation.holdout.auc, as_auc=True)}; "
        f"training {evaluation.training.auc.value:.2f}.",
        *(f"Left out {report.marker(name).label}: {why}." for name, why in facts["left_out"].items()),
        *_verdict_lines(report),
        "Next: egm risk score --out FILE",
    )


@risk.command()
@model_option
@date_option
@out_option
@click.option("--monthly-out", metavar="FILE", help="Write one row a player and month.")
@screen_options
@console.parameter_options([declared.CONFIDENCE, declared.SAMPLING, declared.PREVALENCE])
@console.on_scheduler
@common_options
def score(out: str | None, monthly_out: str | None, date: str | None, confidence: float | None, **given: Any) -> None:
    """Score players, with reasons for each flag. New screens, or a table's label, also revalidate the model."""
    inputs = {Path(name).resolve() for name in (given["table"], given["screens"]) if name}
    if any(Path(name).resolve() in inputs for name in (out, monthly_out) if name):
        raise UserError("That would write over your input file.", "Give the scores another name.")
    workspace = console.open_workspace()
    shared = {name: given[name] for name in ("model", "table", "date_order", "answers")}
    mapping = given["mapping"] if given["table"] else None
    result = risk_scoring.score_players(
        workspace, mapping=mapping, date=date, confidence=confidence, progress=console.progress_lines(), **shared
    )
    if out:
        write_table(risk_scoring.load_scores(result), out)
    if monthly_out:
        write_table(risk_scoring.load_months(result), monthly_out)
    remarks = []
    if given["screens"] or given["label"]:
        try:
            check = risk_training.revalidate(workspace, **given)
            remarks = [*check.summary["notes"], f"{check.description}."]
        except TooFewNewError as error:
            remarks = [f"Not revalidated. {error}"]
    found, report = result.summary, load_report(workspace, result.summary["model"])
    _finish(
        result,
        _judgement(report) | {"remarks": remarks},
        *report.warnings(),
        f"{result.description}.",
        f"Of the others: {found['not_flagged']:,} not flagged, {found['not_enough_play']:,} with not enough play, "
        f"{found['stopped_playing']:,} stopped playing. Not flagged does not mean safe.",
        *remarks,
        *_verdict_lines(report),
        f"Wrote {out}." if out else "See each player on the Risk page, or add: --out FILE",
    )


@risk.command()
@model_option
@screen_options
@console.parameter_options([declared.SAMPLING, declared.PREVALENCE])
@common_options
def revalidate(**arguments: Any) -> None:
    """Judge a model on new screens."""
    result = risk_training.revalidate(console.open_workspace(), progress=console.progress_lines(), **arguments)
    _finish(result, {}, f"{result.description}.")


@risk.command()
@click.argument("out")
@model_option
@common_options
def card(out: str, model: int | None) -> None:
    """Write the model card as one HTML file."""
    workspace = console.open_workspace()
    path, report = risk_scoring.write_model_card(workspace, out, model=model), load_report(workspace, model)
    _marked(
        report.origins,
        {"card": path} | _judgement(report),
        *report.warnings(),
        *_verdict_lines(report),
        f"Wrote {path}.",
    )


@risk.command()
@click.argument("folder")
@click.option("--transactions", is_flag=True, help="Write a log of carded transactions in place of ratings.")
@console.parameter_options(declared.SIMULATION_SETTINGS)
@common_options
def simulate(**arguments: Any) -> None:
    """Write simulated players' ratings, screens and card links."""
    from egm_core.steps.risk_demo import simulate_screened  # loads Numba

    files = simulate_screened(progress=console.progress_lines(), **arguments)
    _marked(frozenset([origins.SIMULATED]), files, *(f"Wrote {path}." for path in files.values()))


def _finish(result: AnyResult, more: dict[str, Any], *lines: str) -> None:
    stale = notice(console.open_workspace(), result)
    notes = [*result.summary.get("notes", ()), *([stale.text] if stale else [])]
    _marked(result.origins, result.summary | more | {"notes": notes}, *notes, *lines)


def _marked(found: frozenset[str], data: dict[str, Any], *lines: str) -> None:
    mark = origins.origin_mark(found)
    console.finish(data | {"simulated": bool(mark)}, *[f"{mark}."] * bool(mark), *lines)


def _judgement(report: Report) -> dict[str, Any]:
    return {
        "better_than_chance": report.evaluation.beats_chance,
        "confidence_reachable": report.evaluation.reachable,
        "warnings": report.warnings(),
        "specifications": [asdict(verdict) for verdict in verdicts(report)],
    }


def _verdict_lines(report: Report) -> list[str]:
    return [f"  {v.number}. {v.title}: {v.status.lower()}. {v.finding}" for v in verdicts(report)]
