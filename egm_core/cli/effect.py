"""`egm effect`."""

from typing import Any

import click

from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.effects import sentences
from egm_core.origins import origin_mark
from egm_core.results.freshness import notice
from egm_core.steps import effect_publishing as publishing
from egm_core.steps.effects import WEEKS, Evaluation, evaluate_change, load_evaluation
from egm_core.store import kinds
from egm_core.store.workspace import Workspace

number_argument = click.argument("number", type=int, required=False)


@click.group(invoke_without_command=True)
@click.option("--date", metavar="DAY", help="The first day under the change, such as 2025-02-01.")
@click.option(
    "--treated", multiple=True, metavar="V1,V2",
    help="The venues or machines that changed: ids, or as in region=North. V2@2025-03-01 gives one its own date.",
)  # fmt: skip
@click.option(
    "--measure", multiple=True, metavar="NAME",
    help="A feature, whose mean is taken; a total a machine-day, as in total:wagered; or share:PERSONA. Repeatable.",
)  # fmt: skip
@click.option("--against", multiple=True, metavar="V3,V4", help="Compare only with these. Default: all the others.")
@console.parameter_options([WEEKS])
@click.option("--name", default="", help="What the change was, as partners will read it.")
@common_options
@click.pass_context
def effect(context: click.Context, **options: Any) -> None:
    """Evaluate a change at some venues or machines, against the others, and save the answer."""
    if context.invoked_subcommand is None:
        workspace = console.open_workspace()
        _print(workspace, evaluate_change(workspace, **options))
    elif any(options.values()):
        raise click.UsageError(f"Evaluate the change first, and then run: egm effect {context.invoked_subcommand}")


@effect.command("list")
@common_options
def list_evaluations() -> None:
    """List the saved evaluations."""
    workspace = console.open_workspace()
    shown = publishing.published_evaluations(workspace)
    rows = [
        {"id": one.id, "description": one.description, "published": one in shown, "simulated": one.simulated}
        for one in workspace.results(kinds.EFFECT)
    ]
    console.finish({"evaluations": rows}, console.columns(rows, list(rows[0])) if rows else "There are none yet.")


@effect.command()
@number_argument
@common_options
def show(number: int | None) -> None:
    """Print the evaluation of that NUMBER, or the latest."""
    workspace = console.open_workspace()
    _print(workspace, load_evaluation(workspace, number))


@effect.command()
@number_argument
@common_options
def publish(number: int | None) -> None:
    """Show an evaluation to partners, on their page and in reports."""
    shown = publishing.publish_evaluation(console.open_workspace(), number)
    said = [sentences.sentence(one, shown["counted"], shown["machines"]) for one in shown["outcomes"]]
    console.finish(dict(shown), f"Partners now see “{shown['name']}”:", *said, *map(sentences.hidden, shown["hidden"]))


@effect.command()
@number_argument
@common_options
def withdraw(number: int | None) -> None:
    """Take an evaluation from partners."""
    publishing.withdraw_evaluation(console.open_workspace(), number)
    console.finish({"withdrawn": True}, "Partners no longer see it.")


def _print(workspace: Workspace, evaluation: Evaluation) -> None:
    result, summary, said = evaluation.result, evaluation.result.summary, evaluation.sentences
    outdated = notice(workspace, result)
    notes = [*summary["notes"], *([outdated.text] if outdated else [])]
    outcomes = [one | {"finding": words} for one, words in zip(summary["outcomes"], said, strict=True)]
    lines = [
        origin_mark(result.origins),
        f"Evaluation {result.id}: {result.params['name']}. {sentences.scope(summary)}",
    ]
    for one, words in zip(summary["outcomes"], said, strict=True):
        whom = [row for row in summary["personae"] if row["measure"] == one["measure"]]
        more = [sentences.course(one), sentences.beforehand(one), whom and sentences.for_whom(whom)]
        lines += [f"\n{words}", *(f"  {line}" for line in more if line)]
    console.finish(
        {"id": result.id, "name": result.params["name"], **outcomes[0], **summary, "outcomes": outcomes}
        | {"notes": notes, "simulated": result.simulated},
        *filter(None, [*lines, f"\n{sentences.movement(summary)}", *summary["cautions"], *notes]),
    )
