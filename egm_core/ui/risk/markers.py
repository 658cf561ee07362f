"""Every player's markers, with no model."""

from pathlib import Path

import pandas as pd
import streamlit as st

from egm_core.charts import risk as charts
from egm_core.results.risk import Markers, is_behind, sources
from egm_core.risk.markers import EDITION, TOTALS, describe
from egm_core.risk.settings import MARKER_SETTINGS, SOURCE
from egm_core.steps.risk_markers import compute_markers, load_markers
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.ui import held, widgets, work
from egm_core.ui import show as shown
from egm_core.ui.page import mark, note_if_outdated
from egm_core.ui.risk.inputs import TOPIC
from egm_core.ui.text import plain


@st.cache_data(max_entries=2, show_spinner=False)
def _load(folder: Path, _result: Markers) -> tuple[pd.DataFrame, pd.DataFrame]:
    markers = load_markers(_result)
    values = markers.drop(columns=[*TOTALS, "last_played", "shared"]).dropna(axis=1, how="all")
    levels = values.quantile([0.5, 0.9])
    overview = pd.DataFrame(
        {
            "Marker": describe(name).label,
            "Typical player": describe(name).show(levels.loc[0.5, name]),
            "1 in 10 are at or above": describe(name).show(levels.loc[0.9, name]),
            "Known for": f"{values[name].notna().mean():.0%} of players",
            "Meaning": describe(name).explanation,
        }
        for name in values
    )
    return markers, overview.set_axis(values.columns)


def show(workspace: Workspace, has_model: bool, busy: bool) -> None:
    found, result = sources(workspace), workspace.latest(kinds.RISK_MARKERS)
    mark(*([result] if result else found.values()))
    if not found:
        st.info("Markers need carded transactions or player ratings. Add them under Data.")
        return
    if not has_model:
        st.info(
            "Markers describe play; neither they nor a persona are a diagnosis. There is no risk model until you "
            "add screen results under Train."
        )
    behind = result is not None and (is_behind(workspace, result) or result.params.get("edition", 1) < EDITION)
    if behind:
        st.warning(
            "Ratings, links, personae or definitions have changed since these markers were computed.",
            icon=":material/history:",
        )
    if result is not None:
        note_if_outdated(workspace, result)
        _show_result(result)
    with st.expander("Marker settings"):
        declared = [*MARKER_SETTINGS, *[SOURCE] * (len(found) > 1)]
        settings = widgets.parameter_inputs(declared, "markers", {**result.params} if result else None)
    if held.button("Compute markers", type="primary" if behind or not result else "secondary", disabled=busy):
        work.start(workspace, TOPIC, "Computing markers", compute_markers, settings)


def _show_result(result: Markers) -> None:
    markers, overview = _load(result.folder, result)
    facts = result.summary
    shown.figures(
        {
            "Players": f"{facts['players']:,}",
            "Sessions" if result.params["source"] == "sessions" else "Ratings": f"{facts['sessions']:,}",
            "Possibly shared cards": f"{facts['shared']:,}",
            f"{result.params['window_months']} months to": facts["date"],
        },
        {"Possibly shared cards": "In play on two machines at once, for over five minutes."},
    )
    name = held.one("Marker", "marker", {name: describe(name).label for name in overview.index})
    if markers[name].notna().any():
        shown.chart(charts.distribution(markers[name], describe(name)), "marker-distribution")
    shown.sentences(overview, "risk-markers-overview")
    if facts["unavailable"]:
        with st.expander(f"Unavailable in this data: {len(facts['unavailable'])}"):
            st.markdown("\n".join(f"- {plain(label)} needs {needs}." for label, needs in facts["unavailable"].items()))
    st.subheader("Each player", anchor=False)
    if half_life := result.params["half_life_months"]:
        st.caption(
            f"Totals cover the whole window. In markers, play counts half as much every {half_life:g} months back."
        )
    names = [name, *TOTALS, *overview.index.drop(name)]
    players = markers.sort_values(name, ascending=False)[[*names, "shared"]].round(3).reset_index()
    titles = {name: describe(name).title for name in names} | {"player_id": "Player", "shared": "Possibly shared"}
    shown.table(players.rename(columns=titles), "risk-markers")
