"""`egm study`."""

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.steps.study import export_study, methods_paragraph


@click.group()
@common_options
def study() -> None:
    """Record what published personae rest on, repeat it, and describe it for a paper."""


@study.command()
@click.argument("out")
@click.option("--version", type=int, help="The published version. Default: the latest.")
@common_options
def export(out: str, version: int | None) -> None:
    """Write the study file OUT.json: the logs' hashes, versions, settings, seeds, labels and edits."""
    written = export_study(console.open_workspace(), out, version=version, progress=console.progress_lines())
    names = [one["name"] for one in written["inputs"]]
    console.finish(
        {"out": out, "version": written["version"], "inputs": names, "simulated": written["simulated"]},
        f"Wrote the study of version {written['version']} to {out}. "
        f"A replay needs it and {wording.count(len(names), 'original log')}.",
    )


@study.command()
@click.argument("file")
@click.argument("logs", nargs=-1, required=True)
@click.option("--keep", metavar="DIR", help="Keep the replay as a workspace in this new folder.")
@common_options
def replay(file: str, logs: tuple[str, ...], keep: str | None) -> None:
    """Repeat the study FILE from the folder LOGS. Exits with 1 if the result is not the same."""
    from egm_core.steps.replaying import replay_study  # loads Numba

    found = replay_study(console.open_workspace(), file, logs, keep=keep, progress=console.progress_lines())
    console.finish(dict(found), found["verdict"], *found["differences"], *found["software"])
    click.get_current_context().exit(0 if found["same"] else 1)


@study.command()
@click.argument("file")
@common_options
def methods(file: str) -> None:
    """Print a methods paragraph for the study FILE, with its references."""
    text = methods_paragraph(file)
    console.finish({"methods": text}, text)
