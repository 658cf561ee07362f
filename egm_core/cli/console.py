"""What every command shares: its workspace, its declared options, and how it prints."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import click

from egm_core import parallel
from egm_core.currency import shown_as
from egm_core.parameters import Parameter
from egm_core.progress import Progress
from egm_core.results.currency import currency_of
from egm_core.results.formulas import units_of
from egm_core.sessions.features import formulas_in
from egm_core.store.records import to_json
from egm_core.store.workspace import Workspace


def _on_scheduler(ctx: click.Context, option: click.Parameter, address: str | None) -> str | None:
    ctx.with_resource(parallel.on(address))
    return address


_scheduler = partial(
    click.option, "--scheduler", metavar="ADDRESS", callback=_on_scheduler,
    help="Run on this Dask scheduler, whose workers share the folders.",
)  # fmt: skip
scheduler_option = _scheduler()
on_scheduler = _scheduler(expose_value=False)  # for a command whose steps do not take the address


def _answers(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in texts]
    if not all(key.strip() and choice.strip() for key, _, choice in pairs):
        raise click.BadParameter("It takes KEY=CHOICE, as the question shows.")
    return {key.strip(): choice.strip() for key, _, choice in pairs}


def answer_option(command: Any) -> Any:
    """`--answer KEY=CHOICE`, any number of times. The command gets the dictionary `answers`."""
    text = "Answer a question that an earlier try asked. It may be repeated."
    return click.option("--answer", "answers", multiple=True, metavar="KEY=CHOICE", callback=_answers, help=text)(
        command
    )


def open_workspace() -> Workspace:
    """The command's workspace, in whose currency money is printed from here on. Its outputs are checked first."""
    context = click.get_current_context()
    workspace = Workspace(context.meta.get("egm.workspace"))
    context.with_resource(shown_as(lambda: currency_of(workspace).sign))  # asked late, since an import may tell
    context.with_resource(formulas_in(lambda: units_of(workspace)))
    for out in filter(None, map(context.params.get, ("out", "monthly_out"))):
        from egm_core.steps.destinations import destination

        context.with_resource(destination(workspace, out))
    return workspace


def parameter_options(parameters: Iterable[Parameter]) -> Callable[[Any], Any]:
    """An option for each parameter. One that is not given arrives as None."""

    def decorate(command: Any) -> Any:
        for parameter in reversed(list(parameters)):
            flag = parameter.name.replace("_", "-")
            text = parameter.help if parameter.default is None else f"{parameter.help} Default: {parameter.default}."
            names = f"--{flag}/--no-{flag}" if parameter.kind is bool else f"--{flag}"
            kind = click.Choice(list(parameter.choices)) if parameter.choices else parameter.kind
            command = click.option(names, parameter.name, type=kind, default=None, help=text)(command)
        return command

    return decorate


def progress_lines() -> Progress:
    """Progress on standard error: a line for each new message, and for each further tenth."""
    last: tuple[str, int] | None = None

    def report(fraction: float, message: str, **details: Any) -> None:
        nonlocal last
        if last != (message, int(fraction * 10)):
            last = (message, int(fraction * 10))
            click.echo(f"{fraction:4.0%} {message}", err=True)

    return report


def say(*lines: str) -> None:
    """Print for a person, unless a program asked for `--json`."""
    if not wants_json():
        click.echo("\n".join(lines))


def finish(data: dict[str, Any], *lines: str) -> None:
    """Print a command's result: `data` under `--json`, else the lines."""
    click.echo(to_json(data) if wants_json() else "\n".join(lines))


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("egm.json"))


def columns(rows: list[dict[str, Any]], names: list[str]) -> str:
    """These keys of the rows, aligned under their names."""
    import pandas as pd

    return pd.DataFrame(rows, columns=names).to_string(index=False, na_rep="")
