"""`egm cluster`, and its subcommands for sweeping, splitting, comparing and timing."""

from pathlib import Path
from typing import Any

import click
import pandas as pd

from egm_core import wording
from egm_core.cli.console import finish, open_workspace, parameter_options, progress_lines
from egm_core.cli.main import common_options
from egm_core.clustering.algorithms import ALGORITHM, ALGORITHMS, SETTINGS
from egm_core.clustering.feature_sets import DEFAULT_SET, FEATURE_SETS
from egm_core.clustering.rules import NOISE
from egm_core.clustering.stability import RESAMPLES, verdict
from egm_core.errors import UserError
from egm_core.parameters import SEED, Parameter
from egm_core.steps import clustering as steps
from egm_core.steps import clustering_lab as lab
from egm_core.steps.personae_draft import runs
from egm_core.store.records import AnyResult
from egm_core.tables.scaling import SCALER, SCALERS, WINSORIZE

_FEATURES = Parameter(
    "features", "Features", str, None,
    f"A set ({', '.join(FEATURE_SETS)}), or features joined by commas. Default: {DEFAULT_SET}.",
)  # fmt: skip
_SPACE = (_FEATURES, SCALER, WINSORIZE)
_OPTIONS = (ALGORITHM, *SETTINGS, *_SPACE, RESAMPLES, SEED)
OPTION_NAMES = tuple(parameter.name for parameter in _OPTIONS)
INDICES = ["silhouette", "davies_bouldin", "calinski_harabasz"]
SHOWN_GROUPS = 40

cluster_options = parameter_options(_OPTIONS)
sessions_option = click.option(
    "--sessions", type=int, metavar="NUMBER", help="An earlier set of sessions. Default: the latest."
)


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@cluster_options
@sessions_option
@click.option("--table", type=click.Path(path_type=Path), metavar="FILE", help="Cluster this table's rows instead.")
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Write the table here, with `cluster`.")
@click.option("--columns", "only", multiple=True, metavar="NAMES", help="Default: all numbers but ids and labels.")
@click.option("--exclude", multiple=True, metavar="NAMES", help="The table's columns to leave out.")
@common_options
@click.pass_context
def cluster(
    context: click.Context,
    table: Path | None,
    out: Path | None,
    only: tuple[str, ...],
    exclude: tuple[str, ...],
    **options: Any,
) -> None:
    """Cluster the sessions, or any table. Every setting has a default, or is taken from the data."""
    if context.invoked_subcommand is not None:
        if any(value not in (None, ()) for value in context.params.values()):
            raise UserError(f"Put the options after the word {context.invoked_subcommand}.")
    elif table is not None:
        _cluster_table(table, out, only, exclude, **options)
    elif out or only or exclude:
        raise UserError("--out, --columns and --exclude go with --table. For sessions, see: egm export sessions")
    else:
        data, lines = report(steps.cluster(open_workspace(), **options, progress=progress_lines()))
        finish(data, *lines)


def _cluster_table(
    table: Path, out: Path | None, only: tuple[str, ...], exclude: tuple[str, ...], **options: Any
) -> None:
    from egm_core.steps.clustering_table import cluster_table

    if options.pop("sessions") is not None:
        raise UserError("Give --sessions or --table, not both.")
    wanted = [*only, *filter(None, [options.pop("features")])]
    summary = cluster_table(table, out, columns=wanted, exclude=exclude, **options, progress=progress_lines())
    left_out = "; ".join(f"{name} ({reason})" for name, reason in summary["left_out"].items())
    lines = _lines(wording.count(summary["rows"], "row"), summary, "rows", f"Left out: {left_out}." if left_out else "")
    finish(summary | {"out": out}, *lines, f"Wrote {out}." if out else "Give --out FILE to keep each row's cluster.")


@cluster.command()
@click.option("--from", "low", type=float, help="The lowest value to try.")
@click.option("--to", "high", type=float, help="The highest value to try.")
@parameter_options([ALGORITHM, *SETTINGS, *_SPACE, SEED])
@sessions_option
@common_options
def sweep(**options: Any) -> None:
    """Score a range of k, or of DBSCAN's radius, and suggest a value."""
    name = ALGORITHMS[ALGORITHM.check(options["algorithm"])].swept.name
    if options[name] is not None:
        raise UserError(f"A sweep varies --{name}. Give its range with --from and --to.")
    result = lab.sweep_setting(open_workspace(), **options, progress=progress_lines())
    table = lab.load_sweep(result)
    suggested = next(iter(table.loc[table["suggested"], "value"].tolist()), None)
    marks = table["near_best"].map({True: "near best", False: ""}).mask(table["suggested"], "suggested")
    shown = table.drop(columns=["scored", "suggested", "near_best"]).rename(columns={"value": name}).assign(mark=marks)
    data = {"sweep": result.id, "setting": name, "suggested": suggested, "results": table.to_dict("records")}
    scored = f"Scored on {_sessions(int(table['scored'].iloc[0]), result)}."
    finish(data | {"simulated": result.summary["simulated"]}, _aligned(shown), scored)


@cluster.command(context_settings={"ignore_unknown_options": True})  # so that -1, the noise, is no option
@click.argument("number", metavar="CLUSTER", type=int)
@click.option("--run", type=int, metavar="NUMBER", help="The run that holds the cluster. Default: the latest.")
@parameter_options([ALGORITHM, *SETTINGS, RESAMPLES, SEED])
@common_options
def split(number: int, run: int | None, **options: Any) -> None:
    """Make a new run in which one cluster is clustered again."""
    result = steps.split_cluster(
        open_workspace(), cluster=number, clustering=run, own_run=True, **options, progress=progress_lines()
    )
    data, lines = report(result)
    finish(data, *lines)


@cluster.command("list")
@common_options
def list_runs() -> None:
    """List the runs."""
    keys = ["algorithm", "scaler", "sessions", "clusters", "noise", *INDICES, "simulated"]
    rows = [{"run": run.id} | {key: run.summary[key] for key in keys} for run in runs(open_workspace())]
    caveat = "Indices compare only between runs on the same sessions, features and scaler."
    finish({"runs": rows}, *([_aligned(pd.DataFrame(rows)), caveat] if rows else ["Nothing is clustered yet."]))


@cluster.command()
@click.argument("first", type=int)
@click.argument("second", type=int)
@common_options
def compare(first: int, second: int) -> None:
    """Measure how far two runs agree."""
    workspace = open_workspace()
    agreement, shared = lab.compare_runs(workspace, first, second)
    run, common = steps.current_clustering(workspace, first), int(shared["sessions"].sum())
    finish(
        {
            "ari": agreement,
            "sessions": common,
            "overlaps": shared.to_dict("records"),
            "simulated": run.summary["simulated"],
        },
        f"ARI {agreement:.3f} on {_sessions(common, run)}: 1 is the same grouping, 0 is chance.",
        _aligned(
            shared.nlargest(SHOWN_GROUPS, "sessions").set_axis([f"run {first}", f"run {second} ", "sessions"], axis=1)
        ),
    )


@cluster.command()
@click.option("--algorithm", "algorithms", multiple=True, type=click.Choice(list(ALGORITHMS)), help="Default: all.")
@parameter_options([lab.BUDGET, *_SPACE, SEED])
@sessions_option
@common_options
def scalability(**options: Any) -> None:
    """Time the algorithms on ever larger samples of the sessions."""
    result = lab.measure_scalability(open_workspace(), **options, progress=progress_lines())
    timings = pd.DataFrame(result.summary["timings"])
    table = timings.pivot(index="size", columns="algorithm", values="seconds").reset_index()
    finish(
        result.summary,
        f"Seconds for one fit, on samples of {_sessions(result.summary['sessions'], result)}.",
        _aligned(table),
    )


def report(result: AnyResult) -> tuple[dict[str, Any], list[str]]:
    """A run as `--json` prints it, and as lines."""
    head = f"Run {result.id}: {_sessions(result.summary['sessions'], result)}"
    return {"run": result.id, **result.summary}, _lines(head, result.summary, "sessions")


def _sessions(number: int, result: AnyResult) -> str:
    return wording.count(number, "simulated session" if result.summary["simulated"] else "session")


def _lines(head: str, summary: dict[str, Any], noun: str, left_out: str = "") -> list[str]:
    groups = pd.DataFrame(summary["groups"]).astype({"silhouette": float, "stability": float})
    largest = groups.nlargest(SHOWN_GROUPS, "sessions").sort_index()
    table = largest.rename(columns={"sessions": noun}).assign(
        cluster=[("noise" if number == NOISE else str(number)) for number in largest["cluster"]],
        share=largest["share"].map(wording.percent),
        verdict=largest["stability"].map(verdict).str.lower(),
    )
    chosen = ", ".join(f"--{name.replace('_', '-')} {value:g}" for name, value in summary["chosen"].items())
    silhouette, davies_bouldin, calinski_harabasz = (wording.figure(summary[name]) for name in INDICES)
    lines = [
        f"{head} in {wording.count(summary['clusters'], 'cluster')}, by {ALGORITHMS[summary['algorithm']].label}.",
        f"Used: {', '.join(map(str, summary['features']))}. Scaler: {SCALERS[summary['scaler']].label.lower()}.",
        left_out,
        chosen and f"Taken from the data: {chosen}.",
        _aligned(table),
        f"These are the {SHOWN_GROUPS} largest; --json lists all." if len(groups) > SHOWN_GROUPS else "",
        f"Silhouette {silhouette}, Davies-Bouldin {davies_bouldin}, Calinski-Harabasz {calinski_harabasz}.",
        *summary["notes"],
    ]
    return [line for line in lines if line]


def _aligned(table: pd.DataFrame) -> str:
    return table.to_string(index=False, float_format=wording.figure, na_rep=wording.MISSING)
