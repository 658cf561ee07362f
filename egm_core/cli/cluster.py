"""`egm cluster`."""

from typing import Any

import click

from egm_core import wording
from egm_core.cli.console import finish, open_workspace, parameter_options, progress_lines
from egm_core.cli.main import common_options
from egm_core.clustering.algorithms import ALGORITHM, ALGORITHMS, SETTINGS
from egm_core.clustering.feature_sets import DEFAULT_SET, FEATURE_SETS
from egm_core.clustering.rules import NOISE
from egm_core.clustering.scaling import SCALER, SCALERS, WINSORIZE
from egm_core.clustering.stability import RESAMPLES, verdict
from egm_core.parameters import SEED, Parameter
from egm_core.steps import clustering as steps
from egm_core.store.records import Result

_FEATURES = Parameter(
    "features", "Features", str, None,
    f"A set ({', '.join(FEATURE_SETS)}), or features joined by commas. Default: {DEFAULT_SET}.",
)  # fmt: skip
_OPTIONS = (ALGORITHM, *SETTINGS, _FEATURES, SCALER, WINSORIZE, RESAMPLES, SEED)
OPTION_NAMES = tuple(parameter.name for parameter in _OPTIONS)
cluster_options = parameter_options(_OPTIONS)


@click.command()
@cluster_options
@common_options
def cluster(**options: Any) -> None:
    """Cluster the sessions, or any table."""
    data, lines = report(steps.cluster(open_workspace(), **options, progress=progress_lines()))
    finish(data, *lines)


def report(result: Result) -> tuple[dict[str, Any], list[str]]:
    """A run as `--json` prints it, and as lines."""
    summary = result.summary
    simulated = " of simulated play" if summary["simulated"] else ""
    head = f"Run {result.id}: {wording.count(summary['sessions'], 'session')}{simulated}"
    return {"run": result.id, **summary}, _lines(head, summary)


def _lines(head: str, summary: dict[str, Any]) -> list[str]:
    chosen = ", ".join(f"{name} = {value:g}" for name, value in summary["chosen"].items())
    return [
        f"{head} in {wording.count(summary['clusters'], 'cluster')}, by {ALGORITHMS[summary['algorithm']].label}.",
        f"Scaler: {SCALERS[summary['scaler']].label}. Used: {', '.join(summary['features'])}.",
        *([f"Taken from the data: {chosen}."] if chosen else []),
        *(
            f"{'noise' if g['cluster'] == NOISE else g['cluster']:>7} {g['sessions']:>11,} {verdict(g['stability'])}"
            for g in summary["groups"]
        ),
        *summary["notes"],
    ]
