"""The list of runs, any two side by side, and the algorithms' speed."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from egm_core import wording
from egm_core.charts import clustering_comparison as charts
from egm_core.clustering.algorithms import ALGORITHMS
from egm_core.clustering.summary import method_of, points_of
from egm_core.steps.clustering_comparison import BUDGET, compare_runs, list_runs, measure_scalability
from egm_core.store import kinds
from egm_core.store.workspace import Workspace
from egm_core.tables.scaling import SCALERS
from egm_core.ui import held, show, widgets
from egm_core.ui.clustering.result import indices_of, show_checks
from egm_core.ui.clustering.runs import looks, start, titles
from egm_core.ui.page import mark, note_if_outdated
from egm_core.ui.widgets import parameter_input


def show_runs(workspace: Workspace) -> None:
    options = titles(workspace)
    if options:
        mark(*workspace.results(kinds.CLUSTERING))
    if len(options) < 2:
        st.info("Comparing needs two runs. Choose another algorithm or scaler above, and press “Find clusters”.")
    else:
        _compare(workspace, options)
    if options:
        st.subheader("All runs", anchor=False)
        show.table(_list(workspace), "runs")
        st.caption("Runs with the same basis share sessions, features and scaler. Only their indices can be compared.")


def _list(workspace: Workspace) -> pd.DataFrame:
    return pd.DataFrame(
        {"Run": run.id, "Method": method_of(run.params), "Scaler": SCALERS[run.params["scaler"]].label}
        | {"Features": len(run.params["features"]), "Basis": basis, "Clusters": run.summary["clusters"]}
        | {"Noise, %": round(100 * run.summary["noise"] / points_of(run.summary)[0], 1)}
        | {label: value and round(value, 2) for label, value in indices_of(run).items()}
        | {"Seconds": round(run.summary["seconds"], 1)}
        for run, basis in reversed(list_runs(workspace))
    )


def _compare(workspace: Workspace, options: dict[int, str]) -> None:
    newest, before = list(options)[:2]
    pair = []
    for column, side, usual in zip(st.columns(2), ("left", "right"), (before, newest), strict=True):
        number = widgets.result_picker(workspace, f"Run on the {side}", side, options, usual, on=column)
        pair.append(workspace.get(kinds.CLUSTERING, number))
    agreement, shared = _compared(workspace, pair[0].id, pair[1].id, (pair[0].files.path, pair[1].files.path))
    common = int(shared["sessions"].sum())
    show.figures(
        {"Agreement (ARI)": f"{agreement:.2f}", "Sessions in both": f"{common:,}"},
        {"Agreement (ARI)": "The adjusted Rand index: 1 for the same grouping, about 0 for chance."},
    )
    if any(common < run.summary["sessions"] for run in pair):
        st.caption("These runs rest on different sets of sessions. Only those that both hold are compared.")
    for column, run in zip(st.columns(2), pair, strict=True):
        with column:
            show_checks(workspace, run)
    left, right = (looks(workspace, run) for run in pair)
    show.chart(charts.sankey(shared, left, right), "sankey")
    if len(shared) > charts.MOST_FLOWS:
        st.caption(f"The {charts.MOST_FLOWS} largest of {len(shared):,} flows.")
    flows = {
        "Left run": [left[cluster].name for cluster in shared["first"]],
        "Right run": [right[cluster].name for cluster in shared["second"]],
        "Sessions": shared["sessions"],
    }
    show.download(lambda: pd.DataFrame(flows), "shared sessions")


@st.cache_data(max_entries=16, show_spinner="Comparing")
def _compared(_workspace: Workspace, first: int, second: int, folders: tuple[Path, Path]) -> tuple[float, pd.DataFrame]:
    return compare_runs(_workspace, first, second)


def show_scalability(workspace: Workspace, arguments: dict[str, Any], busy: bool) -> None:
    left, middle, right = st.columns([5, 4, 3], vertical_alignment="bottom")
    labels = {name: algorithm.label for name, algorithm in ALGORITHMS.items()}
    names = held.several("Algorithms to time", "time", labels, placeholder="All", on=left)
    with middle:
        budget = parameter_input(BUDGET)
    if held.button("Measure", right, disabled=busy, width="stretch"):
        shared = {name: arguments[name] for name in ("features", "scaler", "winsorize", "seed")}
        start(workspace, "Timing", measure_scalability, shared | {"algorithms": names, "budget": budget}, opens="")
    result = workspace.latest(kinds.SCALABILITY)
    if result is None:
        st.info("Press “Measure” to see how each algorithm's time grows with the number of your own sessions.")
        return
    mark(result)
    note_if_outdated(workspace, result)
    timings = pd.DataFrame(result.summary["timings"], columns=["algorithm", "size", "seconds"])
    show.chart(charts.time_against_size(timings), "scalability")
    st.caption(
        f"Each point is one fit on a whole sample of that size, on this computer. A line ends at all "
        f"{result.summary['sessions']:,} sessions, or where the next fit would pass the memory limit or the budget of "
        f"{wording.duration(result.params['budget'])}. Runs stay quick because slow algorithms fit only a sample."
    )
    table = timings.assign(algorithm=[ALGORITHMS[name].label for name in timings["algorithm"]]).round(3)
    with st.expander("The timings as a table"):
        show.table(table.set_axis(["Algorithm", "Sessions", "Seconds"], axis=1), "timings")
