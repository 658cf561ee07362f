"""`egm sessionize` and `egm tune`."""

from dataclasses import asdict
from typing import Any

import click

from egm_core import wording
from egm_core.cli import console
from egm_core.cli.main import common_options
from egm_core.results.freshness import trial_note
from egm_core.results.sessions import Sessions
from egm_core.sessions.features import explain_unavailable
from egm_core.sessions.settings import SETTINGS, WEAK_REASONS
from egm_core.sessions.summary import describe_rule
from egm_core.steps import sessions


@click.command()
@console.parameter_options(SETTINGS)
@click.option("--defaults", is_flag=True, help="Start from the default settings, not from those last saved.")
@console.scheduler_option
@common_options
def sessionize(**options: Any) -> None:
    """Cut the transactions into sessions, compute their features and flag the weak ones.

    A setting that is not given stays as it was last saved.
    """
    workspace = console.open_workspace()
    result = sessions.sessionize(workspace, progress=console.progress_lines(), **options)
    data, lines = report(result)
    trial = trial_note(workspace, result)
    console.finish(data | {"trial": trial is not None}, *lines, *filter(None, [trial]))


def report(result: Sessions) -> tuple[dict[str, Any], list[str]]:
    found = result.summary
    reasons = [f"{count:,} {WEAK_REASONS[name].lower()}" for name, count in found["weak_reasons"].items() if count]
    lacking = explain_unavailable(found["traits"])
    lines = [
        f"{wording.count(found['sessions'], 'simulated session' if result.simulated else 'session')}: "
        f"{found['kept']:,} kept, {found['weak']:,} weak" + (f" ({', '.join(reasons)})." if reasons else "."),
        f"{wording.count(found['orphans'], 'orphan row')} of {found['rows']:,}.",
        f"Thresholds: {describe_rule(result.params)}.",
        *lacking,
    ]
    return {
        "id": result.id,
        **found,
        "simulated": result.simulated,
        "settings": result.params,
        "unavailable": lacking,
    }, lines


@click.command()
@common_options
def tune() -> None:
    """Score the session thresholds against the cards, or else the gaps, and suggest a pair. Saves nothing."""
    from egm_core.steps import tuning

    survey = tuning.survey(console.open_workspace())
    best = survey.suggestion
    lines = [best.reason, f"egm sessionize --idle-seconds {best.idle_seconds:g} --min-credit {best.min_credit:g}"]
    if "f1" in survey.grid:
        lines.insert(0, survey.grid.nlargest(10, "f1").round(3).to_string(index=False))
    console.finish({**asdict(best), "share_examined": survey.share, "grid": survey.grid.to_dict("records")}, *lines)
