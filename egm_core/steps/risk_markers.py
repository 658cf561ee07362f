"""Every player's markers at one date. They need no screens, and they are no model."""

from typing import Any

import pandas as pd

from egm_core.errors import UserError
from egm_core.parameters import resolve
from egm_core.progress import Progress, silent
from egm_core.risk.markers import MARKERS, PERSONA_MIX
from egm_core.risk.settings import MARKER_SETTINGS
from egm_core.risk.windows import markers_at
from egm_core.steps.risk_inputs import closing_time, load_play
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

MARKERS_FILE = "markers.parquet"


def compute_markers(
    workspace: Workspace,
    *,
    source: str | None = None,
    date: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> AnyResult:
    """Markers over the window that ends on `date` (year-month-day; by default the last day of play).

    `settings` are those of `risk.settings.MARKER_SETTINGS`.
    """
    settings = resolve(MARKER_SETTINGS, settings)
    progress(0, "Reading the play")
    loaded = load_play(workspace, source)
    until = closing_time(workspace, date) if date else loaded.play.last
    day = until.tz_convert(workspace.time_zone).date()
    progress(0.6, "Computing markers")
    markers = markers_at(loaded.play, until, settings)
    if markers.empty:
        raise UserError(f"Nobody played in the {settings['window_months']} months up to {day}.")
    unavailable = {marker.label: marker.needs for name, marker in MARKERS.items() if markers[name].isna().all()}
    if loaded.play.personae.empty:
        unavailable[PERSONA_MIX.label] = PERSONA_MIX.needs
    with workspace.draft(kinds.RISK_MARKERS, loaded.inputs, settings | {"source": loaded.source}) as draft:
        markers.to_parquet(draft.folder / MARKERS_FILE)
        draft.summary = {
            "date": day,
            "players": len(markers),
            "sessions": int(markers["sessions"].sum()),
            "shared": int(markers["shared"].sum()),
            "unavailable": unavailable,
            "simulated": loaded.simulated,
        }
        return workspace.commit(draft)


def load_markers(result: AnyResult) -> pd.DataFrame:
    """One row a player, by `player_id`. A marker that their data cannot give is NaN."""
    return pd.read_parquet(result.folder / MARKERS_FILE)
