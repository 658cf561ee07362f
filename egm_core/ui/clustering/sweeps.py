"""The scores of a range of settings, each a click from its run."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from egm_core.charts.clustering_comparison import SCORES, k_distance_curve, sweep_line
from egm_core.clustering.algorithms import ALGORITHMS
from egm_core.sessions.players import of_people
from egm_core.steps import clustering_comparison as comparison
from egm_core.steps.clustering import Run
from egm_core.steps.clustering_comparison import Sweep, load_sweep, sweep_setting
from egm_core.steps.stability import cluster_then_test
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.tables.scaling import SCALERS
from egm_core.ui import held, show, state, widgets
from egm_core.ui.clustering.runs import RESULT_VIEW, start
from egm_core.ui.page import mark, note_if_outdated
from egm_core.ui.widgets import parameter_input


def show_sweeps(workspace: Workspace, arguments: dict[str, Any], busy: bool) -> None:
    _new_sweep(workspace, arguments, busy)
    sweeps = {result.id: result for result in comparison.sweeps(workspace)}
    if not sweeps:
        st.info("No range has been tried yet. Press “Try the range”.")
        return
    titles = {number: _title(result) for number, result in sweeps.items()}
    sweep = sweeps[widgets.result_picker(workspace, "Sweep", "sweep", titles, label_visibility="collapsed", width=640)]
    mark(sweep)
    note_if_outdated(workspace, sweep)
    _scores(workspace, sweep, busy)

    st.subheader("What radius suits DBSCAN?", anchor=False)
    curve, distances = sweep.summary["k_distances"], pd.read_parquet(sweep.files["k_distances.parquet"])["distance"]
    show.chart(k_distance_curve(distances.to_numpy(), curve["neighbours"], curve["radius"]), "k-distances")
    st.caption(
        f"The k-distance curve among {curve['sample']:,} {_noun(sweep)}s, for these features and this scaler. "
        f"Where it turns up, crowded {_noun(sweep)}s end and lonely ones begin."
    )


def _noun(sweep: Sweep | Run) -> str:
    return "player" if of_people(sweep.params["features"]) else "session"


def _title(sweep: Sweep | Run) -> str:
    origin = f"Sweep {sweep.id}" if sweep.kind == kinds.SWEEP else f"Tried by run {sweep.id}"
    return f"{origin}: {ALGORITHMS[sweep.params['algorithm']].label} · {SCALERS[sweep.params['scaler']].label}"


def _new_sweep(workspace: Workspace, arguments: dict[str, Any], busy: bool) -> None:
    swept = ALGORITHMS[arguments["algorithm"]].swept
    *columns, button = st.columns([5, 4, 3], vertical_alignment="bottom")
    ends = {}
    for column, end, label in zip(columns, ("low", "high"), (f"{swept.label}, from", "To"), strict=True):
        with column:
            parameter = replace(swept, label=label, default=None, help="The range uses the settings above.")
            ends[end] = parameter_input(parameter, end)
    if held.button("Try the range", button, disabled=busy, width="stretch"):
        shared = {name: value for name, value in arguments.items() if name != "resamples"}
        start(workspace, "Sweep", sweep_setting, shared | ends, opens="sweep")


def _scores(workspace: Workspace, sweep: Sweep | Run, busy: bool) -> None:
    table, algorithm = load_sweep(sweep), ALGORITHMS[sweep.params["algorithm"]]
    setting = algorithm.swept.label
    scores = [name for name in SCORES if name in table and table[name].fillna(0).any()]
    if table["suggested"].any():
        value = table.loc[table["suggested"], "value"].item()
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            st.metric(f"{setting} suggested for {algorithm.label}", f"{value:g}", width="content")
            if held.button("Open it", disabled=busy):
                _open(workspace, sweep, value)
        st.caption(
            f"The star marks the best “{SCORES[algorithm.judged_by][0]}”, after a deduction for each tiny cluster, "
            "and diamonds those nearly as good. Click any point to open it as a run. "
            f"Scored on {table['scored'].iloc[0]:,} {_noun(sweep)}s."
        )
    else:
        st.info("No setting in this range gave two clusters or more, so none can be suggested. Try another range.")

    opened: list[int] = state.keep("points opened", list)  # a chart whose point was opened is replaced
    for place, score in enumerate(scores):
        if place % 2 == 0:
            row = st.columns(2)
        with row[place % 2]:
            key, figure = f"sweep-{sweep.id}-{score}-{len(opened)}", sweep_line(table, score, setting)
            points = show.chart(figure, key, on_select="rerun", selection_mode="points")["selection"]["points"]
        if points:
            opened.append(points[0]["point_index"])
            _open(workspace, sweep, table["value"].tolist()[opened[-1]])
    headings = {"value": setting, "clusters": "Clusters found", "tiny": "Tiny clusters"} | {
        name: SCORES[name][0] for name in scores
    }
    with st.expander("The scores as a table"):
        show.table(table[list(headings)].rename(columns=headings), "sweep")


def _open(workspace: Workspace, sweep: Sweep | Run, value: float) -> None:
    """Show the run with that value, making it first if there is none."""
    run, arguments = comparison.run_at(workspace, sweep, value)
    if run:
        state.put({"view": RESULT_VIEW, "run": run.id, "next-run": None})
        st.rerun()
    else:
        start(workspace, "Clustering", cluster_then_test, arguments)
