"""`egm risk`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.errors import UserError
from egm_core.risk import settings as declared
from egm_core.risk.model import KINDS
from egm_core.risk.report import Report, with_interval
from egm_core.risk.specifications import verdicts
from egm_core.risk.validation import TooFewNewError
from egm_core.spreadsheets import write_table
from egm_core.steps import risk_inputs, risk_markers, risk_models, risk_scoring, risk_training
from egm_core.store.records import AnyResult

SIMULATED = "Simulated data: no real players."
FILE = click.Path(exists=True, dir_okay=False)


def _pairs(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in value for value in values):
        raise click.BadParameter("write it as FIELD=COLUMN, such as player_id=Member")
    return {field.strip(): column for field, column in (value.split("=", 1) for value in values)}


def reading_options(command: Any) -> Any:
    command = console.parameter_options([declared.DATE_ORDER])(command)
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
        f"In all: {found['ratings']:,} ratings of {wording.count(found['players'], 'player')}, from {found['first']} "
        f"to {found['last']}. Stake unknown: {found['without_stake']:,}. Loss unknown: {found['without_loss']:,}.",
    )


@risk.command()
@click.argument("file", type=FILE)
@replace_option
@common_options
def links(**arguments: Any) -> None:
    """Link replaced cards to one player."""
    result = risk_inputs.link_cards(console.open_workspace(), **arguments)
    cards, players = wording.count(result.summary["cards"], "card"), wording.count(result.summary["players"], "player")
    _finish(result, {}, f"Linked {cards} to {players}.")


@risk.command()
@date_option
@out_option
@console.parameter_options([declared.SOURCE, *declared.MARKER_SETTINGS])
@common_options
def markers(out: str | None, **arguments: Any) -> None:
    """Compute each player's markers. They need no screens."""
    result = risk_markers.compute_markers(console.open_workspace(), progress=console.progress_lines(), **arguments)
    if out:
        write_table(risk_markers.load_markers(result).reset_index(), out)
    found = result.summary
    _finish(
        result,
        {},
        f"Markers for {wording.count(found['players'], 'player')} up to {found['date']}. "
        f"They come from {result.params['source']}. Possibly shared cards: {found['shared']:,}.",
        *(f"Unavailable: {label}. It needs {needs}." for label, needs in found["unavailable"].items()),
        "Markers describe play. Without screen results they say nothing of anyone's risk.",
    )


@risk.command()
@screen_options
@click.option("--include", multiple=True, metavar="COLUMN", help="Use a column that would stay out. Repeatable.")
@click.option("--exclude", multiple=True, metavar="NAME", help="Leave out a marker or column. Repeatable.")
@console.parameter_options([*declared.MODEL_SETTINGS, declared.SOURCE, *declared.MARKER_SETTINGS])
@common_options
def train(**arguments: Any) -> None:
    """Train a model on screened players, and judge it on a holdout."""
    workspace = console.open_workspace()
    result = risk_training.train_risk_model(workspace, progress=console.progress_lines(), **arguments)
    report = risk_models.load_report(workspace, result.id)
    facts, evaluation = report.facts, report.evaluation
    counts, bands = facts["counts"], ", ".join(f"{band}: {count:,}" for band, count in facts["pgsi_bands"].items())
    _finish(
        result,
        {"model": result.id, "threshold": evaluation.threshold, "confidence": evaluation.confidence}
        | {name: facts[name] for name in ("kind", "counts", "pgsi_bands", "used", "left_out", "candidates")}
        | _judgement(report),
        *report.warnings(),
        f"Risk model {result.id}: {KINDS[facts['kind']].lower()} on {wording.count(len(facts['used']), 'marker')}.",
        f"Of {counts['screens']:,} screens, {counts['training']:,} trained it and {counts['holdout']:,} were held out."
        + (f" PGSI bands: {bands}." if bands else ""),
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
@common_options
def score(out: str | None, monthly_out: str | None, date: str | None, confidence: float | None, **given: Any) -> None:
    """Score players, with reasons for each flag. New screens, or a table's label, also revalidate the model."""
    inputs = {Path(name).resolve() for name in (given["table"], given["screens"]) if name}
    if any(Path(name).resolve() in inputs for name in (out, monthly_out) if name):
        raise UserError("That would write over your input file. Give the scores another name.")
    workspace = console.open_workspace()
    shared = {name: given[name] for name in ("model", "table", "date_order")}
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
            remarks = [_outcome(risk_training.revalidate(workspace, **given))]
        except TooFewNewError as error:
            remarks = [f"Not revalidated. {error}"]
    found, report = result.summary, risk_models.load_report(workspace, result.summary["model"])
    _finish(
        result,
        _judgement(report) | {"remarks": remarks},
        *report.warnings(),
        f"{wording.count(found['players'], 'player')} on {found['date']}: {found['flagged']:,} flagged, "
        f"{found['not_flagged']:,} not flagged, {found['not_enough_play']:,} with not enough play, "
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
    _finish(result, {}, _outcome(result))


@risk.command()
@click.argument("out")
@model_option
@common_options
def card(out: str, model: int | None) -> None:
    """Write the model card as one HTML file."""
    workspace = console.open_workspace()
    path, report = risk_models.write_model_card(workspace, out, model=model), risk_models.load_report(workspace, model)
    lines = [*[SIMULATED] * report.simulated, *report.warnings(), *_verdict_lines(report), f"Wrote {path}."]
    console.finish({"card": path, "simulated": report.simulated} | _judgement(report), *lines)


@risk.command()
@click.argument("folder")
@click.option("--transactions", is_flag=True, help="Write a log of carded transactions in place of ratings.")
@console.parameter_options(declared.SIMULATION_SETTINGS)
@common_options
def simulate(**arguments: Any) -> None:
    """Write simulated players' ratings, screens and card links."""
    from egm_core.steps.risk_demo import simulate_screened  # loads Numba

    files = simulate_screened(progress=console.progress_lines(), **arguments)
    console.finish(files | {"simulated": True}, SIMULATED, *(f"Wrote {path}." for path in files.values()))


def _finish(result: AnyResult, more: dict[str, Any], *lines: str) -> None:
    console.finish(result.summary | more, *[SIMULATED] * result.summary.get("simulated", False), *lines)


def _judgement(report: Report) -> dict[str, Any]:
    return {
        "better_than_chance": report.evaluation.beats_chance,
        "confidence_reachable": report.evaluation.reachable,
        "warnings": report.warnings(),
        "specifications": [asdict(verdict) for verdict in verdicts(report)],
    }


def _verdict_lines(report: Report) -> list[str]:
    return [f"  {v.number}. {v.title}: {v.status.lower()}. {v.finding}" for v in verdicts(report)]


def _outcome(validation: AnyResult) -> str:
    found = validation.summary
    return (
        f"The model {'holds' if found['holds'] else 'is not confirmed'} on {found['figures']['players']:,} new players "
        f"of the {found['offered']:,} screened: {found['verdict']}"
    )
