"""`egm cluster`, and its subcommands for sweeping, splitting, comparing and timing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import pandas as pd

from egm_core import wording
from egm_core.cli.console import finish, open_workspace, parameter_options, progress_lines
from egm_core.cli.main import common_options
from egm_core.cli.tables import is_for_table, sessions_option, table_options, where_option
from egm_core.clustering.algorithms import ALGORITHM, ALGORITHMS, SETTINGS
from egm_core.clustering.check_sentences import sentences
from egm_core.clustering.feature_sets import DEFAULT_SET, FEATURE_SETS, PEOPLE, groups_people
from egm_core.clustering.rules import NOISE
from egm_core.clustering.stability import RESAMPLES, verdict
from egm_core.clustering.summary import Assessment, TableRead, TableSummary, numbered, points_of
from egm_core.parameters import SEED, Parameter
from egm_core.sessions.curves import curves_in
from egm_core.steps import clustering as steps
from egm_core.steps import clustering_comparison as comparison
from egm_core.steps.checks import check_run
from egm_core.tables.scaling import SCALER, SCALERS, WINSORIZE

_FEATURES = Parameter(
    "features", "Features", str, None,
    f"A set ({', '.join(FEATURE_SETS)}), or features joined by commas. Default: {DEFAULT_SET}. "
    f"The set {PEOPLE} groups carded players in place of sessions, by K-means unless told otherwise.",
)  # fmt: skip
_BASIS = (_FEATURES, SCALER, WINSORIZE)
_OPTIONS = (ALGORITHM, *SETTINGS, *_BASIS, RESAMPLES, SEED)
OPTION_NAMES = tuple(parameter.name for parameter in _OPTIONS)
INDICES = ["silhouette", "davies_bouldin", "calinski_harabasz"]
SHOWN_GROUPS = 40
SHOWN_CENTRES = 8

cluster_options = parameter_options(_OPTIONS)


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@cluster_options
@sessions_option
@where_option
@table_options
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Write the table here, with `cluster`.")
@common_options
@click.pass_context
def cluster(context: click.Context, out: Path | None, **options: Any) -> None:
    """Cluster the sessions, or any table. Every setting has a default, or is taken from the data."""
    if context.invoked_subcommand is not None:
        if any(value not in (None, (), {}) for value in context.params.values()):
            raise click.UsageError(f"Put the options after the word {context.invoked_subcommand}.")
    elif _is_for_table(options):
        from egm_core.steps.clustering_table import cluster_table

        summary = cluster_table(out=out, **options, progress=progress_lines())
        lines = _lines(_count(summary["rows"], "row", summary["simulated"]), summary, "rows", _left_out(summary))
        kept = f"Wrote {out}." if out else "Give --out FILE to keep each row's cluster."
        finish({**summary, "out": out}, *lines, "", *_centres(summary), kept)
    elif out:
        raise click.UsageError("--out goes with --table. For sessions, see: egm export sessions")
    else:
        data, lines = report(steps.cluster(open_workspace(), **options, progress=progress_lines()))
        finish(data, *lines)


@cluster.command()
@click.option("--from", "low", type=float, help="The lowest value to try.")
@click.option("--to", "high", type=float, help="The highest value to try.")
@parameter_options([ALGORITHM, *SETTINGS, *_BASIS, SEED])
@sessions_option
@where_option
@table_options
@common_options
def sweep(**options: Any) -> None:
    """Score a range of k, or of DBSCAN's radius, and suggest a value."""
    name = ALGORITHMS[ALGORITHM.check(options["algorithm"])].swept.name
    if options[name] is not None:
        raise click.UsageError(f"A sweep varies --{name}. Give its range with --from and --to.")
    data: dict[str, Any]
    if _is_for_table(options):
        from egm_core.steps.clustering_table import sweep_table

        table, read = sweep_table(**options, progress=progress_lines())
        data, noun, notes = {**read}, "row", [f"Used: {', '.join(read['features'])}.", *_left_out(read), *read["notes"]]
    else:
        result = comparison.sweep_setting(open_workspace(), **options, progress=progress_lines())
        table = comparison.load_sweep(result)
        data, noun, notes = {"sweep": result.id, "simulated": result.simulated}, "session", []
        noun = "player" if groups_people(options["features"]) else noun
    suggested = next(iter(table.loc[table["suggested"], "value"].tolist()), None)
    marks = table["near_best"].map({True: "near best", False: ""}).mask(table["suggested"], "suggested")
    shown = table.drop(columns=["scored", "suggested", "near_best"]).rename(columns={"value": name}).assign(mark=marks)
    data |= {"setting": name, "suggested": suggested, "results": table.to_dict("records")}
    finish(data, _aligned(shown), f"Scored on {_count(int(table['scored'].iloc[0]), noun, data['simulated'])}.", *notes)


@cluster.command(context_settings={"ignore_unknown_options": True})  # so that -1, the noise, is no option
@click.argument("number", metavar="CLUSTER", type=int)
@click.option("--run", type=int, metavar="NUMBER", help="The run that holds the cluster. Default: the latest.")
@parameter_options([ALGORITHM, *SETTINGS, RESAMPLES, SEED])
@common_options
def split(number: int, run: int | None, **options: Any) -> None:
    """Make a new run in which one cluster is clustered again."""
    result = steps.split_cluster(open_workspace(), cluster=number, clustering=run, **options, progress=progress_lines())
    data, lines = report(result)
    finish(data, *lines)


@cluster.command()
@click.argument("run", type=int, required=False)
@common_options
def check(run: int | None) -> None:
    """Say whether people keep their cluster in RUN or the latest, and what length and luck explain."""
    workspace = open_workspace()
    result = steps.current_clustering(workspace, run)
    checks, head = check_run(workspace, result), _count(*points_of(result.summary), result.simulated)
    finish({"run": result.id, **checks, "simulated": result.simulated}, f"Run {result.id}: {head}.", *sentences(checks))


@cluster.command("list")
@common_options
def list_runs() -> None:
    """List the runs."""
    keys = ["algorithm", "scaler", "sessions", "clusters", "noise", *INDICES]
    rows = [
        {"run": run.id, "basis": basis} | {key: dict(run.summary)[key] for key in keys} | {"simulated": run.simulated}
        for run, basis in comparison.list_runs(open_workspace())
    ]
    caveat = "Indices compare only between runs with the same basis: the same sessions, features and scaler."
    finish({"runs": rows}, *([_aligned(pd.DataFrame(rows)), caveat] if rows else ["Nothing is clustered yet."]))


@cluster.command()
@click.argument("first", type=int)
@click.argument("second", type=int)
@common_options
def compare(first: int, second: int) -> None:
    """Measure how far two runs agree."""
    workspace = open_workspace()
    agreement, shared = comparison.compare_runs(workspace, first, second)
    common = int(shared["sessions"].sum())
    simulated = any(steps.current_clustering(workspace, run).simulated for run in (first, second))
    finish(
        {"ari": agreement, "sessions": common, "overlaps": shared.to_dict("records"), "simulated": simulated},
        f"ARI {agreement:.3f} on {_count(common, 'session', simulated)}: 1 is the same grouping, 0 is chance.",
        _aligned(
            shared.nlargest(SHOWN_GROUPS, "sessions").set_axis([f"run {first}", f"run {second} ", "sessions"], axis=1)
        ),
    )


@cluster.command()
@click.option("--algorithm", "algorithms", multiple=True, type=click.Choice(list(ALGORITHMS)), help="Default: all.")
@parameter_options([comparison.BUDGET, *_BASIS, SEED])
@sessions_option
@where_option
@common_options
def scalability(**options: Any) -> None:
    """Time the algorithms on ever larger samples of the sessions."""
    result = comparison.measure_scalability(open_workspace(), **options, progress=progress_lines())
    timings = pd.DataFrame(result.summary["timings"])
    table = timings.pivot(index="size", columns="algorithm", values="seconds").reset_index()
    finish(
        {**result.summary, "simulated": result.simulated},
        f"Seconds for one fit, on samples of {_count(result.summary['sessions'], 'session', result.simulated)}.",
        _aligned(table),
    )


def report(result: steps.Run) -> tuple[dict[str, Any], list[str]]:
    """A run as `--json` prints it, and as lines."""
    head = f"Run {result.id}: {_count(*points_of(result.summary), result.simulated)}"
    checks = check_run(open_workspace(), result)
    data = {"run": result.id, **result.summary, "checks": checks, "simulated": result.simulated}
    return data, [*_lines(head, result.summary, "sessions"), *sentences(checks)]


def _is_for_table(options: dict[str, Any]) -> bool:
    if not is_for_table(options, ["sessions", "where"]):
        return False
    options["columns"] = [*options["columns"], *filter(None, [options.pop("features")])]
    return True


def _count(number: int, noun: str, simulated: bool) -> str:
    return wording.count(number, f"simulated {noun}" if simulated else noun)


def _left_out(read: TableRead) -> list[str]:
    listed = "; ".join(f"{name} ({reason})" for name, reason in read["left_out"].items())
    return [f"Left out: {listed}."] if listed else []


def _centres(summary: TableSummary) -> list[str]:
    table = pd.DataFrame({"": summary["features"]})
    for centre in summary["centres"][:SHOWN_CENTRES]:
        means, medians = (map(wording.figure, centre[part].values()) for part in ("mean", "median"))
        table[numbered(centre["cluster"]).lower()] = list(map("{} ({})".format, means, medians))
    more = [f"These are the first {SHOWN_CENTRES}; --json lists all."] * (len(summary["centres"]) > SHOWN_CENTRES)
    return ["Each cluster's mean (and median), in the table's own units:", _aligned(table), *more]


def _lines(head: str, summary: Assessment, noun: str, left_out: Sequence[str] = ()) -> list[str]:
    groups = pd.DataFrame(summary["groups"]).astype({"silhouette": float, "stability": float})
    largest = groups.nlargest(SHOWN_GROUPS, "sessions").sort_index()
    table = largest.rename(columns={"sessions": noun}).assign(
        cluster=[("noise" if number == NOISE else str(number)) for number in largest["cluster"]],
        share=largest["share"].map(wording.percent),
        verdict=largest["stability"].map(verdict).str.lower(),
    )
    if "players" in table:  # the share is of them
        table.insert(table.columns.get_indexer(pd.Index(["share"]))[0], "players", table.pop("players"))
        table = table.rename(columns={"share": "share of players"})
    chosen = ", ".join(f"--{name.replace('_', '-')} {value:g}" for name, value in summary["chosen"].items())
    silhouette, davies_bouldin, calinski_harabasz = map(
        wording.figure, (summary["silhouette"], summary["davies_bouldin"], summary["calinski_harabasz"])
    )
    names = list(map(str, summary["features"]))
    used = [f"the shape of {curve}" for curve in curves_in(names)] or names
    lines = [
        f"{head} in {wording.count(summary['clusters'], 'cluster')}, by {ALGORITHMS[summary['algorithm']].label}.",
        f"Used: {', '.join(used)}. Scaler: {SCALERS[summary['scaler']].label.lower()}.",
        *left_out,
        chosen and f"Taken from the data: {chosen}.",
        _aligned(table),
        f"These are the {SHOWN_GROUPS} largest; --json lists all." if len(groups) > SHOWN_GROUPS else "",
        f"Silhouette {silhouette}, Davies-Bouldin {davies_bouldin}, Calinski-Harabasz {calinski_harabasz}.",
        *summary["notes"],
    ]
    return [line for line in lines if line]


def _aligned(table: pd.DataFrame) -> str:
    return table.to_string(index=False, float_format=wording.figure, na_rep=wording.MISSING)
