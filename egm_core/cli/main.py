"""The `egm` command. A command's module is imported only when it runs, which keeps `--help` quick."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from egm_core.errors import explain

# name -> (module in egm_core.cli, summary). The module defines a command of that name.
COMMANDS = {
    "app": ("serve", "Open the dashboard."),
    "demo": ("serve", "Open the dashboard on a simulated floor, with every page filled."),
    "run": ("run", "Go from logs to sessions, clusters and classifier accuracy."),
    "simulate": ("simulate", "Write a simulated log, and its true sessions beside it."),
    "ingest": ("ingest", "Add logs to the workspace."),
    "update": ("update", "The nightly job: import new files, and bring everything official up to date."),
    "imports": ("imports", "List or remove imports, and check their quality."),
    "sessionize": ("sessionize", "Cut the transactions into sessions."),
    "tune": ("sessionize", "Score session thresholds and suggest a pair."),
    "explore": ("explore", "Measure the sessions by persona, venue, time or your own columns."),
    "attach": ("own", "Add your own columns of venues, machines, games, players or sessions."),
    "feature": ("own", "Define a feature by a formula."),
    "filter": ("own", "Save a condition on sessions by name."),
    "cluster": ("cluster", "Cluster the sessions, or any table."),
    "personae": ("personae", "List, name and publish personae."),
    "courses": ("courses", "Show each persona's typical course of stake, pace and credit."),
    "labels": ("labels", "Label sessions, and learn personae from the labels."),
    "study": ("study", "Record published personae as a study file, and replay one."),
    "prototypes": ("prototypes", "Find extreme sessions, or extreme rows of any table."),
    "train": ("train", "Train classifiers on sessions' first transactions."),
    "classify": ("classify", "Recognise personae in a new or growing log."),
    "risk": ("risk", "Train and apply a gambler-risk model."),
    "alerts": ("alerts", "Write rules on play, and list what breaks them."),
    "contacts": ("contacts", "List whom to approach, record contacts, and evaluate them."),
    "effect": ("effect", "Evaluate a change at some venues or machines, against the others."),
    "sql": ("sql", "Query the sessions, transactions, personae and players."),
    "export": ("export", "Write sessions, transactions, rejects, personae or the whole database to a file."),
    "report": ("report", "Write the partner's report as one HTML file."),
    "workspace": ("workspace", "List, check or delete results, and set the time zone."),
    "backup": ("workspace", "Copy the workspace, even while it is in use."),
}


def write_any_text() -> None:
    """Redirected output is UTF-8, where Windows would choose a code page that lacks most letters.

    A terminal's encoding, or one named in PYTHONIOENCODING, is kept, and gets an escape for each letter that it lacks.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=stream.encoding if chosen else "utf-8", errors="backslashreplace")


class Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        write_any_text()
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        gc.set_threshold(50_000)  # the default spends a fifth of start-up on searching the libraries for garbage
        atexit.register(gc.freeze)  # and Python would search them all again on its way out
        return getattr(import_module(f"egm_core.cli.{COMMANDS[cmd_name][0]}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of our output has gone
        except Exception as error:
            if (explained := explain(error)) is None:
                raise
            raise click.ClickException(str(explained)) from None


def remember(ctx: click.Context, option: click.Parameter, value: Any) -> None:
    if value:
        ctx.meta[f"egm.{option.name}"] = value


def common_options(command: Any) -> Any:
    """`--workspace` and `--json`, which may stand before or after a command's name."""
    workspace = click.option(
        "--workspace", metavar="DIR", expose_value=False, callback=remember,
        help="The workspace folder. Default: EGM_WORKSPACE, else ~/egm-workspace.",
    )  # fmt: skip
    as_json = click.option(
        "--json",
        is_flag=True,
        expose_value=False,
        callback=remember,
        help="Print the result as one JSON object.",
    )
    return workspace(as_json(command))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="egm-personae")
@common_options
def main() -> None:
    """Understand how people play electronic gaming machines."""
